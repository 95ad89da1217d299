package land

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"thole/internal/api"
	"thole/internal/git"
)

// sh runs a script in a new repository whose main has one commit, and returns a repo for it.
func sh(t *testing.T, script string) repo {
	t.Helper()
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	cmd := exec.CommandContext(t.Context(), "sh", "-ec", `git init -qb main; git config user.name a; git config user.email a@example.com
		commit() { git commit -q --allow-empty -m "$1"; }
		remote() { git config remote.$1.url none; git config remote.$1.fetch "+refs/heads/*:refs/remotes/$1/*"; git update-ref refs/remotes/$1/$2 HEAD; }
		commit first
		`+script)
	cmd.Dir, cmd.Env = t.TempDir(), []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v: %s", script, err, out)
	}
	c, _ := git.At(cmd.Dir)
	return repo{Checkout: c}
}

// checkError fails unless err has the wanted text, or is nil and no text is wanted.
func checkError(t *testing.T, name string, err error, want string) {
	t.Helper()
	if (err == nil) != (want == "") || !strings.Contains(fmt.Sprint(err), want) {
		t.Errorf("%s: got the error %v, want %q", name, err, want)
	}
}

func TestWhichBranchIsTheTarget(t *testing.T) {
	for _, c := range []struct{ name, script, base, ref, tracking string }{
		{"the default branch", ":", "", "refs/heads/main", ""},
		{"the branch that it started from", "git branch dev", "refs/heads/dev", "refs/heads/dev", ""},
		{"a start that has been deleted", ":", "refs/heads/dev", "refs/heads/main", ""},
		{"a branch that only a remote has", "remote fork dev", "refs/remotes/fork/dev", "refs/heads/dev", "refs/remotes/fork/dev"},
		{"origin's branch of the same name", "remote origin main", "", "refs/heads/main", "refs/remotes/origin/main"},
		{"an upstream of another name is never pushed to", "remote origin main; git branch -q --track dev origin/main", "refs/heads/dev", "refs/heads/dev", ""},
		{"no default branch", "git branch -m odd", "", "", ""},
	} {
		r := sh(t, c.script)
		r.worktrees.BaseBranch = func(string) string { return c.base }
		got, err := r.findTarget(t.Context())
		if got.Ref != c.ref || got.Tracking != c.tracking || (err != nil) != (c.ref == "") {
			t.Errorf("%s: got %+v (%v)", c.name, got, err)
		}
	}
}

func TestWhenASyncMergesInsteadOfRebasing(t *testing.T) {
	for _, c := range []struct {
		name, script string
		merge        bool
	}{
		{"unpublished commits", "commit a", false},
		{"only the target is published", "remote origin main; commit a", false},
		{"a published commit", "commit a; remote origin topic; commit b", true},
		{"a merge commit", "commit a; git checkout -qb side main; commit b; git merge -q --no-edit topic", true},
	} {
		r := sh(t, "git checkout -qb topic; "+c.script)
		h, historyErr := r.history(t.Context(), "main", "HEAD")
		merge, err := r.mustMerge(t.Context(), h, "main", "HEAD")
		if err := errors.Join(historyErr, err); err != nil || merge != c.merge {
			t.Errorf("%s: merge is %v (%v)", c.name, merge, err)
		}
	}
}

func TestWhichUncommittedFilesLand(t *testing.T) {
	l := New(Options{Secret: func(paths ...string) bool { return filepath.Base(paths[0]) == ".env" }})
	for _, c := range []struct {
		name                      string
		status                    git.Status
		committed, secrets, wrong string
	}{
		{name: "changed and new files", status: git.Status{Tracked: []string{"a"}, Untracked: []string{"b"}}, committed: "a b"},
		{name: "a new secret file", status: git.Status{Untracked: []string{".env", "b"}}, committed: "b", secrets: ".env"},
		{name: "a changed secret file", status: git.Status{Tracked: []string{".env"}}, wrong: "the secret file .env"},
		{name: "a nested repository", status: git.Status{Untracked: []string{"lib/"}}, wrong: "lib/ is a git repository"},
		{name: "a conflict", status: git.Status{Unmerged: []string{"a"}}, wrong: "unresolved conflicts (a)"},
		{name: "work in a submodule", status: git.Status{Submodules: []string{"lib"}}, wrong: "inside a submodule (lib)"},
	} {
		pl := &plan{status: c.status}
		err := cmp.Or(checkMovable(c.status), l.sortFiles(repo{}, pl))
		checkError(t, c.name, err, c.wrong)
		if err == nil && (strings.Join(pl.Uncommitted, " ") != c.committed || strings.Join(pl.Secrets, " ") != c.secrets) {
			t.Errorf("%s: commits %q, and leaves out %q", c.name, pl.Uncommitted, pl.Secrets)
		}
	}
}

func TestWhichBuffersStopALanding(t *testing.T) {
	unsaved, silent := api.Buffers{Unsaved: []api.UnsavedBuffer{{Path: "a"}}}, api.Buffers{Unchecked: []string{"Neovim"}}
	for _, c := range []struct {
		name     string
		buffers  api.Buffers
		changing git.Diff
		wrong    string
	}{
		{"the buffer's file changes", unsaved, git.Diff{"a": {}}, "unsaved buffer in /shop (a)"},
		{"another file changes", unsaved, git.Diff{"b": {}}, ""},
		{"an editor does not respond", silent, git.Diff{"b": {}}, "(Neovim)"},
		{"no file changes", silent, nil, ""},
	} {
		checkError(t, c.name, checkBuffers("/shop", c.buffers, c.changing), c.wrong)
	}
}

func TestTheTargetNamesTheCheckEvenIfTheTemporaryFolderIsGone(t *testing.T) {
	r := sh(t, `printf '[land]\ncheck = ["lint"]\n' >thole.toml; mkdir docs; touch docs/a empty; ln -s docs link; git add -A; commit config
		git checkout -qb topic; printf '[land]\ncheck = []\n' >thole.toml; git add -A; commit "drop the check"`)
	t.Setenv("TMPDIR", filepath.Join(r.Top, "deleted"))
	checks, err := New(Options{}).checksOf(t.Context(), api.Call{Session: api.Session{Project: api.Project{Dir: r.Top}}}, r, target{}, "main")
	if err != nil || !slices.Equal(checks, []string{"lint"}) {
		t.Errorf("the checks are %q (%v)", checks, err)
	}
}
