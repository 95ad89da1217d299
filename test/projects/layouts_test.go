package projects

import (
	"os/exec"
	"strings"

	"thole/test/harness"
)

// withSubmodules makes third_party/pages a submodule, and its folder words a submodule of that one.
func withSubmodules(h *harness.Home, files map[string]string) *harness.Home {
	for name, content := range files {
		h.Write("origin/"+name, content)
	}
	h.In("origin").MustExec("sh", "-ec", `root=$PWD
		record() { git add -A; git commit -qm Start; }
		cd third_party/pages/words; git init -q; record
		cd ..; git init -q; git submodule add -q "$PWD/words" words; record
		cd "$root"; git init -q; git submodule add -q "$PWD/third_party/pages" third_party/pages; record
		git -c protocol.file.allow=always clone -q --recurse-submodules . ../shop`)
	return h.In("shop")
}

// bareLayout makes shop/.bare, with the worktree shop/main beside it.
func bareLayout(h *harness.Home, files map[string]string) *harness.Home {
	h.Git("clone", "-q", "--bare", h.Repo("origin", files).Dir, "shop/.bare")
	h.Write("shop/.git", "gitdir: ./.bare\n")
	h.In("shop").Git("worktree", "add", "-q", "main", "main")
	h.Write("shop/main/.env", files[".env"])
	return h.In("shop/main")
}

// withGo shares this test's build cache, so that the standard library is not compiled again.
func withGo(h *harness.Home) *harness.Home {
	out, err := exec.Command("go", "env", "GOCACHE", "CGO_ENABLED").Output()
	harness.Must(h.T, err)
	cache, cgo, _ := strings.Cut(strings.TrimSpace(string(out)), "\n")
	return h.With("GOCACHE="+cache, "CGO_ENABLED="+cgo, "GOPROXY=off")
}
