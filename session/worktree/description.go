package worktree

import (
	"bytes"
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
func (w *Worktrees) save(e *Entry, s state) error {
	if e.state != "" {
		// If the rewrite fails, the older description is still good, and the state must change anyway, so that the
		// entry does not stay in a temporary one.
		return errors.Join(w.rewrite(e), w.advance(e, s))
	}
	if err := os.MkdirAll(w.trashDir, 0o700); err != nil {
		return err
	}
	w.descriptionsMu.Lock()
	defer w.descriptionsMu.Unlock()
	e.state = s
	return w.writeLocked(e)
}

// saveDurably saves an entry so that a power cut cannot undo that. Call it before the entry's files move.
func (w *Worktrees) saveDurably(e *Entry, s state) error {
	err := w.save(e, s)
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
	return files.ReplaceFlushed(w.descriptionFile(e.ID, e.state), bytes.NewReader(data), 0o600)
}

// advance changes an entry's state. It fails if another call has changed the state since the entry was read.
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

// entries returns the entries in the given states, or all, the latest first. It skips damaged descriptions.
func (w *Worktrees) entries(states ...state) ([]*Entry, error) {
	all, _, err := w.readDescriptions()
	all = slices.DeleteFunc(all, func(e *Entry) bool { return states != nil && !slices.Contains(states, e.state) })
	slices.SortFunc(all, func(a, b *Entry) int { return b.Closed.Compare(a.Closed) })
	return all, err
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
