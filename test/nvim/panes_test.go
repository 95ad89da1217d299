package nvim_test

import (
	"io"
	"os"
	"testing"

	"thole/internal/api"
	"thole/test/harness"
)

func TestAFailedTaskShowsItsStatusBelowTheAgent(t *testing.T) {
	home := withClaude(project(t))
	home = home.With("PATH=" + home.Root + "/agents:" + os.Getenv("PATH"))
	home.Thole("session", "new", "tidy", "--agent", "claude")
	d := openScene(t, home)
	d.Command("Thole session open tidy")
	d.Await("claude started")
	d.awaitRow(`(?m)^ \[No Name\]  tidy · claude-1$`)
	home.Write(home.Thole("session", "path", "tidy")+"/thole.toml", "[tasks.check]\ncommand = 'echo two tests failed; read _; exit 2'\n")
	d.Command("Thole task check")
	d.Await("two tests failed")
	d.Type("\r")
	d.awaitRow(`(?s)claude started.*two tests failed.*\[Process exited 2\]`)
}

func TestAPaneTakesTheSizeOfTheWindowThatIsEntered(t *testing.T) {
	d := openScene(t, project(t), "login.lua")
	d.goToNewPane()
	hasWidth := func(cols int) {
		harness.Until(t, "the pane's width", func() bool { return harness.MustCall(d.home, api.PaneList, api.None{})[0].Cols == cols })
	}
	width := harness.Decode[int](t, d.Lua("vim.fn.winwidth(0)"))
	d.Type("\x1c\x0e\x17h")
	d.awaitFocus(api.FocusCode)

	attach := d.home.Command("thole", "attach", "1")
	terminal := harness.OnTerminal(t, attach, 150, 40)
	go func() { _, _ = io.Copy(io.Discard, terminal) }()
	t.Cleanup(func() {
		_ = attach.Process.Kill()
		_ = attach.Wait()
		terminal.Close()
	})
	hasWidth(150)
	d.Type("\x17l")
	hasWidth(width)

	d.Type("\x1b[O") // The user turns to the other terminal, and back to Neovim.
	_, err := terminal.WriteString("\x1b[I")
	harness.Must(t, err)
	hasWidth(150)
	d.Type("\x1b[I")
	hasWidth(width)
}
