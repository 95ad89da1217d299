package terminal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"thole/internal/api"
	"thole/internal/proc"
	"thole/internal/text"
)

const (
	// killGrace is how long processes get to end by themselves.
	killGrace = 3 * time.Second
	// reportLimit is how long the keeper gets to report the exit of a process that has been killed.
	reportLimit = 5 * time.Second
	// If a process ends within shutdownWindow of its keeper's death, Thole assumes that the machine is
	// shutting down.
	shutdownWindow = 5 * time.Second
	// An ended pane stays readable for keepEnded, unless maxEnded others have ended since.
	keepEnded = 10 * time.Minute
	maxEnded  = 64
	// expiryDelay lets panes that end together share one scan of the process table.
	expiryDelay = 100 * time.Millisecond
)

// Wait waits for a pane to end and returns its exit code. If the daemon stops first, it returns
// [context.Canceled] and the pane keeps running.
func (ps *Panes) Wait(ctx context.Context, id api.PaneID) (int, error) {
	p, err := ps.find(id)
	if err != nil {
		return 0, err
	}
	select {
	case <-p.done:
	case <-ctx.Done():
	case <-ps.ctx.Done():
	}
	if p.hasEnded() {
		return *p.describe().ExitCode, nil
	}
	return 0, cmp.Or(ctx.Err(), ps.ctx.Err())
}

// Kill ends a pane and all its processes, including those that an ended pane left running, and waits
// until they are gone. Shared servers are spared. Cancelling ctx does not stop the kill, because the caller
// may be one of those processes.
func (ps *Panes) Kill(ctx context.Context, id api.PaneID) error {
	p, err := ps.find(id)
	if err != nil {
		return err
	}
	return ps.kill(ctx, p)
}

func (ps *Panes) kill(ctx context.Context, panes ...*pane) error {
	for _, p := range panes {
		p.killing.Store(true)
	}
	if err := proc.EndAll(context.WithoutCancel(ctx), killGrace, treesOf(panes)...); err != nil {
		return err
	}
	for _, p := range panes {
		p.markKilled()
	}
	for _, p := range panes {
		select {
		case <-p.done:
		case <-ps.ctx.Done():
		}
	}
	return nil
}

func treesOf(panes []*pane) []proc.Tree {
	trees := make([]proc.Tree, len(panes))
	for i, p := range panes {
		trees[i] = p.tree
	}
	return trees
}

// KillSession kills every pane of a session, as [Panes.Kill] does. Session 0 means all sessions.
func (ps *Panes) KillSession(ctx context.Context, session api.SessionID) error {
	_, err := ps.TakeLost(context.WithoutCancel(ctx), session)
	panes := slices.DeleteFunc(ps.all(), func(p *pane) bool { return session != 0 && p.describe().SessionID != session })
	return errors.Join(ps.kill(ctx, panes...), err)
}

// PrepareStop makes sure that no pane outlives the daemon. With force it kills the live panes, and otherwise it fails
// if there are any. Once it has succeeded, no pane can start.
func (ps *Panes) PrepareStop(ctx context.Context, force bool) (err error) {
	ps.launching.Lock() // A pane that is starting must be counted too.
	live := len(ps.Live(0))
	if force || live == 0 {
		ps.stopping.Store(true)
	}
	ps.launching.Unlock()
	if force {
		err = ps.KillSession(ctx, 0)
		ps.stopping.Store(err == nil)
	} else if live > 0 {
		err = fmt.Errorf("stopping would end %s; `thole daemon restart` keeps them, and `thole daemon stop --force` ends them", text.Count(live, "live pane"))
	}
	return err
}

// awaitExit ends the pane when its first process does.
func (p *pane) awaitExit() {
	killed := p.killed.Done()
	var overdue <-chan time.Time
	for {
		select {
		case code, reported := <-p.exit:
			if reported {
				p.end(code, true)
			} else {
				p.awaitOrphan()
			}
			return
		case <-killed:
			p.ps.keepers.Wake(p.id)
			killed, overdue = nil, time.After(reportLimit)
		case <-overdue:
			p.end(api.ExitUnknown, true)
			return
		case <-p.ps.ctx.Done():
			return
		}
	}
}

