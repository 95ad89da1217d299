package overview

import (
	"context"
	"sync"

	"thole/internal/api"
	"thole/session/change"
	"thole/session/standing"
)

// Standings works out where sessions stand. See the package session/standing.
type Standings interface {
	Measure(context.Context, api.Session, standing.Stale)
	Compare(context.Context, []api.Session) map[api.SessionID]api.Standing
}

// noteChange records a change in a checkout for the next round of standings.
func (b *Board) noteChange(id api.SessionID, kind change.Kind) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.unmeasured[id] |= kind
	b.workAdded.Notify()
}

// measure brings the standings up to date, but only while a view shows every session. At other times the changes
// accumulate in b.unmeasured.
func (b *Board) measure(ctx context.Context, sessions []api.Session) {
	b.mu.Lock()
	if b.Standings == nil || !b.inViewLocked(everySession) {
		for id := range b.standings { // They must be measured again before they are shown.
			b.unmeasured[id] = change.Everything
		}
		b.standings = nil
		b.mu.Unlock()
		return
	}
	due := b.unmeasured
	b.unmeasured = map[api.SessionID]change.Kind{}
	known := b.standings
	b.mu.Unlock()

	var measured []api.Session
	var running sync.WaitGroup
	slots := make(chan struct{}, maxLookups)
	for _, s := range sessions {
		kind := due[s.ID] | due[everySession]
		if _, ok := known[s.ID]; ok || kind != 0 {
			measured = append(measured, s)
		}
		if kind != 0 {
			slots <- struct{}{}
			running.Go(func() {
				defer func() { <-slots }()
				b.Standings.Measure(ctx, s, standing.Stale{Refs: kind != change.Files, Work: kind&(change.Files|change.Head) != 0})
			})
		}
	}
	running.Wait()
	standings := b.Standings.Compare(ctx, measured)
	b.mu.Lock()
	defer b.mu.Unlock()
	b.standings = standings
	b.changed.Notify()
}
