package mcp

import "thole/internal/api"

func sessionTools() []Tool {
	return []Tool{
		tool("session_info", api.SessionInfo, Reads,
			"What the user has on screen now: the file, cursor, selection, enclosing function with its live text, diagnostics "+
				"and browser page. Also your session's name, branch, directory and tabs."),
		tool("session_rename", api.SessionRename, Changes,
			"Rename your session after the work in hand. It moves no folder and no branch."),
		tool("session_close", api.SessionClose, Destroys,
			"Close your session when its work is done: ends its tabs, you included, and removes its worktree and branch. "+
				"Give the user your summary first. Refuses over uncommitted, unpushed or unsaved work; set force only if the user has said so."),
	}
}
