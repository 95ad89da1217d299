package store

import (
	"context"
	"database/sql"
	"errors"
)

// Durably runs write in a transaction that is on the disk when Durably returns. The store's other writes
// are not flushed at once, so a power cut may undo the last few of them.
func Durably(ctx context.Context, db *sql.DB, write func(*sql.Tx) error) (err error) {
	conn, err := db.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	// On macOS only fullfsync empties the drive's own cache.
	if _, err := conn.ExecContext(ctx, `PRAGMA synchronous = full; PRAGMA fullfsync = on`); err != nil {
		return err
	}
	defer func() {
		_, failure := conn.ExecContext(context.WithoutCancel(ctx), `PRAGMA synchronous = normal; PRAGMA fullfsync = off`)
		err = errors.Join(err, failure)
	}()
	tx, err := conn.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback()
	if err := write(tx); err != nil {
		return err
	}
	return tx.Commit()
}
