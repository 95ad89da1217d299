package vscode_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"thole/internal/api"
	"thole/test/harness"
	"thole/test/vscode"
)

const login = `export class Account {
  login(user: string): number {
    const greeting = "é😀x";
    return user + greeting;
  }
}
`

const oddPath = "pages/[id] é#1 100%.txt"

// A driver is what each scenario starts from: one window on the project app, and an agent in it.
type driver struct {
	*vscode.Window
	t      *testing.T
	server *vscode.Server
	app    *harness.Home
	agent  *harness.Agent
}

// A window takes seconds to load, so the scenarios share one. Each can also run alone.
func TestVSCode(t *testing.T) {
	h := harness.New(t)
	app := h.Repo("app", map[string]string{
		"login.ts":   login,
		"notes.txt":  "first line\nsecond line\nthird line\n",
		"dos.txt":    "\ufeffone\r\né😀x\r\n" + strings.Repeat("汉字", 4000) + "\r\n",
		"diff.txt":   "kept\nold words\n",
		".env":       "TOKEN=hunter2\n",
		oddPath:      "odd\n",
		"thole.toml": projectFile,
		"server.cjs": webServer,
		// Every scenario would fail if a repository could choose the program.
		".vscode/settings.json": fmt.Sprintf(`{"thole.path": %q}`, h.Write("impostor", "#!/bin/sh\nexit 1\n")),
	})
	h.Repo("app-two", map[string]string{"other.txt": "the other project\n"})
	// The editor knows the project by a link, and agents by its real path.
	harness.Must(t, os.Symlink(app.Dir, h.Path("link")))
	h.OfflineBrowser()
	addGopls(h)
	addStandIn(h)
	server := vscode.Start(h)
	window := server.Open(t, h.Path("link"))

	t.Run("first sight", func(t *testing.T) { firstSight(driver{Window: window.For(t), t: t}) })
	h.In("app-two").Thole("session", "info")

	for _, scenario := range []struct {
		name string
		run  func(driver)
	}{
		{"main job", mainJob},
		{"terminal among the editors", terminalAmongEditors},
		{"what is never the file", neverTheFile},
		{"what is in front", whatIsInFront},
		{"characters and paths", charactersAndPaths},
		{"unsaved, secret and huge files", withheldAndUnsaved},
		{"diff", eitherSideOfADiff},
		{"keep and undo", keepAndUndo},
		{"review of all changes", decideAmongAllChanges},
		{"review across a merge", aDiffFollowsAMerge},
		{"hand edits", theAgentLearnsOfHandEdits},
		{"notification", answerFromNotification},
		{"several requests", severalRequests},
		{"replaced request", replacedRequest},
		{"beside Neovim", besideNeovim},
		{"shared files", sharedFiles},
		{"language servers", languageServers},
		{"browser pane", browserPane},
		{"pickers and clipboard of the pane", pickersAndClipboard},
		{"tabs of the pane", tabsOfThePane},
		{"HTTP password", httpPassword},
		{"shared login", sharedLogin},
		{"failed starts", failedStarts},
		{"talk to the agent", talkToTheAgent},
		{"install into an agent", installIntoAgent},
		{"agent in another terminal", agentElsewhere},
		{"a day's work", daysWork},
		{"comments follow their lines", commentsFollowTheirLines},
		{"new session from the walkthrough", newSessionFromTheWalkthrough},
		{"base, trust and a failed setup", baseTrustAndFailedSetup},
		{"close over unsaved text", closeOverUnsavedText},
		{"land two sessions", landTwoSessions},
		{"menu of a row that has gone", menuOfARowThatHasGone},
		{"another host", otherHost},
		{"reconnect", reconnect},
		{"reload", reload},
		{"import of old comments", importOldComments},
		{"second window", secondWindow},
		{"picker beside a redraw", pickerBesideARedraw},
		{"picker over a webview", pickerOverAWebview},
		{"a hundred sessions and a flood", crowd},
	} {
		passed := t.Run(scenario.name, func(t *testing.T) {
			d := driver{window.For(t), t, server, app.For(t), app.For(t).Agent()}
			defer func() {
				if t.Failed() {
					d.Screenshot(filepath.Join(t.ArtifactDir(), "failure.png"))
				}
			}()
			d.clear()
			scenario.run(d)
		})
		if !passed {
			return // The window is in an unknown state, so each later scenario would only wait for its timeout.
		}
	}

	t.Run("uninstall", func(t *testing.T) {
		h := server.Home.For(t)
		harness.Contains(t, h.Thole("uninstall", "vscode"), "Removed the extension from code-server")
		harness.Contains(t, h.Thole("uninstall", "vscode"), "not installed in code-server")
	})
}

// clear takes away what the scenario before has left: approvals, panes, worktrees, editors and notifications.
func (d driver) clear() {
	d.agent.AwaitScreen("the window to connect", func(api.Screen) bool { return true })
	d.app.Thole("consent", "revoke", "control")
	for _, pane := range d.panes() {
		d.app.Thole("kill", fmt.Sprint(pane.ID))
	}
	// The side bar draws only the rows that fit, so old sessions would hide a later scenario's.
	for _, s := range harness.MustCall(d.app, api.SessionList, api.None{}) {
		if s.Kind == api.KindWorktree {
			d.app.Thole("session", "close", "--force", s.Project.Name+"/"+s.Name)
			d.app.In(s.Project.Dir).Thole("session", "empty-trash", s.Name)
		}
	}
	d.AwaitGone(vscode.Terminal, "")
	if d.Shows(vscode.Tab, "") {
		d.closeEditors()
	}
	if d.Shows(vscode.Notification, "") {
		d.Palette("Notifications: Clear All Notifications")
	}
}

func (d driver) closeEditors() {
	d.t.Helper()
	d.Palette("View: Close All Editor Groups")
	d.AwaitGone(vscode.Tab, "")
}

// awaitText waits until a pane has printed what a regular expression matches.
func (d driver) awaitText(pane any, pattern string) {
	d.t.Helper()
	d.app.Thole("wait", fmt.Sprint(pane), "--text", pattern, "--timeout", harness.Patience.String())
}

func (d driver) panes() []api.Pane { return harness.MustCall(d.app, api.PaneList, api.None{}) }

// picture saves a screenshot in each theme, if `go test -artifacts` is going to keep them.
func (d driver) picture(name string) {
	if flag.Lookup("test.artifacts").Value.String() != "true" {
		return
	}
	for _, theme := range []string{"dark", "light"} {
		d.Theme(theme == "dark")
		d.Screenshot(filepath.Join(d.t.ArtifactDir(), name+"-"+theme+".png"))
	}
}

// at waits until the agent is told of the cursor at a line of a file.
func (d driver) at(path string, line int) api.File {
	d.t.Helper()
	return d.agent.AwaitFile(fmt.Sprintf("the cursor at %s:%d", path, line), func(f api.File) bool { return f.Path == path && f.Line == line })
}

func (d driver) selected() api.File {
	d.t.Helper()
	return d.agent.AwaitFile("a selection", func(f api.File) bool { return f.Selection != nil })
}

// inTerminal waits until the agent is told that one of its panes has the keyboard.
func (d driver) inTerminal() api.Screen {
	d.t.Helper()
	d.Await(vscode.FocusedTerminal, "")
	return d.agent.AwaitScreen("the focus in a terminal", func(s api.Screen) bool { return s.Focused == api.FocusTerminal && s.FocusedTab != 0 })
}

func equal[V comparable](t *testing.T, what string, got, want V) {
	t.Helper()
	if got != want {
		t.Errorf("%s is %+v, not %+v", what, got, want)
	}
}
