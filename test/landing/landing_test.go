// Package landing_test syncs and lands sessions with the real programs.
package landing_test

import (
	"fmt"
	"os"
	"testing"

	"thole/internal/api"
	"thole/test/harness"
)

// The check fails if both x and y exist, which no merge notices.
const config = "[tasks.test]\ncommand = 'echo ran >>\"$HOME/runs\"; ! test -e x -a -e y'\n"

func shop(t *testing.T) *harness.Home {
	t.Parallel()
	repo := harness.New(t).Repo("shop", map[string]string{"thole.toml": config, "a": "1\n2\n3\n4\n5\n6\n7\n", "b": "b\n", ".gitignore": "local\n"})
	repo.Thole("trust", "set", repo.Dir, "trusted")
	return repo
}

func start(repo *harness.Home, name string, flags ...string) *harness.Home {
	return repo.In(repo.Thole(append([]string{"session", "new", name}, flags...)...))
}

func commit(in *harness.Home, file, content string) {
	in.Write(file, content)
	in.Git("add", "-f", "--", ":(literal)"+file)
	in.Git("commit", "-qm", "Write "+file)
}

func state(in *harness.Home) string {
	return in.Git("status", "--porcelain=v2", "--branch") + in.Git("diff")
}

func same(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Fatalf("got:\n%s\nwant:\n%s", got, want)
	}
}

func TestSessionsThatBreakTogetherAreCaught(t *testing.T) {
	repo := shop(t)
	one, two := start(repo, "one"), start(repo, "two")
	one.Write("x", "x")
	commit(two, "y", "y")
	two.Write("b", "staged\n")
	two.Git("add", "b")
	two.Write("b", "edited\n")
	two.Write("new", "new")
	two.Write("thole.toml", config+"[land]\ncheck = []\n")
	repo.Write("a", "unrelated")

	harness.Contains(t, repo.Fails(1, "session", "land", "one"), "uncommitted", "-m MESSAGE")
	landing := harness.Decode[api.Landing](t, repo.Thole("session", "land", "one", "-m", "Add x", "--json"))
	harness.Contains(t, landing.Message, "Landed one in main", "Closed one")
	same(t, repo.Read("x")+repo.Read("a"), "xunrelated")

	before := state(two)
	harness.Contains(t, repo.Fails(1, "session", "land", "two", "-m", "More", "--squash"), "test did not pass")
	same(t, state(two), before)
	same(t, repo.Git("rev-parse", "main"), landing.After)

	repo.MustExec("sh", "-c", landing.Undo)
	same(t, repo.Git("rev-parse", "main"), landing.Before)
	repo.Thole("session", "land", "two", "-m", "More", "--squash")
	same(t, repo.Git("log", "--format=%s", landing.Before+".."), "More")
}

func TestSyncCarriesWorkAndStopsOnlyWhenTold(t *testing.T) {
	repo := shop(t)
	s := start(repo, "work")
	commit(s, "own", "own")
	s.Write("b", "staged\n")
	s.Git("add", "b")
	s.Write("a", "1\n2\n3\n4\n5\n6\nmine\n")
	before := s.Git("status", "--porcelain")
	commit(repo, "a", "theirs\n2\n3\n4\n5\n6\n7\n")
	harness.Contains(t, s.Thole("session", "sync"), "Rebased work onto main")
	same(t, s.Git("status", "--porcelain"), before)
	same(t, s.Read("a"), "theirs\n2\n3\n4\n5\n6\nmine\n")

	for _, file := range []string{"b", "own"} { // First the uncommitted work conflicts, and then a commit.
		commit(repo, file, "other\n")
		before = state(s)
		harness.Contains(t, s.Fails(1, "session", "sync"), "conflicts with main in "+file)
		harness.Contains(t, s.Fails(1, "session", "land", "-m", "Work"), "conflicts with main in "+file)
		same(t, state(s), before)
	}
	harness.Contains(t, s.Fails(1, "session", "sync", "--stop"), "git rebase --abort")
	harness.Contains(t, s.Read("own"), "<<<<<<<")
	harness.Contains(t, s.Fails(1, "session", "land"), "paused in a conflict")
}

func TestNothingIsOverwrittenOrSweptIn(t *testing.T) {
	repo := shop(t)
	s := start(repo, "work")
	commit(s, "b", "new\n")
	commit(s, "local", "new\n")
	s.Write(".env", "KEY=1\n")
	repo.Write("b", "mine\n")
	harness.Contains(t, s.Fails(1, "session", "land"), "overwrite uncommitted changes")
	repo.Git("checkout", "b")
	repo.Write("local", "ignored")
	harness.Contains(t, s.Fails(1, "session", "land", "--no-check"), "local")
	harness.Must(t, os.Remove(repo.Path("local")))
	s.Write("c", "c")
	hook := repo.Write(".git/hooks/pre-commit", "#!/bin/sh\necho no way; exit 1\n")
	before := state(s)
	harness.Contains(t, s.Fails(1, "session", "land", "-m", "Add c"), "no way")
	same(t, state(s), before)
	harness.Must(t, os.Remove(hook))
	s.With("GIT_AUTHOR_NAME=shell").Thole("session", "land", "-m", "Add c", "--keep")
	same(t, repo.Git("log", "-1", "--format=%an", "--name-only"), "shell\n\nc")
	commit(s, "b", "newer\n")
	repo.Window().Open("b", "unsaved", true)
	harness.Contains(t, s.Fails(1, "session", "land", "--keep"), "unsaved buffer")
}

