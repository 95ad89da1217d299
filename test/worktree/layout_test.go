package worktree

import (
	"os"
	"strings"
	"testing"

	"thole/internal/api"
	"thole/test/harness"
)

func sh(h *harness.Home, script string) string {
	h.T.Helper()
	return strings.TrimSpace(h.MustExec("sh", "-ec", script))
}

// projectDirs returns the folders of the projects that have sessions or worktrees.
func projectDirs(h *harness.Home) map[string]bool {
	dirs := map[string]bool{}
	for _, s := range harness.Decode[[]api.Session](h.T, h.Thole("session", "list", "--json")) {
		dirs[s.Project.Dir] = true
	}
	return dirs
}

// changed returns a session's changes as STATUS:PATH.
func changed(h *harness.Home) string {
	var all []string
	for _, f := range harness.MustCall(h, api.SessionChanges, api.Target{}).Files {
		all = append(all, f.Status+":"+f.Path)
	}
	return strings.Join(all, " ")
}

func TestEachLayoutIsOneProjectWhoseMainCheckoutGivesTheSetup(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ script, start string }{
		".bare":         {"git clone -q --bare ../origin .bare; echo 'gitdir: ./.bare' >.git; git worktree add -q main main", "."},
		"a bare .git":   {"git clone -q --bare ../origin .git; git worktree add -q main main", "."},
		"beside":        {"git clone -q --bare ../origin shop.git; git -C shop.git worktree add -q ../main main", "shop.git"},
		"kept apart":    {"git clone -q --separate-git-dir store ../origin main", "main"},
		"sparse, bare":  {"git clone -q --bare ../origin .git; git worktree add -q main main; git -C main sparse-checkout set app", "main"},
		"shallow":       {"git clone -q --depth 1 file://$PWD/../origin main", "main"},
		"partial clone": {"git -C ../origin config uploadpack.allowFilter true; git clone -q --filter=blob:none file://$PWD/../origin main", "main"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h := harness.New(t)
			h.Repo("origin", map[string]string{".gitignore": ".env\nready\n", "app/a": "a\n", "docs/b": "b\n", "thole.toml": "[worktree]\nsetup = 'touch ready'\n"})
			harness.Must(t, os.Mkdir(h.Path("shop"), 0o755))
			sh(h.In("shop"), c.script)
			main, outer := h.In("shop/main"), h.In("shop/"+c.start)
			main.Write(".env", "TOKEN=in-the-main-checkout\n")
			main.Git("switch", "-qc", "next")
			commit(main, "app/a", "newer\n")
			outer.Thole("trust", "set", ".", "trusted")

			fix := start(outer, "fix", "--wait")
			equal(t, fix.Read(".env")+fix.Read("ready")+fix.Read("app/a"), "TOKEN=in-the-main-checkout\nnewer\n")
			equal(t, exists(fix.Path("docs/b")), exists(main.Path("docs/b")))
			fix.Write("app/new", "new\n")
			equal(t, changed(fix), "untracked:app/new")
			if outer.Dir != main.Dir {
				equal(t, changed(outer), "")
			}
			main.Thole("session", "info")
			equal(t, len(projectDirs(outer)), 1)

			outer.Thole("session", "close", "--force", "fix")
			outer.Thole("session", "restore", "fix")
			equal(t, fix.Git("status", "--porcelain"), "?? app/new")
			harness.Contains(t, main.Thole("session", "close"), "stays as it is")
			equal(t, main.Read("app/a"), "newer\n")
		})
	}
}

func TestAFailingPostCheckoutHookIsNamedAndTheSessionStays(t *testing.T) {
	shop := newShop(t, nil)
	harness.Must(t, os.Chmod(shop.Write(".git/hooks/post-checkout", "#!/bin/sh\necho 'lefthook: not found'\nexit 1\n"), 0o755))
	shop.Thole("trust", "set", ".", "trusted")
	made := shop.Run("session", "new", "fix")
	equal(t, made.Code, 0)
	harness.Contains(t, made.Stdout+made.Stderr, "post-checkout hook failed with code 1", "lefthook: not found")
	harness.Contains(t, shop.Thole("session", "close", "fix"), "and the branch fix")
}

func TestAnUnlockedGitCryptRepositoryGivesDecryptedSessions(t *testing.T) {
	shop := newShop(t, nil)
	sh(shop, `git-crypt init; git-crypt init -k ops
		printf 'a.key filter=git-crypt diff=git-crypt\nb.key filter=git-crypt-ops diff=git-crypt-ops\n' >.gitattributes
		echo first >a.key; echo second >b.key; git add .; git commit -qm keys; git push -q origin main`)
	fix := start(shop, "fix")
	sh(fix, "touch -t 202001010000 a.key b.key")
	equal(t, fix.Read("a.key")+fix.Read("b.key")+changed(fix)+fix.Git("status", "--porcelain"), "first\nsecond\n")
	fix.Write("a.key", "other\n")
	equal(t, changed(fix), "modified:a.key")
	commit(fix, "a.key", "third\n")
	harness.Contains(t, fix.Git("cat-file", "blob", "HEAD:a.key"), "GITCRYPT")

	shop.Thole("session", "close", "--force", "fix")
	shop.Thole("session", "restore", "fix")
	equal(t, sh(fix, "rm a.key; git checkout -q a.key; cat a.key"), "third")

	shop.Thole("consent", "grant", "control")
	harness.Contains(t, shop.AsAgent().Fails(1, "session", "new", "early"), "thole trust set")
	shop.Thole("trust", "set", ".", "trusted")
	equal(t, harness.MustCall(fix, api.SessionBaseText, api.BaseTextParams{Path: "a.key"}).Text, "first\n")
	equal(t, start(shop.AsAgent(), "later").Read("b.key"), "second\n")

	equal(t, sh(shop, "git-crypt lock --all; find -L .git -type f -path '*git-crypt/keys/*'"), "")
}

func TestGitCryptsFilterCannotCarryAnotherCommand(t *testing.T) {
	shop := newShop(t, map[string]string{".gitattributes": "*.key filter=git-crypt\n", "a.key": "first\n"})
	shop.Thole("session", "info")
	for _, filter := range []string{`"git-crypt" clean; touch ran`, "\"git-crypt\" clean\ntouch ran", `"git-crypt" clean --key-name=$(touch ran)`} {
		shop.Git("config", "filter.git-crypt.clean", filter)
		shop.Write("a.key", "other\n")
		equal(t, changed(shop), "modified:a.key")
		equal(t, exists(shop.Path("ran")), false)
	}
}
