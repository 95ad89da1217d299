package worktree

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"thole/internal/api"
	"thole/internal/files"
)

// Each closed session is described by a file ID.STATE.json in the trash, so that it does not depend on
// the store. The state is in the name because a rename is one step, and needs no room on a full disk.

func (w *Worktrees) descriptionFile(id api.SessionID, s state) string {
	return filepath.Join(w.trashDir, fmt.Sprintf("%d.%s.json", id, s))
}

// save writes an entry's description and gives it a state. The file is whole even after a power cut.
func (w *Worktrees) save(_ context.Context, e *Entry, s state) error {
	if e.state != "" {
		if err := w.rewrite(e); err != nil {
			// The older description is still good, and the entry must not stay in a passing state.
			return errors.Join(err, w.advance(e, s))
		}
		return w.advance(e, s)
	}
	if err := os.MkdirAll(w.trashDir, 0o700); err != nil {
		return err
	}
	w.descriptionsMu.Lock()
	defer w.descriptionsMu.Unlock()
	e.state = s
	return w.writeLocked(e)
}

// announce saves an entry whose files are about to move, so firmly that a power cut cannot undo it.
func (w *Worktrees) announce(ctx context.Context, e *Entry, s state) error {
	err := w.save(ctx, e, s)
	flushFolders(w.trashDir)
	return err
}

// rewrite replaces an entry's description, unless another call has changed its state.
func (w *Worktrees) rewrite(e *Entry) error {
	w.descriptionsMu.Lock()
	defer w.descriptionsMu.Unlock()
	if !files.Exists(w.descriptionFile(e.ID, e.state)) {
		return e.taken()
	}
	return w.writeLocked(e)
}

func (w *Worktrees) writeLocked(e *Entry) error {
	data, err := json.MarshalIndent(e, "", "\t")
	if err != nil {
		return err
	}
	return files.ReplaceFlushed(w.descriptionFile(e.ID, e.state), strings.NewReader(string(data)), 0o600)
}

// advance changes an entry's state, unless another call has since the entry was read.
func (w *Worktrees) advance(e *Entry, to state) error {
	w.descriptionsMu.Lock()
	defer w.descriptionsMu.Unlock()
	err := os.Rename(w.descriptionFile(e.ID, e.state), w.descriptionFile(e.ID, to))
	if errors.Is(err, fs.ErrNotExist) {
		return e.taken()
	}
	if err == nil {
		e.state = to
	}
	return err
}

func (e *Entry) taken() error {
	return fmt.Errorf("%s is being restored or deleted by another call; see `thole session list --closed`", e.Name)
}

// entries returns those in the given states, or all, the latest first. A damaged description hides no other.
func (w *Worktrees) entries(_ context.Context, states ...state) ([]*Entry, error) {
	all, _, err := w.readDescriptions()
	all = slices.DeleteFunc(all, func(e *Entry) bool { return states != nil && !slices.Contains(states, e.state) })
	slices.SortFunc(all, func(a, b *Entry) int { return b.Closed.Compare(a.Closed) })
	return all, err
}

// checkDescriptions reports the descriptions that cannot be read. Their sessions' files are left alone.
func (w *Worktrees) checkDescriptions() error {
	_, damaged, _ := w.readDescriptions()
	return errors.Join(damaged...)
}

func (w *Worktrees) readDescriptions() (all []*Entry, damaged []error, err error) {
	w.descriptionsMu.Lock()
	defer w.descriptionsMu.Unlock()
	files, err := os.ReadDir(w.trashDir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, nil, fmt.Errorf("reading the trash: %w", err)
	}
	for _, file := range files {
		parts := strings.Split(file.Name(), ".")
		if len(parts) != 3 || parts[2] != "json" {
			continue
		}
		e, path := &Entry{state: state(parts[1])}, filepath.Join(w.trashDir, file.Name())
		data, err := os.ReadFile(path)
		if err == nil {
			err = json.Unmarshal(data, e)
		}
		if err != nil {
			damaged = append(damaged, fmt.Errorf("reading %s: %w", path, err))
			continue
		}
		all = append(all, e)
	}
	return all, damaged, nil
}
