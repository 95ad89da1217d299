package worktree

import (
	"os"
	"os/exec"
	"strings"
	"testing"
)

// TestReftable runs the tests that depend on where references are kept again, with a git that has tables.
func TestReftable(t *testing.T) {
	// The program of that name is a script. Git's own folder of helpers has the real one, which starts faster.
	helpers, err := exec.Command("git@2.45", "--exec-path").Output()
	if err != nil {
		t.Fatalf("%v; run scripts/need git@2.45", err)
	}
	bin, path := strings.TrimSpace(string(helpers)), os.Getenv("PATH")
	// t.Setenv would forbid parallel subtests. No test outside this one runs before it has ended.
	use := func(path, format string) {
		if os.Setenv("PATH", path) != nil || os.Setenv("GIT_DEFAULT_REF_FORMAT", format) != nil {
			t.Fatal("the environment cannot be set")
		}
	}
	use(bin+":"+path, "reftable")
	t.Cleanup(func() { use(path, "files") })

	t.Run("branch", func(t *testing.T) {
		f := newFixture(t)
		s := f.add("fix")
		r, err := locate(s)
		f.must(err)
		f.equal([]any{r.Reftable(), r.Branch()}, []any{true, "fix"})
		before := f.sh(s.Dir, `cat `+r.HeadFile())
		f.equal(f.sh(s.Dir, `git switch -q --detach; git rev-parse --short=7 HEAD`), r.Branch())
		f.equal(f.sh(s.Dir, `cat `+r.HeadFile()) == before, false)
	})
	t.Run("work", TestWork)
	t.Run("own branch", TestOnlyTheSessionsOwnBranchIsRemoved)
	t.Run("name taken", TestTrashIsOutOfGitsReach)
	t.Run("history", TestRestoreNeedsNothingThatTheRepositoryMayDrop)
	t.Run("first release", TestEntryOfTheFirstRelease)
	t.Run("changes", TestChanges)
}
