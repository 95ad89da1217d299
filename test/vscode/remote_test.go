package vscode_test

import (
	"encoding/hex"
	"fmt"

	"github.com/go-rod/rod/lib/input"

	"thole/internal/api"
	"thole/test/harness"
	"thole/test/vscode"
)

func otherHost(d driver) {
	box := d.app.SSHHost("box")
	box.Install()
	box.OfflineBrowser()
	addStandIn(box.Home)
	shop := box.Repo("shop", map[string]string{"diff.txt": "kept\nold words\n", "thole.toml": projectFile, "server.cjs": webServer})
	d.t.Cleanup(func() {
		box.Run("daemon", "stop", "--force")
		d.app.Run("host", "remove", "box")
	})
	d.agent.AwaitScreen("the window to join the new daemon", func(api.Screen) bool { return true })
	d.AwaitGone(vscode.StatusBar, "not connected")
	d.dashboard()
	d.Palette("Thole: Add host")
	d.Reply("Destination", "box")
	d.Reply("A short name", "box")
	d.Await(vscode.Notification, "box is online")
	d.Await(vscode.Row("box"), "")
	d.AwaitGone(vscode.Row("box"), "offline")
	// Folding makes room for the host's rows. Done earlier, it could act on the last daemon's rows, which are then replaced.
	d.Hover(vscode.Row("box"), "")
	d.Click(vscode.SideBar+` [aria-label="Collapse All"]`, "")
	d.Await(vscode.Row("app")+`[aria-level="1"][aria-expanded="false"]`, "")

	d.Palette("Thole: Install agent hooks")
	d.Choose("Claude Code")
	d.Await(vscode.Picker, "This machine")
	d.Choose("box")
	d.Await(vscode.Announcement, "Installed Thole's hooks")
	equal(d.t, "the hooks there", harness.MustCall(shop, api.AgentList, api.None{})[0].Hooks, true)
	equal(d.t, "the hooks here", harness.MustCall(d.app, api.AgentList, api.None{})[0].Hooks, false)

	d.Palette("Thole: New session")
	d.Reply("Name of the new session", "far")
	d.Choose("Claude Code")
	d.Choose("box")
	d.Reply("Folder on box", shop.Dir)
	d.Reply("First prompt", "work over there")
	d.Await(vscode.FocusedTerminal, "work over there")
	d.Await(vscode.Row("far")+`[aria-level="3"]`, "")
	far := shop.In(harness.MustCall(shop, api.SessionOpen, api.Target{Session: "far"}).Dir)
	agent := far.Agent()
	pane := fmt.Sprint(agent.AwaitScreen("the focus in its pane", func(s api.Screen) bool { return s.FocusedTab != 0 }).FocusedTab)

	call := agent.Go("session_rename", harness.Args{"name": "away"})
	d.Await(vscode.Notification, "box:shop/far")
	d.approve()
	call.Succeeds()
	far.Write("diff.txt", "kept\nnew words\n")
	agent.Call("session_share", harness.Args{"path": "diff.txt"})
	d.Await(vscode.Code, "new words")
	d.closeEditors()
	d.Click(vscode.Row("diff.txt")+":not([aria-label*='+'])", "")
	d.Await(vscode.Code, "new words")
	d.closeEditors()
	d.Palette("Notifications: Clear All Notifications")

	d.Act(vscode.Row("away"), "Review changes", ".editor.original .view-line", "old words")
	d.decide("new words", input.KeyN)
	d.Await(newSide, "old words")
	equal(d.t, "the file there", far.Read("diff.txt"), "kept\nold words\n")
	d.Click(vscode.Notification+" .monaco-button", "Redo")
	d.decide("new words", input.KeyY)
	d.Await(vscode.Row("diff.txt"), "kept")
	d.Comment(".editor.modified", "new words", "Say which.")
	d.Palette("Thole: Send review")
	d.Await(vscode.FocusedTerminal, "heard Say which")
	d.awaitText("box:"+pane, `heard 1\. diff\.txt:2\n`)
	d.closeEditors()

	web := vscode.Row("web") + `[aria-level="4"]` // This machine has a server of that name too, one level up.
	d.Act(web, "Start server", web, ":")
	d.Act(web, "Open browser", vscode.ActiveTab, "Shop front")
	d.ClickInWebview(vscode.Picture)
	agent.AwaitScreen("the focus in its browser", func(s api.Screen) bool { return s.Focused == api.FocusBrowser })
	d.picture("host")
	far.Thole("consent", "grant", "browser")
	agent.Call("browser_navigate", harness.Args{"url": "file://" + far.Write("form.html", formPage)})
	d.Await(vscode.ActiveTab, "Order")
	d.AwaitShade(1270, 10, true)
	d.chooseFile()
	agent.Call("browser_wait_for", harness.Args{"text": "invoice.txt: paid"})

	// Only the desktop has Remote-SSH, so this test can check only the address.
	d.Act(vscode.Row("away"), "Open session", vscode.Notification, "vscode-remote://ssh-remote+"+hex.EncodeToString([]byte(`{"hostName":"box"}`))+far.Dir)
	d.Palette("Notifications: Clear All Notifications")

	box.Cut()
	d.Await(vscode.Row("box"), "offline")
	d.AwaitGone(vscode.Row("away"), "")
	d.Await("#notice", "box")
	d.picture("offline")
	box.Mend()
	d.AwaitGone(vscode.Row("box"), "offline")
	d.AwaitGone("#notice", "")
	d.Palette("Thole: Open pane")
	d.Choose("box:away · pane " + pane)
	agent.AwaitScreen("the focus back in its pane", func(s api.Screen) bool { return s.Focused == api.FocusTerminal })
	d.Type("after the cut")
	d.Press(input.Enter)
	d.Await(vscode.FocusedTerminal, "heard after the cut")
	equal(d.t, "the number of attached terminals", len(d.panes()[0].Clients), 1)

	d.closeEditors() // Otherwise the browser pane gets the keyboard next, so late that it closes the palette.
	d.app.Thole("kill", "box:"+pane)
	d.AwaitGone(vscode.Terminal, "heard after the cut") // A terminal that closes moves the focus, which would close the palette.
	d.Palette("Thole: Remove host")
	d.Choose("box")
	d.Confirm("Remove")
	d.AwaitGone(vscode.Row("box"), "")
}
