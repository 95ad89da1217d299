package worktree

import (
	"path/filepath"
	"testing"

	"thole/internal/api"
)

const listBranches = `git for-each-ref --format='%(refname:short)' refs/heads | xargs`

func TestNameThatDiffersOnlyInCase(t *testing.T) {
	const ignoreCase = "git config core.ignoreCase true\n"
	for _, c := range []struct{ name, before, branch, confusedWith string }{
		{"loose", ignoreCase, "Main", "main"},
		{"packed", ignoreCase + `git pack-refs --all`, "MAIN", "main"},
		{"folder", ignoreCase + `git branch team/a`, "Team/b", "team/a"},
		{"file and folder", ignoreCase, "Main/b", "main"},
		{"decomposed accent", ignoreCase + "git branch caf\u00e9", "Cafe\u0301", "caf\u00e9"},
		{"another name", ignoreCase + `git branch team/a`, "team/B", ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			f := newFixture(t)
			f.sh(f.main.Dir, c.before)
			before := f.sh(f.main.Dir, inventory)
			_, err := f.tryAdd(f.spec(api.NewSessionParams{Name: "x", Branch: c.branch}))
			if c.confusedWith == "" {
				f.must(err)
				return
			}
			f.fails(err, "would confuse a branch "+c.branch+" with the branch "+c.confusedWith)
			f.equal(f.sh(f.main.Dir, inventory), before)
		})
	}
}

func TestFailedAddLeavesABranchThatSomebodyElseJustMade(t *testing.T) {
	f := newFixture(t)
	spec := f.spec(api.NewSessionParams{Name: "fix"})
	spec.RunHooks = func(string) bool {
		f.sh(f.main.Dir, `git branch fix`)
		return false
	}
	_, err := f.tryAdd(spec)
	f.fails(err, "already exists")
	f.equal(f.sh(f.main.Dir, listBranches+`; ls $ROOT/worktrees/shop`), "fix main")
}

func TestRecoveryLeavesWhatTheAdditionDidNotMake(t *testing.T) {
	f := newFixture(t)
	unmounted := f.add("away")
	f.sh(f.main.Dir, `mv $ROOT/worktrees $ROOT/disk`)
	base := f.sh(f.main.Dir, `git rev-parse HEAD`)
	_, err := f.db.ExecContext(t.Context(), `INSERT INTO additions VALUES (?, 'away', ?, 'away', ?)`, unmounted.Dir, f.main.Dir, base)
	f.must(err)
	f.fails(f.RecoverAdded(t.Context(), nil), "cannot be reached")
	f.equal(f.sh(f.main.Dir, `mv $ROOT/disk $ROOT/worktrees; git -C `+unmounted.Dir+` status --porcelain --branch`), "## away")
}

func TestCloseAndRestoreWhereCaseIsIgnored(t *testing.T) {
	f := newFixture(t)
	f.sh(f.main.Dir, `git config core.ignoreCase true`)
	held := f.add("held")
	f.sh(held.Dir, `git switch -q --detach; git -C $MAIN symbolic-ref HEAD refs/heads/HELD`)
	f.equal(f.close(held).RemovedBranch, "")
	f.sh(f.main.Dir, `git symbolic-ref HEAD refs/heads/main`)

	f.close(f.add("fix"))
	f.equal(filepath.Base(f.add("Fix").Dir), "Fix-2")
	f.equal(f.restore("fix"), []string{"Branch fix has moved on or is in use, so the session's commits are on fix-2."})
}

func TestMergeDriversHideNoWork(t *testing.T) {
	const (
		ours      = "git config merge.ours.driver true\n"
		bothEdit  = `commit b mine; cd $MAIN; commit b theirs; git push -q`
		otherLine = `sed -i.old 's/^2$/two/' a; rm a.old; git commit -qam two; cd $MAIN
			`
		editEnd = `sed -i.old 's/^19$/nineteen/' a; rm a.old; git commit -qam nineteen; git push -q`
	)
	for _, c := range []struct {
		name, before, work string
		unpushed           int
	}{
		{"ours", ours + `commit .gitattributes 'b merge=ours'`, bothEdit, 1},
		{"ours, on other lines", ours + `commit .gitattributes 'a merge=ours'`, otherLine + editEnd, 1},
		{"info/attributes", ours + `mkdir .git/info; echo '* merge=ours' >.git/info/attributes`, bothEdit, 1},
		{"default driver", ours + `git config merge.default ours`, bothEdit, 1},
		{"driver named text", `git config merge.text.driver true; mkdir .git/info; echo '* merge=text' >.git/info/attributes`, bothEdit, 1},
		{"union", `mkdir .git/info; echo '* merge=union' >.git/info/attributes`,
			`: >b; git commit -qam empty; cd $MAIN; commit b theirs; git push -q`, 1},
		{"really squashed", ours + `mkdir .git/info; echo '* merge=ours' >.git/info/attributes`,
			otherLine + `git checkout -q fix a; ` + editEnd, 0},
	} {
		t.Run(c.name, func(t *testing.T) {
			f := newFixture(t)
			f.sh(f.main.Dir, c.before)
			s := f.add("fix")
			f.sh(s.Dir, c.work)
			check := f.check(s)
			f.equal([]int{check.Unpushed, len(check.Blockers)}, []int{c.unpushed, c.unpushed})
		})
	}
}

func TestAnAliasOfTheBranchHoldsNoCommit(t *testing.T) {
	f := newFixture(t)
	s := f.add("fix")
	f.sh(s.Dir, `git remote remove origin; commit c 1; git symbolic-ref refs/heads/alias refs/heads/fix`)
	f.equal(f.check(s).Unpushed, 1)
}

func TestTheLastBranchWithACommitStays(t *testing.T) {
	const noRemote = "git remote remove origin\n"
	for _, c := range []struct {
		name, work, afterCheck string
		removed                bool
	}{
		{"another branch has it", noRemote + `commit c 1; git branch other; git switch -q other; commit c 2; git switch -q fix`, "", true},
		{"the other branch is deleted", noRemote + `commit c 1; git branch other`, `git branch -qD other`, false},
		{"main is reset", noRemote + `commit c 1; git -C $MAIN merge -q fix`, `git -C $MAIN reset -q --hard HEAD~`, false},
		{"the remote branch is deleted", `commit c 1; git push -q origin HEAD`, `git push -q origin :fix`, false},
		{"a late commit", "", `commit c 1`, false},
		{"squashed", squashOnMain + `git push -q`, "", true},
		{"pushed from a single-branch clone", `git remote set-branches origin main; commit c 1; git push -qu origin HEAD`, "", true},
	} {
		t.Run(c.name, func(t *testing.T) {
			f := newFixture(t)
			s := f.add("fix")
			f.sh(s.Dir, c.work)
			f.equal(f.check(s).Unpushed, 0)
			f.sh(s.Dir, c.afterCheck)
			tip := f.sh(s.Dir, `git switch -q --detach; git rev-parse HEAD`)
			removed, err := shared(CommonDir(s.Project)).removeBranch(t.Context(), "fix", tip, true)
			f.must(err)
			f.equal([]bool{removed, f.sh(f.main.Dir, `git branch --list fix`) == ""}, []bool{c.removed, c.removed})
		})
	}
}
