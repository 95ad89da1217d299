package files

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

func TestReadSmallTakesOnlyRegularFilesWithinTheLimit(t *testing.T) {
	dir := t.TempDir()
	err := errors.Join(os.WriteFile(dir+"/four", []byte("1234"), 0o600), os.WriteFile(dir+"/five", []byte("12345"), 0o600),
		syscall.Mkfifo(dir+"/pipe", 0o600))
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]error{"four": nil, "five": ErrNotSmall, "pipe": ErrNotSmall, ".": ErrNotSmall, "missing": fs.ErrNotExist} {
		content, err := ReadSmall(filepath.Join(dir, name), 4)
		if !errors.Is(err, want) || want == nil && string(content) != "1234" {
			t.Errorf("%s: got %q and %v, want the error %v", name, content, err, want)
		}
	}
}
