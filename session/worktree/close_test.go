package worktree

import (
	"os"
	"strings"
	"testing"
	"time"

	"thole/internal/api"
	"thole/internal/files"
)

const (
	withSubmodule = `git init -q -b main $ROOT/lib; (cd $ROOT/lib; commit l 1)
		git submodule -q add $ROOT/lib lib; git commit -qm lib; git push -q origin HEAD
		`
	conflictingMain = `commit b ours; git push -q origin HEAD; (cd $MAIN; commit b theirs; git push -q)
		`
	squashOnMain = `commit c 1; sed -i.old 's/^9$/nine/' a; rm a.old; git commit -qam nine
		cd $MAIN; commit other 1; git merge -q --squash fix; git commit -qm squash
		`
)

// TestWork does something in a session, checks whether that blocks a close, closes it anyway, has git
// collect its garbage, and expects a restore to bring back exactly what was there.
func TestWork(t *testing.T) {
	for _, c := range []struct {
		name, work string
		// blocker is part of the refusal, or empty if there must be none.
		blocker string
		// proof is a script that fails unless the work is back.
		proof string
	}{
		{name: "untouched"},
		{name: "ignored files", work: `echo KEY=1 >.env; mkdir -p node_modules/x; echo 1 >node_modules/x/i.js`, proof: `grep KEY .env`},
		{name: "staged, unstaged and untracked", work: `echo staged >b; git add b; echo later >b; mkdir d; echo 1 >d/x; echo 2 >'d/é y'`,
			blocker: "3 uncommitted changes (b, d/x, d/é y)", proof: `git show :b | grep staged`},
		{name: "untracked files hidden by a setting", work: `git config status.showUntrackedFiles no; echo 1 >new`, blocker: "1 uncommitted change"},
		{name: "split index", work: `git update-index --split-index; echo staged >b; git add b`, blocker: "1 uncommitted change"},
		{name: "skip-worktree", work: `git update-index --skip-worktree b a; echo edit >b`, blocker: "1 piece of hidden work (an edit to b "},
		{name: "assume-unchanged", work: `git update-index --assume-unchanged b a; echo edit >b`, blocker: "1 piece of hidden work (an edit to b "},
		{name: "core.ignoreStat", work: `git config core.ignoreStat true; commit c 1; git push -q origin HEAD; echo 2 >c`, blocker: "an edit to c "},
		{name: "overlooked but unedited", work: `ln -s b link; git add link; git commit -qm link; git push -q origin HEAD; git update-index --assume-unchanged a link`},
		{name: "sparse checkout", work: `git sparse-checkout set --no-cone /a; test ! -e b`},
		{name: "paused rebase with an autostash", work: conflictingMain + `echo precious >a; git rebase --autostash main || true`,
			blocker: "a paused rebase", proof: `git rebase --abort; grep precious a; grep ours b`},
		{name: "rebase paused on a clean tree", work: `commit c 1; commit d 2; echo precious >a; GIT_SEQUENCE_EDITOR='sed -i.old "1s/^pick/edit/"' git rebase -i --autostash main`,
			blocker: "2 unpushed commits", proof: `git rebase --continue; grep precious a; test -e d`},
		{name: "paused merge with an autostash", work: conflictingMain + `echo precious >a; git merge --autostash main || true`,
			blocker: "changes that a merge has stashed", proof: `git show :1:b :2:b :3:b; git merge --abort; grep precious a`},
		{name: "paused cherry-picks", work: `git switch -qc tmp; commit b 1; commit c 2; git switch -q fix; commit b 3
			git cherry-pick tmp~ tmp || true; git branch -qD tmp; git reflog expire --expire=now HEAD; echo 4 >b; git add b`,
			blocker: "a paused cherry-pick", proof: `git cherry-pick --continue; test -e c`},
		{name: "commit left by a reset", work: `commit c 1; git reset -q --hard HEAD~`, proof: `git show HEAD@{1}:c fix@{1}:c`},
		{name: "commit left on a detached HEAD", work: `git switch -q --detach; commit c 1; git switch -q fix`, proof: `git show HEAD@{1}:c`},
		{name: "references of the worktree", work: `commit c 1; git update-ref refs/worktree/keep HEAD; git reset -q --hard HEAD~; git reflog expire --expire=now --all`,
			blocker: "1 unpushed commit", proof: `git show refs/worktree/keep:c`},
		{name: "bisect", work: `git bisect start`, blocker: "a bisect"},
		{name: "locked", work: `git worktree lock .`, blocker: "a lock"},
		{name: "repository in an ignored folder", work: `git init -q vendor/deep/x; cd vendor/deep/x; commit c 1`, blocker: "the repository in vendor/deep/x with 1 unpushed commit"},
		{name: "repository in a tracked folder", work: `mkdir d; commit d/c 1; git push -q origin HEAD; cd d; git init -q; commit c 1`, blocker: "the repository in d with"},
		{name: "edited clone", work: `git clone -q $ROOT/origin.git vendor/x; echo 2 >vendor/x/b`, blocker: "vendor/x with 1 uncommitted change"},
		{name: "stash in a clone", work: `git clone -q $ROOT/origin.git vendor/x; cd vendor/x; echo 2 >b; git stash -q`, blocker: "vendor/x with 2 unpushed commits"},
		{name: "clean clones", work: `git tag v1; git push -q origin v1; git clone -q $ROOT/origin.git vendor/x; git clone -q --depth 1 -b v1 file://$ROOT/origin.git vendor/y`},
		{name: "files in an uninitialised submodule", work: withSubmodule + `git submodule -q deinit lib; echo 1 >lib/notes`, blocker: "uninitialised submodule lib"},
		{name: "clean submodule", work: withSubmodule, proof: `git -C lib log`},
		{name: "commit in a submodule", work: withSubmodule + `cd lib; git switch -qc side; commit l 2; git switch -q main`,
			blocker: "the repository in lib with 1 unpushed commit", proof: `git -C lib show side:l`},
		{name: "commit in a deinitialised submodule", work: withSubmodule + `(cd lib; git switch -qc side; commit l 2; git switch -q main); git submodule -q deinit lib`,
			blocker: "the removed submodule lib with 1 unpushed commit", proof: `git submodule -q update --init; git -C lib show side:l`},
		{name: "content that a clean filter strips", work: `git config filter.strip.clean 'grep -v output'; commit .gitattributes 'c filter=strip'
			commit c "$(printf 'code\noutput')"; git push -q origin HEAD`, proof: `grep output c`},
		{name: "branch deleted on the remote", work: `commit c 1; git push -qu origin HEAD; git -C $ROOT/origin.git branch -qD fix`,
			blocker: "1 unpushed commit that no remote branch has (origin/fix was deleted on the remote)"},
		{name: "pushed", work: `commit c 1; git push -qu origin HEAD`, proof: `git rev-parse @{upstream}`},
		{name: "pushed under another name", work: `commit c 1; git push -q origin HEAD:review`},
		{name: "pushed to a remote that is now unreachable", work: `commit c 1; git push -qu origin HEAD; mv $ROOT/origin.git $ROOT/away`},
		{name: "pushed from a single-branch clone", work: `git remote set-branches origin main; commit c 1; git push -qu origin HEAD
			git clone -q $ROOT/origin.git $ROOT/forge; cd $ROOT/forge; commit d 1; git push -q origin HEAD:theirs`},
		{name: "half pushed from a single-branch clone", work: `git remote set-branches origin main; commit c 1; git push -q origin HEAD; commit c 2`, blocker: "1 unpushed commit"},
		{name: "pushed to a URL", work: `git init -q --bare $ROOT/fork.git; commit c 1; git push -qu $ROOT/fork.git HEAD`},
		{name: "unpushed", work: `commit c 1; git push -q origin HEAD; commit c 2; commit c 3`, blocker: "2 unpushed commits"},
		{name: "unpushed and empty", work: `git commit -q --allow-empty -m empty; cd $MAIN; commit c 1; git push -q`, blocker: "1 unpushed commit"},
		{name: "unpushed on a detached HEAD", work: `git switch -q --detach; commit c 1`, blocker: "1 unpushed commit"},
		{name: "unpushed behind a switch", work: `commit c 1; git switch -qc other main; commit d 1`, blocker: "2 unpushed commits"},
		{name: "unpushed behind a tag of the same name", work: `git tag fix; commit c 1; git switch -q --detach main`, blocker: "1 unpushed commit"},
		{name: "no remote, untouched", work: `git remote remove origin`},
		{name: "no remote, committed", work: `git remote remove origin; commit c 1`, blocker: "1 unpushed commit"},
		{name: "no remote, merged", work: `git remote remove origin; commit c 1; git -C $MAIN merge -q fix`},
		{name: "no default branch", work: `git remote remove origin; git branch -m main line; commit c 1`, blocker: "1 unpushed commit"},
		{name: "squash-merged", work: squashOnMain + `git push -q; git reset -q --hard HEAD~2`},
		{name: "squash-merged and edited since", work: squashOnMain + `commit c 2; git push -q`},
		{name: "squash-merged, then more work", work: squashOnMain + `git push -q; cd $ROOT/worktrees/shop/fix; commit c ' 1'`, blocker: "3 unpushed commits"},
		{name: "rebase-merged and edited since", work: `commit c 1; commit d 1; cd $MAIN; commit e 1; git cherry-pick main..fix; commit c 2; git push -q`},
		{name: "squash-merged on the remote and not fetched", work: `commit c 1; commit c 2; git push -qu origin HEAD
			git clone -q $ROOT/origin.git $ROOT/forge; cd $ROOT/forge; git merge -q --squash origin/fix; git commit -qm squash; git push -q origin main :fix`},
		{name: "ordinary stash", work: `echo precious >a; git stash -q`, proof: `git stash pop; grep precious a`},
		{name: "link to a folder outside", work: `mkdir $ROOT/modules; git init -q $ROOT/modules/x; echo 1 >$ROOT/modules/x/f; ln -s $ROOT/modules node_modules`, proof: `cat node_modules/x/f`},
	} {
		t.Run(c.name, func(t *testing.T) {
			f := newFixture(t)
			s := f.add("fix")
			f.sh(s.Dir, c.work)
			before := f.state(s)

			check := f.check(s)
			if got := strings.Join(check.Blockers, "; "); !strings.Contains(got, c.blocker) || c.blocker == "" && got != "" || strings.Contains(got, "failed") {
				t.Errorf("blockers: %q, want %q", got, c.blocker)
			}
			f.equal(check.Obstacle, "")
			f.equal(f.state(s), before)

			f.equal(f.close(s).RemovedBranch, "fix")
			f.equal(files.Exists(s.Dir), false)
			f.equal(f.sh(f.main.Dir, `git for-each-ref refs/heads/fix; git config --get-regexp '^branch\.fix' || git worktree list | wc -l`), "1")

			f.equal(f.restore("fix"), []string(nil))
			f.equal(f.state(s), before)
			f.sh(s.Dir, "git fsck --no-dangling\n"+c.proof)
			f.equal(len(f.kept()), 0)
		})
	}
}

