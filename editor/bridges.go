package editor

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"thole/internal/files"
	"thole/internal/proc"
)

// An editor's `thole lsp` process, its bridge, outlives the daemon and then joins the next one. Each
// bridge is recorded on disk, so that the next daemon knows which editors it has yet to hear from.

const (
	// reconnectLimit is how long a close waits for a bridge that is running but not connected.
	reconnectLimit = 5 * time.Second
	reconnectPoll  = 10 * time.Millisecond
	// bridgeRecord is the name of a bridge's record, an empty file: the process's id and start time.
	bridgeRecord = "%d-%d"
)

// LoadBridges reads which editors were connected to earlier daemons.
func (ws *Windows) LoadBridges() {
	records, err := os.ReadDir(ws.BridgeDir)
	if err != nil {
		// No editor has connected yet, or only to a daemon of release 0.1.0, which kept no records.
		running := ws.runningBridges()
		ws.mu.Lock()
		ws.unrecorded, ws.unrecordedUntil = running, time.Now().Add(reconnectLimit)
		ws.mu.Unlock()
	}
	for _, record := range records {
		var p proc.Process
		if _, err := fmt.Sscanf(record.Name(), bridgeRecord, &p.PID, &p.Started); err == nil {
			ws.mu.Lock()
			ws.bridges = append(ws.bridges, p)
			ws.mu.Unlock()
		}
	}
	ws.forgetEndedBridges()
}

func (ws *Windows) bridgeFile(p proc.Process) string {
	return filepath.Join(ws.BridgeDir, fmt.Sprintf(bridgeRecord, p.PID, p.Started))
}

// recordBridge notes the bridge of an editor that is connecting.
func (ws *Windows) recordBridge(pid int) {
	ws.forgetEndedBridges()
	found, err := proc.Get(pid)
	if err != nil {
		return // It has ended already.
	}
	p := proc.Process{PID: found.PID, Started: found.Started}
	ws.mu.Lock()
	if !slices.Contains(ws.bridges, p) {
		ws.bridges = append(ws.bridges, p)
	}
	ws.mu.Unlock()
	if err := files.Replace(ws.bridgeFile(p), nil, 0o600); err != nil {
		ws.Log.Warn("recording a connected editor", "error", err)
	}
}

func (ws *Windows) forgetEndedBridges() {
	ws.mu.Lock()
	bridges := slices.Clone(ws.bridges)
	ws.mu.Unlock()
	for _, p := range slices.DeleteFunc(bridges, proc.Process.Lives) {
		ws.mu.Lock()
		ws.bridges = slices.DeleteFunc(ws.bridges, func(other proc.Process) bool { return other == p })
		ws.mu.Unlock()
		_ = os.Remove(ws.bridgeFile(p)) // The next daemon tries again.
	}
}

// awaitBridges waits until every running bridge has its window. It returns those that still have none.
func (ws *Windows) awaitBridges(ctx context.Context) []proc.Process {
	limit := time.After(reconnectLimit)
	for {
		ws.forgetEndedBridges()
		ws.mu.Lock()
		if time.Now().After(ws.unrecordedUntil) {
			ws.unrecorded = nil
		}
		missing := slices.DeleteFunc(slices.Concat(ws.bridges, ws.unrecorded), func(p proc.Process) bool {
			return !p.Lives() || slices.ContainsFunc(ws.list, func(w *window) bool { return !w.far && w.bridge == p.PID })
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
