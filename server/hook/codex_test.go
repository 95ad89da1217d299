package hook

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"

	"thole/internal/api"
	"thole/session/agent/codex"
)

func TestACodexEditIsShownExactlyOrLeftToTheTerminal(t *testing.T) {
	dir := t.TempDir()
	file, secret, target := filepath.Join(dir, "a"), filepath.Join(dir, ".env"), filepath.Join(dir, "b")
	const before, hunk = "one\r\ntwo", "@@ -1,2 +1,2 @@\n-one\r\n+ONE\r\n two\n\\ No newline at end of file\n"
	if err := os.WriteFile(file, []byte(before), 0o600); err != nil {
		t.Fatal(err)
	}
	for name, c := range map[string]struct {
		path, kind, to, diff string
		want                 []api.FileEdit
	}{
		"update":       {file, "update", "", hunk, []api.FileEdit{{Path: file, Before: before, After: "ONE\r\ntwo"}}},
		"overwrite":    {file, "add", "", "new", []api.FileEdit{{Path: file, Before: before, After: "new"}}},
		"delete":       {file, "delete", "", before, []api.FileEdit{{Path: file, Before: before}}},
		"move":         {file, "update", target, hunk + "\n\nMoved to: " + target, []api.FileEdit{{Path: target, After: "ONE\r\ntwo"}, {Path: file, Before: before}}},
		"secret moved": {secret, "update", target, hunk, []api.FileEdit{{Path: target, Secret: true}, {Path: secret, Secret: true}}},
		"misfit":       {file, "update", "", "@@ -1 +1 @@\n-other\n+text\n", nil},
		"unknown kind": {file, "swap", "", "", nil},
	} {
		change := codex.Change{Path: c.path, Diff: c.diff}
		change.Kind.Type, change.Kind.MovePath = c.kind, c.to
		own, _ := codexParams{}.edit([]codex.Change{change}, func(paths ...string) bool { return paths[0] == secret })
		if diff := cmp.Diff(c.want, own.Files); diff != "" || own.InTerminal != (c.want == nil) {
			t.Errorf("%s: in the terminal: %v\n%s", name, own.InTerminal, diff)
		}
	}
}