func TestUnpushedCommitsThatTheSessionStartedFromDoNotBlock(t *testing.T) {
	f := newFixture(t)
	f.sh(f.main.Dir, `commit c 1; git switch -qc stack; commit c 2`)
	s := f.add("fix")
	f.equal(f.check(s).Unpushed, 0)
	f.sh(f.main.Dir, `git switch -q main; git branch -qD stack`)
	f.equal(f.check(s).Unpushed, 1)
}

func TestNestedWorktreeIsAnObstacle(t *testing.T) {
	for name, work := range map[string]string{
		"of the same repository": `git worktree add -q --detach vendor/inner; echo edit >vendor/inner/b`,
		"of another":             `git clone -q $ROOT/origin.git $ROOT/other; git -C $ROOT/other worktree add -q --detach $PWD/vendor/inner`,
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			s := f.add("fix")
			f.sh(s.Dir, work)
			f.equal(f.check(s).Obstacle, "another worktree lies inside it, at "+s.Dir+"/vendor/inner; close or move that one first")
		})
	}
}

func TestFailedMoveLeavesTheSessionWhole(t *testing.T) {
	f := newFixture(t)
	s := f.add("fix")
	e := f.prepare(s)
	f.sh(s.Dir, `commit c 1`)
	before := f.state(s)
	f.must(os.RemoveAll(e.Folder))
	moved, err := f.Keep(t.Context(), e)
	f.fails(err, "rename")
	f.equal(moved, false)
	f.equal(f.state(s), before)
	f.equal(len(f.kept()), 0)
}

