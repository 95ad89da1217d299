package remove

import (
	"os"
	"path/filepath"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t *testing.T, path string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(t, os.WriteFile(path, []byte("text"), 0o400))
}

func TestAllRemovesReadOnlyFoldersAndFollowsNoLink(t *testing.T) {
	root := t.TempDir()
	write(t, root+"/outside/file")
	write(t, root+"/tree/read-only/closed/file")
	must(t, os.Symlink(root+"/outside", root+"/tree/link"))
	must(t, os.Symlink(root+"/outside", root+"/link"))
	must(t, os.Chmod(root+"/tree/read-only/closed", 0))
	must(t, os.Chmod(root+"/tree/read-only", 0o500))

	for _, path := range []string{root + "/tree", root + "/link/", root + "/missing/too", root + "/outside/file/below", ""} {
		must(t, All(path))
	}
	for _, path := range []string{root + "/outside/.", root + "/outside/.."} {
		if All(path) == nil {
			t.Errorf("All(%q) did not refuse", path)
		}
	}
	left, err := os.ReadDir(root)
	must(t, err)
	if len(left) != 1 {
		t.Errorf("left %v, want only the folder outside", left)
	}
	_, err = os.Stat(root + "/outside/file")
	must(t, err)
}