func TestPublishedWorkLandsInABranchThatIsCheckedOutNowhere(t *testing.T) {
	repo := shop(t)
	repo.Git("init", "-q", "--bare", "../remote")
	repo.Git("remote", "add", "origin", repo.Path("../remote"))
	repo.Git("push", "-q", "origin", "main", "main:next")
	s := start(repo, "work", "--from", "origin/next")
	commit(s, "own", "own")
	s.Git("push", "-q", "origin", "work")
	commit(repo, "b", "newer")
	repo.Git("push", "-q", repo.Path("../remote"), "main:next")
	harness.Contains(t, s.Thole("session", "sync"), "Merged origin/next")
	tip := s.Git("rev-parse", "HEAD")
	harness.Contains(t, repo.Thole("session", "land", "work", "--push"), "Pushed next", "Closed work")
	same(t, repo.Git("rev-parse", "next")+repo.Git("-C", "../remote", "rev-parse", "next"), tip+tip)
}

func TestAnAgentAsksAndAPassedRunCounts(t *testing.T) {
	repo := shop(t)
	s := start(repo, "work")
	commit(s, "own", "own")
	s.Thole("task", "run", "test")
	harness.Contains(t, s.AsAgent().Fails(1, "session", "land", "--no-check"), "only the user")
	window := s.Window()
	pending := s.Agent().Go("session_land", harness.Args{"keep": true})
	harness.Contains(t, window.Answer(true).Details[0], "Write own")
	harness.Contains(t, pending.Succeeds(), "Landed work in main")
	same(t, repo.MustExec("sh", "-c", `cat "$HOME/runs"`), "ran")
}

func TestLandingInABareLayoutOnAHost(t *testing.T) {
	t.Parallel()
	local := harness.New(t)
	host := local.AddHost("box")
	source := host.Repo("source", map[string]string{"thole.toml": config})
	host.Git("clone", "-q", "--bare", source.Dir, "shop.git")
	host.In("shop.git").Git("worktree", "add", "-q", "../main", "main")
	repo := host.In("main")
	commit(start(repo, "work"), "own", "own")
	commit(repo, "b", "b")
	harness.Contains(t, local.Thole("session", "land", "box:work"), "Landed work in main", "Closed work")
	same(t, repo.Read("own"), "own")
}

func TestTheCheckSeesTheTargetsSubmodule(t *testing.T) {
	repo := shop(t)
	repo.Git("config", "--global", "protocol.file.allow", "always")
	library := repo.Repo("../library", map[string]string{"version": "1"})
	repo.Git("submodule", "-q", "add", library.Dir, "library")
	commit(repo, "thole.toml", "[tasks.test]\ncommand = 'grep -q 2 library/version && test -e fix'\n")
	s := start(repo, "work")
	commit(s, "own", "own")
	commit(library, "version", "2")
	repo.In("library").Git("pull", "-q")
	repo.Git("commit", "-qam", "Update the library")
	before := state(s)
	harness.Contains(t, s.Fails(1, "session", "land"), "test did not pass")
	same(t, state(s), before)
	commit(s, "fix", "fix")
	harness.Contains(t, repo.Thole("session", "land", "work"), "Landed work in main", "Closed work")
}

func TestACrashInARebaseIsUndoneUnlessTheUserHasEdited(t *testing.T) {
	repo := shop(t)
	s := start(repo, "work")
	commit(s, "b", "mine\n")
	commit(repo, "b", "theirs\n")
	before := state(s)
	for _, edit := range []string{"", "resolved\n"} {
		daemon := harness.MustCall(repo, api.DaemonStatus, api.None{}).PID
		// The command dies too, or it would start the next daemon at once.
		repo.Write(".git/hooks/pre-rebase", fmt.Sprintf("#!/bin/sh\nkill -KILL $(cat \"$HOME/command\") %d\n", daemon))
		s.Exec("sh", "-c", `sh -c 'echo $$ >"$HOME/command"; exec thole session land'; true`)
		harness.Until(t, "git to stop in the conflict", func() bool {
			return s.Exec("sh", "-c", `grep -rq "Could not apply" "$0" --include=output`, repo.Root).Code == 0
		})
		if edit != "" {
			s.Write("b", edit)
		}
		repo.Thole("session", "list")
		if edit == "" {
			same(t, state(s), before)
		} else {
			same(t, s.Read("b"), edit)
		}
	}
}
