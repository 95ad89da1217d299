// Package config owns the user's settings, config.toml.
package config

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"thole/internal/project"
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
	source, err := project.ReadText("", path)
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return s, err
	}
	if err := project.DecodeTOML(path, source, &s, func(key []string) string { return "there is no setting " + strings.Join(key, ".") }); err != nil {
		return s, err
	}
	if err := s.validate(); err != nil {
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
