// Package config owns the user's settings, config.toml.
package config

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/pelletier/go-toml/v2"
)

// Settings are the keys of config.toml. docs/settings.md describes each.
type Settings struct {
	Shell       string   `toml:"shell"`
	SecretFiles []string `toml:"secret_files"`
	Scrollback  int      `toml:"scrollback"`

	WorktreesDir string `toml:"worktrees_dir"`
	TrashDays    int    `toml:"trash_days"`

	Browser struct {
		Program string `toml:"program"`
		Visible bool   `toml:"visible"`
	} `toml:"browser"`
}

func defaults() Settings {
	return Settings{Scrollback: 10_000, TrashDays: 14}
}

func (s Settings) validate() error {
	if s.Shell != "" && !filepath.IsAbs(s.Shell) {
		return fmt.Errorf("shell must be an absolute path, not %q", s.Shell)
	}
	if s.Scrollback < 0 || s.Scrollback > 1_000_000 {
		return fmt.Errorf("scrollback must be from 0 to 1000000 lines, not %d", s.Scrollback)
	}
	return errors.Join(checkSecretPatterns(s.SecretFiles), s.checkWorktrees())
}

// Load reads the settings. A missing file gives the defaults.
func Load(path string) (Settings, error) {
	s := defaults()
	data, err := os.ReadFile(path)
	if errors.Is(err, os.ErrNotExist) {
		return s, nil
	} else if err != nil {
		return s, err
	}
	err = toml.NewDecoder(bytes.NewReader(bytes.TrimPrefix(data, []byte("\uFEFF")))).DisallowUnknownFields().Decode(&s)
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		line, _ := unknown.Errors[0].Position()
		return s, fmt.Errorf("%s:%d: there is no setting %s", path, line, strings.Join(unknown.Errors[0].Key(), "."))
	}
	if bad, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := bad.Position()
		return s, fmt.Errorf("%s:%d: %w", path, line, err)
	}
	if err == nil {
		err = s.validate()
	}
	if err != nil {
		return s, fmt.Errorf("%s: %w", path, err)
	}
	return s, nil
}

// A File gives the settings as they now are. After a mistake the last good ones stay in force.
type File struct {
	path string

	mu       sync.Mutex
	read     Stamp
	settings Settings
	problem  error
}

// Open reads the settings for the first time, when there are no good ones to fall back on.
func Open(path string) (*File, error) {
	stamp := StampOf(path)
	settings, err := Load(path)
	return &File{path: path, read: stamp, settings: settings}, err
}

// Get returns the settings, at the cost of one stat while the file has not changed.
func (f *File) Get() Settings {
	settings, _ := f.Check()
	return settings
}

// Check is [File.Get], with the mistake that keeps the file from being in force, if any.
func (f *File) Check() (Settings, error) {
	stamp := StampOf(f.path)
	f.mu.Lock()
	defer f.mu.Unlock()
	if stamp != f.read {
		var settings Settings
		if settings, f.problem = Load(f.path); f.problem == nil {
			f.settings = settings
		}
		f.read = stamp
	}
	return f.settings, f.problem
}

// A Stamp changes when its file does. That of a missing file is zero.
type Stamp struct{ size, modified int64 }

// StampOf returns the stamp of the file at path.
func StampOf(path string) Stamp {
	info, err := os.Stat(path)
	if err != nil {
		return Stamp{}
	}
	return Stamp{size: info.Size(), modified: info.ModTime().UnixNano()}
}
