//go:build linux

package agents

import (
	"slices"
	"strings"
	"syscall"
	"testing"

	"thole/internal/api"
	"thole/internal/proc"
	"thole/test/harness"
)

func TestTwoCodexesBehindOneServerEachActOnTheirOwnSession(t *testing.T) {
	shop, model := codex().newProject(t)
	blog := shop.Repo(shop.Root+"/blog", nil)
	shop.Thole("install", "codex")
	harness.Contains(t, shop.Thole("doctor"), "hooks are not trusted yet")
	t.Cleanup(func() { stopSharedServer(shop) })
	first, second := start(shop, "sh"), start(blog, "sh")
	first.do("send", "codex")
	trustHooks(first)
	first.shows("for shortcuts")
	second.do("send", "codex")
	second.shows("for shortcuts")
	harness.Contains(t, shop.MustExec("codex", "app-server", "daemon", "version"), `"running"`)
	harness.Lacks(t, shop.Thole("doctor"), "not trusted")

	for _, each := range [][2]pane{{second, first}, {first, second}} {
		agent, other := each[0], each[1]
		job := model.script(call("session_info", nil))
		agent.submit(job)
		harness.Contains(t, job.result(0), `"worktree":"`+agent.Dir+`"`)
		agent.becomes(api.PaneAttention)
		equal(t, []string{agent.info().Message, other.info().Message}, []string{"Codex has finished", ""})
		agent.do("send-key", "c-u")
	}

	// The agent must not count as another agent at work in its own session.
	blog.Thole("consent", "grant", "control")
	second.submit(model.script(call("session_close", nil)))
	harness.Until(t, "the session to close", func() bool { return !strings.Contains(shop.Thole("session", "list"), "blog") })
	harness.Contains(t, shop.Thole("session", "list"), "shop")
}

func TestCodexReachesTheEditorsDaemonFromItsBareEnvironment(t *testing.T) {
	shop, model := codex().newProject(t)
	shop.Env = slices.DeleteFunc(shop.Env, func(entry string) bool { return strings.HasPrefix(entry, "THOLE_HOME=") })
	shop = shop.With("XDG_RUNTIME_DIR="+shop.Root+"/tmp", "XDG_DATA_HOME="+shop.Root+"/data", "XDG_STATE_HOME="+shop.Root+"/state")
	t.Cleanup(func() { shop.In("/").Thole("daemon", "stop", "--force") })
	shop.WindowCalled("The user's editor")
	shop.Thole("install", "codex")
	job := model.script(call("session_info", nil), codex().shell("thole task run typed"))
	shop.MustExec("codex", "exec", "--sandbox", "workspace-write", job.prompt)
	harness.Contains(t, job.result(0), "The user's editor")
	harness.Contains(t, job.result(1), "Codex's sandbox keeps this command from Thole's socket; call the MCP tool task_run")
}

// stopSharedServer ends a home's background server, and the updater that Codex leaves running beside it.
func stopSharedServer(h *harness.Home) {
	h.In("/").Exec("codex", "app-server", "daemon", "stop")
	all, err := proc.Named("codex")
	harness.Must(h.T, err)
	for _, p := range all {
		if argv := proc.Command(p.PID); len(argv) > 0 && strings.HasPrefix(argv[0], h.Root+"/home/.codex/") {
			_ = proc.Signal(p.PID, syscall.SIGKILL) // It may have just ended.
		}
	}
}
