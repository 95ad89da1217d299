package identity

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

func TestAHandleSurvivesARenameAndIsNotReused(t *testing.T) {
	app, store := filepath.Join(t.TempDir(), "app"), filepath.Join(t.TempDir(), "store")
	var ids []ID
	for _, step := range []struct {
		change func() error
		dir    string
	}{
		{func() error { return os.Mkdir(app, 0o755) }, app},
		{func() error { return os.Rename(app, store) }, store},
		{func() error { return errors.Join(os.RemoveAll(store), os.Mkdir(store, 0o755)) }, store},
	} {
		if err := step.change(); err != nil {
			t.Fatal(err)
		}
		id, err := handle(step.dir)
		if errors.Is(err, errors.ErrUnsupported) { // A container may have no handles, and then the marker is next.
			id, err = mark(step.dir)
		}
		if err != nil {
			t.Fatal(err)
		}
		ids = append(ids, id)
	}
	if ids[0] != ids[1] || ids[1] == ids[2] {
		t.Errorf("made, renamed and made again, the folder was %q", ids)
	}
}
