// Package deps tests how a new session gets its dependencies, with the real npm, pnpm and Yarn.
package deps

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"thole/internal/api"
	"thole/internal/files"
	"thole/test/harness"
)

// installed makes a trusted repository whose app, in the folder dir, has two workspace members and is installed.
func installed(t *testing.T, manager, dir string) *harness.Home {
	t.Parallel()
	tools := filepath.Join(harness.Root(), "test/deps/node_modules/.bin")
	if !files.IsDir(tools) {
		t.Fatal("run `npm ci` in test/deps")
	}
	h := harness.New(t)
	h = h.With("PATH=" + tools + ":" + harness.Bin(t) + ":" + os.Getenv("PATH"))
	h.Write("home/.profile", h.Read("home/.profile")+"PATH="+tools+":$PATH\n")
	address := registry(t)
	h.Write("home/.npmrc", "registry="+address+"\nupdate-notifier=false\nside-effects-cache=false\n")
	// When root runs Yarn, its default cache lies outside the home.
	h.Write("home/.yarnrc", fmt.Sprintf("registry %q\ncache-folder %q\ndisable-self-update-check true\n", address, h.Path("home/yarn")))
	ui := "1.0.0"
	if manager == "pnpm" {
		ui = "workspace:*"
	}
	sources := map[string]string{".gitignore": "node_modules\nprepared-in\n"}
	for name, content := range map[string]string{
		"package.json": `{"name": "shop", "private": true, "workspaces": ["packages/*"], "scripts": {"postinstall": "pwd >prepared-in"},
			"dependencies": {"leaf": "1.0.0", "edited": "1.0.0", "tool": "1.0.0", "built": "1.0.0", "ui": "` + ui + `"}}`,
		"pnpm-workspace.yaml":       "packages: [packages/*]\nonlyBuiltDependencies: [built]\n",
		"packages/ui/package.json":  `{"name": "ui", "version": "1.0.0", "dependencies": {"leaf": "1.0.0"}}`,
		"packages/ui/index.js":      "module.exports = 'ui+' + require('leaf')\n",
		"packages/web/package.json": `{"name": "web", "version": "1.0.0", "dependencies": {"tool": "1.0.0", "ui": "` + ui + `"}}`,
	} {
		sources[filepath.Join(dir, name)] = content
	}
	repo := h.Repo("shop", sources)
	repo.In(repo.Path(dir)).MustExec(manager, "install")
	repo.Git("add", "-A")
	repo.Git("commit", "-qm", "Add the lockfile")
	repo.Thole("trust", "set", repo.Dir, "trusted")
	return repo
}

// newSession makes a session, waits for its setup, and returns it with what the setup printed.
func newSession(repo *harness.Home, name string) (*harness.Home, string) {
	made := harness.Decode[api.NewSession](repo.T, repo.Thole("session", "new", name, "--wait", "--json"))
	session := repo.In(made.Dir)
	if changes := session.Git("status", "--porcelain"); changes != "" {
		repo.T.Fatalf("the setup changed %s", changes)
	}
	return session, strings.ReplaceAll(repo.Thole("capture", fmt.Sprint(made.SetupPane)), "\n", "")
}

func loads(app *harness.Home, want string) {
	app.T.Helper()
	got := app.MustExec("node", "-p", `["leaf", "edited", "ui"].map(name => require(name)).join(" ")`)
	if got != want {
		app.T.Fatalf("%s loads %q, want %q", app.Dir, got, want)
	}
}

func TestAChangeReachesNoOtherSession(t *testing.T) {
	t.Parallel()
	for manager, dir := range map[string]string{"npm": "apps/my shop", "pnpm": ".", "yarn": "."} {
		t.Run(manager, func(t *testing.T) {
			repo := installed(t, manager, dir)
			app := func(checkout *harness.Home) *harness.Home { return checkout.In(checkout.Path(dir)) }
			main := app(repo)
			main.Write("packages/ui/index.js", "module.exports = 'unfinished'\n")
			main.Write("node_modules/.vite/chunk.js", "from the main checkout's sources")
			first, _ := newSession(repo, "first")
			main.Write("node_modules/edited/index.js", "module.exports = 'debugging'\n")
			second, output := newSession(repo, "second")
			harness.Contains(t, output, "Cloned ")
			harness.Lacks(t, output, "ERR", "error")
			first, second = app(first), app(second)

			first.Write("node_modules/leaf/index.js", "module.exports = 'mine'\n")
			first.Write("packages/ui/index.js", "module.exports = 'my-ui'\n")
			loads(first, "mine edited my-ui")
			loads(second, "leaf edited ui+leaf")
			loads(main, "leaf debugging unfinished")

			for _, file := range []string{"prepared-in", "node_modules/built/built-in"} {
				harness.Contains(t, second.Read(file), second.Dir)
			}
			for _, from := range []string{".", "packages/web"} {
				ran := second.In(second.Path(from)).MustExec("sh", "-c", `PATH=node_modules/.bin:../../node_modules/.bin:$PATH tool`)
				harness.Contains(t, ran, second.Dir, "leaf")
				harness.Lacks(t, ran, repo.Dir+"/")
			}
			if files.Exists(second.Path("node_modules/.vite")) {
				t.Error("a cache of the main checkout was cloned")
			}
		})
	}
}

