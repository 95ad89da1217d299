package review

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"thole/internal/api"
	"thole/internal/content"
	"thole/internal/files"
)

const (
	ledgerFile = "ledger.json"
	// maxUndos is how many of a session's undos can be taken back.
	maxUndos = 50
)

// A ledger is what the user has kept and undone in one session. Its folder also has the texts that it names.
type ledger struct {
	dir string
	// Kept has the reviewed version of each file. For any other file, the base is the reviewed version.
	Kept  map[string]kept `json:"kept"`
	Undos []undo          `json:"undos"`
}

// A version names a [content.File].
type version struct {
	Mode string `json:"mode,omitempty"`
	Sum  string `json:"sum,omitempty"`
}

type kept struct {
	version
	// Base is the session's base commit at the time.
	Base string `json:"base"`
	// Stamp is set instead of a version for what cannot be read whole.
	Stamp string `json:"stamp,omitempty"`
}

type undo struct {
	Files []undoneFile     `json:"files"`
	Hunks []api.UndoneHunk `json:"hunks"`
}

type undoneFile struct {
	Path   string  `json:"path"`
	Before version `json:"before"`
	After  version `json:"after"`
	// Permissions are those of a file that the undo deleted.
	Permissions fs.FileMode `json:"permissions,omitzero"`
	// Kept is the file's entry before the undo.
	Kept *kept `json:"kept,omitempty"`
}

func versionOf(c content.File) version {
	if c.Mode == "" {
		return version{}
	}
	return version{c.Mode, fmt.Sprintf("%x", sha256.Sum256(c.Data))}
}

func readLedger(dir string) (*ledger, error) {
	l := &ledger{dir: dir}
	data, err := os.ReadFile(filepath.Join(dir, ledgerFile))
	if err == nil {
		err = json.Unmarshal(data, l)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("reading what was reviewed from %s: %w", filepath.Join(dir, ledgerFile), err)
	}
	if l.Kept == nil {
		l.Kept = map[string]kept{}
	}
	return l, nil
}

func (l *ledger) store(c content.File) (version, error) {
	v := versionOf(c)
	if v.Sum == "" || files.Exists(l.pathOf(v)) {
		return v, nil
	}
	return v, files.Replace(l.pathOf(v), c.Data, 0o600)
}

func (l *ledger) load(v version) (content.File, error) {
	if v.Sum == "" {
		return content.File{}, nil
	}
	data, err := os.ReadFile(l.pathOf(v))
	return content.File{Mode: v.Mode, Data: data}, err
}

// save writes the ledger, and deletes the texts that it no longer names.
func (l *ledger) save() error {
	l.Undos = l.Undos[max(0, len(l.Undos)-maxUndos):]
	data, err := json.Marshal(l)
	if err != nil {
		return err
	}
	if err := files.Replace(filepath.Join(l.dir, ledgerFile), data, 0o600); err != nil {
		return err
	}
	named := map[string]bool{ledgerFile: true}
	for _, k := range l.Kept {
		named[k.Sum] = true
	}
	for _, u := range l.Undos {
		for _, f := range u.Files {
			named[f.Before.Sum], named[f.After.Sum] = true, true
			if f.Kept != nil {
				named[f.Kept.Sum] = true
			}
		}
	}
	entries, err := os.ReadDir(l.dir)
	for _, entry := range entries {
		if !named[entry.Name()] {
			err = errors.Join(err, os.Remove(filepath.Join(l.dir, entry.Name())))
		}
	}
	return err
}

// pathOf returns the file that has a version's text, or "" for the version of a missing file.
func (l *ledger) pathOf(v version) string {
	if v.Sum == "" {
		return ""
	}
	return filepath.Join(l.dir, v.Sum)
}
