package property_test

import (
	"slices"
	"strings"
	"testing"

	"thole/internal/api"
	"thole/test/harness"
)

func TestCheckpointsOfATurn(t *testing.T) {
	t.Parallel()
	repo := harness.New(t).Repo("shop", map[string]string{"a.txt": "one\n", "b.txt": "two\n"})
	session := repo.In(repo.Thole("session", "new", "fix"))
	session.Write(".env", "KEY=hunter2hunter2\n")
	session.Write("draft.txt", "mine\n")
	session.Write("big.bin", strings.Repeat("x", 21<<20))
	refs := repo.Git("for-each-ref")
	session.Thole("checkpoint", "save", "with hunter2hunter2")

	// A report may return before its checkpoint is complete.
	var list []api.Checkpoint
	report := func(event string, count int) {
		session.AsAgent().Thole("notify", "--event", event)
		harness.Until(t, "the checkpoint", func() bool {
			list = harness.Decode[[]api.Checkpoint](t, session.Thole("checkpoint", "list", "--json"))
			return len(list) == count
		})
	}
	report("working", 2)
	session.MustExec("sh", "-c", "echo changed >a.txt; rm b.txt draft.txt; echo '*.log' >.gitignore; echo kept >x.log")
	harness.Contains(t, session.Fails(1, "checkpoint", "restore", "2"), "at work")
	report("done", 3)
	if end := list[2]; !slices.Equal(end.Files, []string{".gitignore", "a.txt", "b.txt", "draft.txt"}) || !slices.Equal(end.Skipped, []string{"big.bin"}) {
		t.Fatalf("the turn's end is %+v", end)
	}
	harness.Lacks(t, list[0].Prompt, "hunter2")
	harness.Contains(t, session.Thole("checkpoint", "diff", "3"), "-one\n+changed")

	repo.Thole("session", "close", "--force", "fix")
	repo.Git("gc", "-q", "--prune=now")
	repo.Thole("session", "restore", "fix")
	harness.Contains(t, session.Thole("checkpoint", "restore", "2"), "Restored 4 files", "restore 4")
	harness.Contains(t, session.Read("a.txt")+session.Read("draft.txt")+session.Read(".env"), "one", "mine", "hunter2")
	// The restore took away the rule that hid x.log. Undoing it must not delete that file.
	session.Thole("checkpoint", "restore", "4")
	harness.Contains(t, session.Read("a.txt")+session.Read("x.log"), "changed", "kept")
	if now := repo.Git("for-each-ref"); now != refs {
		t.Fatalf("the references changed to %s", now)
	}
}
