package worktree

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"
	"time"

	"thole/internal/api"
	"thole/internal/files"
	"thole/internal/remove"
)

const (
	// rewriteMain replaces the whole history of main, here and on the remote.
	rewriteMain = `git checkout -q --orphan new; git rm -qrf .; commit other 1; git branch -M main; git push -qf origin main
		git reflog expire --expire=now --all
		`
	// withLFS has Git LFS keep the files *.bin.
	withLFS = `git lfs install --local --skip-repo; commit .gitattributes '*.bin filter=lfs -text'; commit base.bin base; git lfs push origin main; git push -q
		`
	// cloneAgain replaces the main checkout by a clone with more history, and with the options that follow.
	cloneAgain = `commit a 2; commit a 3; git push -q; git -C $ROOT/origin.git config uploadpack.allowFilter true
		cd $ROOT; mv shop first; git clone -q --template= file://$ROOT/origin.git shop `
	// ownState prints all that git knows of a session, without what belongs to the other branches.
	ownState = `git status --porcelain -uall; git ls-files --stage; git log --format='%H %P %T' HEAD; git reflog; git diff --cached`
)

func TestRestoreNeedsNothingThatTheRepositoryMayDrop(t *testing.T) {
	for _, c := range []struct{ name, before, work, after, proof string }{
		{name: "amended main", before: `commit a 2; git push -q`, work: `commit c 1`,
			after: `git commit -q --amend -m amended; git push -qf; git reflog expire --expire=now --all`, proof: `git push -q origin HEAD`},
		{name: "packed history", before: `commit a 2; git push -q; git gc -q`, work: `commit c 1; echo staged >b; git add b`, after: rewriteMain},
		{name: "no commit of its own", after: rewriteMain},
		{name: "detached", work: `git switch -q --detach; commit c 1`, after: rewriteMain},
		{name: "file staged from a later main", work: `(cd $MAIN; commit later 1; git push -q); git checkout main -- later`, after: rewriteMain, proof: `git show :later`},
		{name: "no default branch", before: `git remote remove origin; git branch -m main line; commit a 2`, work: `commit c 1`,
			after: `git commit -q --amend -m amended; git reflog expire --expire=now --all`},
		{name: "replaced commit", before: `commit a 2; git push -q`, work: `commit c 1; commit c 2; git replace --graft HEAD main; git replace -l >$ROOT/replaced`,
			after: rewriteMain, proof: `git replace -d $(cat $ROOT/replaced); git show HEAD~:c`},
		{name: "borrowed objects", before: cloneAgain + `--reference first`, work: `commit c 1`,
			after: rewriteMain + `git repack -qad; rm -rf .git/objects/info/alternates $ROOT/first`},
		{name: "shallow clone", before: cloneAgain + `--depth 1`, work: `commit c 1`,
			after: `(cd $ROOT/first; commit a 4; commit a 5; git push -q); git fetch -q --depth 1; git reset -q --hard origin/main; git reflog expire --expire=now --all`},
		{name: "partial clone", before: cloneAgain + `--filter=blob:none`, work: `commit c 1`, after: rewriteMain + `mv $ROOT/origin.git $ROOT/away`},
		{name: "pruned LFS files", before: withLFS, work: `commit big.bin 1; commit big.bin 2`, after: `git lfs prune`,
			proof: `git lfs push origin fix; git checkout -q HEAD~; grep 1 big.bin`},
		{name: "deleted LFS cache", before: `git config lfs.storage $ROOT/cache; ` + withLFS, work: `commit base.bin 1; echo staged >base.bin; git add .; echo later >base.bin`,
			after: `rm -rf $ROOT/cache $ROOT/origin.git/lfs`, proof: `git checkout base.bin; grep staged base.bin; git reset -q --hard HEAD~; grep base base.bin`},
		{name: "submodule that borrows", work: `git init -q -b main $ROOT/lib; (cd $ROOT/lib; commit l 1)
			git submodule -q add --reference $ROOT/lib file://$ROOT/lib lib; cd lib; commit l 2`, after: `rm -rf $ROOT/lib/.git/objects/??`, proof: `git -C lib show HEAD~:l`},
		{name: "submodule whose folder is taken", work: withSubmodule, after: `git worktree add -q --detach $ROOT/fix`, proof: `git -C lib checkout l`},
	} {
		t.Run(c.name, func(t *testing.T) {
			f := newFixture(t)
			f.sh(f.main.Dir, c.before)
			s := f.add("fix")
			f.sh(s.Dir, c.work)
			before := f.sh(s.Dir, ownState)
			f.close(s)
			f.sh(f.main.Dir, c.after)
			f.equal(f.restore("fix"), []string(nil))
			f.equal(f.sh(s.Dir, "git fsck --no-dangling --no-progress >/dev/null 2>&1; git -C $MAIN gc -q --prune=now\n"+ownState), before)
			f.sh(s.Dir, c.proof)
		})
	}
}

