package mcp

import (
	"slices"
	"strings"

	"thole/internal/api"
	"thole/internal/text"
)

func sessionTools() []Tool {
	return []Tool{
		fittedTool("session_info", api.SessionInfo, Reads, nil, cutInfo,
			"What the user has on screen now: the file, cursor, selection, enclosing function with its live text, diagnostics "+
				"and browser page. Also your session's name, branch, directory and tabs."),
		tool("session_rename", api.SessionRename, Changes,
			"Rename your session after the work in hand. It moves no folder and no branch."),
		tool("session_setup", api.SessionSetup, Changes,
			"Run your session's setup again, after you mend the failure that session_info shows."),
		tool("session_sync", api.SessionSync, Changes|Reaches,
			"Bring your session up to date with the branch it started from."),
		fittedTool("session_land", api.SessionLand, Destroys|Reaches, nil, cutLanding,
			"When the user says to land the work: checks it on top of its target branch, merges it and closes your session."),
		tool("session_close", api.SessionClose, Destroys,
			"Close your session when its work is done: ends its tabs, you included, and removes its worktree and branch. "+
				"Give the user your summary first. Refuses over uncommitted, unpushed or unsaved work; set force only if the user has said so."),
	}
}

// cutLanding keeps the first commits and conflicts, and the end of a failed check's output.
func cutLanding(_ api.LandParams, landing api.Landing, room int) api.Landing {
	landing.Commits = landing.Commits[:min(len(landing.Commits), room/1000)]
	landing.Conflicts = leading(landing.Conflicts, room/4)
	if landing.FailedRun != nil {
		landing.FailedRun = &api.RunReport{Run: landing.FailedRun.Run, Output: text.Tail(landing.FailedRun.Output, room/2)}
	}
	return landing
}

// cutInfo gives each part a share of the room. The shorter the selection is, the more room the excerpt gets.
func cutInfo(_ api.Target, info api.Info, room int) api.Info {
	if older := len(info.Tabs) - room/280; older > 0 {
		info.Tabs = info.Tabs[older:]
		info.Omit(text.Count(older, "older pane") + " (see `thole list`)")
	}
	if info.Screen == nil {
		return info
	}
	info.Screen = new(*info.Screen)
	if kept := leading(info.Screen.OpenFiles, room/11); len(kept) < len(info.Screen.OpenFiles) {
		info.Screen.OpenFiles = kept
		info.Omit("some open files")
	}
	if info.Screen.File == nil {
		return info
	}
	file := new(*info.Screen.File)
	info.Screen.File = file
	file.Diagnostics = slices.Clone(file.Diagnostics)
	for i, d := range file.Diagnostics {
		file.Diagnostics[i].Message = text.Shorten(d.Message, room/30)
	}
	excerptRoom := room * 7 / 16
	if file.Selection != nil {
		file.Selection = new(*file.Selection)
		if len(file.Selection.Text) > room/4 {
			file.Selection.Text = text.Head(file.Selection.Text, room/4)
			info.Omit(api.OmittedSelection)
		}
		excerptRoom -= len(file.Selection.Text) * 5 / 8
	}
	if len(file.Excerpt) > excerptRoom {
		cutExcerpt(file, excerptRoom)
		info.Omit(api.OmittedExcerpt)
	}
	return info
}

// cutExcerpt keeps the lines nearest to the cursor. If the cursor's line alone is too long, it keeps the text around
// the cursor.
func cutExcerpt(file *api.File, room int) {
	lines := strings.Split(file.Excerpt, "\n")
	cursor := min(max(file.Line-file.ExcerptLine, 0), len(lines)-1)
	if line := lines[cursor]; len(line) > room {
		offset, column := len(line), 1
		for i := range line {
			if column == file.Column {
				offset = i
				break
			}
			column++
		}
		file.Excerpt, file.ExcerptLine = text.Tail(line[:offset], room/2)+text.Head(line[offset:], room/2), file.ExcerptLine+cursor
		return
	}
	room -= len(lines[cursor])
	take := func(n int) bool {
		if n < 0 || n == len(lines) || len(lines[n]) >= room {
			return false
		}
		room -= len(lines[n]) + 1
		return true
	}
	from, to := cursor, cursor
	for grew := true; grew; {
		grew = take(from - 1)
		if grew {
			from--
		}
		if take(to + 1) {
			to, grew = to+1, true
		}
	}
	file.Excerpt, file.ExcerptLine = strings.Join(lines[from:to+1], "\n"), file.ExcerptLine+from
}
