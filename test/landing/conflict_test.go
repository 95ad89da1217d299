package landing_test

import (
	"testing"

	"thole/test/harness"
)

func TestASecondSyncFinishesARebase(t *testing.T) {
	repo := shop(t)
	s := start(repo, "work")
	commit(s, "b", "mine\n")
	commit(s, "-odd [name]", "mine\n")
	s.Write("a", "uncommitted\n")
	commit(repo, "b", "theirs\n")
	commit(repo, "-odd [name]", "theirs\n")
	harness.Contains(t, s.Fails(1, "session", "sync", "--stop"), "in b.", "run `thole session sync work`")
	before := state(s)
	harness.Contains(t, s.Fails(1, "session", "sync"), "Stopped in a conflict with main, in b.")
	same(t, state(s), before)
	s.Write("b", "theirs\r\nmine\r\n")
	harness.Contains(t, s.Fails(1, "session", "land"), "paused in a conflict", "thole session sync work")
	harness.Contains(t, s.Fails(1, "session", "sync"), "in -odd [name].")
	s.Write("-odd [name]", "theirs\n") // This leaves the commit empty.
	harness.Contains(t, s.Thole("session", "sync"), "The conflict is resolved")
	same(t, s.Git("log", "--format=%s", "main.."), "Write b")
	s.Thole("session", "land", "-m", "Rest", "--keep")
	same(t, repo.Read("a")+repo.Read("b"), "uncommitted\ntheirs\r\nmine\r\n")
}

func TestASecondSyncFinishesAMergeAndUncommittedWork(t *testing.T) {
	repo := shop(t)
	s := start(repo, "work")
	commit(s, "b", "mine\n")
	s.Git("update-ref", "refs/remotes/origin/work", "HEAD")
	s.Write("a", "uncommitted\n")
	commit(repo, "b", "theirs\n")
	commit(repo, "a", "theirs\n")
	harness.Contains(t, s.Fails(1, "session", "sync", "--stop"), "git merge --abort")
	s.Write("b", "both\n")
	harness.Contains(t, s.Fails(1, "session", "sync"), "in a.", "git stash list")
	harness.Contains(t, s.Thole("session", "list"), "sync paused in a")
	s.Write("a", "both\n")
	s.Thole("session", "sync")
	s.Thole("session", "land", "-m", "Rest", "--keep")
	same(t, repo.Read("a")+repo.Read("b"), "both\nboth\n")
}

func TestASyncPicksNoSideOfAConflictWithoutMarkers(t *testing.T) {
	repo := shop(t)
	commit(repo, ".gitattributes", "lock merge=binary\n")
	s := start(repo, "work")
	for _, in := range []*harness.Home{s, repo} {
		in.Write("lock", in.Dir)
		in.Write("picture", "\x00"+in.Dir)
		in.Git("add", ".")
	}
	s.Git("rm", "-q", "b")
	commit(s, "own", "own")
	commit(repo, "b", "theirs\n")
	s.Fails(1, "session", "sync", "--stop")
	harness.Contains(t, s.Fails(1, "session", "sync"), "no conflict markers in b, lock, picture")
	s.Git("add", "b", "lock", "picture")
	s.Thole("session", "sync")
}

func TestTheUsersOwnRebaseIsLeftAlone(t *testing.T) {
	repo := shop(t)
	s := start(repo, "work")
	commit(s, "own", "own")
	commit(repo, "b", "theirs\n")
	pause := []string{"-c", "sequence.editor=echo break >>", "rebase", "-qi", "HEAD^"}
	for _, in := range []*harness.Home{s, repo} {
		in.Git(pause...)
		harness.Contains(t, s.Fails(1, "session", "land"), in.Dir+" has a paused rebase")
		if in == s {
			harness.Contains(t, s.Fails(1, "session", "sync"), "paused rebase")
		}
		in.Git("rebase", "--abort")
	}
}
