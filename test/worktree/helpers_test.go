// Package worktree tests a session's life through the real programs: its start, its close and its restore.
package worktree

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"thole/internal/api"
	"thole/internal/text"
	"thole/test/harness"
)

// newShop makes a repository with the files, which is pushed to a remote.
func newShop(t *testing.T, files map[string]string) *harness.Home {
	t.Parallel()
	all := map[string]string{".gitignore": ".env*\nnode_modules\n*.log\n", "cart.go": "package cart\n"}
	for name, content := range files {
		all[name] = content
	}
	shop := harness.New(t).Repo("shop", all)
	shop.Git("clone", "-q", "--bare", ".", shop.Root+"/origin.git")
	shop.Git("remote", "add", "origin", shop.Root+"/origin.git")
	shop.Git("fetch", "-q")
	return shop
}

// start makes a session and returns the home inside it.
func start(h *harness.Home, args ...string) *harness.Home {
	h.T.Helper()
	return h.In(h.Thole(append([]string{"session", "new"}, args...)...))
}

func commit(h *harness.Home, file, content string) {
	h.T.Helper()
	h.Write(file, content)
	h.Git("add", file)
	h.Git("commit", "-qm", "Change "+file)
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func equal[V comparable](t *testing.T, got, want V) {
	t.Helper()
	if got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}

// names returns the names in a listing of sessions.
func names(h *harness.Home, flags ...string) string {
	h.T.Helper()
	var all []string
	for _, s := range harness.Decode[[]api.Session](h.T, h.Thole(append([]string{"session", "list", "--json"}, flags...)...)) {
		all = append(all, s.Name)
	}
	return strings.Join(all, " ")
}

func branches(h *harness.Home) string {
	return strings.Join(strings.Fields(h.Git("for-each-ref", "--format=%(refname:short)", "refs/heads")), " ")
}

// fakeAgent starts a pane whose program is called claude, and runs the script.
func fakeAgent(h *harness.Home, script string) (pane string) {
	return h.Thole("new", "--", h.Write(h.Root+"/bin/claude", "#!/bin/sh\n"+script+"\n"))
}

// interceptGit has a daemon that starts from now on run the script before each git command.
func interceptGit(h *harness.Home, script string) *harness.Home {
	git, err := exec.LookPath("git")
	harness.Must(h.T, err)
	h.Write(h.Root+"/spy/git", "#!/bin/sh\n"+script+"\nexec "+text.ShellWord(git)+" \"$@\"\n")
	path := h.Root + "/spy:" + harness.Bin(h.T) + ":" + os.Getenv("PATH")
	h.Write(h.Root+"/home/.profile", "export PATH="+text.ShellWord(path)+"\n")
	return h.With("PATH=" + path)
}
