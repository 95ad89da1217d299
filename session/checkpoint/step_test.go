package checkpoint

import (
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"thole/internal/api"
)

func TestASnapshotKnowsWhatChangedSinceTheLast(t *testing.T) {
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	top := t.TempDir()
	st := New(Options{Root: t.TempDir(), Secret: func(...string) bool { return false }})
	var last snapshot
	for i, test := range []struct{ script, changed string }{
		{"git init -q; mkdir d; for f in a b d/c; do echo 1 >$f; done", ""},
		{"echo 22 >a; rm b", "a b"},
		{"chmod +x a", "a"},
		{"rm -r a d; mkdir a; echo 1 >a/in; ln -s a d", "a a/in d d/c"},
		{"echo 333 >a/in; git add -A; echo 1 >new", "a/in new"},
	} {
		cmd := exec.CommandContext(t.Context(), "sh", "-ec", test.script)
		cmd.Dir = top
		must(t, cmd.Run())
		f, err := st.folder(api.Session{ID: 1, Dir: top})
		must(t, err)
		now, err := f.snapshot(t.Context())
		must(t, err)
		if i > 0 {
			want, err := f.compare(t.Context(), "diff-tree", "-r", last.Tree, now.Tree)
			must(t, err)
			if now.step.from != last.Tree || !maps.Equal(now.step.paths, want) || strings.Join(slices.Sorted(maps.Keys(want)), " ") != test.changed {
				t.Errorf("after %s: got %v, and the trees differ by %v", test.script, now.step, want)
			}
		}
		last = now
	}
}
