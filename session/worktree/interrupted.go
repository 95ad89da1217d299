package worktree

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"time"

	"thole/internal/api"
	"thole/internal/files"
	"thole/internal/git"
	"thole/internal/locks"
	"thole/internal/store"
)

// orphanTimeout is how long a daemon waits for a git command that the last daemon left running.
const orphanTimeout = 10 * time.Second

// runRecorded notes that a worktree is being made, and runs the git command that makes it. Git inherits a lock on the
// directory, so the next daemon can tell from the lock whether git is still running.
func (w *Worktrees) runRecorded(ctx context.Context, cmd *exec.Cmd, spec Spec, a Added) error {
	_, err := w.db.ExecContext(ctx, `INSERT OR REPLACE INTO additions VALUES (?, ?, ?, ?, ?)`, a.Dir, spec.Name, spec.Source.Project.Dir, a.branch, a.base)
	if err != nil {
		return fmt.Errorf("recording the new worktree: %w", err)
	}
	dir, err := os.Open(a.Dir)
	if err != nil {
		return err
	}
	defer dir.Close()
	locks.TryFile(dir)
	cmd.ExtraFiles = []*os.File{dir}
	_, err = git.Output(cmd)
	return err
}

func (w *Worktrees) forgetAddition(ctx context.Context, dir string) {
	_, _ = w.db.ExecContext(ctx, `DELETE FROM additions WHERE dir = ?`, dir) // If the row stays, the next daemon deletes it.
}

// RecoverAdded deals with the calls of [Worktrees.Add] that a crash interrupted. It calls adopt for each worktree
// that git went on to finish, and removes the empty folder and the branch of any other.
func (w *Worktrees) RecoverAdded(ctx context.Context, adopt func(dir, name string) error) error {
	type addition struct {
		Added
		name    string
		project api.Project
	}
	all, err := store.All(ctx, w.db, func(a *addition) []any { return []any{&a.Dir, &a.name, &a.project.Dir, &a.branch, &a.base} },
		`SELECT dir, name, project_dir, branch, base FROM additions`)
	for _, a := range all {
		if dir, err := os.Open(a.Dir); err == nil {
			locks.AwaitFile(dir, orphanTimeout) // The last daemon's git may still be writing the files.
			dir.Close()
		}
		if files.Exists(a.Dir, ".git") {
			// Nobody is left to read the notes, and a slow remote must not hold up the daemon's start.
			filling, cancel := context.WithTimeout(ctx, orphanTimeout)
			fillWorktree(filling, a.Dir, api.Session{Project: a.project, Dir: a.project.Dir})
			cancel()
			err = errors.Join(err, a.record(a.project), adopt(a.Dir, a.name))
		} else if os.Remove(a.Dir) == nil || !files.Exists(a.Dir) {
			err = errors.Join(err, undoAdd(ctx, CommonDir(a.project), a.Added))
		}
		w.forgetAddition(ctx, a.Dir)
	}
	return err
}
