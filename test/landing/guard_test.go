package landing_test

import (
	"fmt"
	"testing"

	"thole/internal/api"
	"thole/test/harness"
)

func TestTheUsersKeySignsWhatLands(t *testing.T) {
	repo := shop(t)
	key := repo.Root + "/key"
	repo.MustExec("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key)
	s := start(repo, "work")
	commit(s, "own", "own")
	s.Write("new", "new")
	commit(repo, "b", "theirs\n")
	repo.Git("config", "gpg.format", "ssh")
	repo.Git("config", "gpg.ssh.allowedSignersFile", repo.Write(key+".allowed", "* "+repo.Read(key+".pub")))
	repo.Git("config", "commit.gpgSign", "true")
	repo.Git("config", "user.signingKey", key+".missing")
	before := state(s)
	s.Fails(1, "session", "land", "-m", "Add new")
	s.Fails(1, "session", "sync")
	same(t, state(s), before)
	repo.Git("config", "user.signingKey", key)
	repo.Thole("session", "land", "work", "-m", "Add new")
	same(t, repo.Git("log", "-2", "--format=%G? %s"), "G Add new\nG Write own")
}

func TestADryRunChangesNothing(t *testing.T) {
	repo := shop(t)
	s := start(repo, "work")
	commit(s, "own", "own")
	s.Write("new", "new")
	s.Write(".env", "KEY=1\n")
	before := state(s) + state(repo)
	harness.Contains(t, s.Thole("session", "land", "--dry-run", "-m", "Add new", "--push"), "Write own", "1 uncommitted file (new)", "secret: .env", "Check: test")
	s.Fails(2, "session", "land", "--dry-run", "--pr")
	same(t, state(s)+state(repo), before)
}

func TestAnAgentCannotGetAroundTheCheck(t *testing.T) {
	repo := shop(t)
	commit(repo, "x", "x")
	s := start(repo, "work")
	commit(s, "y", "y")
	commit(s, "thole.toml", config+"[land]\ncheck = []\n")
	tip, window, agent := repo.Git("rev-parse", "main"), s.Window(), s.Agent()
	pending := agent.Go("session_land", harness.Args{"no_check": true})
	window.Answer(true)
	harness.Contains(t, fmt.Sprint(pending.Wait()), "test did not pass")

	pending = agent.Go("session_land", nil)
	window.AwaitRequests(1)
	commit(s, "unseen", "unseen")
	window.Answer(true)
	harness.Contains(t, pending.Fails(), "changed since the user was shown it")

	repo.Thole("trust", "set", repo.Dir, "untrusted")
	harness.Contains(t, agent.Fails("session_land", nil), "trust")
	same(t, repo.Git("rev-parse", "main"), tip)
}

func TestAnEditThatGitOverlooksCannotPassTheCheck(t *testing.T) {
	repo := shop(t)
	commit(repo, "thole.toml", "[tasks.test]\ncommand = 'grep -q good b'\n")
	s := start(repo, "work")
	commit(s, "b", "bad\n")
	s.Git("update-index", "--assume-unchanged", "b")
	s.Write("b", "good\n")
	harness.Contains(t, s.Fails(1, "session", "land", "--keep"), "an edit to b that git is told to overlook")
	same(t, repo.Read("b")+s.Read("b"), "b\ngood\n")
}

func TestFailuresGoToTheAgentAndABusyOneStopsALanding(t *testing.T) {
	repo := shop(t)
	s := start(repo, "work")
	commit(s, "y", "y")
	commit(repo, "x", "x")
	program := repo.Write(repo.Root+"/bin/claude", "#!/bin/sh\n"+harness.Prompting+`echo ready
while next; do echo "got $line" >>"$HOME/heard"; done
`)
	heard := func(part string) {
		t.Helper()
		harness.Until(t, "the agent to hear "+part, func() bool { return s.Exec("grep", "-qF", part, repo.Root+"/home/heard").Code == 0 })
	}
	for _, in := range []*harness.Home{s, repo} {
		pane := in.Thole("new", "--", repo.Write(repo.Root+"/busy/claude", "#!/bin/sh\nthole notify --event working </dev/null; while echo thinking; do sleep 0.1; done\n"))
		harness.Until(t, "the agent to be busy", func() bool {
			panes := harness.MustCall(in, api.PaneList, api.None{})
			return len(panes) > 0 && fmt.Sprint(panes[len(panes)-1].ID) == pane && panes[len(panes)-1].State == api.PaneBusy
		})
		harness.Contains(t, s.Fails(1, "session", "land", "--no-check"), "an agent is at work", "pane "+pane)
		in.Thole("kill", pane)
	}
	pane := s.Thole("new", "--", program)
	idle := func() { s.Thole("wait", pane, "--for", "idle") }
	s.Thole("wait", pane, "--text", "ready")
	idle()
	harness.Contains(t, s.Fails(1, "session", "land", "--hand-over"), "test did not pass", "agent")
	heard("its check failed on top of main")
	commit(repo, "y", "theirs")
	idle()
	harness.Contains(t, s.Fails(1, "session", "sync", "--hand-over"), "conflicts with main in y", "agent")
	heard(`conflicts with main, in the files "y"`)
}

func TestTheCommandPutsTheSessionBackAfterACrash(t *testing.T) {
	repo := shop(t)
	s := start(repo, "work")
	commit(s, "own", "own")
	s.Write("a", "uncommitted\n")
	commit(repo, "b", "theirs\n")
	before := state(s) + state(repo)
	for _, command := range [][]string{{"session", "sync"}, {"session", "land", "-m", "Work"}} {
		daemon := harness.MustCall(repo, api.DaemonStatus, api.None{}).PID
		repo.Write(".git/hooks/pre-rebase", fmt.Sprintf("#!/bin/sh\nkill -KILL %d\n", daemon))
		harness.Contains(t, s.Fails(int(api.CodeUnavailable), command...), "a new one has undone the work")
		same(t, state(s)+state(repo), before)
	}
}

func TestADaemonThatIsStoppedDuringTheCheckStaysStopped(t *testing.T) {
	repo := shop(t)
	commit(repo, "thole.toml", "[tasks.test]\ncommand = 'touch \"$HOME/checking\"; sleep 600'\n")
	s := start(repo, "work")
	s.Write("new", "new")
	before := state(s)
	landing := s.Start("session", "land", "-m", "Work")
	harness.Until(t, "the check to run", func() bool { return s.Exec("test", "-e", repo.Root+"/home/checking").Code == 0 })
	repo.Thole("daemon", "stop", "--force")
	landing.Wait()
	harness.Contains(t, repo.Fails(3, "daemon", "status"), "no daemon")
	same(t, state(s), before)
}
