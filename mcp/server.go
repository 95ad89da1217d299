package mcp

import "thole/internal/api"

func serverTools() []Tool {
	return []Tool{
		tool("server_list", api.ServerList, Reads,
			"Your session's dev servers, with state, ports and address. Use these instead of starting your own."),
		tool("server_logs", api.ServerLogs, Reads, "What a dev server printed, also before a crash or restart."),
		tool("server_restart", api.ServerRestart, Destroys,
			"Start or restart a dev server. Answers when it listens, or with its last output if it died."),
	}
}
