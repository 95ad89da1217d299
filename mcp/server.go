package mcp

import (
	"cmp"
	"fmt"
	"slices"

	"thole/internal/api"
	"thole/internal/text"
)

func serverTools() []Tool {
	return []Tool{
		fittedTool("server_list", api.ServerList, Reads, nil, cutServers,
			"Your session's dev servers, with state, ports and address. Use these instead of starting your own."),
		fittedTool("server_logs", api.ServerLogs, Reads, limitLog, cutLog,
			"What a dev server printed, also before a crash or restart."),
		tool("server_restart", api.ServerRestart, Destroys,
			"Start or restart a dev server. Answers when it listens, or with its last output if it died."),
	}
}

// cutServers shortens the list of servers. Those without a pane are the first to be left out.
func cutServers(_ api.Target, all api.Servers, room int) api.Servers {
	if len(leading([]api.Servers{all}, room)) == 1 {
		return all
	}
	kept := all
	kept.Problems = all.Problems[:min(len(all.Problems), 2)]
	kept.Servers = slices.SortedStableFunc(slices.Values(all.Servers), func(a, b api.Server) int { return cmp.Compare(b.Pane, a.Pane) })
	for i, server := range kept.Servers {
		kept.Servers[i].Command = text.Shorten(server.Command, 80)
	}
	kept.Servers = leading(kept.Servers, room)
	kept.Message = fmt.Sprintf("shortened, to %d of %d servers; `thole server list` has everything", len(kept.Servers), len(all.Servers))
	return kept
}

// logLineBytes is the length to which a line of a server's log is shortened.
const logLineBytes = 1000

func limitLog(p *api.ServerLogParams) { p.MaxBytes, p.LineBytes = api.MaxAnswer, logLineBytes }

// cutLog keeps the last lines. If the call gives since, it keeps the first lines instead, and moves the cursor back to
// the first line that was left out.
func cutLog(p api.ServerLogParams, log api.ServerLog, room int) api.ServerLog {
	var count int
	log.Text, count = keepLines(log.Text, room, logLineBytes, p.Since == nil)
	log.Unfinished = text.Shorten(log.Unfinished, 200)
	if count < len(log.Positions) && p.Since == nil {
		log.Earlier = true
	} else if count < len(log.Positions) {
		log.Cursor, log.Unfinished = log.Positions[count], ""
	}
	log.Omitted = log.DescribeOmitted()
	return log
}
