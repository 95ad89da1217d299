package checkpoint

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"thole/internal/api"
	"thole/internal/git"
)

func TestWhatARestoreChangesAndLeaves(t *testing.T) {
	t.Parallel()
	const big = "dd if=/dev/zero of=big bs=1 count=1 2>/dev/null seek=2100000"
	const forget = "; git reflog expire --expire=now --all; git gc -q --prune=now"
	// first runs before the checkpoint, then after it, during while the editors are asked, and check after the restore.
	for name, c := range map[string]struct{ first, then, during, paths, changed, left, check string }{
		"by path": {first: "mkdir d dd; echo 1 | tee a d/b dd/c", then: "echo 2 | tee a d/new dd/c; rm d/b", paths: "d", changed: "d/b d/new", check: "grep 2 a; grep 2 dd/c"},
		"a file saved during the restore": {first: "echo 1 | tee a b gone", then: "echo 2 | tee a b new; rm gone", during: "echo 3 | tee a new gone",
			changed: "b", left: "a gone new", check: "grep 3 a; grep 3 new; grep 3 gone"},
		"ignored since":         {first: "echo 1 >a", then: "echo a >.gitignore; echo 2 >a", changed: ".gitignore", left: "a", check: "grep 2 a"},
		"excluded since":        {first: "echo 1 >a", then: "echo a >.git/info/exclude; echo 2 >a", left: "a", check: "grep 2 a"},
		"globally ignored":      {first: "echo 1 >a; git config core.excludesFile .git/mine", then: "echo a >.git/mine; echo 2 >a", left: "a", check: "grep 2 a"},
		"ignored then":          {first: "echo out/ >.gitignore; mkdir out; touch out/x out/.gitignore", then: "rm .gitignore", changed: ".gitignore", left: "out/.gitignore out/x"},
		"ignored then, by path": {first: "echo out/ >.gitignore; mkdir out; touch out/x", then: "rm .gitignore", paths: "out", left: "out/x"},
		"an ignored file in a folder that was a file": {first: "echo '*.log' >.gitignore; touch d", then: "rm d; mkdir d; touch d/x.log", left: "d", check: "ls d/x.log"},
		"a secret tracked since":                      {first: "echo K=1 >.env", then: "git add .env", left: ".env", check: "grep K .env"},
		"grown too large":                             {first: "echo 1 >big", then: big + "0", left: "big", check: "test $(wc -c <big) -gt 20000000"},
		"a file that git refuses":                     {first: "echo '*.ps1 working-tree-encoding=UTF-16' >.gitattributes; echo 1 >a", then: "echo 2 | tee a x.ps1 z", changed: "a z", left: "x.ps1"},
		"modes that git ignores":                      {first: "git config core.fileMode false; echo 1 >a; chmod 750 a", then: "echo 2 >a", changed: "a", check: "test -x a"},
		"amended and pruned":                          {first: "echo 1 >a; commit", then: "echo 2 >a; commit --amend" + forget, changed: "a", check: "grep 1 a"},
		"a large file amended and pruned":             {first: "echo 1 >a; " + big + "0; commit", then: "echo 2 >a; " + big + "1; commit --amend" + forget, changed: "a", left: "big"},
		"sparse": {first: "mkdir in out; echo 1 | tee in/a out/b; commit; git sparse-checkout set --sparse-index in",
			then: "git sparse-checkout disable; echo 2 | tee in/a out/b; commit; git sparse-checkout set in", changed: "in/a", left: "out/b", check: "test ! -e out"},
		"sparse, amended and pruned": {first: "mkdir in out; echo 1 >in/a; echo one >out/b; commit; git sparse-checkout set in",
			then: "git sparse-checkout disable; echo 2 | tee in/a out/b; commit --amend" + forget, changed: "in/a", left: "out/b"},
		"nested submodules": {first: "module s; (cd s; module t; echo '*.log' >.gitignore; touch x.log)", then: "rm s/m s/.gitignore; echo 2 | tee s/t/m s/t/new",
			changed: "s/.gitignore s/m s/t/m s/t/new", left: "s/x.log", check: "grep 1 s/t/m"},
		"a submodule's file by path": {first: "module s", then: "rm s/m; touch s/n", paths: "s/m", changed: "s/m"},
		"a submodule's commit":       {first: "module s", then: "cd s; echo 2 >m; commit --amend" + forget, changed: "s/m", left: "s", check: "grep 1 s/m"},
		"a submodule added since":    {first: "touch .gitmodules", then: "module s", changed: ".gitmodules", left: "s", check: "grep 1 s/m"},
		"a submodule made plain":     {first: "module s", then: "git rm -q --cached s; rm s/.git; git add s", left: "s s/m", check: "grep 1 s/m"},
		"a submodule emptied":        {first: "module s; commit", then: "git submodule -q deinit s", left: "s"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newShop(t, c.first)
			s.save()
			s.sh(c.then)
			s.Refuse = func(context.Context, api.Call, []string) error { s.sh(c.during); return nil }
			result := s.restore(1, strings.Fields(c.paths)...)
			if strings.Join(result.Files, " ") != c.changed || strings.Join(result.Left, " ") != c.left {
				t.Errorf("the result is %+v", result)
			}
			s.sh(c.check)
			_, err := s.Diff(t.Context(), s.call, api.CheckpointParams{ID: result.Undo})
			must(t, err)
			s.prune(maxBytes)
		})
	}
}

