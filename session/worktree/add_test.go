package worktree

import (
	"errors"
	"fmt"
	"sync"
	"testing"

	"thole/internal/api"
	"thole/internal/files"
)

const inventory = `git for-each-ref; git config --local --list; git worktree list; find $ROOT/worktrees -mindepth 2 -maxdepth 2 2>/dev/null || true`

func TestTenAtOnce(t *testing.T) {
	f := newFixture(t)
	f.sh(f.main.Dir, `git config branch.autoSetupMerge always`)
	var wg sync.WaitGroup
	errs := make([]error, 10)
	for i := range errs {
		wg.Go(func() {
			_, errs[i] = f.tryAdd(f.spec(api.NewSessionParams{Name: fmt.Sprint("s", i), From: "origin/main"}))
		})
	}
	wg.Wait()
	f.must(errors.Join(errs...))
	f.equal(len(Linked(f.main.Project)), 10)
}

func TestFailedAddLeavesNothing(t *testing.T) {
	for _, c := range []struct {
		before string
		params api.NewSessionParams
		want   string
	}{
		{"", api.NewSessionParams{From: "nowhere"}, `"nowhere" names no commit`},
		{"", api.NewSessionParams{From: "--all"}, `"--all" names no commit`},
		{"", api.NewSessionParams{From: "main..main"}, `"main..main" names no commit`},
		{"", api.NewSessionParams{From: "^main"}, `names no commit`},
		{"", api.NewSessionParams{Branch: "a..b"}, `does not allow a branch named "a..b"`},
		{"", api.NewSessionParams{Branch: "-f"}, `does not allow`},
		{`git switch -qc other; git switch -q main`, api.NewSessionParams{Branch: "@{-1}"}, `does not allow`},
		{"", api.NewSessionParams{Branch: "main"}, `branch main is checked out`},
		{`git branch fix/old`, api.NewSessionParams{}, `refs/heads/fix/old`},
		{`git branch fix; commit c 1`, api.NewSessionParams{From: "main"}, `branch fix exists`},
		{`git switch -q --orphan empty`, api.NewSessionParams{}, `no commit to start from`},
		{`commit .gitattributes 'b filter=g'; git push -q origin main:pr; git config filter.g.smudge false; git config filter.g.required true`,
			api.NewSessionParams{Branch: "pr"}, `smudge filter g failed`},
		{`commit .gitattributes 'b filter=f'; git config filter.f.smudge false; git config filter.f.required true`, api.NewSessionParams{}, `smudge filter f failed`},
	} {
		t.Run(c.want, func(t *testing.T) {
			f := newFixture(t)
			f.sh(f.main.Dir, c.before)
			before := f.sh(f.main.Dir, inventory)
			c.params.Name = "fix"
			_, err := f.tryAdd(f.spec(c.params))
			f.fails(err, c.want)
			f.equal(f.sh(f.main.Dir, inventory), before)
		})
	}
}

func TestWorktreeThatIsNotAdoptedIsRemoved(t *testing.T) {
	f := newFixture(t)
	before := f.sh(f.main.Dir, inventory)
	f.fails(f.Add(t.Context(), f.spec(api.NewSessionParams{Name: "fix"}), func(Added) error { return errors.New("taken") }), "taken")
	f.equal(f.sh(f.main.Dir, inventory), before)
}

