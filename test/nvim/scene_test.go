package nvim_test

import (
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"testing"

	"thole/internal/api"
	"thole/test/harness"
	"thole/test/nvim"
)

const loginSource = `local M = {}

function M.login(user)
  local greeting = 'é😀x' .. user
  return greeting
end

M.logout = function()
  return nil
end

return M
`

// agentSource is a fake agent. It prints each line that is typed to it.
const agentSource = "#!/bin/sh\necho agent ready\nwhile read -r line; do echo \"agent got <$line>\"; done\n"

const asksControl = "Claude Code asks to control this session"

// A scene is a project with Neovim open in it and an agent connected.
type scene struct {
	*nvim.Editor
	t     *testing.T
	home  *harness.Home
	agent *harness.Agent
}

func project(t *testing.T) *harness.Home {
	t.Parallel()
	return harness.New(t).Repo("shop", map[string]string{"login.lua": loginSource, "notes.txt": "one\ntwo\nthree\n", "agent": agentSource})
}

// claudeSource is a fake Claude Code. It runs a line that starts with !, and prints any other line.
const claudeSource = `#!/bin/sh
case $1 in plugin | mcp | --version) exec echo '✔ Connected' ;; esac
` + harness.Prompting + `echo "claude started with <$*>"
while next; do
	case $line in
	!*) eval "${line#!}" ;;
	*) echo "claude got <$line>" ;;
	esac
done
`

// withClaude puts the fake Claude Code on the login shell's PATH, ahead of any real one.
func withClaude(home *harness.Home) *harness.Home {
	program := home.Write(home.Root+"/agents/claude", claudeSource)
	profile := home.Root + "/home/.profile"
	home.Write(profile, home.Read(profile)+"PATH="+filepath.Dir(program)+":$PATH\n")
	return home
}

func openScene(t *testing.T, home *harness.Home, args ...string) scene {
	t.Helper()
	editor := nvim.Start(t, nvim.Options{Dir: home.Dir, Env: home.Env, Thole: filepath.Join(harness.Bin(t), "thole"), Args: args})
	d := scene{Editor: editor, t: t, home: home, agent: home.Agent()}
	d.agent.AwaitScreen("the window", func(api.Screen) bool { return true })
	return d
}

// goToNewPane starts the fake agent in a pane, and returns once that has the keyboard.
func (d scene) goToNewPane() api.Screen {
	d.t.Helper()
	d.Command("Thole new ./agent")
	d.Await("agent ready")
	return d.awaitFocus(api.FocusTerminal)
}

// awaitRow waits for a line of the screen that matches a regular expression.
func (d scene) awaitRow(pattern string) {
	d.t.Helper()
	row := regexp.MustCompile(pattern)
	harness.Await(d.t, "the row "+pattern, func() error {
		if screen := d.Screen(); !row.MatchString(screen) {
			return errors.New("the screen is:\n" + screen)
		}
		return nil
	})
}

// press presses keys on the first line of the current buffer that matches a Vim pattern, once there is such a line.
func (d scene) press(pattern, keys string) {
	d.t.Helper()
	d.AwaitLua(fmt.Sprintf("vim.fn.search(%q, 'cnw') > 0", pattern))
	d.Type("\x1c\x0eG$/" + pattern + "\r" + keys)
}

// awaitBuffer waits until the keyboard is in a buffer whose name has part in it.
func (d scene) awaitBuffer(part string) {
	d.t.Helper()
	d.AwaitLua(fmt.Sprintf("vim.api.nvim_buf_get_name(0):find(%q, 1, true) ~= nil", part))
}

// awaitHeard waits until a pane has shown text, however it was wrapped.
func (d scene) awaitHeard(pane, text string) {
	d.t.Helper()
	d.home.Thole("wait", pane, "--text", regexp.QuoteMeta(text), "--timeout", harness.Patience.String())
}

func (d scene) awaitFocus(focus api.Focus) api.Screen {
	d.t.Helper()
	return d.agent.AwaitScreen("the focus on "+string(focus), func(s api.Screen) bool { return s.Focused == focus })
}

func (d scene) awaitLine(path string, line int) api.File {
	d.t.Helper()
	return d.agent.AwaitFile("the cursor in "+path, func(f api.File) bool { return f.Path == path && f.Line == line })
}

// awaitSelection waits for the selected text, or with "" for there to be no selection.
func (d scene) awaitSelection(text string) api.File {
	d.t.Helper()
	return d.agent.AwaitFile("the selection "+text, func(f api.File) bool {
		return f.Selection == nil && text == "" || f.Selection != nil && f.Selection.Text == text && text != ""
	})
}

func (d scene) awaitSymbol(want api.Symbol) api.File {
	d.t.Helper()
	return d.agent.AwaitFile("the symbol "+want.Name, func(f api.File) bool { return f.Symbol != nil && *f.Symbol == want })
}

// askToRename has the agent ask to rename the session, and returns once the bar shows the request.
func (d scene) askToRename(name string) harness.Pending {
	d.t.Helper()
	call := d.agent.Go("session_rename", harness.Args{"name": name})
	d.Await(asksControl)
	return call
}

func equal[V comparable](t *testing.T, what string, got, want V) {
	t.Helper()
	if got != want {
		t.Errorf("%s is %v, not %v", what, got, want)
	}
}
