package files

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"
)

func TestAFailedReplacementKeepsTheOldContentAndLeavesNoDraft(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "new")
	path := filepath.Join(dir, "file")
	if err := Replace(path, []byte("old"), 0o600); err != nil {
		t.Fatal(err)
	}
	broken := io.MultiReader(strings.NewReader("half"), iotest.ErrReader(io.ErrUnexpectedEOF))
	if ReplaceFlushed(path, broken, 0o600) == nil {
		t.Error("the failed read was not reported")
	}
	content, _ := os.ReadFile(path)
	entries, _ := os.ReadDir(dir)
	if string(content) != "old" || len(entries) != 1 {
		t.Errorf("the file holds %q, and the folder %v", content, entries)
	}
}

func TestABrokenLinkExistsButIsNotReachable(t *testing.T) {
	dir := t.TempDir()
	if err := os.Symlink("nowhere", filepath.Join(dir, "link")); err != nil {
		t.Fatal(err)
	}
	if !Exists(dir, "link") || Reachable(dir, "link") || Exists(dir, "nowhere") || !Reachable(dir) {
		t.Error("only Reachable may follow the link")
	}
}
