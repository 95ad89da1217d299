package task

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"thole/internal/api"
	"thole/internal/files"
	"thole/internal/proc"
	"thole/internal/wake"
	"thole/session/task/spool"
)

// The indexes of a run's output streams. A terminal's output is all stdout.
const (
	stdout = iota
	stderr
)

const (
	// maxUnsent is how many bytes a task may print while its caller is not reading.
	maxUnsent = 256 << 10
	// keepSent is how much sent output is kept for sending again. It exceeds what can be in transit when a connection
	// breaks.
	keepSent = 4 << 20
)

// The files in a follower's folder, beside its spools and pipes.
const (
	followerFile = "follower.json"
	// relayFile exists while the daemon itself writes the task's standard input.
	relayFile = "relaying"
)

// A follower is a caller who gets a run's output as it is printed. The follower's folder holds all that the next daemon
// needs to go on sending. The folder stays until the caller has gone, which may be after the run's end.
type follower struct {
	// Key proves that a later call is from the same caller.
	Key string
	// Caller is zero for a caller on another machine.
	Caller proc.Process
	// Pipes counts the task's output pipes. It is 0 for a task on a terminal.
	Pipes int

	id     api.RunID
	dir    string
	spools [2]*spool.Spool
	// sent has the position up to which each stream has been sent.
	sent [2]atomic.Int64
	// grew is notified when a spool has grown.
	grew wake.Signal
	// progressed is notified when more of a stream has been sent.
	progressed [2]wake.Signal
	// gone is closed when the caller has gone for good.
	gone chan struct{}

	mu sync.Mutex
	// calls counts the caller's calls to this daemon, and endCall ends the latest.
	calls   int
	endCall context.CancelFunc
}

func (ts *Tasks) blankFollower(id api.RunID) *follower {
	return &follower{
		id: id, dir: filepath.Join(ts.opts.FollowDir, fmt.Sprint(id)), endCall: func() {}, gone: make(chan struct{}),
	}
}

func (ts *Tasks) newFollower(id api.RunID, call api.Call, streams api.Follow) (*follower, error) {
	f := ts.blankFollower(id)
	f.Key = rand.Text()
	if call.Via != api.ViaLink {
		f.Caller, _ = proc.Get(call.PID) // If this fails, the caller has only reconnectLimit to reconnect.
	}
	switch {
	case streams.Terminal != nil:
	case streams.Merged:
		f.Pipes = 1
	default:
		f.Pipes = 2
	}
	for i := range f.spools {
		f.spools[i] = spool.New(f.path("spool", i))
	}
	data, _ := json.Marshal(f) // Strings and numbers always encode.
	err := errors.Join(os.RemoveAll(f.dir), os.MkdirAll(f.dir, 0o700))
	if err == nil {
		err = os.WriteFile(filepath.Join(f.dir, followerFile), data, 0o600)
	}
	return f, err
}

// loadFollowers finds the followers that an earlier daemon left.
func (ts *Tasks) loadFollowers() {
	entries, _ := os.ReadDir(ts.opts.FollowDir) // The folder does not exist until the first follower.
	for _, entry := range entries {
		id, err := strconv.ParseInt(entry.Name(), 10, 64)
		if err != nil {
			continue
		}
		f := ts.blankFollower(api.RunID(id))
		if err := f.load(); err != nil {
			ts.opts.Log.Warn("taking over a run's caller", "run", id, "error", err)
			f.remove()
			continue
		}
		ts.followers[f.id] = f
	}
}

func (f *follower) load() error {
	data, err := os.ReadFile(filepath.Join(f.dir, followerFile))
	if err != nil {
		return err
	}
	for i := range f.spools {
		f.spools[i], err = spool.Open(f.path("spool", i))
		if err != nil {
			return err
		}
		f.sent[i].Store(f.spools[i].Size())
	}
	return json.Unmarshal(data, f)
}

// path names a file that belongs to one of the output streams.
func (f *follower) path(kind string, stream int) string {
	return filepath.Join(f.dir, fmt.Sprint(kind, stream+1))
}

// relaying reports whether the caller sends the task's input through [api.RunInput].
func (f *follower) relaying() bool { return f.Pipes == 0 || files.Exists(f.dir, relayFile) }

func (f *follower) remove() {
	for _, s := range f.spools {
		if s != nil {
			s.Close()
		}
	}
	_ = os.RemoveAll(f.dir) // The next daemon tries again.
}

// takeOver ends the caller's previous call, so that the output goes to the new one. It returns the new call's number.
func (f *follower) takeOver(endCall context.CancelFunc) int {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.endCall()
	f.endCall = endCall
	f.calls++
	return f.calls
}

// leave marks the caller as gone, and reports whether it did. It does nothing if the caller is already gone, or has
// called again since the call with that number.
func (f *follower) leave(callNumber int) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	select {
	case <-f.gone:
		return false
	default:
	}
	if callNumber == f.calls {
		close(f.gone)
	}
	return callNumber == f.calls
}

func (f *follower) markSent(stream int, position int64) {
	f.sent[stream].Store(position)
	f.spools[stream].Forget(position - keepSent)
	f.progressed[stream].Notify()
}

// awaitRoom blocks a task while its caller is not reading, as a pipe would. It returns early when ctx ends, the caller
// goes or the task's process exits, so that a run can always end.
func (f *follower) awaitRoom(ctx context.Context, r *run, stream int) {
	for f.spools[stream].Size()-f.sent[stream].Load() > maxUnsent && r.alive() {
		select {
		case <-f.progressed[stream].Pending():
		case <-time.After(time.Second):
		case <-f.gone:
			return
		case <-ctx.Done():
			return
		}
	}
}
