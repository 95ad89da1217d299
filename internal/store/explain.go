package store

import (
	"errors"
	"fmt"
	"strings"
	"syscall"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

// Explain adds advice to an error caused by a full disk, or by damage to the store at file.
// It returns any other error unchanged.
func Explain(err error, file string) error {
	if err == nil {
		return nil
	}
	switch primary := codeOf(err) & 0xff; {
	case primary == sqlite3.SQLITE_CORRUPT || primary == sqlite3.SQLITE_NOTADB || errors.Is(err, errCut):
		return fmt.Errorf("%w. The store is damaged. Stop the daemon's process if it runs, then put a backup in place of %s, or move that file away "+
			"to start afresh. Running panes, worktrees and closed sessions stay; names, trust, consent and history are in the store", err, file)
	case IsFull(err):
		return fmt.Errorf("%w. The disk is full; make room and try again", err)
	}
	return err
}

// IsFull reports whether a full disk or an exceeded quota caused the error.
func IsFull(err error) bool {
	code := codeOf(err)
	// Git reports a full disk only in the text of its message.
	return code&0xff == sqlite3.SQLITE_FULL || code == sqlite3.SQLITE_IOERR_SHMSIZE || errors.Is(err, syscall.EDQUOT) ||
		err != nil && strings.Contains(strings.ToLower(err.Error()), syscall.ENOSPC.Error())
}

// codeOf returns SQLite's extended result code, or 0 for another error.
func codeOf(err error) int {
	if failure, ok := errors.AsType[*sqlite.Error](err); ok {
		return failure.Code()
	}
	return 0
}
