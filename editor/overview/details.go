package overview

import (
	"context"
	"sync"
	"time"

	"thole/internal/api"
)

// recount is how often the changed lines of a busy session are counted. Watching every file of every worktree
// would cost far more.
const recount = 5 * time.Second

// A detail is something about a session that takes work to look up.
type detail uint8

const (
	linesDetail detail = 1 << iota
	serversDetail
)

// Refresh is [api.OverviewRefresh]. It returns at once; the overview follows.
func (b *Board) Refresh(_ context.Context, _ api.Call, p api.RefreshParams) (api.None, error) {
	if p.Path != "" {
		if s, ok := b.Owner(p.Path); ok {
			b.touch(s.ID, linesDetail)
		}
		return api.None{}, nil
	}
	b.mu.Lock()
	b.wanted = true
	b.mu.Unlock()
	for _, s := range b.Sessions() {
		b.touch(s.ID, linesDetail|serversDetail)
	}
	return api.None{}, nil
}

// touch wakes the watchers after a change in a session, and marks the details that may now be out of date.
func (b *Board) touch(id api.SessionID, stale detail) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.changed.Notify()
	if b.wanted && stale != 0 {
		b.stale[id] |= stale
		b.staleAdded.Notify()
	}
}

// Run follows the daemon's events until ctx ends.
func (b *Board) Run(ctx context.Context) {
	var worker sync.WaitGroup
	defer worker.Wait()
	worker.Go(func() { b.lookUp(ctx) })
	for ctx.Err() == nil {
		stream, cancel := b.Bus.Subscribe()
		stop := context.AfterFunc(ctx, cancel)
		b.touch(0, 0) // This covers the events that were missed before the subscription.
		states := map[api.PaneID]api.PaneState{}
		for e := range stream {
			b.touch(e.Session, b.outdatedBy(e, states))
		}
		stop()
	}
}

// outdatedBy returns the details that an event may have changed. It records each pane's last state in states.
func (b *Board) outdatedBy(e api.Event, states map[api.PaneID]api.PaneState) detail {
	switch e.Type {
	case api.EventSessionOpened:
		return linesDetail | serversDetail
	case api.EventSessionChanged, api.EventRunEnded:
		return linesDetail
	case api.EventServerChanged, api.EventServersDeclared:
		return serversDetail
	case api.EventPaneEnded:
		delete(states, e.Pane)
		return linesDetail
	case api.EventPaneChanged:
		if pane, ok := e.Data.(api.Pane); ok && pane.Kind != api.PaneServer && states[e.Pane] != pane.State {
			states[e.Pane] = pane.State
			return linesDetail
		}
	case api.EventSessionClosed:
		b.mu.Lock()
		defer b.mu.Unlock()
		delete(b.lines, e.Session)
		delete(b.servers, e.Session)
	}
	return 0
}

// lookUp brings stale details up to date, one session at a time. After each session it pauses for as long as the
// work took, so that a hundred sessions do not overload the machine.
func (b *Board) lookUp(ctx context.Context) {
	var again <-chan time.Time
	for {
		due := false
		select {
		case <-b.staleAdded.Pending():
		case <-again:
			again, due = nil, true
		case <-ctx.Done():
			return
		}
		b.mu.Lock()
		stale, wanted := b.stale, b.wanted
		b.stale = map[api.SessionID]detail{}
		b.mu.Unlock()
		for _, s := range b.Sessions() {
			if wanted && stateOf(b.Tabs(s)) == api.PaneBusy {
				if due {
					stale[s.ID] |= linesDetail
				}
				if again == nil {
					again = time.After(recount)
				}
			}
			if stale[s.ID] == 0 {
				continue
			}
			started := time.Now()
			b.update(ctx, s, stale[s.ID])
			select {
			case <-time.After(time.Since(started)):
			case <-ctx.Done():
				return
			}
		}
	}
}

// update looks up a session's stale details. It leaves out a detail that is unavailable, as when the folder is gone.
func (b *Board) update(ctx context.Context, s api.Session, stale detail) {
	var lines *api.ChangedLines
	var servers api.Servers
	if stale&linesDetail != 0 {
		if c, err := b.Changes(ctx, s); err == nil && c.Base != "" {
			lines = &api.ChangedLines{Files: len(c.Files) + c.Omitted, Added: c.Added, Removed: c.Removed}
		}
	}
	if stale&serversDetail != 0 {
		servers = b.Servers(s)
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if stale&linesDetail != 0 {
		b.lines[s.ID] = lines
	}
	if stale&serversDetail != 0 {
		b.servers[s.ID] = servers.Servers
	}
	b.changed.Notify()
}
