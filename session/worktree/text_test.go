package worktree

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"thole/internal/api"
)

func TestFileText(t *testing.T) {
	dir, outside := t.TempDir(), t.TempDir()
	write := func(path string, data []byte) error { return os.WriteFile(path, data, 0o600) }
	if err := errors.Join(write(dir+"/a", []byte("é\r\n")), write(dir+"/image", []byte{0}), write(dir+"/huge", make([]byte, maxText+1)),
		write(outside+"/secret", nil), os.Symlink(outside, dir+"/link")); err != nil {
		t.Fatal(err)
	}
	call := api.Call{Session: api.Session{Dir: dir}}
	for path, want := range map[string]api.BaseText{
		"a":                     {Exists: true, Text: "é\r\n"},
		filepath.Join(dir, "a"): {Exists: true, Text: "é\r\n"},
		"image":                 {Exists: true, Binary: true},
		"link":                  {Exists: true, Text: outside},
		"deleted":               {},
	} {
		if got, err := FileText(t.Context(), call, api.BaseTextParams{Path: path}); err != nil || got != want {
			t.Errorf("%s is %+v (%v), not %+v", path, got, err, want)
		}
	}
	for _, path := range []string{"huge", "link/secret", outside + "/secret", "../a"} {
		if got, err := FileText(t.Context(), call, api.BaseTextParams{Path: path}); err == nil {
			t.Errorf("%s was read: %+v", path, got)
		}
	}
}
