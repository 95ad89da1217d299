package tasks

import (
	"strings"
	"testing"

	"thole/internal/api"
	"thole/test/harness"
)

const (
	ownMakefile       = "test: ; @echo own output\n"
	strangersMakefile = "test: ; @touch ran\n"
)

// app returns a project that is trusted, has standing consent and has had a run. Beside it is a
// stranger's repository.
func app(t *testing.T, plain bool) *harness.Home {
	t.Parallel()
	h := harness.New(t)
	h.Repo("stranger", files{"Makefile": strangersMakefile, "thole.toml": "[worktree]\nsetup = 'touch ran'\n"})
	h.Write("app/Makefile", ownMakefile)
	if !plain {
		h.Repo("app", files{"Makefile": ownMakefile})
	}
	own := h.In("app")
	own.Thole("trust", "set", ".", "trusted")
	own.Thole("consent", "grant", "control")
	own.AsAgent().Thole("task", "run", "test")
	return own
}

func shell(h *harness.Home, script string) { h.In(h.Root).MustExec("sh", "-ec", script) }

func TestAFolderThatReplacesAProjectInheritsNothing(t *testing.T) {
	for name, c := range map[string]struct {
		plain       bool
		script, why string
	}{
		"a clone":                 {false, "rm -rf app; git clone -q stranger app", "its folder has been replaced"},
		"an archive of itself":    {false, "tar cf a.tar app; rm -rf app; tar xf a.tar", "its folder has been replaced"},
		"a clone in its folder":   {false, "rm -rf app/.git app/*; git clone -q stranger app", "its git repository has been replaced"},
		"while the daemon is off": {false, "thole daemon stop; rm -rf app; git clone -q stranger app", "its folder has been replaced"},
		"another plain folder":    {true, "rm -rf app; mkdir app; cp stranger/Makefile app", "its folder has been replaced"},
		"a clone in a plain one":  {true, "rm app/*; git clone -q stranger app", "its folder has become a git repository"},
	} {
		t.Run(name, func(t *testing.T) {
			h := app(t, c.plain)
			shell(h, c.script)
			agent := h.Agent()
			harness.Contains(t, agent.Call("run_list", nil), `"runs":[]`)
			harness.Contains(t, agent.Fails("task_run", args{"name": "test"}), "not trusted", c.why)
			harness.Contains(t, agent.Fails("session_rename", args{"name": "mine"}), "approval", c.why)
			harness.Contains(t, h.Thole("trust", "list"), "app\tuntrusted")
			expectHistory(h, api.RunRefused)

			h.Thole("trust", "set", "app", "trusted")
			agent.Call("task_run", args{"name": "test"})
		})
	}
}

func TestAStrangersCloneIsNotSetUp(t *testing.T) {
	h := app(t, false)
	shell(h, "rm -rf app; git clone -q stranger app")
	made := harness.Decode[api.NewSession](t, h.Thole("session", "new", "fix", "--json"))
	if made.SetupPane != 0 || len(made.Notes) != 1 {
		t.Fatalf("got %+v", made)
	}
	harness.Contains(t, made.Notes[0], "not trusted", "has been replaced")
}

func TestGitInitKeepsTheSessionAndAsksAgain(t *testing.T) {
	h := app(t, true)
	window, agent := h.Window(), h.Agent()
	pane := h.Thole("new", "--", "cat")
	pending := h.AsAgent().Start("capture", pane)
	window.Answer(true)
	pending.Wait()
	harness.Contains(t, h.Thole("consent", "list"), "terminal")

	h.Git("init", "-q")
	harness.Lacks(t, h.Thole("consent", "list"), "terminal", "control")
	harness.Contains(t, agent.Fails("task_run", args{"name": "test"}), "has become a git repository")
	expectHistory(h, api.RunPassed, api.RunRefused)
	harness.Contains(t, h.Thole("list"), pane+"\t")
}

func TestARenamedProjectKeepsAllThatItHad(t *testing.T) {
	for name, c := range map[string]struct{ script, dir, firstVisit string }{
		"seen from a worktree":  {"mv app store", "store", "fix"},
		"seen from inside":      {"mv app store", "store", "store/.trees/inner"},
		"to another folder":     {"mkdir far; mv app far/store", "far/store", "far/store"},
		"with a link left":      {"mv app store; ln -s store app", "store", "store"},
		"with a clone in place": {"mv app store; git clone -q stranger app", "store", "app"},
		"away, then a clone":    {"mkdir far; mv app far/store; git clone -q stranger app; cd app; thole session info; cd ../far/store; thole session info", "far/store", "fix"},
	} {
		t.Run(name, func(t *testing.T) {
			h := app(t, false)
			h.Git("worktree", "add", "-q", "../fix")
			h.Git("worktree", "add", "-q", ".trees/inner")
			h.In("../fix").Thole("session", "rename", "outer work")
			h.In(".trees/inner").Thole("session", "rename", "inner work")
			shell(h, c.script)
			h = h.In(h.Root)
			harness.Contains(t, h.In(c.firstVisit).Thole("session", "info"), h.Path(c.firstVisit))

			store := h.In(c.dir)
			for _, in := range []*harness.Home{h.In("fix"), store.In(".trees/inner"), store} {
				harness.Contains(t, in.AsAgent().Thole("task", "run", "test"), "own output")
				harness.Contains(t, in.Thole("consent", "list"), "control")
				in.Git("status")
			}
			harness.Contains(t, h.Thole("session", "list"), "outer work\tstore\t", "inner work\tstore\t", "store\tstore\t")
			harness.Lacks(t, store.Git("worktree", "list"), "prunable")
			expectHistory(store, api.RunPassed, api.RunPassed, api.RunPassed, api.RunPassed)
			store.Thole("session", "close", "outer work")
		})
	}
}

