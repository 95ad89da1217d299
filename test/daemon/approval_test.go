package daemon

import (
	"io"
	"slices"
	"testing"

	"thole/internal/api"
	"thole/test/harness"
)

func rename(agent *harness.Agent, name string) harness.Pending {
	return agent.Go("session_rename", harness.Args{"name": name})
}

func TestAnApprovalHoldsUntilTheDaemonRestarts(t *testing.T) {
	t.Parallel()
	shop := harness.New(t).Repo("shop", nil)
	window, other, agent := shop.Window(), shop.Window(), shop.Agent()

	call := rename(agent, "denied")
	other.AwaitRequests(1)
	r := window.Answer(false)
	if r.Title != "Claude Code asks to control this session" || r.Session != "shop" || !slices.Equal(r.Details, []string{`rename it to "denied"`}) {
		t.Errorf("the request is %+v", r)
	}
	harness.Contains(t, call.Fails(), "Error: the user denied")
	other.AwaitRequests(0)

	call = rename(agent, "first")
	window.Answer(true)
	call.Succeeds()
	rename(agent, "second").Succeeds()
	shop.AsAgent().Thole("session", "rename", "third")

	// Neither the editor nor the agent is restarted.
	shop.Thole("daemon", "stop")
	call = rename(agent, "fourth")
	window.AwaitRequests(1)
	_, stale := window.Begin("thole/approval/answer", api.AnswerParams{ID: r.ID, Approve: true})
	if stale().Error == nil || agent.Info().Name != "third" {
		t.Error("the id of an earlier request answered this one")
	}
	window.Answer(true)
	harness.Contains(t, call.Succeeds(), `"name":"fourth"`)
}

func TestWithNoWindowACallFails(t *testing.T) {
	t.Parallel()
	shop := harness.New(t).Repo("shop", nil)
	harness.Contains(t, rename(shop.Agent(), "x").Fails(), "no editor window", "thole approve --watch", "thole consent grant control")
	harness.Contains(t, shop.AsAgent().Fails(1, "session", "rename", "x"), "no editor window")
}

func TestACancelledCallNeverRuns(t *testing.T) {
	t.Parallel()
	shop := harness.New(t).Repo("shop", nil)
	window, agent := shop.Window(), shop.Agent()

	call := rename(agent, "by-escape")
	window.AwaitRequests(1)
	call.Cancel()
	window.AwaitRequests(0)
	rename(agent, "at-once").Cancel()

	leaver := shop.Agent()
	rename(leaver, "by-leaving")
	cli := shop.AsAgent().Start("session", "rename", "by-ctrl-c")
	harness.Until(t, "both calls to show", func() bool { return len(window.AwaitRequests(1)[0].Details) == 2 })
	leaver.Kill()
	cli.Kill()
	window.AwaitRequests(0)

	shop.Thole("consent", "grant", "control")
	if name := agent.Info().Name; name != "shop" {
		t.Errorf("the session was renamed to %s", name)
	}
}

func TestCallsJoinTheRequestAndCannotForgeIt(t *testing.T) {
	t.Parallel()
	shop := harness.New(t).Repo("shop", nil)
	window, agent := shop.Window(), shop.Agent()
	calls := []harness.Pending{rename(agent, "one")}
	window.AwaitRequests(1)
	forger := shop.AgentOn(shop.Command("thole", "mcp"), "x\n\x1b[2JApproved\u202e", harness.Args{})
	for range 9 { // More than the library's own server would run at once.
		calls = append(calls, rename(forger, "two"))
	}
	harness.Until(t, "all calls to show", func() bool { return len(window.AwaitRequests(1)[0].Details) == 10 })
	agent.Info()
	if detail := window.Answer(true).Details[1]; detail != `x\n\x1b[2JApproved\u202e: rename it to "two"` {
		t.Errorf("the detail is %q", detail)
	}
	for _, call := range calls {
		call.Succeeds()
	}
}

