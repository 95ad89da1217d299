package worktree

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"thole/internal/files"
	"thole/internal/git"
)

// Restore brings a closed worktree back to where it was, with its index and branches, and forgets the
// entry. The notes say what had to take another name. After a failure the worktree is still in the trash.
func (w *Worktrees) Restore(ctx context.Context, e *Entry) (notes []string, err error) {
	unlock, err := w.projectLocks.Lock(ctx, e.Project.Dir)
	if err != nil {
		return nil, err
	}
	defer unlock()
	ctx = context.WithoutCancel(ctx)
	if err := e.restorable(); err != nil {
		return nil, err
	}
	if err := w.advance(e, restoring); err != nil {
		return nil, err
	}
	if e.Folder != "" {
		notes, err = w.moveBack(ctx, e)
	} else if _, ok := git.At(e.Dir); !ok && e.GitDir != e.CommonDir && git.RecordedTop(e.GitDir) != "" {
		// The worktree stayed in place, and its repository has moved.
		err = errors.Join(e.saveSubmodules(ctx, e.GitDir), e.reconnect(ctx))
	}
	if err != nil && e.Folder == "" {
		return nil, errors.Join(err, w.advance(e, kept))
	}
	if err != nil {
		err = fmt.Errorf("%w. Nothing was restored; the files are in %s", err, e.tree())
	}
	return notes, errors.Join(err, w.settle(ctx, e))
}

func (e *Entry) restorable() error {
	if err := e.checkMounted(); err != nil {
		return err
	}
	if e.Folder == "" {
		if !files.Exists(e.Dir) {
			return fmt.Errorf("%s was left in place by the close, and is no longer there; put it back, or go on from its branch with `thole session new`", e.Dir)
		}
		if e.Records != "" && !files.Exists(e.Records) {
			return fmt.Errorf("its repository is no longer at %s; if it has moved, run this command inside it. The close left the files in %s", e.CommonDir, e.Dir)
		}
		return nil
	}
	if !files.Exists(e.tree()) {
		return fmt.Errorf("its files are no longer in %s", e.tree())
	}
	if !files.Exists(e.admin()) {
		return fmt.Errorf("its repository is no longer at %s; if it has moved, run this command inside it. Otherwise copy the files from %s", e.CommonDir, e.tree())
	}
	if len(namesIn(e.Dir)) > 0 {
		return fmt.Errorf("%s exists again, and a worktree can only return to where it was; close or move what is there first. Its files are in %s", e.Dir, e.tree())
	}
	return nil
}

func (w *Worktrees) moveBack(ctx context.Context, e *Entry) (notes []string, err error) {
	r := shared(e.CommonDir)
	if err := returnObjects(ctx, e); err != nil {
		return nil, err
	}
	for _, b := range e.Branches {
		name, made, err := r.restoreBranch(ctx, b)
		if made {
			e.MadeBranches = append(e.MadeBranches, madeBranch{Name: name, For: b.Name, Tip: b.Tip})
			err = errors.Join(err, w.save(e, restoring))
		}
		if err != nil {
			return nil, err
		}
		if name != b.Name {
			notes = append(notes, fmt.Sprintf("Branch %s has moved on or is in use, so the session's commits are on %s.", b.Name, name))
		}
		if err := followBranch(ctx, e, b.Name, name, made); err != nil {
			return nil, err
		}
	}
	e.GitDir = FreeName(e.GitDir, func(dir string) bool { return files.Exists(dir) })
	err = errors.Join(
		writeLine(filepath.Join(e.admin(), "gitdir"), filepath.Join(e.Dir, ".git")),
		os.MkdirAll(filepath.Dir(e.Dir), 0o700),
		os.MkdirAll(filepath.Dir(e.GitDir), 0o777),
		w.saveDurably(e, restoring))
	if err != nil {
		return nil, err
	}
	if info, err := os.Lstat(e.Dir); err == nil && info.IsDir() {
		_ = os.Remove(e.Dir) // Only an empty folder goes; any other makes the rename fail.
	}
	return notes, os.Rename(e.tree(), e.Dir)
}

// A madeBranch is one that a restore made for a saved branch, under the same name or another.
type madeBranch struct {
	Name string `json:"name"`
	For  string `json:"for"`
	Tip  string `json:"tip"`
}

// removeMadeBranches takes back the branches of a restore that failed or was cut short.
func (e *Entry) removeMadeBranches(ctx context.Context) error {
	var errs []error
	for _, made := range slices.Backward(e.MadeBranches) {
		errs = append(errs, followBranch(ctx, e, made.Name, made.For, true))
		_, err := shared(e.CommonDir).removeBranch(ctx, made.Name, made.Tip, false)
		errs = append(errs, err)
	}
	e.MadeBranches = nil
	return errors.Join(errs...)
}

// followBranch changes the admin folder's references to a branch from old to name. made says that the restore made that
// branch. If it did not, the branch is no longer recorded as the session's, so a later close keeps it.
func followBranch(ctx context.Context, e *Entry, old, name string, made bool) error {
	admin := e.admin()
	var errs []error
	if name != old {
		r, err := e.openAdmin()
		if err == nil && r.HeadRef() == git.Heads+old {
			_, err = r.run(ctx, "symbolic-ref", "HEAD", git.Heads+name)
		}
		errs = append(errs, err)
		for _, file := range rebaseHeads() {
			if git.ReadLine(admin, file) == git.Heads+old {
				errs = append(errs, writeLine(filepath.Join(admin, file), git.Heads+name))
			}
		}
	}
	if o := readOrigin(admin); o.branch == old {
		o.branch = name
		if !made {
			o.branch = ""
		}
		errs = append(errs, o.write(admin))
	}
	return errors.Join(errs...)
}
