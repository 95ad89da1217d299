package browser

import (
	"sync"

	"thole/internal/api"
)

// Uncaught returns the uncaught exceptions and rejections of the session's pages. unseen has the errors that no answer
// has shown to an agent, and seen has the rest. Each is one line that is safe inside [api.PageTag]. It never waits for
// Chromium.
func (b *Browser) Uncaught(id api.SessionID) (unseen, seen []string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	p := b.profiles[id]
	if p == nil {
		return nil, nil
	}
	mask := sync.OnceValue(func() *trafficMask { return p.maskLocked(nil) })
	for _, t := range p.tabs {
		reported := 0
		for key, caller := range p.callers {
			if key != userKey && caller.tab == t {
				reported = max(reported, caller.reported)
			}
		}
		for _, e := range t.console {
			if !e.uncaught {
				continue
			}
			line := forgedTag.ReplaceAllString(e.message(mask()), `<\$1`)
			if e.number > max(reported, t.lastOldEntry) {
				unseen = append(unseen, line)
			} else {
				seen = append(seen, line)
			}
		}
	}
	return unseen, seen
}
