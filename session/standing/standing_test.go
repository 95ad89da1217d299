package standing

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"thole/internal/api"
	"thole/internal/git"
)

func TestWhichSessionsShareAFile(t *testing.T) {
	changing := func(repository string, paths ...string) *measurement {
		m := &measurement{checkout: git.Checkout{CommonDir: repository}, changed: git.Diff{}}
		for _, path := range paths {
			m.changed[path] = git.Difference{}
		}
		return m
	}
	for _, c := range []struct {
		name          string
		first, second *measurement
		want          []string
	}{
		{"the same file", changing("shop", "a", "b"), changing("shop", "b", "c"), []string{"b"}},
		{"two files of one folder", changing("shop", "d/a"), changing("shop", "d/b"), nil},
		{"a file where the second has a folder", changing("shop", "d"), changing("shop", "d/e/a"), []string{"d"}},
		{"a folder where the second has a file", changing("shop", "d/e/a"), changing("shop", "d"), []string{"d"}},
		{"two repositories", changing("shop", "a"), changing("blog", "a"), nil},
	} {
		got := sharedFiles(map[api.SessionID]*measurement{1: c.first, 2: c.second})
		if len(got) != len(c.want) || !slices.Equal(got[pair{1, 2}], c.want) {
			t.Errorf("%s: got %v, want %q", c.name, got, c.want)
		}
	}
}

func TestWhatAMeasurementShows(t *testing.T) {
	main := git.Tip{Ref: "refs/remotes/origin/main"}
	paused := &api.Paused{Operation: "rebase"}
	for _, c := range []struct {
		name string
		m    measurement
		want api.Standing
	}{
		{"merged", measurement{position: git.Position{Merged: true}}, api.Standing{Merged: true}},
		{"a paused session is not merged", measurement{position: git.Position{Merged: true}, paused: paused}, api.Standing{Paused: paused}},
		{"a failure gives one line", measurement{err: errors.New("no HEAD\nhint")}, api.Standing{Unknown: "no HEAD"}},
		{"a conflict with the target", measurement{position: git.Position{Target: main, Behind: 2}, againstTarget: []string{"a"}},
			api.Standing{Target: "origin/main", Behind: 2, Conflicts: []api.Conflict{{With: "origin/main", Files: []string{"a"}}}}},
	} {
		if diff := cmp.Diff(c.want, c.m.standing(), cmpopts.EquateEmpty()); diff != "" {
			t.Errorf("%s: %s", c.name, diff)
		}
	}
}

func TestConflictsAreFoundEvenIfTheTemporaryFolderIsGone(t *testing.T) {
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	cmd := exec.CommandContext(t.Context(), "sh", "-ec", `git init -qb main; git config user.name a; git config user.email a@example.com
		seq 9 >a; git add a; git commit -qm first
		edit() { git checkout -qb $1 main; seq 9 | sed "$2" >a; git commit -qam $1; }
		edit top s/1/x/; edit same-line s/1/y/; edit bottom s/9/z/`)
	cmd.Dir, cmd.Env = t.TempDir(), []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	checkout, _ := git.At(cmd.Dir)
	t.Setenv("TMPDIR", filepath.Join(cmd.Dir, "deleted"))
	temp := &scratch{}
	defer temp.remove()
	for other, want := range map[string][]string{"same-line": {"a"}, "bottom": nil} {
		got, err := temp.merge(t.Context(), checkout, version{head: "top"}, version{head: other}, []string{"a"})
		if err != nil || !slices.Equal(got, want) {
			t.Errorf("the conflicts with %s are %q (%v), not %q", other, got, err, want)
		}
	}
}
