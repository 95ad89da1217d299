package change

import (
	"path/filepath"
	"testing"

	"thole/internal/files"
	"thole/internal/git"
)

func TestWhatAChangeOfGitsRecordsMeans(t *testing.T) {
	common := t.TempDir()
	c := git.Checkout{GitDir: filepath.Join(common, "worktrees/fix"), CommonDir: common}
	for path, line := range map[string]string{"worktrees/fix/HEAD": "ref: refs/heads/team/fix", "refs/remotes/origin/HEAD": "ref: refs/remotes/origin/stable"} {
		if err := files.Replace(filepath.Join(common, path), []byte(line+"\n"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for path, want := range map[string]Kind{
		"worktrees/fix/index":        Files,
		"worktrees/fix/index.lock":   0,
		"worktrees/fix/HEAD":         Head,
		"worktrees/fix/rebase-merge": Head,
		"index":                      0, // These two are the main checkout's.
		"HEAD":                       0,
		"FETCH_HEAD":                 0,
		"info/exclude":               Files,
		"refs/tags/v1":               0,
		"refs/heads/team/fix":        Head | Branches,
		"refs/heads/other":           Branches,
		"refs/heads/main":            DefaultBranch | Branches,
		"refs/heads/stable":          DefaultBranch | Branches,
		"refs/remotes/origin/stable": DefaultBranch | Branches,
		"packed-refs":                Head | DefaultBranch | Branches,
		"reftable/tables.list":       Head | DefaultBranch | Branches,
	} {
		if got := recordKind(c, filepath.Join(common, path)); got != want {
			t.Errorf("%s means %04b, not %04b", path, got, want)
		}
	}
}