func TestARestoreKilledBetweenTwoFilesCanBeUndone(t *testing.T) {
	t.Parallel()
	s := newShop(t, "echo 1 | tee a b c")
	s.save()
	s.sh("echo 2 | tee a b c d")
	before := contents(t, s.top)
	if !s.killedRestore(1, "files", 2) || s.sh("cat a b c; ls") != "1\n2\n2\na\nb\nc\n" {
		t.Fatalf("the kill left %q", contents(t, s.top))
	}
	var left drafts
	must(t, load(filepath.Join(s.dir(1), "drafts"), &left))
	s.sh("echo half >" + left.Name) // The kill could as well have come while a file was being filled.
	s.restore(2)
	if got := contents(t, s.top); !maps.Equal(got, before) {
		t.Fatalf("undoing it gave %q", got)
	}
}

func TestSubmodulesShowInDiffsAndFingerprints(t *testing.T) {
	t.Parallel()
	s := newShop(t, "module s; commit")
	fingerprint := func() string {
		tree, err := s.Fingerprint(t.Context(), s.call.Session)
		must(t, err)
		return tree
	}
	seen := map[string]bool{s.save().Tree: true}
	for _, edit := range []string{"echo 2 >s/m", "echo 3 >s/m", "head -c 21000000 /dev/zero >big", "echo >>big"} {
		s.sh(edit)
		if now := fingerprint(); seen[now] || now != fingerprint() {
			t.Errorf("after %q the fingerprint is an earlier one, or is not steady", edit)
		}
		seen[fingerprint()] = true
	}
	c := s.save()
	diff, err := s.Diff(t.Context(), s.call, api.CheckpointParams{ID: c.ID, Paths: []string{"s"}})
	if err != nil || strings.Join(c.Files, " ") != "s/m" || !strings.HasSuffix(string(diff.Patch), "+++ b/s/m\n@@ -1 +1 @@\n-1\n+3\n") {
		t.Errorf("the files are %q, and the patch is %s (%v)", c.Files, diff.Patch, err)
	}
	if committed := s.sh("rm big; echo 1 >s/m; git rev-parse HEAD^{tree}"); fingerprint()+"\n" != committed {
		t.Error("a clean checkout's fingerprint is not its commit's tree")
	}
}