func TestNestedRepositoryRunsNoCommandOfItsOwn(t *testing.T) {
	f := newFixture(t)
	s := f.add("fix")
	f.sh(s.Dir, `git clone -q $ROOT/origin.git vendor/x; cd vendor/x; echo '* filter=f' >.git/info/attributes
		git config filter.f.clean "touch $ROOT/ran; cat"; git config core.fsmonitor "touch $ROOT/ran"; echo c >b`)
	f.equal(f.check(s).Hidden, 1)
	f.equal(files.Exists(f.root, "ran"), false)
}

func TestWorktreeUnderTheMainCheckoutWithoutItsGitFile(t *testing.T) {
	f := newFixture(t)
	f.sh(f.main.Dir, `git worktree add -q vendor/fix; echo edit >vendor/fix/b; rm vendor/fix/.git`)
	s := f.session("fix", f.main.Dir+"/vendor/fix")
	f.equal(f.check(s).Blockers, []string{"1 uncommitted change (b)"})
	f.close(s)
	f.restore("fix")
	f.equal(f.sh(s.Dir, `git status --porcelain`), "M b")
}

func TestCopyOfAWorktreeIsNotClosed(t *testing.T) {
	f := newFixture(t)
	s := f.add("fix")
	f.sh(f.root, `cp -R worktrees/shop/fix copy`)
	f.equal(f.check(f.session("copy", f.root+"/copy")).Obstacle, f.root+"/copy is a copy of the worktree "+s.Dir+", and shares its git records")
}

