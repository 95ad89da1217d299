package main

import (
	"fmt"
	"strings"

	"thole/internal/api"
	"thole/test/demo/shop"
	"thole/test/harness"
)

const cartTest = `local cart = dofile('cart.lua')
local items = { { price = 250, quantity = 3 } }
for name, want in vim.spairs({ count = 3, total = 750 }) do
  assert(cart[name](items) == want, name .. ' is wrong')
  io.write('ok  cart.', name, '\n')
end
`

const shopSettings = `[servers.web]
command = "node server.js"

[tasks.test]
command = "nvim --clean -l cart_test.lua"
`

const shopServer = `require("http").createServer((_, reply) => reply.end("<title>Cart</title><h1>Your cart</h1>")).listen(process.env.PORT, "127.0.0.1");
`

// standIn is a fake agent. It shows its prompt, and runs each line that it is sent as an agent's shell would.
const standIn = `#!/bin/sh
stty -echo
printf '\033[1m> %s\033[0m\n' "$2"
while read -r line; do
	printf '\n\033[36m$ %s\033[0m\n' "$line"
	eval "$line"
done
`

// A job is a session with an agent in it.
type job struct {
	*harness.Home
	pane string
}

// newShop makes a trusted project, with stand-ins for Claude Code and Codex first on the PATH.
func newShop(t harness.T) *harness.Home {
	return shop.With(t, standIn, map[string]string{"cart_test.lua": cartTest, "thole.toml": shopSettings, "server.js": shopServer})
}

func startJob(shop *harness.Home, name, agent, prompt string) job {
	made := harness.Decode[api.NewSession](shop.T, shop.Thole("session", "new", name, "--agent", agent, "--prompt", prompt, "--json"))
	j := job{shop.In(made.Dir), fmt.Sprint(made.AgentPane)}
	j.shows("^> ")
	return j
}

func (j job) shows(pattern string) { j.Thole("wait", j.pane, "--text", pattern, "--timeout", "1m") }

// busyShop starts three agents: one at work, one that has finished, and one that has fixed the cart,
// which it returns.
func busyShop(shop *harness.Home) job {
	search := startJob(shop, "search", "codex", "Add a search box.")
	search.Write("search.lua", "local search = {}\n\nfunction search.find(words)\n  return {}\nend\n\nreturn search\n")
	search.Thole("send", search.pane, "thole notify --event working; while sleep 0.2; do printf .; done")
	readme := startJob(shop, "write-readme", "claude", "Write a README.")
	readme.Write("README.md", "# Shop\n\nA cart and its tests.\n")
	readme.Thole("send", readme.pane, "thole notify --event done")

	cart := startJob(shop, "fix-cart", "claude", "Fix the function under my cursor.")
	cart.Write("cart.lua", strings.Replace(cart.Read("cart.lua"), "item.price", "item.price * item.quantity", 1))
	cart.Thole("server", "start", "web")
	return cart
}