func TestWhatIsUnsafeToCloneIsInstalled(t *testing.T) {
	repo := installed(t, "npm", ".")

	// One package is linked from elsewhere, as by `npm link`. Another was edited some time before the last install.
	elsewhere := filepath.Dir(repo.Write("../elsewhere/index.js", "module.exports = 'linked'\n"))
	repo.MustExec("sh", "-ec", `rm -r node_modules/leaf; ln -s "$0" node_modules/leaf`, elsewhere)
	edited := repo.Write("node_modules/edited/index.js", "module.exports = 'debugging'\n")
	harness.Must(t, os.Chtimes(edited, time.Time{}, time.Now().Add(time.Hour)))
	harness.Must(t, os.Chtimes(repo.Path("node_modules/.package-lock.json"), time.Time{}, time.Now().Add(2*time.Hour)))
	repo.Write(".worktreeinclude", "node_modules/\n")
	session, output := newSession(repo, "linked")
	harness.Contains(t, output, "Cloned 3 packages")
	loads(session, "leaf edited ui+leaf")

	repo.Write("package-lock.json", repo.Read("package-lock.json")+"\n")
	session, output = newSession(repo, "other-lockfile")
	harness.Contains(t, output, "its lockfile differs")
	loads(session, "leaf edited ui+leaf")

	// `npm ci` deletes its record first, and writes it last.
	repo.Git("checkout", "package-lock.json")
	harness.Must(t, os.Remove(repo.Path("node_modules/.package-lock.json")))
	session, output = newSession(repo, "under-way")
	harness.Contains(t, output, "no finished install")
	loads(session, "leaf edited ui+leaf")
}

func TestWorktreeincludeBringsFilesAndBuildCaches(t *testing.T) {
	t.Parallel()
	repo := harness.New(t).Repo("shop", map[string]string{
		".gitignore": ".env*\n*.pem\ntarget/\n", "main.rs": "",
		".worktreeinclude": "\uFEFF# What a session needs\r\n\r\n*.pem \r\n/target/\r\n!.env.production\r\n",
	})
	for _, name := range []string{".env", ".env.production", "certs/dev.pem", "target/debug/app", "target/venv/pyvenv.cfg", "target/c/CMakeCache.txt"} {
		repo.Write(name, name)
	}
	built := time.Now().Add(-time.Hour).Truncate(time.Second)
	harness.Must(t, os.Chtimes(repo.Path("target/debug/app"), built, built))
	harness.Must(t, os.Symlink(repo.Path("main.rs"), repo.Path("target/source")))
	repo.Thole("trust", "set", repo.Dir, "trusted")

	session := repo.In(repo.Thole("session", "new", "fix"))
	got := session.Git("ls-files", "--others")
	if want := ".env\ncerts/dev.pem\ntarget/debug/app\ntarget/source"; got != want {
		t.Errorf("copied\n%s\nwant\n%s", got, want)
	}
	if info, err := os.Stat(session.Path("target/debug/app")); err != nil || !info.ModTime().Equal(built) {
		t.Errorf("the cache did not keep its time: %v, %v", info, err)
	}
	if link, err := os.Readlink(session.Path("target/source")); err != nil || link != session.Path("main.rs") {
		t.Errorf("the link leads to %s: %v", link, err)
	}
	session.Write("target/debug/app", "rebuilt")
	harness.Contains(t, repo.Read("target/debug/app"), "target/debug/app")
}

func TestPnpmSharesNoEditWithASession(t *testing.T) {
	repo := installed(t, "pnpm", ".")

	// The package was edited some time before the last install.
	edited := repo.Write("node_modules/edited/index.js", "module.exports = 'debugging'\n")
	harness.Must(t, os.Chtimes(edited, time.Time{}, time.Now().Add(time.Hour)))
	harness.Must(t, os.Chtimes(repo.Path("node_modules/.modules.yaml"), time.Time{}, time.Now().Add(2*time.Hour)))
	cloned, output := newSession(repo, "cloned")
	harness.Contains(t, output, "Cloned ")
	loads(cloned, "leaf edited ui+leaf")

	repo.Write("pnpm-lock.yaml", repo.Read("pnpm-lock.yaml")+"\n")
	plain, output := newSession(repo, "plain")
	harness.Contains(t, output, "its lockfile differs")
	plain.Write("node_modules/leaf/index.js", "module.exports = 'mine'\n")
	loads(repo, "leaf debugging ui+leaf")
}

func TestALockfileThatIsBehindStillGivesAnInstall(t *testing.T) {
	repo := installed(t, "npm", ".")
	repo.MustExec("sh", "-ec", `rm -r node_modules; cp package.json ../wanted.json; npm uninstall --package-lock-only edited
		cp ../wanted.json package.json; git commit -qam behind`)
	session, output := newSession(repo, "behind")
	harness.Contains(t, output, "edited@1.0.0")
	loads(session, "leaf edited ui+leaf")
}
