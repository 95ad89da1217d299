package project

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"thole/internal/files"
	"thole/internal/git"
)

// ConfigFile is the name of a project's settings, at the top of each of its checkouts.
const ConfigFile = "thole.toml"

// Config is a thole.toml with its defaults filled in.
type Config struct {
	Worktree Worktree          `toml:"worktree"`
	Servers  map[string]Server `toml:"servers"`
	Tasks    map[string]Task   `toml:"tasks"`
	Land     Land              `toml:"land"`
	// Unknown is set when the file has a mistake and no good version has been seen. The other fields are then
	// empty, without even their defaults.
	Unknown bool `toml:"-"`
}

// Worktree says what a new worktree needs.
type Worktree struct {
	// Copy has patterns, written as in .gitignore, of the ignored files to bring along.
	Copy []string `toml:"copy"`
	// Setup is a shell command, or empty.
	Setup string `toml:"setup"`
	// Teardown is a shell command that runs before the worktree is closed, or empty.
	Teardown string `toml:"teardown"`
}

// A Server is a command that keeps running.
type Server struct {
	// Command is for a POSIX shell. It and the values of Env may name ports: see [ExpandPorts].
	Command string `toml:"command"`
	// Cwd is relative to the session's directory.
	Cwd       string            `toml:"cwd"`
	Env       map[string]string `toml:"env"`
	Autostart bool              `toml:"autostart"`
	// Watch has globs, relative to the session's directory, of the files that restart the server when they change.
	Watch []string `toml:"watch"`
	// EnvFile is a file of variables in Cwd, which need not exist. It is read at each start, so its values are never stored.
	EnvFile string `toml:"env_file"`
	// UsualPort is the port that the project's own command names. The first session to find it free gets it.
	UsualPort int `toml:"usual_port"`
}

// A Task is a command that ends.
type Task struct {
	// Command is for a POSIX shell. A task without a command only adds its settings to the task
	// of the same name from another source, such as a Makefile.
	Command     string `toml:"command"`
	Description string `toml:"description"`
	// Cwd is relative to the session's directory.
	Cwd     string            `toml:"cwd"`
	Env     map[string]string `toml:"env"`
	Confirm bool              `toml:"confirm"`
}

// A Reader reads thole.toml, and remembers each directory's last good version. Its zero value is
// ready to use.
type Reader struct {
	// Dir, if it is set, is the folder where those versions are saved, so that they survive a restart.
	Dir string

	// good maps each directory to the text of its last good version.
	good sync.Map
}

// Config reads dir's thole.toml as it now is. If the file has a [*Mistake], Config returns that error together with the
// last good version. It does not fill in the default setup, because finding that takes a search of the folders.
func (r *Reader) Config(dir string) (Config, error) {
	config, source, err := readConfig(ConfigDir(dir), "")
	if err == nil {
		r.remember(dir, source)
	} else if source, ok := r.recall(dir); ok {
		config, _ = configOf(source, "") // If the saved copy is damaged, config.Unknown is set.
	}
	return config, err
}

func (r *Reader) remember(dir, source string) {
	previous, _ := r.good.Swap(dir, source)
	if r.Dir != "" && previous != source {
		_ = files.Replace(r.copyOf(dir), []byte(source), 0o600) // On a full disk, the copy in memory still serves.
	}
}

func (r *Reader) recall(dir string) (source string, ok bool) {
	stored, _ := r.good.Load(dir)
	source, ok = stored.(string)
	if ok || r.Dir == "" {
		return source, ok
	}
	data, err := os.ReadFile(r.copyOf(dir))
	return string(data), err == nil
}

func (r *Reader) copyOf(dir string) string {
	return filepath.Join(r.Dir, fmt.Sprintf("%x.toml", sha256.Sum256([]byte(dir))))
}

// Forget drops what is remembered of dir, so that a later session there inherits nothing.
func (r *Reader) Forget(dir string) {
	if r.Dir != "" {
		_ = os.Remove(r.copyOf(dir)) // There may be none.
	}
	r.good.Delete(dir)
}

// ReadConfig reads dir's thole.toml, or gives the defaults if there is none. The error is a [*Mistake].
func ReadConfig(dir string) (Config, error) {
	config, _, err := readConfig(ConfigDir(dir), JoinInstalls(Installs(dir)))
	return config, err
}

// ReadLand reads [land] from the thole.toml in dir itself, never from the main checkout's. The error is a [*Mistake].
func ReadLand(dir string) (Land, error) {
	config, _, err := readConfig(dir, "")
	return config.Land, err
}

func readConfig(dir, defaultSetup string) (config Config, source string, err error) {
	source, err = ReadText(dir, ConfigFile)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return Config{Unknown: true}, "", err
	}
	config, err = configOf(source, defaultSetup)
	return config, source, err
}

func configOf(source, defaultSetup string) (Config, error) {
	config := Config{Worktree: Worktree{Copy: []string{".env*"}, Setup: defaultSetup}}
	if err := parseConfig(source, &config); err != nil {
		return Config{Unknown: true}, err
	}
	return config, nil
}

// Land says how a session's work is landed.
type Land struct {
	// Check names the tasks that must pass. It is nil if the file does not say.
	Check *[]string `toml:"check"`
}

// ConfigDir returns the folder whose thole.toml applies to dir. A worktree that has none uses the main checkout's, so
// that the file counts before it is committed.
func ConfigDir(dir string) string {
	if other := FallbackConfigDir(dir); other != "" && files.Exists(other, ConfigFile) {
		return other
	}
	return dir
}

// FallbackConfigDir returns the main checkout if dir is a worktree with no thole.toml of its own, and otherwise "".
func FallbackConfigDir(dir string) string {
	if files.Exists(dir, ConfigFile) {
		return ""
	}
	checkout, ok := git.At(dir)
	if !ok || !checkout.Linked() {
		return ""
	}
	main, ok := git.MainCheckout(checkout.ProjectDir())
	if !ok || main.Top == dir {
		return ""
	}
	return main.Top
}
