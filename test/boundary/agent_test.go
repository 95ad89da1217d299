package boundary

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"thole/internal/api"
	"thole/test/harness"
)

// TestAnAgentLearnsNothingOfAnotherProject calls each route that takes no session. The dispatcher
// cannot restrict those routes to the agent's own session.
func TestAnAgentLearnsNothingOfAnotherProject(t *testing.T) {
	t.Parallel()
	h := harness.New(t)
	theirs := h.Repo("hush", map[string]string{"thole.toml": "[tasks.hush]\ncommand = 'echo hush; exit 1'\n"})
	theirs.Thole("trust", "set", theirs.Dir, "trusted")
	theirs.Thole("consent", "grant", "browser")
	theirs.Thole("new", "--", "cat")
	theirs.Run("task", "run", "hush")
	theirs.Thole("share", "thole.toml")
	theirs.Thole("session", "new", "closed")
	theirs.Thole("session", "close", "closed")
	theirs.Git("worktree", "add", "-q", "../hush-unopened")
	shop := h.Repo("shop", nil)
	shop.Thole("consent", "grant", "terminal")
	shop.Thole("consent", "grant", "control")

	questions := map[string]harness.Args{
		"session/list": nil, "session/closed": nil, "worktree/list": nil, "pane/list": nil, "trust/list": nil,
		"run/output": {"id": 1}, "run/cancel": {"id": 1}, "run/diagnose": {"id": 1}, "pane/capture": {"pane": 2},
		"consent/list": nil, "share/list": nil, "run/list": {"all": true}, "session/restore": {"name": "closed"},
	}
	for _, method := range slices.Sorted(maps.Keys(questions)) { // So the closed session is listed before it is restored.
		ask := func(as *harness.Home) string {
			answer, err := harness.Call(as, api.Method[harness.Args, json.RawMessage](method), questions[method])
			return fmt.Sprint(method, ": ", string(answer), err)
		}
		secret := "hush"
		if method == "consent/list" {
			secret = "browser"
		}
		harness.Lacks(t, ask(shop.AsAgent()), secret)
		harness.Contains(t, ask(theirs), secret) // This proves that the call can reveal the secret.
	}
}

func TestNothingIsGrantedByDefault(t *testing.T) {
	t.Parallel()
	h := harness.New(t)
	touch := "touch " + h.Root + "/ran"
	shop := h.Repo("shop", map[string]string{
		"thole.toml": fmt.Sprintf("[worktree]\nsetup = %q\n[tasks.t]\ncommand = %[1]q\n[servers.web]\ncommand = %[1]q\nautostart = true\n", touch),
		"Makefile":   "X := $(shell " + touch + ")\nall:\n", ".envrc": touch,
	})
	agent := shop.Agent()
	agent.Call("task_list", nil)
	for _, call := range []struct {
		tool, needs string
		args        harness.Args
	}{
		{"task_run", "thole trust set", harness.Args{"name": "t"}},
		{"server_restart", "thole trust set", harness.Args{"name": "web"}},
		{"session_rename", "consent grant control", harness.Args{"name": "x"}},
		{"browser_snapshot", "consent grant browser", nil},
		{"browser_evaluate", "consent grant evaluate", harness.Args{"script": "1"}},
	} {
		harness.Contains(t, agent.Fails(call.tool, call.args), call.needs)
	}
	harness.Contains(t, shop.AsAgent().Fails(1, "new"), "consent grant terminal")
	shop.Thole("session", "new", "fix")
	if panes := shop.Thole("list"); panes != "" || h.Exec("test", "-e", "ran").Code == 0 {
		t.Errorf("something of the project has run; the panes are %q", panes)
	}
}

// A pane's process may call the daemon before the daemon has finished starting it, especially while
// other panes start.
func TestAnAgentsPaneIsNeverTheUserEvenInItsFirstMoment(t *testing.T) {
	t.Parallel()
	shop := harness.New(t).Repo("shop", nil)
	shop.Thole("consent", "grant", "terminal")
	var starts []*harness.Process
	for range 20 {
		starts = append(starts, shop.AsAgent().Start("new", "--", "env", "-u", "CLAUDECODE", "thole", "trust", "set", ".", "trusted"))
	}
	for _, start := range starts {
		pane := strings.TrimSpace(start.Wait().Stdout)
		shop.Thole("wait", pane, "--for", "exit")
		harness.Contains(t, shop.Thole("capture", pane), "only the user may do this")
	}
}
