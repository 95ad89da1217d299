package main

import (
	"thole/test/harness"
	"thole/test/vscode"
)

func visualStudioCode(t harness.T) []byte {
	shop := newShop(t)
	cart := busyShop(shop)
	window := vscode.Start(shop).Open(t, cart.Dir)
	window.Scale(1.5)
	window.Theme(true)
	window.ShowDashboard()
	window.Click(vscode.Row("cart.lua"), "")
	window.Comment(".editor.modified", "price * item", "A quantity may be missing. Count that as 1.")
	window.OpenPane(cart.pane)
	window.Await(vscode.FocusedTerminal, "Fix the function")
	cart.Thole("send", cart.pane, "thole task run test")
	window.Await(vscode.Row("test"), "passed")
	cart.Thole("send", cart.pane, "thole server restart web")
	window.Await(vscode.Notification, "asks to control")
	window.Hover(vscode.Notification, "asks to control")
	window.Screenshot(shop.Root + "/window.png")
	return []byte(shop.Read(shop.Root + "/window.png"))
}
