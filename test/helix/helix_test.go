// Package helix tests an editor that has no plugin, and so only the standard protocol, in real Helix.
package helix

import (
	"errors"
	"strings"
	"testing"

	"thole/internal/api"
	"thole/test/harness"
)

func TestHelix(t *testing.T) {
	h := harness.New(t)
	shop := h.Repo("shop", map[string]string{"notes.toml": "a = 1\né = \"😀\" # here\n", "plan.toml": "b = 2\nc = 3\n"})
	// The manual's example, for a language that needs no other server.
	example := strings.Split(h.Read(harness.Root()+"/docs/other-editors.md"), "```")[1]
	h.Write("home/.config/helix/languages.toml", strings.NewReplacer("toml\n", "", `"go"`, `"toml"`, `"gopls", `, "").Replace(example))
	tmux := func(args ...string) string {
		return shop.MustExec("tmux", append([]string{"-u", "-f", "/dev/null", "-S", h.Path("tmux")}, args...)...)
	}
	shows := func(text string) {
		harness.Await(t, text+" on the screen", func() error {
			if screen := tmux("capture-pane", "-p"); !strings.Contains(screen, text) {
				return errors.New(screen)
			}
			return nil
		})
	}
	tmux("new-session", "-d", "-x", "160", "-y", "30", "hx", "notes.toml")
	t.Cleanup(func() { tmux("kill-server") })

	agent := shop.Agent()
	screen := agent.AwaitScreen("the open file", func(s api.Screen) bool { return s.File != nil })
	if screen.Editor != "helix" || screen.File.Path != "notes.toml" || !strings.Contains(screen.File.Excerpt, "# here") {
		t.Errorf("the screen is %+v, with %+v", screen, screen.File)
	}

	// A request for code actions tells the daemon where the cursor is.
	call := agent.Go("session_rename", harness.Args{"name": "from-helix"})
	shows("Answer by code action: Claude Code asks to control this session")
	tmux("send-keys", "j", "g", "l", "Space", "a")
	shows("Approve permission")
	agent.AwaitFile("the cursor", func(f api.File) bool { return f.Line == 2 && f.Column == 14 && f.Selection == nil })
	tmux("send-keys", "Enter")
	harness.Contains(t, call.Fails(), "denied")

	call = agent.Go("session_rename", harness.Args{"name": "approved-in-helix"})
	shows("approved-in-helix")
	tmux("send-keys", "Space", "a")
	shows("Approve permission")
	tmux("send-keys", "Down", "Enter")
	harness.Contains(t, call.Succeeds(), `"name":"approved-in-helix"`)

	tmux("send-keys", "d")
	agent.AwaitFile("the unsaved edit", func(f api.File) bool { return f.Unsaved && strings.Contains(f.Excerpt, "# her\n") })
	tmux("send-keys", ":w", "Enter")
	agent.AwaitFile("the save", func(f api.File) bool { return !f.Unsaved })
	harness.Contains(t, agent.Fails("editor_diagnostics", nil), "helix has no Thole plugin")

	agent.Call("session_share", harness.Args{"path": "plan.toml", "line": 2})
	shows("c = 3")
	screen = agent.AwaitScreen("the shared file", func(s api.Screen) bool { return len(s.OpenFiles) == 2 })
	if screen.File.Path != "notes.toml" {
		t.Errorf("the shared file became the user's: %+v", screen.File)
	}
}
