package store

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestAnEmptyStoreIsNewOnlyIfItWasNeverFinished(t *testing.T) {
	file := filepath.Join(t.TempDir(), "store.db")
	if err := create(file, file+".new"); err != nil {
		t.Fatal(err)
	}
	db, err := Open(t.Context(), file)
	if err != nil || db.Close() != nil || os.Truncate(file, 0) != nil {
		t.Fatal(err)
	}
	if _, err := Open(t.Context(), file); err == nil || !strings.Contains(Explain(err, file).Error(), "The store is damaged") {
		t.Errorf("opening it gives %v", err)
	}
}

func TestAStoreFromANewerReleaseIsRefusedUntouched(t *testing.T) {
	file := filepath.Join(t.TempDir(), "odd #?% name.db")
	db, err := Open(t.Context(), file)
	if err == nil {
		_, err = db.Exec(`INSERT INTO migrations VALUES ('999_future.sql')`)
	}
	if err != nil || db.Close() != nil {
		t.Fatal(err)
	}
	before, _ := os.ReadFile(file)
	if _, err := Open(t.Context(), file); err == nil || !strings.Contains(err.Error(), "upgrade Thole") {
		t.Errorf("opening it gives %v", err)
	}
	if after, _ := os.ReadFile(file); len(before) == 0 || !bytes.Equal(before, after) {
		t.Error("the file has changed")
	}
}