func TestOnlyATrustedProjectsFiltersRunAndNoHookDoes(t *testing.T) {
	t.Parallel()
	s := newShop(t, `module s; for d in . s; do echo '* filter=x' >$d/.gitattributes; echo 1 >$d/a
		for half in clean smudge; do git -C $d config filter.x.$half "touch $PWD/.git/filtered; cat"; done; done
		for hook in post-index-change reference-transaction post-checkout; do printf '#!/bin/sh\ntouch .git/hooked\n' >.git/hooks/$hook; done
		chmod +x .git/hooks/*; touch .git/index.lock`)
	ctx := git.WithTrust(t.Context(), false)
	_, err := s.Save(ctx, s.call, api.CheckpointSaveParams{})
	must(t, err)
	s.sh("echo 2 | tee a s/a")
	_, err = s.Restore(ctx, s.call, api.CheckpointParams{ID: 1})
	must(t, err)
	s.sh("grep 1 a; grep 1 s/a; test ! -e .git/filtered; echo 3 >a")
	s.save()
	s.sh("test -e .git/filtered; test ! -e .git/hooked; test -e .git/index.lock")
}

func TestAReportThatCannotWaitIsMarkedLate(t *testing.T) {
	t.Parallel()
	s := newShop(t, "touch a")
	var work []func(context.Context)
	s.Go = func(w func(context.Context)) { work = append(work, w) }
	s.Report(t.Context(), s.call.Session, "claude", api.NotifyWorking, "")
	work[0](t.Context())
	s.Go = func(w func(context.Context)) { w(t.Context()) }
	s.Report(t.Context(), s.call.Session, "claude", api.NotifyDone, "")
	if turns, err := s.Turns(1); err != nil || len(turns) != 1 || !turns[0].Start.Late || turns[0].End.ID != 2 || turns[0].End.Late {
		t.Fatalf("the turns are %+v (%v)", turns, err)
	}
}

func TestCheckpointsAreBounded(t *testing.T) {
	t.Parallel()
	s := newShop(t, "module s")
	for range 6 {
		s.sh("head -c 100000 /dev/urandom >s/m")
		s.save()
	}
	s.prune(350_000)
	list, err := s.Of(1)
	must(t, err)
	if size := len(s.sh("cat $(find " + s.Objects(1) + " -type f)")); len(list) != 3 || size > 700_000 {
		t.Fatalf("%d checkpoints are left, in %d bytes", len(list), size)
	}
	s.restore(list[0].ID)

	must(t, s.with(t.Context(), s.call.Session, func(f *folder) error {
		now, err := f.whole(t.Context())
		for i := 0; i < maxCheckpoints && err == nil; i++ {
			_, err = s.add(t.Context(), f, s.call.Session, api.Checkpoint{}, now)
		}
		return err
	}))
	if list, _ = s.Of(1); len(list) != maxCheckpoints || list[0].ID != 8 {
		t.Fatalf("%d checkpoints are left, from %d", len(list), list[0].ID)
	}

	// A session without agents has no checkpoints, but its trees fill the store too.
	var pruning sync.WaitGroup
	s.Go = func(w func(context.Context)) { pruning.Go(func() { w(t.Context()) }) }
	f, _ := s.folder(s.call.Session) // It has just been used.
	x := f.indexes()[f.dir]
	x.Added = pruneBytes
	must(t, save(f.path("state"), x))
	_, err = s.Tree(t.Context(), s.call.Session)
	pruning.Wait()
	if err != nil || f.indexes()[f.dir].Added != 0 {
		t.Fatalf("nothing was pruned (%v)", err)
	}
}

func TestASessionThatNobodyKnowsIsSweptAway(t *testing.T) {
	t.Parallel()
	s := newShop(t, "")
	s.save()
	for i, known := range []bool{false, true, false, false} {
		must(t, s.Sweep(func(api.SessionID) bool { return known }))
		if _, err := os.Stat(s.dir(1)); (err != nil) != (i == 3) {
			t.Fatalf("after sweep %d: %v", i, err)
		}
	}
}
