// Package home says where Thole's folders and programs are.
package home

import (
	"encoding/json"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"syscall"

	"thole/internal/files"
)

// A Home is one user's Thole on one machine.
type Home struct {
	// Root is THOLE_HOME, or empty.
	Root string
	// Runtime holds the locks, the sockets and the discovery record.
	Runtime string
	// userHome is the user's home folder, if Root is empty.
	userHome string
}

// Find locates the home from THOLE_HOME or HOME alone. Codex and cron drop the XDG variables, and
// must still reach the daemon that the editor uses.
func Find() (Home, error) {
	if root := os.Getenv("THOLE_HOME"); root != "" {
		root, err := filepath.Abs(root)
		return At(root), err
	}
	userHome, err := os.UserHomeDir()
	if err != nil {
		return Home{}, fmt.Errorf("finding Thole's folders: %w; set HOME or THOLE_HOME", err)
	}
	// Machines that share a home folder each need their own daemon.
	run := fmt.Sprintf("run-%08x", crc32.ChecksumIEEE([]byte(machineID())))
	return Home{userHome: userHome, Runtime: filepath.Join(userHome, ".local", "state", "thole", run)}, nil
}

// At returns the home that THOLE_HOME=root selects.
func At(root string) Home { return Home{Root: root, Runtime: filepath.Join(root, "run")} }

// Folders are the folders of a home whose content outlasts a reboot.
type Folders struct {
	Config string `json:"config"`
	Data   string `json:"data"`
}

// ConfigFile is the path of the user's settings.
func (f Folders) ConfigFile() string { return filepath.Join(f.Config, "config.toml") }

// StoreFile is the path of the database.
func (f Folders) StoreFile() string { return filepath.Join(f.Data, "store.db") }

// LogFile is the path of the daemon's log.
func (f Folders) LogFile() string { return filepath.Join(f.Data, "logs", "tholed.log") }

// Folders returns the config and data folders, and creates the data folder.
//
// They follow the XDG variables, and are remembered in case the daemon is later started without those variables.
// The data folder stays the same for as long as it exists, so that a change of environment cannot hide the stored data.
func (h Home) Folders() (Folders, error) {
	if h.Root != "" {
		f := Folders{Config: filepath.Join(h.Root, "config"), Data: filepath.Join(h.Root, "data")}
		return f, os.MkdirAll(f.Data, 0o700)
	}
	memo := filepath.Join(filepath.Dir(h.Runtime), "folders.json")
	var was Folders
	if data, err := os.ReadFile(memo); err == nil {
		if err := json.Unmarshal(data, &was); err != nil {
			return was, fmt.Errorf("reading %s: %w; fix or remove it", memo, err)
		}
	}
	f := was
	if f.Config == "" || filepath.IsAbs(os.Getenv("XDG_CONFIG_HOME")) {
		f.Config = h.xdg("XDG_CONFIG_HOME", ".config")
	}
	if _, err := os.Stat(f.Data); os.IsNotExist(err) {
		f.Data = h.xdg("XDG_DATA_HOME", ".local/share")
	}
	if err := os.MkdirAll(f.Data, 0o700); err != nil || f == was {
		return f, err
	}
	data, _ := json.Marshal(f) // Strings always encode.
	return f, files.Replace(memo, data, 0o600)
}

func (h Home) xdg(variable, fallback string) string {
	if dir := os.Getenv(variable); filepath.IsAbs(dir) {
		return filepath.Join(dir, "thole")
	}
	return filepath.Join(h.userHome, fallback, "thole")
}

// Beside returns the path of a file that is installed next to the running program.
func Beside(name string) (string, error) {
	self, err := os.Executable()
	if err == nil {
		// An upgrade may just have replaced the program, so only its folder has to exist.
		if resolved, err := filepath.EvalSymlinks(self); err == nil {
			self = resolved
		}
	}
	return filepath.Join(filepath.Dir(self), name), err
}

// MakeRuntime creates the runtime folder and makes sure that it is this user's alone.
func (h Home) MakeRuntime() error {
	if err := os.MkdirAll(h.Runtime, 0o700); err != nil {
		return fmt.Errorf("creating the runtime folder: %w", err)
	}
	info, err := os.Stat(h.Runtime)
	if err != nil {
		return err
	}
	if stat, ok := info.Sys().(*syscall.Stat_t); !ok || int(stat.Uid) != os.Geteuid() {
		return fmt.Errorf("%s belongs to another user; set THOLE_HOME to a folder of your own", h.Runtime)
	}
	return os.Chmod(h.Runtime, 0o700)
}
