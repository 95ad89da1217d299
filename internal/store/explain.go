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
	code := 0
	if failure, ok := errors.AsType[*sqlite.Error](err); ok {
		code = failure.Code()
	}
	switch primary := code & 0xff; {
	case primary == sqlite3.SQLITE_CORRUPT || primary == sqlite3.SQLITE_NOTADB || errors.Is(err, errCut):
		return fmt.Errorf("%w. The store is damaged. Stop the daemon's process if it runs, then put a backup in place of %s, or move that file away "+
			"to start afresh. Running panes, worktrees and closed sessions stay; names, trust, consent and history are in the store", err, file)
	// Git reports a full disk only in the text of its message.
	case primary == sqlite3.SQLITE_FULL || code == sqlite3.SQLITE_IOERR_SHMSIZE || errors.Is(err, syscall.EDQUOT) ||
		strings.Contains(strings.ToLower(err.Error()), syscall.ENOSPC.Error()):
		return fmt.Errorf("%w. The disk is full; make room and try again", err)
	}
	return err
}