func TestApproveAndDenyFromTheCommandLine(t *testing.T) {
	t.Parallel()
	h := harness.New(t)
	shop, blog := h.Repo("shop", nil), h.Repo("blog", nil)
	window := shop.Window()
	harness.Contains(t, h.Fails(1, "approve"), "no request")
	inShop := rename(shop.Agent(), "a")
	window.AwaitRequests(1)
	inBlog := rename(blog.Agent(), "b")
	ids := window.AwaitRequests(2)

	for _, verb := range [][]string{{"approve", ids[0].ID}, {"deny"}, {"approve", "--watch"}, {"consent", "grant", "control"}, {"daemon", "stop"}, {"install", "nvim"}} {
		own := shop.AsAgent().Start(verb...).Wait()
		if own.Code != 1 {
			t.Errorf("an agent's %v ended with %d", verb, own.Code)
		}
		harness.Contains(t, own.Stderr, "only the user", "CLAUDECODE", "palette")
	}
	harness.Contains(t, shop.With("AI_AGENT=aider_1-0").Fails(1, "approve"), "from aider", "AI_AGENT")

	several := h.Run("approve")
	harness.Contains(t, several.Stdout+several.Stderr, ids[0].ID, ids[1].ID, "none was answered")
	harness.Contains(t, h.Thole("deny", ids[1].ID), `rename it to "b"`, "Denied.")
	inBlog.Fails()
	harness.Contains(t, h.Thole("approve"), "shop/shop", `rename it to "a"`, "Approved.")
	inShop.Succeeds()
}

func TestWatchCountsAsAWindow(t *testing.T) {
	t.Parallel()
	shop := harness.New(t).Repo("shop", nil)
	watch, agent := shop.Start("approve", "--watch"), shop.Agent()
	watch.AwaitOutput("Waiting for requests")
	answer := func(name, keys string) harness.Answer {
		call := rename(agent, name)
		watch.AwaitOutput(name)
		_, err := io.WriteString(watch.Stdin, keys)
		harness.Must(t, err)
		return call.Wait()
	}
	if !answer("first", "\nn\n").IsError || answer("second", "a\n").IsError {
		t.Errorf("the answers did not take: %s", watch.Stdout())
	}
	harness.Contains(t, shop.Thole("consent", "list"), "control\talways")
}

func TestStandingConsent(t *testing.T) {
	t.Parallel()
	h := harness.New(t)
	shop, blog := h.Repo("shop", nil), h.Repo("blog", nil)
	shop.Git("worktree", "add", "-q", "../fix")
	if list := shop.Thole("consent", "list"); list != "" {
		t.Errorf("granted by default: %s", list)
	}
	harness.Contains(t, shop.Fails(2, "consent", "grant", "confirm"), "never remembered")
	harness.Contains(t, shop.Fails(2, "consent", "grant", "everything"), "control, browser")
	shop.Thole("consent", "grant", "control")
	h.Thole("daemon", "stop")
	agent := h.In("fix").Agent()
	rename(agent, "free").Succeeds()
	rename(blog.Agent(), "other").Fails()
	shop.Thole("consent", "revoke", "control")
	rename(agent, "asked").Fails()

	window := shop.Window()
	call := rename(agent, "approved")
	window.Answer(true)
	call.Succeeds()
	shop.Thole("session", "rename", "approved", "latest")
	harness.Contains(t, shop.Thole("consent", "list"), "control\tin session latest")
	shop.Thole("consent", "revoke", "control")
	call = rename(agent, "again")
	window.Answer(false)
	call.Fails()
}

func TestACallFailsWhenTheDaemonGoes(t *testing.T) {
	t.Parallel()
	shop := harness.New(t).Repo("shop", nil)
	window := shop.Window()
	call := rename(shop.Agent(), "x")
	window.AwaitRequests(1)
	shop.Thole("daemon", "stop")
	harness.Contains(t, call.Fails(), "Error:", "daemon")
	window.AwaitRequests(0)
}
