package main

import (
	"os"
	"strings"

	"github.com/spf13/cobra"

	"thole/internal/api"
)

// sandboxOwner names the agent whose sandbox this command runs in, or is empty. Such a sandbox usually blocks
// unix sockets, and a daemon that was started in it would be confined too.
func sandboxOwner() string {
	switch {
	case os.Getenv("CODEX_SANDBOX_NETWORK_DISABLED") != "":
		return "Codex"
	case os.Getenv("SANDBOX_RUNTIME") != "" && os.Getenv("CLAUDECODE") != "":
		return "Claude Code"
	}
	return ""
}

// sandboxError tells an agent which MCP tool to call instead of this verb. Agents do not sandbox their MCP servers.
func sandboxError(cmd *cobra.Command) error {
	cause := sandboxOwner() + "'s sandbox keeps this command from Thole's socket"
	tool, ok := map[string]string{
		"session info": "session_info", "session list": "session_info", "list": "session_info",
		"session rename": "session_rename", "session setup": "session_setup", "session close": "session_close", "share": "session_share",
		"session sync": "session_sync", "session land": "session_land",
		"server list": "server_list", "server logs": "server_logs", "server start": "server_restart", "server restart": "server_restart",
		"task list": "task_list", "task show": "task_info", "task run": "task_run", "history": "run_list", "history show": "run_output",
	}[strings.TrimPrefix(cmd.CommandPath(), "thole ")]
	if !ok {
		return api.Errorf(api.CodeUnavailable, "%s, and no MCP tool does the same; ask to run it outside the sandbox", cause)
	}
	return api.Errorf(api.CodeUnavailable, "%s; call the MCP tool %s of the server thole instead", cause, tool)
}
