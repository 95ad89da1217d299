package proc

import (
	"strings"
	"testing"
)

func TestWhichDetachedProcessesAreSharedServers(t *testing.T) {
	for _, c := range []struct {
		name, argv string
		orphan     bool
		want       string
	}{
		{"tmux: server", "tmux|new|-d", false, "tmux"},
		{"tmux: client", "tmux|-C", false, ""},
		{"screen-4.8.0", "SCREEN|-dmS|work", false, "screen"},
		{"screen", "screen|-ls", false, ""},
		{"dirmngr", "dirmngr|--daemon", false, "dirmngr"},
		{"ssh", "ssh: /home/me/.ssh/box [mux]", false, "ssh's ControlMaster"},
		{"ssh", "ssh|-fNM|-S|box.sock|box", false, "ssh's ControlMaster"},
		{"ssh", "ssh|-fN|-o|ControlMaster=auto|box", false, "ssh's ControlMaster"},
		{"ssh", "ssh|-fN|-oControlMaster=no|-L|5432:db:5432|box", false, ""},
		{"ssh", "ssh|-fN|-lMax|box", false, ""},
		{"code", "/usr/share/code/code|.", false, "VS Code"},
		{"code", "code|--extensionTestsPath=out/test", false, ""},
		{"node", "/usr/lib/code-server/lib/node|/usr/lib/code-server", false, "VS Code"},
		{"node", "node|server.js", true, ""},
		{"emacs-30.1", "emacs|--daemon", false, "Emacs"},
		{"emacs", "emacs|--batch|-l|test.el", false, ""},
		{"nvim", "nvim|--headless|--listen|nvim.sock", false, "Neovim"},
		{"nvim", "nvim|--headless|-l|test.lua", true, ""},
		{"nvim", "nvim|--embed", false, ""},
		{"nvim", "nvim|--embed", true, "Neovim"},
		{"codex", "codex|app-server|--listen|unix://", false, "Codex's app server"},
		{"codex", "codex|app-server", false, ""},
		{"codex", "codex|exec|fix it", true, ""},
		{"tholed", "tholed|--detach", true, "Thole's daemon"},
		{"postgres", "", true, ""},
	} {
		if got := serverName(c.name, strings.Split(c.argv, "|"), c.orphan); got != c.want {
			t.Errorf("%s (%s): got %q, want %q", c.name, c.argv, got, c.want)
		}
	}
}