func TestBranchAndFolder(t *testing.T) {
	const pushed = `git switch -qc pr; commit b pr; git push -q origin pr; git switch -q main; git branch -qD pr`
	for _, c := range []struct {
		before string
		params api.NewSessionParams
		want   string
	}{
		{"", api.NewSessionParams{Name: "Fix café: login"}, "Fix-café-login\n## Fix-café-login\nb"},
		{"", api.NewSessionParams{Name: "../up"}, "up\n## up\nb"},
		{"", api.NewSessionParams{Name: "x", Branch: "feat/x"}, "x\n## feat/x\nb"},
		{`git switch -qc old; commit b old; git switch -q main; git tag old`, api.NewSessionParams{Name: "x", Branch: "old"}, "x\n## old\nold"},
		{`git tag v1; commit b later`, api.NewSessionParams{Name: "x", From: "v1"}, "x\n## x\nb"},
		{pushed, api.NewSessionParams{Name: "x", Branch: "pr"}, "x\n## pr...origin/pr\npr"},
		{pushed, api.NewSessionParams{Name: "pr"}, "pr\n## pr\nb"},
		{`mkdir -p $ROOT/worktrees/shop/x`, api.NewSessionParams{Name: "x"}, "x-2\n## x\nb"},
	} {
		t.Run(c.want, func(t *testing.T) {
			f := newFixture(t)
			f.sh(f.main.Dir, c.before)
			s, err := f.tryAdd(f.spec(c.params))
			f.must(err)
			f.equal(f.sh(s.Dir, `echo "${PWD#$ROOT/worktrees/shop/}"; git status --porcelain --branch; cat b`), c.want)
		})
	}
}

func TestHooksRunOnlyWhenAllowed(t *testing.T) {
	f := newFixture(t)
	f.sh(f.main.Dir, `mkdir hooks; printf '#!/bin/sh\ntouch ran' >hooks/post-checkout; chmod +x hooks/*; git add .; git commit -qm hook; git config core.hooksPath hooks`)
	for _, allowed := range []bool{false, true} {
		spec := f.spec(api.NewSessionParams{Name: fmt.Sprint(allowed)})
		spec.RunHooks = func(string) bool { return allowed }
		s, err := f.tryAdd(spec)
		f.must(err)
		f.equal(files.Exists(s.Dir, "ran"), allowed)
	}
}

func TestBareRepository(t *testing.T) {
	f := newFixture(t)
	f.sh(f.root, `git -C origin.git worktree add -q ../checkout main`)
	f.main = api.Session{Dir: f.root + "/checkout", Kind: api.KindWorktree, Project: api.Project{Name: "origin", Dir: f.root + "/origin.git"}}
	s := f.add("fix")
	f.sh(s.Dir, `commit c 1`)
	f.equal(f.check(s).Blockers, []string{"1 unpushed commit that no remote branch has"})
	f.equal(f.close(s).RemovedBranch, "fix")
	f.restore("fix")
	f.equal(f.sh(s.Dir, `git status --porcelain --branch; git show HEAD:c`), "## fix\n1")
}

func TestCopyIgnored(t *testing.T) {
	f := newFixture(t)
	f.sh(f.main.Dir, `mkdir web; commit web/app 1; ln -s $ROOT/outside linked; git add linked; git commit -qm link`)
	s := f.add("fix")
	f.sh(f.main.Dir, `mkdir $ROOT/outside; git rm -q linked; mkdir -p linked new node_modules/x vendor/keys .envs/prod py/.env; commit linked/f 1
		echo '*.key' >>.gitignore; echo A=1 >.env; chmod 600 .env; echo shared >$ROOT/shared; ln -s ../shared .env.shared; ln -s ../.env web/.env
		touch .env.production new/.env linked/.env node_modules/x/.env vendor/keys/k vendor/other .envs/prod/x late.key py/.env/pyvenv.cfg`)
	ignored, err := ListIgnored(t.Context(), f.main.Dir)
	f.must(err)
	copied, notIgnored, err := ignored.Copy(t.Context(), s.Dir, []string{".env*", "!.env.production", "vendor/keys", "*.key"})
	f.must(err)
	f.equal(copied, []string{".env", ".env.shared", ".envs/", "new/.env", "vendor/keys/", "web/.env"})
	f.equal(notIgnored, []string{"late.key"})
	f.equal(f.sh(s.Dir, `git status --porcelain; ls -A $ROOT/outside; cat .env.shared; readlink web/.env; find .env -perm 600; ls .envs/prod vendor/keys | xargs`),
		"shared\n../.env\n.env\n.envs/prod: x vendor/keys: k")

	f.sh(s.Dir, `echo A=2 >.env`)
	_, _, err = ignored.Copy(t.Context(), s.Dir, []string{".env"})
	f.must(err)
	f.equal(f.sh(s.Dir, `cat .env`), "A=2")
}