func TestWorktreeThatTheUserMoved(t *testing.T) {
	f := newFixture(t)
	f.add("moved")
	f.sh(f.root, `mv worktrees/shop/moved elsewhere`)
	f.close(f.add("fix"))
	f.equal(f.sh(f.root+"/elsewhere", `git branch --show-current`), "moved")

	f.close(f.session("moved", f.root+"/elsewhere"))
	f.restore("moved")
	f.equal(f.sh(f.root+"/elsewhere", `git worktree prune; git branch --show-current`), "moved")
}

func TestCorruptIndexBlocksButCanBeForced(t *testing.T) {
	f := newFixture(t)
	s := f.add("fix")
	f.sh(s.Dir, `commit c 1; git push -q origin HEAD; echo junk >$(git rev-parse --git-path index)`)
	if got := f.check(s).Blockers; len(got) != 1 || !strings.Contains(got[0], "a check failed") {
		t.Errorf("blockers: %q", got)
	}
	f.close(s)
	f.restore("fix")
	f.sh(s.Dir, `git show HEAD:c`)
}

func TestOnlyTheSessionsOwnBranchIsRemoved(t *testing.T) {
	for _, c := range []struct{ name, before, work, removed, kept, left string }{
		{name: "switched", work: `git switch -qc other`, removed: "fix", kept: "other", left: "main other"},
		{name: "renamed", work: `git branch -m better`, kept: "better", left: "better main"},
		{name: "there before", before: `git branch fix`, kept: "fix", left: "fix main"},
		{name: "checked out elsewhere", work: `git switch -q --detach; git -C $MAIN switch -q fix`, left: "fix main"},
		{name: "being rebased elsewhere", work: `commit c 1; git switch -q --detach; cd $MAIN; git switch -q fix; git rebase -x false main || true`, left: "fix main"},
	} {
		t.Run(c.name, func(t *testing.T) {
			f := newFixture(t)
			f.sh(f.main.Dir, c.before)
			s := f.add("fix")
			f.sh(s.Dir, c.work)
			check := f.check(s)
			f.equal([]string{check.Branch, check.KeptBranch, f.close(s).RemovedBranch}, []string{c.removed, c.kept, c.removed})
			f.equal(f.sh(f.main.Dir, `git for-each-ref --format='%(refname:short)' refs/heads | xargs`), c.left)
		})
	}
}

func TestCommitMadeDuringTheCloseKeepsItsBranch(t *testing.T) {
	f := newFixture(t)
	e := f.prepare(f.add("fix"))
	f.must(f.saveGitState(t.Context(), e))
	f.sh(e.Dir, `commit c late`)
	f.must(os.Rename(e.Dir, e.tree()))
	f.must(f.settle(t.Context(), e))
	f.equal(e.RemovedBranch, "")
	f.equal(f.sh(f.main.Dir, `git show fix:c`), "late")
}

func TestTrashIsOutOfGitsReach(t *testing.T) {
	f := newFixture(t)
	s := f.add("fix")
	f.sh(s.Dir, `commit c discarded`)
	tip := f.sh(s.Dir, `git rev-parse HEAD`)
	e := f.close(s)
	f.sh(f.main.Dir, `git push -q --mirror; ! git -C $ROOT/origin.git cat-file -e `+tip)

	f.sh(f.main.Dir, `git worktree add -q $ROOT/fix`)
	f.sh(e.tree(), `! git add -A`)
	f.equal(f.sh(f.root+"/fix", `git status --porcelain`), "")

	// The admin folder's name and the branch's are now taken.
	f.equal(f.restore("fix"), []string{"Branch fix has moved on or is in use, so the session's commits are on fix-2."})
	f.equal(f.sh(s.Dir, `git status --porcelain --branch; git show HEAD:c`), "## fix-2\ndiscarded")
	f.equal(f.sh(f.root+"/fix", `git status --porcelain --branch`), "## fix")
	f.equal(f.close(s).RemovedBranch, "fix-2")
}

