package home

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"

	"github.com/gofrs/flock"
)

// maxSocketPath is the longest path of a socket that both Linux and macOS take.
const maxSocketPath = 103

// ErrLocked says that another daemon has this home.
var ErrLocked = errors.New("another daemon is running")

// A Record tells clients how to reach the daemon. The token is kept nowhere else.
type Record struct {
	Endpoint string `json:"endpoint"`
	Token    string `json:"token"`
	PID      int    `json:"pid"`
	Protocol int    `json:"protocol"`
}

// RecordFile is the path of the discovery record.
func (h Home) RecordFile() string { return filepath.Join(h.Runtime, "daemon.json") }

// ReadRecord returns the record of the daemon that ran last, which may have died since.
func (h Home) ReadRecord() (Record, error) {
	var r Record
	data, err := os.ReadFile(h.RecordFile())
	if err == nil {
		err = json.Unmarshal(data, &r)
	}
	return r, err
}

// WriteRecord publishes r, for this user alone.
func (h Home) WriteRecord(r Record) error { return writeJSON(h.RecordFile(), r) }

// Socket returns the path of a socket in the runtime folder.
func (h Home) Socket(name string) (string, error) {
	path := filepath.Join(h.Runtime, name+".sock")
	if len(path) > maxSocketPath {
		return "", fmt.Errorf("the socket path %s has more than %d bytes; set THOLE_HOME to a shorter folder", path, maxSocketPath)
	}
	return path, nil
}

// DaemonLock returns the lock that a daemon holds for as long as it runs.
func (h Home) DaemonLock() *flock.Flock { return flock.New(filepath.Join(h.Runtime, "daemon.lock")) }

// StartLock returns the lock that a client holds while it starts a daemon.
func (h Home) StartLock() *flock.Flock { return flock.New(filepath.Join(h.Runtime, "start.lock")) }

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
