package chromium

import (
	"os"
	"testing"
)

func TestTheBrowserGetsAFolderThoughTMPDIRIsDeleted(t *testing.T) {
	t.Setenv("TMPDIR", "/tmp/thole-deleted-folder")
	dir, err := makeFolder()
	if err != nil {
		t.Fatal(err)
	}
	if err := os.Remove(dir); err != nil {
		t.Fatal(err)
	}
}
