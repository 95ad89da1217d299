package store

import (
	"database/sql"
	"path/filepath"
	"testing"
)

func TestOnlyADurableWriteWaitsForTheDisk(t *testing.T) {
	db, err := Open(t.Context(), filepath.Join(t.TempDir(), "db"))
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	db.SetMaxOpenConns(1)
	const normal, full = 1, 2
	var during, after int
	err = Durably(t.Context(), db, func(tx *sql.Tx) error { return tx.QueryRowContext(t.Context(), `PRAGMA synchronous`).Scan(&during) })
	if err == nil {
		err = db.QueryRowContext(t.Context(), `PRAGMA synchronous`).Scan(&after)
	}
	if err != nil || during != full || after != normal {
		t.Errorf("synchronous was %d, then %d; %v", during, after, err)
	}
}
