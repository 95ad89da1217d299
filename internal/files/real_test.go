package files

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

func TestRealPathAgreesWithEvalSymlinks(t *testing.T) {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	err = errors.Join(err, os.MkdirAll(dir+"/a/b", 0o700), os.Symlink("a/b", dir+"/link"), os.Symlink("gone", dir+"/broken"),
		os.WriteFile(dir+"/a/b/file", nil, 0))
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"a/b", "a/b/", "a/./b", "a/b/..", "a/b/file", "link", "link/file", "link/..", "broken", "gone"} {
		want, wantErr := filepath.EvalSymlinks(dir + "/" + name)
		got, err := RealPath(dir + "/" + name)
		if got != want || (err == nil) != (wantErr == nil) {
			t.Errorf("%s: got %q, %v; want %q, %v", name, got, err, want, wantErr)
		}
	}
}
