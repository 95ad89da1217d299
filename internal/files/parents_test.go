package files

import (
	"errors"
	"os"
	"testing"
)

func TestEmptyParentsAreRemovedButNotThroughALink(t *testing.T) {
	top := t.TempDir()
	if err := errors.Join(os.MkdirAll(top+"/a/b/c", 0o700), os.WriteFile(top+"/a/file", nil, 0o600), os.Symlink("a", top+"/link")); err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]string{"a/b/c/new": "", "a/file": "", "a/file/new": "a/file", "link/file/new": "link", "missing/new": ""} {
		if got := Obstacle(top, path); got != want {
			t.Errorf("the obstacle of %s is %q, not %q", path, got, want)
		}
	}
	RemoveEmptyParents(top, "link/b/c/deleted")
	if !Exists(top, "a/b/c") {
		t.Error("a folder behind a link was removed")
	}
	RemoveEmptyParents(top, "a/b/c/deleted")
	if Exists(top, "a/b") || !Exists(top, "a/file") {
		t.Error("exactly the empty folders should be gone")
	}
}
