package vscode_test

import (
	"fmt"

	"github.com/go-rod/rod/lib/input"

	"thole/internal/api"
	"thole/test/harness"
	"thole/test/vscode"
)

// standIn takes the place of Claude Code. It repeats what it is told, and runs a line that starts with "do".
const standIn = `#!/bin/sh
case $1 in
plugin) exit ;;
-p) read -r request; echo '{"type":"control_response","response":{"response":{"mcpServers":[{"name":"plugin:thole:thole","status":"connected"}]}}}'; exit ;;
esac
` + harness.Prompting + `echo "started with $*"
while next; do
	case $line in "do "*) eval "${line#do }" ;; *) echo "heard $line" ;; esac
done
`

// addStandIn puts the stand-in on the login shell's PATH, before any real agent.
func addStandIn(h *harness.Home) {
	h.Write(h.Root+"/home/bin/claude", standIn)
	h.Write(h.Root+"/home/.profile", h.Read(h.Root+"/home/.profile")+"PATH=$HOME/bin:$PATH\n")
}

// agentPane waits until a stand-in has the keyboard, and returns its pane.
func (d driver) agentPane() (pane api.Pane) {
	d.t.Helper()
	d.Await(vscode.FocusedTerminal, "")
	harness.Until(d.t, "a pane to have the keyboard", func() bool {
		for _, pane = range d.panes() {
			if len(pane.Clients) > 0 && pane.Clients[0].Focused {
				return true
			}
		}
		return false
	})
	d.awaitText(pane.ID, "started with")
	return pane
}

func talkToTheAgent(d driver) {
	d.OpenFile("login.ts")
	d.Palette("Thole: Send file to agent")
	d.Await(vscode.Notification, "Copied to the clipboard")
	d.Press(input.ControlLeft, input.KeyV)
	d.Await(vscode.FocusedCode, "login.ts export class")
	d.Palette("File: Revert File")

	d.Palette("Thole: Start agent")
	d.chooseOwnSession()
	d.Reply("First prompt for Claude Code", "") // The only agent is taken without asking.
	pane := fmt.Sprint(d.agentPane().ID)
	send := func(command, typed string) {
		d.t.Helper()
		d.Palette(command)
		d.Await(vscode.FocusedTerminal, typed)
		d.Type("and my words")
		d.Press(input.Enter)
		d.awaitText(pane, "heard .*"+typed+".* and my words")
	}
	d.OpenFile("login.ts")
	d.GoTo(2, 1)
	d.Press(input.ShiftLeft, input.ArrowDown)
	d.Press(input.ShiftLeft, input.ArrowDown)
	send("Thole: Send selection to agent", "login.ts:2-3")
	d.OpenFile("login.ts")
	d.GoTo(1, 1)
	d.agent.AwaitFile("the type error", func(f api.File) bool { return len(f.Diagnostics) > 0 })
	send("Thole: Send problems to agent", `login.ts:4 "Type 'string' is not assignable`)

	d.app.Thole("send", pane, "do sed -i s/greeting/welcome/ login.ts")
	d.Await(vscode.Code, "const welcome")
	d.app.Git("checkout", "login.ts")
	d.Await(vscode.Code, "const greeting")

	harness.Contains(d.t, d.app.Thole("."), "code-server")
	d.Await(vscode.StatusBar, "this window has that session")
}

// chooseOwnSession picks the window's session, whatever the scenarios before have named it.
func (d driver) chooseOwnSession() {
	d.t.Helper()
	d.Choose(d.agent.Info().Name + "app · ")
}

func installIntoAgent(d driver) {
	for _, step := range []struct {
		command, says string
		mcp, hooks    bool
	}{
		{"Install agent MCP server…", "Installed Thole's MCP server in Claude Code. The server connects.", true, false},
		{"Install agent hooks…", "Installed Thole's hooks", true, true},
		{"Uninstall agent MCP server…", "Removed Thole's MCP server", false, true},
		{"Uninstall agent hooks…", "Removed Thole's hooks", false, false},
	} {
		d.Palette("Thole: " + step.command)
		d.Await(vscode.Picker, "Claude Code")
		equal(d.t, "the mark in "+step.command, d.Shows(vscode.Picker, "installed"), step.command[0] == 'U')
		d.Choose("Claude Code")
		d.Await(vscode.Announcement, step.says)
		equal(d.t, "the agent after "+step.command, harness.MustCall(d.app, api.AgentList, api.None{})[0],
			api.Agent{ID: "claude", Name: "Claude Code", Found: true, MCP: step.mcp, Hooks: step.hooks})
	}
}

func agentElsewhere(d driver) {
	outside := d.app.Launch(d.app.AsAgent().Command(d.app.Root + "/home/bin/claude"))
	fmt.Fprintln(outside.Stdin, "do thole notify --event done")
	d.Click(attentionItem, "1 needs you")
	d.Await(vscode.Announcement, "runs in a terminal outside Thole")
	d.AwaitGone(attentionItem, "needs you")
}