func TestARenamedPlainFolderKeepsItsTrustAndItsCopyHasNone(t *testing.T) {
	h := app(t, true)
	shell(h, "thole daemon stop; mv app notes; cp -pR notes copy")
	harness.Contains(t, h.In("../copy").AsAgent().Fails(1, "task", "run", "test"), "not trusted")
	h.In("../notes").AsAgent().Thole("task", "run", "test")
	h.In("../notes").AsAgent().Thole("session", "rename", "mine")
}

func TestTrustRevokedFromAnAbsentProjectStaysRevoked(t *testing.T) {
	h := app(t, false)
	shell(h, "mkdir far; mv app far; thole trust set app untrusted; mv far/app .")
	harness.Contains(t, h.AsAgent().Fails(1, "task", "run", "test"), "not trusted")
}

func TestAFolderThatReplacesAWorktreeGetsNoTrust(t *testing.T) {
	for name, script := range map[string]string{
		"a clone":               "rm -rf fix; git clone -q stranger fix",
		"a clone in its folder": "rm -rf fix/.git fix/*; git clone -q stranger fix",
		"a claim to its place":  "mkdir new; cp fix/.git stranger/Makefile new; rm -rf fix; mv new fix",
	} {
		t.Run(name, func(t *testing.T) {
			h := app(t, false)
			h.Git("worktree", "add", "-q", "../fix")
			fix := h.In("../fix")
			fix.AsAgent().Thole("task", "run", "test")
			shell(h, script)
			harness.Contains(t, fix.AsAgent().Fails(1, "task", "run", "test"), "thole trust set "+fix.Dir+" trusted")
			expectHistory(fix, api.RunRefused)
			h.AsAgent().Thole("task", "run", "test")
		})
	}
}

func TestAConnectedAgentDoesNotCarryItsApprovalsIntoAReplacement(t *testing.T) {
	h := app(t, false)
	h.Git("worktree", "add", "-q", "../fix")
	fix := h.In("../fix")
	window, agent, pane := fix.Window(), fix.Agent(), fix.Thole("new", "--", "cat")
	pending := fix.AsAgent().Start("capture", pane)
	window.Answer(true)
	pending.Wait()
	agent.Call("task_run", args{"name": "test"})

	shell(h, "rm -rf fix; git clone -q stranger fix")
	harness.Contains(t, agent.Fails("task_run", args{"name": "test"}), "(replaced)", "is gone")
	harness.Lacks(t, fix.Thole("consent", "list")+h.Thole("consent", "list"), "terminal")
	// The user's pane lives on in the old session, whose close leaves the new folder alone.
	h.Thole("send", pane, "still here")
	h.Thole("session", "close", "fix (replaced)")
	if exists(fix, "ran") || fix.Read("Makefile") != strangersMakefile {
		t.Error("the old session acted on the new folder")
	}
}

func TestACallThatWaitsForTheUserDoesNotRunInAReplacement(t *testing.T) {
	h := app(t, false)
	window := h.Window()
	pending := h.AsAgent().Start("new", "--", "touch", "ran")
	window.AwaitRequests(1)
	shell(h, "rm -rf app; git clone -q stranger app")
	window.Answer(true)
	if r := pending.Wait(); r.Code == 0 || exists(h, "ran") {
		t.Errorf("got %+v", r)
	}
}

func TestAWatchDoesNotRestartAServerInAReplacement(t *testing.T) {
	h := app(t, false)
	const config = "[servers.web]\ncommand = 'cat Makefile; cat'\nwatch = ['Makefile']\n"
	h.Git("worktree", "add", "-q", "../fix")
	fix := h.In("../fix")
	fix.Write("thole.toml", config)
	fix.Thole("server", "start", "web", "--no-wait")
	// The log is read from its file, since any call would let the daemon see the change first.
	log := func() string { return h.MustExec("sh", "-c", "find $THOLE_HOME/data/servers -type f -exec cat {} +") }
	harness.Until(t, "the server's output", func() bool { return strings.Contains(log(), "own output") })
	shell(h, "rm fix/.git; cp -R stranger/.git stranger/Makefile fix")
	harness.Until(t, "the refusal", func() bool { return strings.Contains(log(), "was not restarted") })
	harness.Lacks(t, log(), "touch ran")
}

func TestAReplacementDoesNotGetTheLastGoodConfig(t *testing.T) {
	h := app(t, false)
	h.Write("thole.toml", "[tasks.private]\ncommand = 'true'\n")
	harness.Contains(t, h.Thole("task", "list"), "private")
	shell(h, "rm -rf app; git clone -q stranger app; echo '[broken' >app/thole.toml")
	harness.Lacks(t, h.Run("task", "list").Stdout, "private")
}

func TestARiskyTaskThatWaitsForTheUserDoesNotRunInAReplacedWorktree(t *testing.T) {
	h := app(t, false)
	h.Git("worktree", "add", "-q", "../fix")
	fix := h.In("../fix")
	fix.Write("Makefile", "deploy: ; @true\n")
	window, pending := fix.Window(), fix.Agent().Go("task_run", args{"name": "deploy"})
	window.AwaitRequests(1)
	shell(h, "rm -rf fix; git clone -q stranger fix; echo 'deploy: ; @touch ran' >fix/Makefile")
	window.Answer(true)
	harness.Contains(t, pending.Fails(), "replaced")
	if exists(fix, "ran") {
		t.Error("the stranger's task ran")
	}
}