func TestRestoreThatCannotBeWholeChangesNothing(t *testing.T) {
	const repositoryState = `git for-each-ref; git worktree list; git config --local --list; git fsck --no-dangling`
	for _, c := range []struct{ name, harm, want, mend string }{
		{name: "history is gone", harm: `rm -r .git/thole-trash/*/objects; git clone -q . $ROOT/clone; ` + rewriteMain + `git gc -q --prune=now`,
			want: "a part of its history", mend: `git fetch -q $ROOT/clone main:old`},
		{name: "cloned again", harm: `cd $ROOT; mkdir far; mv shop far; git clone -q origin.git shop`,
			want: "its repository is no longer at", mend: `cd $ROOT; rm -rf shop; mv far/shop .`},
		{name: "settings are locked", harm: `touch .git/config.lock`, want: "could not lock", mend: `rm .git/config.lock`},
		{name: "a file is in the way", harm: `touch $ROOT/worktrees/shop/fix; git branch fix`, want: "rename", mend: `rm $ROOT/worktrees/shop/fix; git branch -qD fix`},
	} {
		t.Run(c.name, func(t *testing.T) {
			f := newFixture(t)
			s := f.add("fix")
			f.sh(s.Dir, `commit c 1; git config branch.fix.description work; echo 1 >.env`)
			e := f.close(s)
			f.sh(f.main.Dir, c.harm)
			harmed := f.sh(f.main.Dir, repositoryState)

			_, err := f.Restore(t.Context(), e)
			f.fails(err, c.want)
			f.fails(err, e.tree())
			f.equal(f.sh(f.main.Dir, repositoryState), harmed)
			f.equal(f.sh(e.tree(), `cat .env`), "1")

			f.sh(f.main.Dir, c.mend)
			f.equal(f.restore("fix"), []string(nil))
			f.equal(f.sh(s.Dir, `git status --porcelain`)+f.sh(s.Dir, `git branch --show-current; git show HEAD:c`), "fix\n1")
			f.equal(f.close(s).RemovedBranch, "fix")
		})
	}
}

func TestClosedSessionFollowsItsRepository(t *testing.T) {
	f := newFixture(t)
	s := f.add("fix")
	f.sh(s.Dir, withSubmodule+`(cd lib; commit l 2)`)
	f.sh(f.main.Dir, `git worktree add -q vendor/inner`)
	f.close(s)
	f.close(f.session("inner", f.main.Dir+"/vendor/inner"))
	left := f.add("left")
	_, err := f.Keep(t.Context(), &Entry{ClosedSession: api.ClosedSession{Session: left}})
	f.must(err)

	// With two copies, neither is taken for the repository until the user names one.
	f.sh(f.root, `mv shop store; cp -R store backup`)
	f.main.Dir = f.root + "/store"
	for _, e := range f.kept() {
		f.FollowMove(e, nil)
		f.equal(e.Project.Dir, f.root+"/shop")
		f.FollowMove(e, []api.Project{{Dir: f.main.Dir}})
	}
	for _, name := range []string{"left", "fix", "inner"} {
		f.restore(name)
	}
	f.equal(f.sh(s.Dir, `git status --porcelain; git -C lib status --porcelain; git -C lib show HEAD:l`), "M lib\n2")
	f.equal(f.sh(f.main.Dir, `git -C vendor/inner branch --show-current; git -C `+left.Dir+` branch --show-current; ls .git/thole-trash`), "inner\nleft")
	f.equal(files.Exists(f.root, "shop"), false)
}

func TestRecordsInARepositoryThatWasOutOfSightExpire(t *testing.T) {
	f := newFixture(t)
	e := f.close(f.add("fix"))
	f.sh(f.root, `mkdir far; mv shop far`)
	f.must(f.Delete(e))
	moved := api.Project{Dir: f.root + "/far/shop"}
	for _, c := range []struct {
		now  time.Time
		left int
	}{{e.Closed, 1}, {e.Expires, 0}} {
		_, err := f.Expire(t.Context(), c.now, moved)
		f.must(err)
		f.equal(len(namesIn(moved.Dir, ".git", recordsFolder)), c.left)
	}
}

func TestSessionLeftInPlaceIsNotRestoredToAnotherClone(t *testing.T) {
	f := newFixture(t)
	e := &Entry{ClosedSession: api.ClosedSession{Session: f.main}}
	_, err := f.Keep(t.Context(), e)
	f.must(err)
	f.sh(f.root, `rm -rf shop; git clone -q origin.git shop`)
	_, err = f.Restore(t.Context(), e)
	f.fails(err, "its repository is no longer at")
}

func TestDamagedDescriptionHidesNoOtherSession(t *testing.T) {
	f := newFixture(t)
	damaged := f.close(f.add("damaged"))
	f.close(f.add("fix"))
	file := f.descriptionFile(damaged.ID, kept)
	f.must(os.Truncate(file, 10))
	f.fails(f.Recover(t.Context()), file)
	f.restore("fix")
	f.equal(files.Exists(damaged.tree(), "a"), true)
}

// TestEntryOfTheFirstRelease takes from an entry all that release 0.1.0 did not save.
func TestEntryOfTheFirstRelease(t *testing.T) {
	f := newFixture(t)
	f.sh(f.main.Dir, withLFS)
	s := f.add("fix")
	f.sh(s.Dir, `commit big.bin 1; commit big.bin 2`)
	before := f.sh(s.Dir, ownState)
	e := f.close(s)
	beside := filepath.Join(f.main.Dir, besidePrefix+"1")
	f.must(os.Rename(e.Folder, beside))
	e.Folder = beside
	for _, path := range []string{e.objects(), e.lfs(), f.descriptionFile(e.ID, kept)} {
		f.must(remove.All(path))
	}
	row, err := json.Marshal(e)
	f.must(err)
	_, err = f.db.ExecContext(t.Context(), `INSERT INTO trash VALUES (?, 'kept', ?)`, e.ID, string(row))
	f.must(err)

	f.must(f.Recover(t.Context()))
	f.sh(f.main.Dir, rewriteMain+`rm -r .git/lfs; git clean -qffdx`)
	f.restore("fix")
	f.equal(f.sh(s.Dir, ownState), before)
	f.sh(s.Dir, `git fsck; git checkout -q HEAD~; grep 1 big.bin`)
	f.must(f.Recover(t.Context()))
	f.equal(len(f.kept()), 0)
}
