// Package shop is the sample project of the demo, the pictures and the dashboard's tests.
package shop

import (
	_ "embed"
	"maps"
	"path/filepath"

	"thole/internal/environ"
	"thole/internal/text"
	"thole/test/harness"
	"thole/test/tmux"
)

// Cart is the project's one source file. It is in Lua, for which every Neovim has a parser.
//
//go:embed cart.lua
var Cart string

//go:embed agent.sh
var script string

// New makes the trusted project, with a scripted agent.
func New(t harness.T) *harness.Home { return With(t, "#!/bin/sh\n"+harness.Prompting+script, nil) }

// With makes the trusted project with more files. The agent's script stands in for Claude Code and Codex.
func With(t harness.T, agent string, more map[string]string) *harness.Home {
	h := harness.New(t)
	h.Write("agents/claude", agent)
	path := "PATH=" + filepath.Dir(h.Write("agents/codex", agent)) + ":" + environ.Get(h.Env, "PATH")
	h.Write("home/.profile", "export "+text.ShellWord(path)+"\n")
	files := map[string]string{"cart.lua": Cart}
	maps.Copy(files, more)
	shop := h.With(path).Repo("shop", files)
	shop.Thole("trust", "set", ".", "trusted")
	return shop
}

// StartFive starts five scripted agents. One works on, one finishes, and three ask: to edit, to run a command, and a question.
func StartFive(shop *harness.Home) {
	for _, job := range [][2]string{
		{"fix-cart", "Fix the total."}, {"orders", "Store the orders."}, {"search", "Add a search box."},
		{"upgrade", "Upgrade the packages."}, {"write-readme", "Write a README."},
	} {
		shop.Thole("session", "new", job[0], "--agent", "claude", "--prompt", job[1])
	}
}

// Dashboard runs `thole dashboard` in a terminal, and returns once it takes keys.
func Dashboard(h *harness.Home, cols, rows int) *tmux.Terminal {
	h.T.Helper()
	term := tmux.New(h.T, h.Env)
	term.Start(h.Dir, cols, rows, filepath.Join(harness.Bin(h.T), "thole"), "dashboard")
	term.Await("? keys")
	return term
}
