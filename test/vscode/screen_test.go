package vscode_test

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/go-rod/rod/lib/input"

	"thole/internal/api"
	"thole/test/harness"
	"thole/test/nvim"
	"thole/test/vscode"
)

func mainJob(d driver) {
	d.OpenFile("login.ts")
	d.GoTo(4, 5)
	d.Press(input.ShiftLeft, input.End)
	d.agent.AwaitFile("the symbol and the type error", func(f api.File) bool { return f.Selection != nil && f.Symbol != nil && len(f.Diagnostics) > 0 })
	equal(d.t, "the focus", d.agent.Info().Screen.Focused, api.FocusCode)

	d.Palette("Thole: New terminal")
	screen := d.inTerminal()
	file := *screen.File
	equal(d.t, "the editor", screen.Editor, "code-server")
	equal(d.t, "the open files", fmt.Sprint(screen.OpenFiles), "[login.ts]")
	equal(d.t, "the place", fmt.Sprint(file.Path, " ", file.Language, " ", file.Line, file.Column), "login.ts typescript 4 28")
	equal(d.t, "the selection", *file.Selection, api.Selection{StartLine: 4, EndLine: 4, Text: "return user + greeting;"})
	equal(d.t, "the symbol", *file.Symbol, api.Symbol{Name: "login", Kind: "method", StartLine: 2, EndLine: 5})
	equal(d.t, "the problem", file.Diagnostics[0], api.Diagnostic{Line: 4, Severity: "error", Message: "Type 'string' is not assignable to type 'number'."})
	harness.Contains(d.t, file.Excerpt, "login(user: string)")
	if tabs := d.agent.Info().Tabs; !slices.ContainsFunc(tabs, func(tab api.Tab) bool { return tab.ID == screen.FocusedTab && tab.Visible }) {
		d.t.Errorf("pane %d is not a visible one of %+v", screen.FocusedTab, tabs)
	}

	d.Type(`read a; read b; echo "the program got $a$b"`)
	d.Press(input.Enter)
	call := d.ask("first-name")
	d.Await(vscode.Notification, "first-name")
	for _, key := range []input.Key{input.Digit1, input.Enter, input.KeyY, input.Enter} {
		d.Press(key)
	}
	d.Await(vscode.FocusedTerminal, "the program got 1y")
	d.picture("waiting")
	d.Palette("Thole: Deny permission")
	harness.Contains(d.t, call.Fails(), "denied")
	d.AwaitGone(requestItem, "")

	call = d.ask("second-name")
	d.Palette("Thole: Approve permission")
	call.Succeeds()
	d.AwaitGone(requestItem, "")
	equal(d.t, "the session's name", d.agent.Info().Name, "second-name")
	d.Await(".single-terminal-tab", "second-name · ")

	d.Click(vscode.Code, "")
	d.agent.AwaitScreen("the focus back in the code", func(s api.Screen) bool { return s.Focused == api.FocusCode })
}

func terminalAmongEditors(d driver) {
	d.OpenFile("notes.txt")
	d.Press(input.ShiftLeft, input.End)
	d.Palette("Create New Terminal (With Profile)")
	d.Choose("Thole")
	d.inTerminal()
	d.Palette("Terminal: Move Terminal into Editor Area")
	d.AwaitGone(vscode.Code, "")
	screen := d.inTerminal()
	equal(d.t, "the selection", *screen.File.Selection, api.Selection{StartLine: 1, EndLine: 1, Text: "first line"})

	d.Click(vscode.Tab, "notes.txt")
	harness.Until(d.t, "the terminal to be out of view", func() bool {
		info := d.agent.Info()
		return info.Screen.Focused == api.FocusCode && !slices.ContainsFunc(info.Tabs, func(tab api.Tab) bool { return tab.ID != 0 && tab.Visible })
	})
}

func neverTheFile(d driver) {
	d.OpenFile("notes.txt")
	d.GoTo(2, 1)
	d.at("notes.txt", 2)
	d.Palette("Thole: Show log")
	d.Click(".output-view .view-line", "Connected")
	screen := d.agent.AwaitScreen("the focus out of the code", func(s api.Screen) bool { return s.Focused == api.FocusNone })
	equal(d.t, "the file", screen.File.Path, "notes.txt")

	d.Palette("View: Close All Editor Groups")
	d.agent.AwaitScreen("no file", func(s api.Screen) bool { return s.File == nil && len(s.OpenFiles) == 0 })
	d.Palette("View: Toggle Panel Visibility")
}

func charactersAndPaths(d driver) {
	d.OpenFile("dos.txt")
	d.GoTo(2, 4)
	equal(d.t, "the column after é😀", d.at("dos.txt", 2).Column, 3)
	d.GoTo(3, 1)
	d.Press(input.ShiftLeft, input.End)
	if cut := d.selected().Selection.Text; !strings.HasPrefix(cut, "汉字汉字") || len(cut) > 10_000 || strings.ContainsRune(cut, utf8.RuneError) {
		d.t.Errorf("the long selection came as %q", cut)
	}

	d.Click(vscode.ExplorerRow, "pages")
	d.Click(vscode.ExplorerRow, "[id]")
	harness.Contains(d.t, d.at(oddPath, 1).Excerpt, "odd")
}

