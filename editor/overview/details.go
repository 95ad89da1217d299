package overview

import (
	"context"
	"crypto/sha256"
	"fmt"
	"sync"
	"time"

	"thole/internal/api"
	"thole/internal/wake"
	"thole/session/change"
)

const (
	// linger is how long a session's details are still kept up to date after its view has ended. Editors restart their
	// views often.
	linger = 3 * time.Second
	// maxLookups is how many sessions are looked at together.
	maxLookups = 4
	// maxPause is the longest pause between two rounds of lookups.
	maxPause = 300 * time.Millisecond
	// everySession is a session id that means all sessions.
	everySession api.SessionID = 0
)

// A detail is something about a session that takes work to look up.
type detail uint8

const (
	linesDetail detail = 1 << iota
	serversDetail
	allDetails = linesDetail | serversDetail
)

// details are what was last looked up about a session.
type details struct {
	unreviewed int
	lines      *api.ChangedLines
	digest     string
	servers    []api.Server
	verdict    *api.Verdict
}

// Follow is [api.OverviewFollow].
func (b *Board) Follow(ctx context.Context, _ api.Call, p api.OverviewFollowParams) (api.None, error) {
	b.countView(p.Only, 1)
	b.touch(p.Only, allDetails)
	<-ctx.Done()
	time.AfterFunc(linger, func() { b.countView(p.Only, -1) })
	return api.None{}, ctx.Err()
}

func (b *Board) countView(id api.SessionID, n int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.views[id] += n
	if b.views[id] == 0 {
		delete(b.views, id)
	}
	b.workAdded.Notify()
}

// Refresh is [api.OverviewRefresh]. It returns at once, and the overview is updated in the background.
func (b *Board) Refresh(_ context.Context, _ api.Call, p api.RefreshParams) (api.None, error) {
	if p.Path != "" {
		if s, ok := b.Owner(p.Path); ok {
			b.touch(s.ID, linesDetail)
		}
		return api.None{}, nil
	}
	b.mu.Lock()
	b.refreshed = true
	b.mu.Unlock()
	b.touch(everySession, allDetails)
	return api.None{}, nil
}

func (b *Board) inViewLocked(id api.SessionID) bool {
	return b.refreshed || b.views[everySession] > 0 || b.views[id] > 0
}

// touch wakes the watchers after a change in a session, and marks the given details as stale.
func (b *Board) touch(id api.SessionID, stale detail) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.changed.Notify()
	if stale != 0 && (id == everySession || b.inViewLocked(id)) {
		b.stale[id] |= stale
		b.workAdded.Notify()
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
		b.touch(everySession, allDetails) // This covers the events that were missed before the subscription.
		for e := range stream {
			b.touch(outdatedBy(e))
			if e.Type == api.EventTrustChanged {
				b.noteChange(everySession, change.Files)
			}
		}
		stop()
	}
}

// outdatedBy returns the details that an event may have changed. Changes of files come from [Sources.FollowFiles].
func outdatedBy(e api.Event) (api.SessionID, detail) {
	switch e.Type {
	case api.EventSessionOpened, api.EventSessionChanged, api.EventSessionClosed:
		return e.Session, allDetails
	case api.EventReviewChanged, api.EventRunTree:
		return e.Session, linesDetail
	case api.EventServerChanged, api.EventServersDeclared:
		return e.Session, serversDetail
	case api.EventTrustChanged: // Trust decides whether git's filters run.
		return everySession, linesDetail
	}
	return e.Session, 0
}

// A checkout is a session in one directory.
type checkout struct {
	id  api.SessionID
	dir string
}

// lookUp brings stale details up to date. It pauses after each round, so that constant changes do not take a whole core.
func (b *Board) lookUp(ctx context.Context) {
	following := map[checkout]func(){}
	defer func() {
		for _, stop := range following {
			stop()
		}
	}()
	for {
		select {
		case <-b.workAdded.Pending():
		case <-ctx.Done():
			return
		}
		started := time.Now()
		b.round(ctx, following)
		if !wake.Sleep(ctx, min(time.Since(started), maxPause)) {
			return
		}
	}
}

// round looks up the stale details of the sessions in view. It also starts to follow the files of those sessions, and
// stops following any others.
func (b *Board) round(ctx context.Context, following map[checkout]func()) {
	b.mu.Lock()
	stale := b.stale
	b.stale = map[api.SessionID]detail{}
	b.mu.Unlock()
	sessions, inView := b.Sessions(), map[checkout]api.Session{}
	b.mu.Lock()
	kept := map[api.SessionID]details{}
	for _, s := range sessions {
		if b.inViewLocked(s.ID) {
			inView[checkout{s.ID, s.Dir}], kept[s.ID] = s, b.details[s.ID]
		}
	}
	b.details = kept
	b.changed.Notify()
	b.mu.Unlock()

	for c, stop := range following {
		if _, ok := inView[c]; !ok {
			stop()
			delete(following, c)
		}
	}
	var lookups sync.WaitGroup
	defer lookups.Wait()
	lookups.Go(func() { b.measure(ctx, sessions) })
	slots := make(chan struct{}, maxLookups)
	for _, s := range sessions {
		c, due := checkout{s.ID, s.Dir}, stale[s.ID]|stale[everySession]
		if _, ok := inView[c]; !ok {
			continue
		}
		if following[c] == nil {
			due = serversDetail // FollowFiles reports a change at once, which marks the lines as stale.
			following[c] = b.FollowFiles(s.Dir, func(kind change.Kind) {
				b.noteChange(s.ID, kind)
				if kind&(change.Files|change.Head|change.DefaultBranch) != 0 {
					b.touch(s.ID, linesDetail)
				}
			})
		}
		if due != 0 {
			slots <- struct{}{}
			lookups.Go(func() {
				defer func() { <-slots }()
				b.update(ctx, s, due)
			})
		}
	}
}

// update looks up a session's stale details. It leaves out a detail that is unavailable, as when the folder is gone.
func (b *Board) update(ctx context.Context, s api.Session, stale detail) {
	b.mu.Lock()
	d := b.details[s.ID]
	b.mu.Unlock()
	if stale&linesDetail != 0 {
		c, err := b.Changes(ctx, s)
		d.lines, d.digest = nil, fmt.Sprintf("%.8x", sha256.Sum256(fmt.Appendf(nil, "%#v %v", c, err)))
		d.unreviewed = c.Unreviewed
		if err == nil && c.Base != "" {
			d.lines = &api.ChangedLines{Files: len(c.Files) + c.Omitted, Added: c.Added, Removed: c.Removed}
		}
		if b.Verdict != nil {
			d.verdict = b.Verdict(ctx, s)
		}
	}
	if stale&serversDetail != 0 {
		d.servers = b.Servers(s).Servers
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.details[s.ID] = d
	b.changed.Notify()
}
