package worktree

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"time"

	"thole/internal/api"
	"thole/internal/files"
	"thole/internal/git"
	"thole/internal/store"
)

// orphanPatience is how long a daemon waits for a checkout that the last one left running.
const orphanPatience = 10 * time.Second

// runRecorded notes that a worktree is being made, and runs the git command that makes it. Git
// inherits a lock on the directory, by which the next daemon can tell that it is still at work.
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
	_ = syscall.Flock(int(dir.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) // Where there are no locks, nobody waits for one.
	cmd.ExtraFiles = []*os.File{dir}
	_, err = git.Output(cmd)
	return err
}

func (w *Worktrees) forgetAddition(ctx context.Context, dir string) {
	_, _ = w.db.ExecContext(ctx, `DELETE FROM additions WHERE dir = ?`, dir) // The next daemon finds nothing left to do.
}

// RecoverAdded settles the calls of [Worktrees.Add] that a crash cut short. It has adopt open each
// worktree that git went on to make, and clears away the empty start of any other.
func (w *Worktrees) RecoverAdded(ctx context.Context, adopt func(dir, name string) error) error {
	type addition struct {
		Added
		name    string
		project api.Project
	}
	all, err := store.All(ctx, w.db, func(a *addition) []any { return []any{&a.Dir, &a.name, &a.project.Dir, &a.branch, &a.base} },
		`SELECT dir, name, project_dir, branch, base FROM additions`)
	for _, a := range all {
		awaitOrphan(a.Dir)
		if files.Exists(a.Dir, ".git") {
			err = errors.Join(err, a.record(a.project), adopt(a.Dir, a.name))
		} else if _ = os.Remove(a.Dir); !files.Exists(a.Dir) {
			err = errors.Join(err, undoAdd(ctx, commonDir(a.project), a.Added))
		}
		w.forgetAddition(ctx, a.Dir)
	}
	return err
}

func awaitOrphan(path string) {
	dir, err := os.Open(path)
	if err != nil {
		return
	}
	defer dir.Close()
	for end := time.Now().Add(orphanPatience); time.Now().Before(end); <-time.After(10 * time.Millisecond) {
		if !errors.Is(syscall.Flock(int(dir.Fd()), syscall.LOCK_EX|syscall.LOCK_NB), syscall.EWOULDBLOCK) {
			return
		}
	}
}
