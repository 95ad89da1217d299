package tasks

import (
	"fmt"
	"testing"

	"thole/internal/api"
	"thole/test/harness"
)

func TestARunRecordsTheFilesThatItSaw(t *testing.T) {
	shop := trusted(t, files{".gitignore": "out\n", "a": "one\n", "b": "two\n", "Makefile": passOrFail +
		// The clock that stamps files must tick between a run's start and its writes.
		"tick:\n\t@sleep 0.01\nignored: tick\n\t@touch out\nreverts: tick\n\t@echo x > a; echo one > a\nmakes: tick\n\t@touch new\nremoves: tick\n\t@rm b\n"})
	run := func(task string) (r api.Run) {
		t.Helper()
		shop.Run("task", "run", task)
		harness.Until(t, "the run's tree", func() bool {
			r = history(shop, "--limit", "1")[0]
			return r.Tree != ""
		})
		return r
	}
	if r := run("test"); r.Tree != shop.Git("rev-parse", "HEAD^{tree}") || r.Edited {
		t.Errorf("a run in a clean checkout is %+v", r)
	}
	for _, task := range []string{"ignored", "reverts", "makes", "removes"} {
		if r := run(task); r.Edited != (task != "ignored") {
			t.Errorf("%s: edited is %v", task, r.Edited)
		}
	}
	passed := run("test")
	shop.Git("add", "-A")
	if passed.Tree != shop.Git("write-tree") || passed.Edited {
		t.Errorf("a run over uncommitted files is %+v", passed)
	}

	agent := shop.AsAgent()
	agent.Thole("notify", "--event", "working")
	shop.Write("broken", "")
	agent.Thole("notify", "--event", "done")
	failed := run("test")
	harness.Contains(t, shop.Thole("history", "diagnose", fmt.Sprint(failed.ID)), "Turns since it last passed (1,", "changed broken (checkpoint 2)")

	module := shop.Repo(shop.Path("module"), files{"m": "one\n"})
	shop.Git("add", "module")
	before := run("test")
	module.Write("m", "two\n")
	if run("test").Tree == before.Tree {
		t.Error("an edit inside a submodule left the run's tree as it was")
	}
}
