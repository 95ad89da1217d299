package worktree

import (
	"os"
	"testing"

	"thole/internal/api"
	"thole/test/harness"
)

// withSubmodules returns a repository with the submodule vendor/lib, which has the submodule deep.
func withSubmodules(t *testing.T) *harness.Home {
	shop := newShop(t, nil)
	shop.Repo("../deep", map[string]string{"deep.go": "package deep\n"})
	shop.Repo("../lib", map[string]string{"lib.go": "package lib\n", ".gitignore": "built\n"})
	sh(shop, `git="git -c protocol.file.allow=always"
		$git -C ../lib submodule add -q "$PWD/../deep" deep; git -C ../lib commit -qm deep
		$git submodule add -q --name library "$PWD/../lib" vendor/lib; $git submodule update -q --init --recursive
		git commit -qm lib; git push -q origin main`)
	return shop
}

func TestSubmodulesAreFilledWithoutTheirRemotesAndSurviveTheTrash(t *testing.T) {
	shop := withSubmodules(t)
	sh(shop, "mv ../lib ../lib.away; mv ../deep ../deep.away")
	fix := start(shop, "fix")
	const state = "git submodule status --recursive | cut -d'(' -f1; git status --porcelain; git submodule foreach -q --recursive 'git remote -v; git branch -r; git fsck'"
	equal(t, sh(fix, state), sh(shop, state))
	equal(t, changed(fix), "")
	shop.Thole("session", "close", "fix")
	shop.Thole("session", "restore", "fix")

	commit(fix.In("vendor/lib"), "lib.go", "package lib // edited\n")
	fix.Write("vendor/lib/deep/new.go", "package deep\n")
	fix.Write("vendor/lib/built", "ignored\n")
	equal(t, changed(fix), "modified:vendor/lib untracked:vendor/lib/deep/new.go modified:vendor/lib/lib.go")
	equal(t, harness.MustCall(fix, api.SessionBaseText, api.BaseTextParams{Path: "vendor/lib/lib.go"}).Text, "package lib\n")
	equal(t, shop.Read("vendor/lib/lib.go")+shop.Git("status", "--porcelain"), "package lib\n")
	harness.Contains(t, shop.Fails(1, "session", "close", "fix"), "vendor/lib with 1 unpushed commit", "vendor/lib/deep with 1 uncommitted change")

	before := sh(fix, state)
	shop.Thole("session", "close", "--force", "fix")
	sh(shop, "git submodule deinit -q --all -f; rm -rf .git/modules; git submodule init -q")
	shop.Thole("session", "restore", "fix")
	equal(t, sh(fix, state), before)
}

func TestASubmodulesCommitComesFromWhereverItIs(t *testing.T) {
	shop := withSubmodules(t)
	// The main checkout's unpushed commit is not the session's work.
	commit(shop.In("vendor/lib"), "lib.go", "unpushed\n")
	sh(shop, "git commit -qam unpushed")
	first := start(shop, "first")
	equal(t, first.Read("vendor/lib/lib.go"), "unpushed\n")
	equal(t, len(harness.MustCall(first, api.SessionCloseCheck, api.CloseParams{}).Blockers), 0)

	commit(first.In("vendor/lib"), "lib.go", "in a session\n")
	sh(first, "git commit -qam session")
	equal(t, start(shop, "stacked", "--from", "first").Read("vendor/lib/lib.go"), "in a session\n")

	commit(shop.In("../lib"), "lib.go", "on the remote\n")
	pin := func(branch, id string) {
		sh(shop, "git switch -qc "+branch+"; git update-index --cacheinfo 160000,"+id+",vendor/lib; git commit -qm pin; git switch -q main")
	}
	pin("newer", shop.In("../lib").Git("rev-parse", "HEAD"))
	equal(t, start(shop, "fetched", "--from", "newer").Read("vendor/lib/lib.go"), "on the remote\n")

	pin("lost", "1234567890123456789012345678901234567890")
	made := shop.Run("session", "new", "nowhere", "--from", "lost")
	harness.Contains(t, made.Stdout+made.Stderr, "The submodule vendor/lib is left empty: no checkout has its commit 1234567")
	shop.Thole("session", "close", "nowhere")
}

func TestSubmodulesFollowAMoveOfTheMainCheckout(t *testing.T) {
	shop := withSubmodules(t)
	fix := start(shop, "fix")
	sh(shop.In(shop.Root), "mkdir elsewhere; mv shop elsewhere/store")
	shop.In(shop.Root+"/elsewhere/store").Thole("session", "info")
	fix.Write("vendor/lib/deep/deep.go", "edited\n")
	equal(t, sh(fix, "git status --porcelain"), "M vendor/lib")
	equal(t, changed(fix), "modified:vendor/lib/deep/deep.go")
}

