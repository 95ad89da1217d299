// Package config reads and checks the user's settings, config.toml.
package config

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"thole/internal/api"
	"thole/internal/project"
)

// Settings are the keys of config.toml. docs/settings.md describes each.
type Settings struct {
	Shell       string        `toml:"shell"`
	SecretFiles []string      `toml:"secret_files"`
	Scrollback  int           `toml:"scrollback"`
	DetachKey   api.DetachKey `toml:"detach_key"`
	// NotifyCommand is a string or a list of strings. [Settings.NotifyArgv] reads it.
	NotifyCommand any `toml:"notify_command"`

	WorktreesDir string `toml:"worktrees_dir"`
	TrashDays    int    `toml:"trash_days"`

	Agents map[string]Agent `toml:"agents"`

	Languages          map[string]Language `toml:"languages"`
	MaxLanguageServers int                 `toml:"max_language_servers"`
	EditFeedback       bool                `toml:"edit_feedback"`

	Browser struct {
		Program string `toml:"program"`
		Visible bool   `toml:"visible"`
	} `toml:"browser"`
}

func defaults() Settings {
	return Settings{Scrollback: 10_000, DetachKey: api.DefaultDetachKey, TrashDays: 14, MaxLanguageServers: 8, EditFeedback: true}
}

func (s Settings) validate() error {
	if s.Shell != "" && !filepath.IsAbs(s.Shell) {
		return fmt.Errorf("shell must be an absolute path, not %q", s.Shell)
	}
	if s.Scrollback < 0 || s.Scrollback > 1_000_000 {
		return fmt.Errorf("scrollback must be from 0 to 1000000 lines, not %d", s.Scrollback)
	}
	return errors.Join(checkSecretPatterns(s.SecretFiles), s.checkWorktrees(), s.checkAgents(), s.checkLanguages(), s.checkNotifyCommand(),
		s.DetachKey.Check("detach_key"))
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

// A File gives the current settings. While the file has a mistake, the last valid settings stay in force.
type File struct {
	path string

	mu       sync.Mutex
	read     Stamp
	settings Settings
	problem  error
}

// Open reads the settings for the first time, so a mistake in them is an error.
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

// Check returns the settings in force and, if the file cannot be used, the mistake in it.
func (f *File) Check() (Settings, error) {
	stamp := StampOf(f.path)
	f.mu.Lock()
	defer f.mu.Unlock()
	if stamp != f.read {
		settings, err := Load(f.path)
		if err == nil {
			f.settings = settings
		}
		f.read, f.problem = stamp, err
	}
	return f.settings, f.problem
}

// A Stamp changes when its file does. A missing file has the zero stamp.
type Stamp struct{ size, modified int64 }

// StampOf returns the stamp of the file at path.
func StampOf(path string) Stamp {
	info, err := os.Stat(path)
	if err != nil {
		return Stamp{}
	}
	return Stamp{size: info.Size(), modified: info.ModTime().UnixNano()}
}
