package editor

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"thole/internal/environ"
	"thole/internal/files"
	"thole/internal/paths"
	"thole/internal/proc"
)

// A bridge is an editor's `thole lsp` process. It outlives the daemon and then connects to the next one. Each
// bridge is recorded on disk, so that the next daemon knows which editors have not connected yet.

const (
	// reconnectLimit is how long closing a session waits for a bridge that is running but not connected.
	reconnectLimit = 5 * time.Second
	reconnectPoll  = 10 * time.Millisecond
	// A bridge's record is an empty file. bridgeRecord formats its name from the process's id and start time.
	bridgeRecord = "%d-%d"
)

// LoadBridges reads which editors were connected to earlier daemons.
func (ws *Windows) LoadBridges() {
	records, err := os.ReadDir(ws.BridgeDir)
	if err != nil {
		// No editor has connected yet, or only to a daemon of release 0.1.0, which kept no records.
		for _, p := range ws.runningBridges() {
			ws.bridges.Store(bridgeKey(p), time.Now().Add(reconnectLimit))
		}
	}
	for _, record := range records {
		var p proc.Process
		if _, err := fmt.Sscanf(record.Name(), bridgeRecord, &p.PID, &p.Started); err == nil {
			ws.bridges.Store(p, time.Time{})
		}
	}
	ws.pruneBridges()
}

func bridgeKey(p proc.Process) proc.Process { return proc.Process{PID: p.PID, Started: p.Started} }

func (ws *Windows) bridgeFile(p proc.Process) string {
	return filepath.Join(ws.BridgeDir, fmt.Sprintf(bridgeRecord, p.PID, p.Started))
}

// recordBridge notes the bridge of an editor that is connecting.
func (ws *Windows) recordBridge(pid int) {
	ws.pruneBridges()
	p, err := proc.Get(pid)
	if err != nil {
		return // It has ended already.
	}
	ws.bridges.Store(bridgeKey(p), time.Time{})
	if err := files.Replace(ws.bridgeFile(p), nil, 0o600); err != nil {
		ws.Log.Warn("recording a connected editor", "error", err)
	}
}

// pruneBridges forgets the bridges that have ended, and returns the running bridges that closing a session must
// wait for.
func (ws *Windows) pruneBridges() (awaited []proc.Process) {
	for key, value := range ws.bridges.Range {
		p, deadline := key.(proc.Process), value.(time.Time)
		if !p.Lives() {
			ws.bridges.Delete(p)
			_ = os.Remove(ws.bridgeFile(p)) // If this fails, the next daemon tries again.
		} else if deadline.IsZero() || time.Now().Before(deadline) {
			awaited = append(awaited, p)
		}
	}
	return awaited
}

// awaitBridges waits until every running bridge has connected, for at most reconnectLimit. It returns the bridges that
// have not.
func (ws *Windows) awaitBridges(ctx context.Context) []proc.Process {
	limit := time.After(reconnectLimit)
	for {
		missing := ws.pruneBridges()
		ws.mu.Lock()
		missing = slices.DeleteFunc(missing, func(p proc.Process) bool {
			return slices.ContainsFunc(ws.list, func(w *window) bool { return !w.remote && w.bridge == p.PID })
		})
		ws.mu.Unlock()
		if len(missing) == 0 {
			return nil
		}
		select {
		case <-time.After(reconnectPoll):
			continue
		case <-limit:
		case <-ws.Stopping:
		case <-ctx.Done():
		}
		return missing
	}
}

// runningBridges returns the `thole lsp` processes that use the same home as this daemon.
func (ws *Windows) runningBridges() []proc.Process {
	named, _ := proc.Named("thole") // Without a list of processes there is nobody to wait for.
	return slices.DeleteFunc(named, func(p proc.Process) bool {
		argv := proc.Command(p.PID)
		return len(argv) < 2 || argv[1] != "lsp" || !ws.sharesHome(p)
	})
}

func (ws *Windows) sharesHome(p proc.Process) bool {
	env := proc.Environ(p.PID)
	root := environ.Get(env, "THOLE_HOME")
	if root == "" {
		return ws.Root == "" && environ.Get(env, "HOME") == os.Getenv("HOME")
	}
	return filepath.Clean(paths.Abs(proc.Dir(p.PID), root)) == ws.Root
}