// awaitOrphan is awaitExit for a process whose keeper has died. Only a parent can learn the exit code.
func (p *pane) awaitOrphan() {
	ctx, since := p.ps.ctx, time.Now()
	root := proc.Process{PID: p.tree.Root, Started: p.tree.Started}
	for root.AwaitExit(ctx) != nil { // It fails if the daemon is out of descriptors.
		select {
		case <-time.After(250 * time.Millisecond):
		case <-ctx.Done():
			return
		}
	}
	// A system shutdown ends the keeper and the panes together. Those panes stay recorded as running,
	// so that they can be started again.
	p.end(api.ExitUnknown, p.killing.Load() || time.Since(since) > shutdownWindow)
}

func (p *pane) end(code int, record bool) {
	ps, now := p.ps, time.Now()
	p.drain()
	p.stopReading()
	if p.beforeEnd != nil {
		p.beforeEnd()
	}
	var err error
	if record {
		err = ps.endRow(context.WithoutCancel(ps.ctx), p, code, now)
	}
	p.mu.Lock()
	p.info.ExitCode, p.endedAt = &code, now
	close(p.done)
	p.publishLocked(api.EventPaneEnded)
	p.mu.Unlock()
	if err != nil {
		ps.opts.Log.Error("recording a pane's end", "pane", p.id, "error", err)
	}
	// If the disk is full, keep trying. Until the exit code is recorded, the keeper holds it for the next
	// daemon.
	for pause := 100 * time.Millisecond; err != nil; pause = min(2*pause, time.Minute) {
		select {
		case <-time.After(pause):
		case <-ps.ctx.Done():
			return
		}
		err = ps.endRow(context.WithoutCancel(ps.ctx), p, code, now)
	}
	ps.keepers.Release(p.id)
}

// followEvents updates the panes when a session is renamed, and expires ended panes.
func (ps *Panes) followEvents(changes <-chan api.Event, unsubscribe func()) {
	defer func() { unsubscribe() }()
	expiry, due := time.NewTimer(0), true
	for {
		select {
		case <-ps.ctx.Done():
			return
		case <-expiry.C:
			due = false
			ps.expire(expiry)
		case e, ok := <-changes:
			if !ok {
				changes, unsubscribe = ps.opts.Events.Subscribe()
				expiry.Reset(expiryDelay)
			} else if session, ok := e.Data.(api.Session); ok {
				ps.rename(session)
			} else if e.Type == api.EventPaneEnded && !due {
				due = true
				expiry.Reset(expiryDelay)
			}
		}
	}
}

// expire forgets the panes that ended long ago. It keeps a pane that left processes running, so that
// closing the session still ends them.
func (ps *Panes) expire(again *time.Timer) {
	ended := slices.DeleteFunc(ps.all(), func(p *pane) bool { return !p.hasEnded() })
	slices.SortFunc(ended, func(a, b *pane) int { return b.endedAt.Compare(a.endedAt) })
	var old []*pane
	for newer, p := range ended {
		again.Reset(keepEnded / 2)
		if newer >= maxEnded || time.Since(p.endedAt) >= keepEnded {
			old = append(old, p)
		}
	}
	table, err := proc.Scan(treesOf(old)...)
	for _, p := range old {
		if err != nil || ps.ctx.Err() != nil || len(table.PIDs(p.tree)) > 0 {
			continue
		}
		ps.mu.Lock()
		delete(ps.panes, p.id)
		ps.mu.Unlock()
		if err := errors.Join(ps.deleteRow(ps.ctx, p.id), os.RemoveAll(p.journal.path)); err != nil {
			ps.opts.Log.Warn("forgetting a pane", "pane", p.id, "error", err)
		}
	}
}
