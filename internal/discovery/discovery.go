// Package discovery lets clients find the daemon, and makes sure that a home has only one.
package discovery

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"thole/internal/files"
	"thole/internal/home"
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
func RecordFile(h home.Home) string { return filepath.Join(h.Runtime, "daemon.json") }

// ReadRecord returns the record of the daemon that ran last, which may have died since.
func ReadRecord(h home.Home) (Record, error) {
	var r Record
	data, err := os.ReadFile(RecordFile(h))
	if err == nil {
		err = json.Unmarshal(data, &r)
	}
	return r, err
}

// WriteRecord publishes r, for this user alone.
func WriteRecord(h home.Home, r Record) error {
	data, _ := json.Marshal(r) // Strings and numbers always encode.
	return files.Replace(RecordFile(h), data, 0o600)
}

// Socket returns the path of the daemon's socket.
func Socket(h home.Home) (string, error) {
	path := filepath.Join(h.Runtime, "daemon.sock")
	if len(path) > maxSocketPath {
		return "", fmt.Errorf("the socket path %s has more than %d bytes; set THOLE_HOME to a shorter folder", path, maxSocketPath)
	}
	return path, nil
}

// DaemonLock returns the lock that a daemon holds for as long as it runs.
func DaemonLock(h home.Home) *flock.Flock { return flock.New(filepath.Join(h.Runtime, "daemon.lock")) }

// StartLock returns the lock that a client holds while it starts a daemon.
func StartLock(h home.Home) *flock.Flock { return flock.New(filepath.Join(h.Runtime, "start.lock")) }
