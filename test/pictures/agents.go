package main

import (
	"encoding/json"
	"path/filepath"

	"thole/test/harness"
	"thole/test/nvim"
	"thole/test/vscode"
)

// asks has a stand-in for Claude Code raise a prompt, as that agent's hook does.
func (j job) asks(tool string, input harness.Args) {
	payload, err := json.Marshal(harness.Args{"session_id": j.pane, "cwd": j.Dir, "hook_event_name": "PermissionRequest", "tool_name": tool, "tool_input": input})
	harness.Must(j.T, err)
	j.Thole("send", j.pane, "thole hook claude needs-input <"+j.Write(j.Root+"/prompt-"+j.pane, string(payload)))
}

// fiveAgents starts an agent at work, one that has finished, and three that ask: to edit, to run a command, and
// a question. It returns the first of those three. The editor must show each text that is passed to shown.
func fiveAgents(shop *harness.Home) (cart job, ask func(shown func(string))) {
	search := startJob(shop, "search", "codex", "Add a search box.")
	search.Thole("send", search.pane, "thole notify --event working; while sleep 0.2; do printf .; done")
	readme := startJob(shop, "write-readme", "claude", "Write a README.")
	readme.Write("README.md", "# Shop\n\nA cart and its tests.\n")
	readme.Thole("send", readme.pane, `echo '{"last_assistant_message":"The README is written."}' | thole hook claude done`)
	cart = startJob(shop, "fix-cart", "claude", "Fix the total.")
	upgrade := startJob(shop, "upgrade", "claude", "Upgrade the packages.")
	orders := startJob(shop, "orders", "claude", "Store the orders.")
	return cart, func(shown func(string)) {
		cart.asks("Edit", harness.Args{"file_path": cart.Path("cart.lua"), "old_string": "item.price", "new_string": "item.price * item.quantity"})
		shown("asks to edit")
		upgrade.asks("Bash", harness.Args{"command": "npm update --save"})
		shown("npm update")
		orders.asks("AskUserQuestion", harness.Args{"questions": []harness.Args{
			{"question": "Which database?", "options": []harness.Args{{"label": "SQLite"}, {"label": "PostgreSQL"}}},
		}})
		shown("Which database?")
	}
}

func agentsInNeovim(t harness.T) []byte {
	shop := newShop(t)
	shop.Write("../home/.config/nvim/init.lua", nvimSettings)
	cart, ask := fiveAgents(shop)
	editor := nvim.Start(t, nvim.Options{Dir: cart.Dir, Env: cart.Env, Thole: filepath.Join(harness.Bin(t), "thole"), Args: []string{"cart.lua"}})
	const cols, rows = 120, 30
	editor.Resize(cols, rows)
	editor.Command("Thole dashboard")
	editor.Await("write-readme")
	ask(func(text string) { editor.Await(text) })
	editor.Await("4 need you")
	editor.AwaitGone("○ claude")
	return render(shop, editor.Terminal, cols, rows)
}

func agentsInVSCode(t harness.T) []byte {
	shop := newShop(t)
	cart, ask := fiveAgents(shop)
	window := vscode.Start(shop).Open(t, cart.Dir)
	window.Scale(1.5)
	window.Theme(true)
	window.ShowDashboard()
	for _, view := range []string{"Shared files", "Agent runs", "Changes"} {
		window.Click(`.pane-header[aria-label^="`+view+`"] h3`, "")
	}
	ask(func(text string) { window.Await(vscode.Notification, text) })
	window.Palette("Thole: Show permission details")
	window.Choose("asks to edit")
	window.Await(vscode.Code, "item.price * item.quantity")
	window.Screenshot(shop.Root + "/window.png")
	return []byte(shop.Read(shop.Root + "/window.png"))
}
