// Package store opens the SQLite database and brings its tables up to date. Each feature
// keeps its own queries.
package store

import (
	"context"
	"database/sql"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path"
	"slices"

	_ "modernc.org/sqlite" // the driver

	"thole/internal/files"
)

// Migrations run in the order of their names. One that has been released is never changed.
//
//go:embed migrations/*.sql
var migrations embed.FS

const connections = 4

// Open opens the database at file, creating it for this user alone. It refuses, and does not change, a
// database that a newer release has migrated.
func Open(ctx context.Context, file string) (*sql.DB, error) {
	// SQLite treats an empty file as a new database. This marker file tells a new database from a truncated one.
	newMark := file + ".new"
	if err := create(file, newMark); err != nil {
		return nil, fmt.Errorf("opening the store: %w", err)
	}
	dsn := url.URL{Scheme: "file", Path: file, RawQuery: "_txlock=immediate" +
		"&_pragma=busy_timeout(5000)&_pragma=foreign_keys(1)&_pragma=synchronous(normal)"}
	db, err := sql.Open("sqlite", dsn.String())
	if err != nil {
		return nil, err
	}
	// SQLite keeps the descriptors of closed connections open, so the number of connections is limited here.
	db.SetMaxOpenConns(connections)
	db.SetMaxIdleConns(connections)
	if err := migrate(ctx, db); err != nil {
		return nil, errors.Join(fmt.Errorf("opening the store %s: %w", file, err), db.Close())
	}
	if err := os.Remove(newMark); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, errors.Join(err, db.Close())
	}
	return db, nil
}

// headerSize is the length of the header with which every SQLite database starts.
const headerSize = 100

var errCut = errors.New("the file has been cut short")

// create makes an empty file and its marker file if there is no store yet, and refuses a store that has lost its header.
func create(file, newMark string) error {
	info, err := os.Stat(file)
	if errors.Is(err, fs.ErrNotExist) {
		if err := os.WriteFile(newMark, nil, 0o600); err != nil {
			return err
		}
		return os.WriteFile(file, nil, 0o600)
	}
	if err != nil {
		return err
	}
	if info.Size() < headerSize && !files.Reachable(newMark) {
		return errCut
	}
	return nil
}

// All runs a query and returns a value for each row, filled through the pointers that fields returns.
func All[T any](ctx context.Context, db *sql.DB, fields func(*T) []any, query string, args ...any) ([]T, error) {
	rows, err := db.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	all := []T{}
	for rows.Next() {
		var v T
		if err := rows.Scan(fields(&v)...); err != nil {
			return nil, err
		}
		all = append(all, v)
	}
	return all, rows.Err()
}

// Column runs a query of one column and returns its values.
func Column[T any](ctx context.Context, db *sql.DB, query string, args ...any) ([]T, error) {
	return All(ctx, db, func(v *T) []any { return []any{v} }, query, args...)
}

// Reserve makes sure that a table's new rows get ids above last. It writes only if that is needed.
func Reserve(ctx context.Context, db *sql.DB, table string, last int64) error {
	var given int64
	err := db.QueryRowContext(ctx, `SELECT coalesce(max(seq), 0) FROM sqlite_sequence WHERE name = ?`, table).Scan(&given)
	if err == nil && given < last {
		// The name column has no unique constraint, so the row is replaced by its rowid.
		_, err = db.ExecContext(ctx, `REPLACE INTO sqlite_sequence (rowid, name, seq)
			VALUES ((SELECT rowid FROM sqlite_sequence WHERE name = ?1), ?1, ?2)`, table, last)
	}
	return err
}

// JSON returns a field for [All] that decodes a column of JSON into v.
func JSON(v any) sql.Scanner { return jsonField{v} }

type jsonField struct{ into any }

func (f jsonField) Scan(column any) error {
	encoded, _ := column.(string)
	return json.Unmarshal([]byte(encoded), f.into)
}

func migrate(ctx context.Context, db *sql.DB) error {
	known, err := fs.Glob(migrations, "migrations/*.sql")
	if err != nil {
		return err
	}
	if _, err := db.ExecContext(ctx, `CREATE TABLE IF NOT EXISTS migrations (name TEXT PRIMARY KEY)`); err != nil {
		return err
	}
	applied, err := Column[string](ctx, db, `SELECT name FROM migrations`)
	if err != nil {
		return err
	}
	for _, name := range applied {
		if !slices.Contains(known, "migrations/"+name) {
			return fmt.Errorf("a newer Thole wrote it (migration %s); upgrade Thole", name)
		}
	}
	if _, err := db.ExecContext(ctx, `PRAGMA journal_mode = wal`); err != nil {
		return err
	}
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback()
	for _, file := range known {
		name := path.Base(file)
		if slices.Contains(applied, name) {
			continue
		}
		script, err := migrations.ReadFile(file)
		if err != nil {
			return err
		}
		if _, err := tx.ExecContext(ctx, string(script)); err != nil {
			return fmt.Errorf("migration %s: %w", name, err)
		}
		if _, err := tx.ExecContext(ctx, `INSERT INTO migrations VALUES (?)`, name); err != nil {
			return err
		}
	}
	return tx.Commit()
}