func TestTheNextDaemonFinishesSubmodulesThatACrashLeftHalfFilled(t *testing.T) {
	shop := withSubmodules(t)
	shop = interceptGit(shop, `case "$PWD $*" in *vendor/lib/deep*reset*)
	if mkdir `+shop.Root+`/crashed 2>/dev/null; then echo half >deep.go; kill -KILL $PPID; exit 1; fi
esac`)
	shop.Run("session", "new", "fix")
	equal(t, exists(shop.Root+"/crashed"), true)
	equal(t, names(shop), "shop fix")
	fix := shop.In(shop.Root + "/thole/data/worktrees/shop/fix")
	equal(t, fix.Read("vendor/lib/deep/deep.go")+fix.Git("status", "--porcelain"), "package deep\n")
}

func TestASubmoduleThatIsLeftEmptyIsNamed(t *testing.T) {
	shop := withSubmodules(t)
	sh(shop, "git -C vendor/lib submodule deinit -q deep")
	made := shop.Run("session", "new", "fix")
	harness.Contains(t, made.Stdout+made.Stderr, "the main checkout lacks are left empty: vendor/lib/deep")

	sh(shop, "git config -f .gitmodules --rename-section submodule.library submodule.../../../outside; git commit -qam rename")
	made = shop.Run("session", "new", "odd")
	harness.Contains(t, made.Stdout+made.Stderr, "cannot be a folder of its own")
	equal(t, exists(shop.Path(".git/outside")), false)
}

func TestASubmoduleKeepsItsLFSFilesAndItsShallowHistory(t *testing.T) {
	shop := newShop(t, nil)
	sh(shop.Repo("../art", map[string]string{"old": "old\n"}), `git lfs install --skip-repo; echo '*.bin filter=lfs -text' >.gitattributes; echo large >a.bin
		git add .; git commit -qm large`)
	// A repository that is there before `git submodule add` keeps its .git folder.
	sh(shop, `git clone -q --depth 1 "file://$PWD/../art" art; git submodule add -q "file://$PWD/../art" art; git commit -qm art`)
	harness.Must(t, os.RemoveAll(shop.Path("../art")))
	fix := start(shop, "fix")
	equal(t, sh(fix.In("art"), "cat a.bin; git rev-list --count HEAD; git status --porcelain"), "large\n1")
}

// shown opens a file in a window, and returns what the agent is told of it.
func shown(w *harness.Window, agent *harness.Agent, path string) api.File {
	w.Open(path, "the text of "+path+"\n", true)
	return agent.AwaitFile(path, func(f api.File) bool { return f.Path == path })
}

func TestASubmodulesFilesBelongToTheSuperprojectsSessionToo(t *testing.T) {
	shop := withSubmodules(t)
	agent, w := shop.Agent(), shop.Window()
	harness.Contains(t, shown(w, agent, "vendor/lib/deep/deep.go").Excerpt, "the text of")
	equal(t, shown(w, agent, "vendor/lib/built").Withheld, "git ignores it")
	equal(t, harness.MustCall(shop, api.SessionAt, api.PathParams{Path: shop.Path("vendor/lib/lib.go")}).Dir, shop.Dir)

	shop.In("vendor/lib").Thole("session", "info")
	harness.Contains(t, shown(w, agent, "vendor/lib/lib.go").Excerpt, "the text of")
}

func TestAnAgentInAFolderOfRepositoriesSeesWhatThatWindowShows(t *testing.T) {
	t.Parallel()
	h := harness.New(t)
	web := h.Repo("work/web", map[string]string{"a.js": "", "b.js": "", ".gitignore": "dist\n"})
	h.Repo("work/api", map[string]string{"a.go": ""})
	web.Thole("session", "info")
	work := h.In("work")
	agent, w := work.Agent(), work.Window()
	agent.Info()
	harness.Contains(t, shown(w, agent, "api/a.go").Excerpt, "the text of")
	equal(t, shown(w, agent, "web/dist").Withheld, "git ignores it")
	harness.Contains(t, shown(w, agent, "web/a.js").Excerpt, "the text of")

	harness.Contains(t, shown(web.Window(), web.Agent(), "b.js").Excerpt, "the text of")
	equal(t, agent.Info().Screen.File.Path, "web/a.js")
	harness.Contains(t, agent.Fails("editor_read", harness.Args{"path": "web/b.js"}), "not open in the editor")
	harness.Contains(t, work.AsAgent().Fails(1, "session", "changes", "web"), "only its own")
}

func TestASubmodulesIgnoredFilesAreCopied(t *testing.T) {
	shop := withSubmodules(t)
	commit(shop.In("vendor/lib"), ".gitignore", ".env\n")
	sh(shop, "git commit -qam ignore; cd vendor/lib; echo .env.local >>.gitignore; echo A=1 >.env; echo B=2 >.env.local")
	shop.Thole("trust", "set", ".", "trusted")
	fix := start(shop, "fix")
	equal(t, fix.Read("vendor/lib/.env"), "A=1\n")
	equal(t, exists(fix.Path("vendor/lib/.env.local")), false) // The session's copy of the submodule would not ignore it.
}
