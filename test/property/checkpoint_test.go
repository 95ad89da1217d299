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

func TestARestoreRespectsEditorsAndTellsTheAgent(t *testing.T) {
	t.Parallel()
	home := harness.New(t)
	shop := home.Repo("shop", map[string]string{"a.txt": "one\n", "src/b.txt": "one\n"})
	hook := func(event, name string) string {
		cmd := shop.AsAgent().Command("thole", "hook", "claude", event)
		cmd.Stdin = strings.NewReader(`{"hook_event_name":"` + name + `","session_id":"c1","prompt":"Go on"}`)
		out, err := cmd.Output()
		harness.Must(t, err)
		return string(out)
	}
	shop.Write("draft.txt", "private\n")
	shop.Thole("checkpoint", "save")
	shop.MustExec("sh", "-c", "echo two | tee a.txt src/b.txt")
	shop.Window().Open("a.txt", "typed\n", true)
	harness.Contains(t, shop.Fails(1, "checkpoint", "restore", "1"), "a.txt has unsaved changes")
	harness.Contains(t, shop.Fails(1, "checkpoint", "restore", "1", "nope"), "neither")
	harness.Contains(t, shop.In("src").Thole("checkpoint", "restore", "1", "b.txt"), "Restored 1 file", "restore 2")
	harness.Contains(t, shop.Read("a.txt")+shop.Read("src/b.txt"), "two\none\n")
	harness.Contains(t, hook("working", "UserPromptSubmit"), "restored checkpoint 1, in part", "src/b.txt")

	shop.Git("init", "-q", "--bare", "../mirror.git")
	shop.Git("push", "-q", "--mirror", "../mirror.git")
	for _, repo := range []*harness.Home{shop, shop.In("../mirror.git")} {
		harness.Lacks(t, repo.Git("log", "--all", "--stat")+repo.Git("cat-file", "--batch", "--batch-all-objects"), "draft.txt", "private")
	}
}

func TestAMainCheckoutsCheckpointsComeBackAndAreErased(t *testing.T) {
	t.Parallel()
	home := harness.New(t)
	shop := home.Repo("shop", map[string]string{"a.txt": "one\n"})
	shop.Write("a.txt", "mine\n")
	shop.Thole("checkpoint", "save")
	home.Thole("session", "close", "--force", "shop")
	shop.Write("a.txt", "later\n")
	shop.Thole("checkpoint", "save") // This opens a new session there.
	home.Thole("session", "restore", "shop")
	shop.Thole("checkpoint", "restore", "2")
	harness.Contains(t, shop.Read("a.txt"), "mine")

	home.Thole("session", "close", "--force", "shop")
	harness.MustCall(home, api.TrashEmpty, api.ClosedParams{})
	if left := home.MustExec("find", home.Root, "-path", "*/checkpoints/*"); left != "" {
		t.Fatalf("these are left:\n%s", left)
	}
}

func TestCheckpointsOnAHost(t *testing.T) {
	t.Parallel()
	home := harness.New(t)
	far := home.AddHost("far").Repo("shop", map[string]string{"a.txt": "one\n"})
	far.Thole("checkpoint", "save", "first")
	far.Write("a.txt", "two\n")
	there := func(args ...string) string {
		return home.Thole(append([]string{"--host", "far", "checkpoint", "--session", "shop"}, args...)...)
	}
	harness.Contains(t, there("save")+there("list")+there("diff", "2")+there("restore", "1", "a.txt"), "first", "-one\n+two", "Restored 1 file")
	harness.Contains(t, far.Read("a.txt"), "one")
}

func TestAScriptOutsideEveryPaneGetsCheckpoints(t *testing.T) {
	t.Parallel()
	repo := harness.New(t).Repo("shop", map[string]string{"src/a.txt": "one\n"})
	script := repo.In(repo.Thole("session", "new", "fix") + "/src")
	report := func(event string, count int) {
		script.Thole("notify", "--event", event)
		harness.Until(t, "the checkpoint", func() bool {
			return len(harness.Decode[[]api.Checkpoint](t, script.Thole("checkpoint", "list", "--json"))) == count
		})
	}
	report("working", 1)
	script.Write("a.txt", "changed\n")
	report("done", 2)
	harness.Contains(t, script.Thole("checkpoint", "diff", "2"), "-one\n+changed")
}
