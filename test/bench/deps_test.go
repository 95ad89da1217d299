package bench

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"thole/test/harness"
)

// reactApp makes a trusted repository at dir with the packages in testdata/app, and installs them with npm or pnpm.
// The user's own npm cache and settings are used, so that the packages are downloaded only once.
func reactApp(b *testing.B, h *harness.Home, dir, manager string) *harness.Home {
	env := []string{"PATH=" + filepath.Join(harness.Root(), "test/deps/node_modules/.bin") + ":" + harness.Bin(b) + ":" + os.Getenv("PATH")}
	user, err := os.UserHomeDir()
	harness.Must(b, err)
	env = append(env, "npm_config_cache="+user+"/.npm", "npm_config_userconfig="+user+"/.npmrc", "npm_config_update_notifier=false",
		"npm_config_prefer_offline=true", "npm_config_audit=false", "npm_config_fund=false")
	for _, name := range []string{"NODE_EXTRA_CA_CERTS", "HTTPS_PROXY", "https_proxy"} {
		if value := os.Getenv(name); value != "" {
			env = append(env, name+"="+value)
		}
	}
	app := filepath.Join(harness.Root(), "test/bench/testdata/app")
	h = h.With(env...)
	repo := h.Repo(dir, map[string]string{
		".gitignore": "node_modules\n", "package.json": h.Read(app + "/package.json"),
		"package-lock.json": withAddresses(b, h.Read(app+"/package-lock.json"), h.MustExec("npm", "config", "get", "registry")),
	})
	if manager == "pnpm" {
		repo.MustExec("pnpm", "import")
		repo.Git("rm", "-q", "package-lock.json")
		repo.Git("add", "-A")
		repo.Git("commit", "-qm", "Use pnpm")
		repo.MustExec("pnpm", "install", "--frozen-lockfile")
	} else {
		repo.MustExec("npm", "ci")
	}
	if count := strings.Count(repo.MustExec("find", "node_modules", "-type", "f"), "\n"); count < 40_000 {
		b.Fatalf("the packages have only %d files", count)
	}
	repo.Thole("trust", "set", repo.Dir, "trusted")
	return repo
}

// withAddresses adds each package's address to a lockfile, as most real ones have it. Without them `npm ci` is slower.
func withAddresses(b *testing.B, lockfile, registry string) string {
	lock := harness.Decode[map[string]any](b, lockfile)
	for dir, value := range lock["packages"].(map[string]any) {
		if entry := value.(map[string]any); dir != "" {
			name := dir[strings.LastIndex(dir, "node_modules/")+len("node_modules/"):]
			if alias, ok := entry["name"].(string); ok {
				name = alias
			}
			entry["resolved"] = fmt.Sprintf("%s/%s/-/%s-%s.tgz", strings.TrimSuffix(registry, "/"), name, filepath.Base(name), entry["version"])
		}
	}
	data, err := json.MarshalIndent(lock, "", "  ")
	harness.Must(b, err)
	return string(data)
}

func readySession(repo *harness.Home, name string) *harness.Home {
	return repo.In(repo.Thole("session", "new", name, "--wait"))
}

func BenchmarkDependencies(b *testing.B) {
	for _, c := range []struct {
		install []string
		goal    goal
	}{{[]string{"npm", "ci"}, atMost(0.2)}, {[]string{"pnpm", "install", "--frozen-lockfile"}, atMost(1)}} {
		b.Run(c.install[0], func(b *testing.B) {
			repo := reactApp(b, harness.New(b), "shop", c.install[0])
			var last *harness.Home
			ours, theirs := alternate(3,
				func(round int) func() { return func() { last = readySession(repo, fmt.Sprint("ours", round)) } },
				func(round int) func() {
					dir := repo.Path(fmt.Sprint("../theirs", round))
					return func() {
						repo.Git("worktree", "add", "-q", dir)
						repo.In(dir).MustExec(c.install[0], c.install[1:]...)
					}
				})
			harness.Contains(b, last.MustExec(last.Path("node_modules/.bin/vite"), "--version"), "vite/")
			compare("`session new --wait`, a React app's packages", "ms", ours, "`git worktree add && "+strings.Join(c.install, " ")+"`", theirs, c.goal)
		})
	}
}