func TestRestoreLeavesABranchThatHasMovedOn(t *testing.T) {
	f := newFixture(t)
	f.sh(f.main.Dir, `git branch fix`)
	s := f.add("fix")
	f.close(s)
	f.sh(f.main.Dir, `commit c 1; git branch -f fix`)
	f.equal(len(f.restore("fix")), 1)
	f.equal(f.sh(s.Dir, `git status --porcelain --branch; git show fix:c`), "## fix-2\n1")
}

func TestRestoreOverwritesNothing(t *testing.T) {
	f := newFixture(t)
	s := f.add("fix")
	e := f.close(s)
	f.sh(f.root, `mkdir worktrees/shop/fix; echo 1 >worktrees/shop/fix/new`)
	_, err := f.Restore(t.Context(), e)
	f.fails(err, "exists again")
	f.sh(s.Dir, `rm new`)
	f.restore("fix")
	f.sh(s.Dir, `git status`)
	_, err = f.Restore(t.Context(), e)
	f.fails(err, "no longer in")
}

// TestCrash stops a close or a restore after each of its steps, and recovers from what the trash holds.
func TestCrash(t *testing.T) {
	type step struct {
		name       string
		do         func(*fixture, *Entry) error
		restorable bool
	}
	steps := []step{
		{name: "prepared", do: func(*fixture, *Entry) error { return nil }},
		{name: "packed", do: func(f *fixture, e *Entry) error { return f.saveGitState(f.Context(), e) }},
		{name: "admin moved", do: func(_ *fixture, e *Entry) error { return os.Rename(e.GitDir, e.admin()) }},
		{name: "tree moved", restorable: true, do: func(_ *fixture, e *Entry) error { return os.Rename(e.Dir, e.tree()) }},
		{name: "branch removed", restorable: true, do: func(f *fixture, e *Entry) error {
			f.must(f.settle(f.Context(), e))
			return f.save(e, closing)
		}},
		{name: "restore begun", restorable: true, do: func(f *fixture, e *Entry) error { return f.save(e, restoring) }},
		{name: "tree back", do: func(f *fixture, e *Entry) error { _, err := f.moveBack(f.Context(), e); return err }},
		{name: "admin back", do: func(_ *fixture, e *Entry) error { return returnAdmin(e) }},
	}
	for i, last := range steps {
		t.Run(last.name, func(t *testing.T) {
			f := newFixture(t)
			s := f.add("fix")
			f.sh(s.Dir, `commit c 1; echo staged >b; git add b; echo 1 >.env`)
			before := f.state(s)
			e := f.prepare(s)
			for _, step := range steps[:i+1] {
				f.must(step.do(f, e))
			}
			f.sh(f.main.Dir, `git worktree prune`)
			f.must(New(f.db, f.trashDir).Recover(t.Context()))
			if f.equal(len(f.kept()) == 1, last.restorable); last.restorable {
				f.restore("fix")
			}
			f.equal(f.state(s), before)
			f.equal(f.sh(f.root, `find trash shop/.git/thole-trash -mindepth 1`), "")
		})
	}
}

func TestExpiry(t *testing.T) {
	f := newFixture(t)
	s := f.add("fix")
	f.sh(s.Dir, `mkdir -p vendor/cache $ROOT/outside; head -c 100000 /dev/zero >vendor/cache/big; chmod 555 vendor/cache
		echo 1 >$ROOT/outside/f; ln -s $ROOT/outside node_modules`)
	e := f.close(s)
	_, err := f.Keep(t.Context(), &Entry{ClosedSession: api.ClosedSession{Session: f.session("shop", f.main.Dir), Expires: e.Expires}})
	f.must(err)
	f.must(f.Measure(t.Context(), e))
	if size := f.kept()[0].Size; size < 100_000 || size > 110_000 {
		t.Errorf("size: %d", size)
	}
	for _, c := range []struct {
		now     time.Time
		deleted int
	}{{e.Expires.Add(-time.Second), 0}, {e.Expires, 2}} {
		deleted, err := f.Expire(t.Context(), c.now)
		f.must(err)
		f.equal([]int{len(deleted), len(f.kept())}, []int{c.deleted, 2 - c.deleted})
	}
	f.equal(f.sh(f.root, `find trash shop/.git/thole-trash -mindepth 1; cat outside/f shop/b`), "1\nb")
}
