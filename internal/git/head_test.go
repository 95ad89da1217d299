package git

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestCommitOfAPackedBranch(t *testing.T) {
	t.Parallel()
	id := func(digit string) string { return strings.Repeat(digit, 40) }
	packed := fmt.Sprintf("# pack-refs with: peeled fully-peeled sorted \n%s refs/heads/main-2\n%s refs/heads/main\n%s refs/tags/v1\n^%s\n",
		id("1"), id("2"), id("3"), id("4"))
	for _, test := range []struct{ name, branch, loose, want string }{
		{"packed", "main", "", id("2")},
		{"the first line", "main-2", "", id("1")},
		{"moved since it was packed", "main", id("5"), id("5")},
		{"no commit yet", "mai", "", ""},
	} {
		dir := t.TempDir()
		content := map[string]string{"HEAD": "ref: " + Heads + test.branch + "\n", "packed-refs": packed}
		if test.loose != "" {
			content[Heads+test.branch] = test.loose + "\n"
		}
		if err := os.MkdirAll(filepath.Join(dir, Heads), 0o700); err != nil {
			t.Fatal(err)
		}
		for name, text := range content {
			if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		// Git cannot start in a folder that does not exist, so every answer is from the files.
		c := Checkout{Top: filepath.Join(dir, "absent"), GitDir: dir, CommonDir: dir}
		if got := c.Commit(t.Context()); got != test.want {
			t.Errorf("%s: got %q, want %q", test.name, got, test.want)
		}
	}
}