func withheldAndUnsaved(d driver) {
	d.OpenFile("notes.txt")
	d.GoTo(2, 1)
	d.Type("not 😀 on\ndisk ")
	d.agent.AwaitFile("the unsaved text", func(f api.File) bool {
		return f.Unsaved && f.Line == 3 && strings.Contains(f.Excerpt, "first line\nnot 😀 on\ndisk second line")
	})
	d.Palette("File: Revert File")
	d.agent.AwaitFile("the saved text", func(f api.File) bool { return !f.Unsaved && strings.Contains(f.Excerpt, "first line\nsecond line") })

	d.OpenFile(".env")
	d.Press(input.ShiftLeft, input.End)
	d.agent.AwaitFile("the end of the secret", func(f api.File) bool { return f.Path == ".env" && f.Column > 1 })
	harness.Lacks(d.t, d.agent.Call("session_info", nil), "hunter2")

	// The file is over the limit in bytes, but under it in characters.
	d.app.Write("huge.txt", strings.Repeat(strings.Repeat("汉", 50)+"\n", 30_000))
	d.Click(vscode.ExplorerRow, "huge.txt")
	equal(d.t, "the huge file's excerpt", d.at("huge.txt", 1).Excerpt, "")
}

func eitherSideOfADiff(d driver) {
	d.app.Write("diff.txt", "kept\nadded\nnew words\n")
	d.OpenFile("diff.txt")
	d.Click(`.editor-actions [aria-label^="Open Changes"]`, "")
	d.Click(".editor.modified .view-line", "new words")
	d.at("diff.txt", 3)
	d.Click(".editor.original .view-line", "old words")
	d.agent.AwaitFile("the line that took the old line's place", func(f api.File) bool { return f.Line == 3 })
	d.Press(input.ShiftLeft, input.Home)
	file := d.agent.AwaitFile("the start of the old line", func(f api.File) bool { return f.Column == 1 })
	equal(d.t, "the selection, which would be read from the new text,", file.Selection, nil)
}

func besideNeovim(d driver) {
	d.OpenFile("notes.txt")
	d.at("notes.txt", 1)
	neovim := nvim.Start(d.t, nvim.Options{Dir: d.app.Dir, Env: d.app.Env, Thole: d.app.Command("thole").Path, Args: []string{"login.ts"}})
	neovim.Keys("j", "j")
	d.at("login.ts", 3)
	equal(d.t, "the editor", d.agent.Info().Screen.Editor, "Neovim")
	d.Press(input.ArrowDown)
	d.at("notes.txt", 2)
	equal(d.t, "the editor", d.agent.Info().Screen.Editor, "code-server")

	call := d.ask("from-neovim")
	neovim.Await(asks)
	neovim.Palette("Deny permission")
	harness.Contains(d.t, call.Fails(), "denied")
	d.AwaitGone(requestItem, "")

	call = d.ask("from-vscode")
	neovim.Await("from-vscode")
	d.Click(vscode.Notification+":has([aria-label*=from-vscode]) .monaco-button", "Approve")
	call.Succeeds()
	neovim.AwaitGone("from-vscode")
}

// The second window is a multi-root workspace, of the first one's project and another.
func secondWindow(d driver) {
	d.OpenFile("notes.txt")
	other := d.app.In("../app-two").Agent()
	d.app.Write("../home/loose/file", "")
	d.app.In("../home").Thole("session", "info")
	second := d.server.Open(d.t, d.app.Write("../both.code-workspace", `{"folders": [{"path": "app-two"}, {"path": "app"}, {"path": "home/loose"}],
		"settings": {"thole.openSessionIn": "workspace", "thole.openPanesIn": "editorBeside", "thole.notifyOnAttention": true}}`))
	second.OpenFile("dos.txt")
	d.at("dos.txt", 1)
	second.OpenFile("other.txt")
	screen := other.AwaitScreen("its own file", func(s api.Screen) bool { return s.File != nil && s.File.Path == "other.txt" })
	equal(d.t, "the other agent's open files", fmt.Sprint(screen.OpenFiles), "[other.txt]")
	equal(d.t, "the workspace", other.Info().Workspace, "both")
	equal(d.t, "the focus while the user is in the other project", d.agent.Info().Screen.Focused, api.FocusNone)
	d.at("dos.txt", 1)

	d.GoTo(3, 1)
	d.at("notes.txt", 3)
	equal(d.t, "the other agent's file", other.Info().Screen.File.Path, "other.txt")

	call := d.ask("two-windows")
	second.Click(vscode.Notification+" .monaco-button", "Deny")
	call.Fails()
	d.AwaitGone(requestItem, "")

	second.Palette("Thole: New terminal")
	second.Choose("app-two")
	other.AwaitScreen("a terminal in the chosen folder", func(s api.Screen) bool { return s.FocusedTab != 0 })
	second.Await(vscode.ActiveTab, "app-two · ")

	added := harness.MustCall(d.app, api.SessionNew, api.NewSessionParams{Name: "added"})
	d.app.In(added.Dir).Thole("new", "--", "sh", "-c", "thole notify --event done; echo all done; exec cat")
	second.Click(vscode.Notification+" .monaco-button", "Go there")
	second.Await(vscode.FocusedTerminal, "all done")
	second.Palette("Thole: Open session's folder")
	second.Await(vscode.Picker, "this window's folder") // The home folder's session does not hold it.
	second.Choose("added")
	harness.Until(d.t, "the session to join the workspace", func() bool {
		return harness.MustCall(d.app.In(added.Dir), api.SessionInfo, api.Target{}).Workspace == "both" &&
			strings.Contains(d.app.Read("../both.code-workspace"), `"added"`)
	})
}
