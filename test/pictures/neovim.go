package main

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"

	"thole/test/harness"
	"thole/test/nvim"
	"thole/test/tmux"
)

const nvimSettings = `vim.o.termguicolors, vim.o.number, vim.o.laststatus, vim.o.showmode = true, true, 3, false
vim.o.background, vim.o.swapfile = 'dark', false
vim.o.statusline = " %t %= %{v:lua.require'thole'.status()} "
`

// terminalPage has xterm.js draw a screen that fills the page, in cells of about 9 by 18 pixels.
const terminalPage = `<!doctype html><meta charset="utf-8"><link rel="stylesheet" href="%[1]s/css/xterm.css">
<style>.xterm .xterm-viewport { background: none }</style>
<body style="margin: 12px; overflow: hidden; background: #14161b"><script src="%[1]s/lib/xterm.js"></script><script>
const terminal = new Terminal({cols: %d, rows: %d, fontFamily: "DejaVu Sans Mono, Menlo, monospace", fontSize: 15, convertEol: true,
  theme: {background: "#14161b"}});
terminal.open(document.body);
terminal.write(%s);
</script>`

func neovim(t harness.T) []byte {
	shop := newShop(t)
	shop.Write("../home/.config/nvim/init.lua", nvimSettings)
	cart := busyShop(shop)
	editor := nvim.Start(t, nvim.Options{Dir: cart.Dir, Env: cart.Env, Thole: filepath.Join(harness.Bin(t), "thole"), Args: []string{"+7", "cart.lua"}})
	const cols, rows = 136, 23
	editor.Resize(cols, rows)
	editor.Command("Thole dashboard")
	editor.Await("+7")
	editor.Command("wincmd p | Thole open " + cart.pane)
	editor.Await("Fix the function")
	editor.Command("vertical resize 44 | startinsert")
	cart.Thole("send", cart.pane, "git diff --numstat")
	editor.Await("1       1       cart.lua")
	cart.Thole("send", cart.pane, "thole task run test")
	editor.Await("ok  cart.total")
	cart.AsAgent().Thole("share", "cart.lua", "--line", "7", "--note", "The quantity was left out.")
	editor.Await("Claude Code: The quantity")
	editor.Await("1 needs you · 1 working")
	editor.AwaitGone("◐ claude")
	return render(shop, editor.Terminal, cols, rows)
}

// render returns a terminal's screen as a PNG.
func render(h *harness.Home, term *tmux.Terminal, cols, rows int) []byte {
	screen, err := json.Marshal(strings.TrimSuffix(term.ColorScreen(), "\n"))
	harness.Must(h.T, err)
	xterm := filepath.Join(harness.Root(), "test/pictures/node_modules/@xterm/xterm")
	page, picture := h.Write(h.Root+"/screen.html", fmt.Sprintf(terminalPage, xterm, cols, rows, screen)), h.Root+"/screen.png"
	h.MustExec(h.OfflineBrowser(), "--headless", "--no-sandbox", "--disable-gpu", "--virtual-time-budget=5000", "--force-device-scale-factor=2",
		fmt.Sprintf("--window-size=%d,%d", cols*9+28, rows*18+24), "--screenshot="+picture, page)
	return []byte(h.Read(picture))
}
