package worktree

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"thole/internal/files"
	"thole/internal/git"
)

// Prepare makes room in the trash for a session's worktree. That shows whether the worktree can be moved, before the
// close has touched the session. [Worktrees.Keep] must follow.
func (w *Worktrees) Prepare(e *Entry) error {
	r, err := locate(e.Session)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(w.trashDir, 0o700); err != nil {
		return err
	}
	// The folder starts beside the worktree. If it can be renamed into the trash, so can the worktree.
	e.Folder, err = os.MkdirTemp(filepath.Dir(e.Dir), besidePrefix)
	if err != nil {
		return fmt.Errorf("the worktree cannot be moved: %w", err)
	}
	name := strings.TrimPrefix(filepath.Base(e.Folder), ".thole-")
	if inTrash := filepath.Join(w.trashDir, name); os.Rename(e.Folder, inTrash) == nil {
		e.Folder = inTrash
	}
	e.GitDir, e.CommonDir = r.GitDir, r.CommonDir
	e.Records = filepath.Join(r.CommonDir, recordsFolder, fmt.Sprintf("%s-%d", name, e.ID))
	err = errors.Join(
		os.WriteFile(filepath.Join(e.Folder, ".gitignore"), []byte("*\n"), 0o600),
		e.makeRecords())
	if err == nil {
		e.leaveCheckout()
		e.noteMounts()
		err = w.save(e, closing)
	}
	if err != nil {
		return errors.Join(err, w.forget(e))
	}
	return nil
}

// Keep records a closed session, whose processes must have ended. If it was prepared, its worktree
// and admin folder move away and the branch that was made for it is removed. The rename of the worktree is the deciding
// step. A failure or a crash before it leaves the session whole, and one after it leaves the session closed and
// restorable.
func (w *Worktrees) Keep(ctx context.Context, e *Entry) (closed bool, err error) {
	ctx = context.WithoutCancel(ctx)
	if e.Folder == "" {
		e.markRepository()
		if err := w.saveDurably(e, kept); err != nil {
			return false, errors.Join(err, w.forget(e))
		}
		return true, nil
	}
	unlock, err := w.projectLocks.Lock(ctx, e.Project.Dir)
	if err != nil {
		return false, err
	}
	defer unlock()
	err = w.saveGitState(ctx, e)
	if err == nil {
		// The admin folder goes first, because `git worktree prune` deletes one whose worktree is missing.
		err = os.Rename(e.GitDir, e.admin())
	}
	if err == nil {
		err = os.Rename(e.Dir, e.tree())
	}
	return err == nil, errors.Join(err, w.settle(ctx, e))
}

// saveGitState saves the worktree's branches and objects, which git could garbage-collect once the worktree is gone.
func (w *Worktrees) saveGitState(ctx context.Context, e *Entry) error {
	r := repo{Checkout: git.Checkout{Top: e.Dir, GitDir: e.GitDir, CommonDir: e.CommonDir}}
	if nested := r.nestedWorktree(); nested != "" {
		return fmt.Errorf("another worktree lies inside it, at %s", nested)
	}
	refs, err := r.refs(ctx)
	if err != nil {
		return err
	}
	removed, stays := r.branches(refs, readOrigin(r.GitDir))
	e.RemovedBranch = removed
	for _, name := range []string{removed, stays} {
		if name != "" {
			b, err := r.saveBranch(ctx, name, refs[git.Heads+name].ID)
			if err != nil {
				return err
			}
			e.Branches = append(e.Branches, b)
		}
	}
	if err := r.saveObjects(ctx, e, refs); err != nil {
		return fmt.Errorf("saving its commits: %w", err)
	}
	if err := e.saveSubmodules(ctx, e.GitDir); err != nil {
		return fmt.Errorf("saving its submodules: %w", err)
	}
	return w.saveDurably(e, closing)
}

// settle finishes or undoes a close or a restore, however far it came. If the worktree is in the trash, the session
// ends up closed. Otherwise it ends up open.
func (w *Worktrees) settle(ctx context.Context, e *Entry) error {
	if err := e.checkMounted(); err != nil {
		return err
	}
	switch {
	case e.Folder == "":
		return w.forget(e)
	case files.Exists(e.tree()):
		return w.settleInTrash(ctx, e)
	case !files.Exists(e.Dir) && files.Exists(e.admin()):
		return fmt.Errorf("neither %s nor %s is there; is their disk mounted?", e.Dir, e.tree())
	}
	if files.Exists(e.admin()) {
		if err := returnAdmin(e); err != nil {
			return err
		}
	}
	if e.state == restoring {
		if err := e.reconnect(ctx); err != nil {
			return err
		}
		// Flush the worktree's move back before deleting its description.
		flushFolders(filepath.Dir(e.Dir), filepath.Dir(e.GitDir))
	}
	return w.forget(e)
}

func (w *Worktrees) settleInTrash(ctx context.Context, e *Entry) error {
	if e.state == restoring {
		return errors.Join(e.removeMadeBranches(ctx), w.save(e, kept))
	}
	if !files.Exists(e.admin()) {
		if err := os.Rename(e.GitDir, e.admin()); err != nil {
			return err
		}
	}
	err := e.disconnect()
	// Flush the move before removing the branch. Otherwise a power cut could leave the worktree in place without its
	// branch.
	flushFolders(e.Folder, e.Records)
	if i := slices.IndexFunc(e.Branches, func(b savedBranch) bool { return b.Name == e.RemovedBranch }); i >= 0 {
		removed, failure := shared(e.CommonDir).removeBranch(ctx, e.RemovedBranch, e.Branches[i].Tip, e.KeepCommits)
		err = errors.Join(err, failure)
		if !removed {
			e.RemovedBranch = ""
			err = errors.Join(err, w.rewrite(e))
		}
	}
	return errors.Join(err, w.advance(e, kept))
}

// returnAdmin moves the admin folder out of the trash.
func returnAdmin(e *Entry) error {
	if err := os.MkdirAll(filepath.Dir(e.GitDir), 0o777); err != nil {
		return err
	}
	if e.state == restoring {
		if err := writeLine(filepath.Join(e.admin(), "commondir"), "../.."); err != nil {
			return err
		}
	}
	return os.Rename(e.admin(), e.GitDir)
}

// Recover finishes or undoes the closes and restores that a crash cut short. Nothing else may be
// using the trash.
func (w *Worktrees) Recover(ctx context.Context) error {
	errs := []error{w.upgrade(ctx)}
	_, damaged, _ := w.readDescriptions() // The files of those sessions are left alone.
	entries, err := w.entries(closing, restoring)
	errs = append(errs, errors.Join(damaged...), err)
	for _, e := range entries {
		w.FollowMove(e, nil)
		if err := w.settle(ctx, e); err != nil {
			errs = append(errs, fmt.Errorf("recovering %s: %w", e.Name, err))
		}
	}
	return errors.Join(errs...)
}
