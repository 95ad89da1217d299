// Package events owns the daemon's one stream of state changes.
package events

import (
	"sync"
	"time"

	"thole/internal/api"
)

// backlog is how far a subscriber may fall behind before it is cut off.
const backlog = 4096

// A Bus hands each event to every subscriber, in order. Its zero value is ready to use.
type Bus struct {
	mu          sync.Mutex
	subscribers map[chan api.Event]struct{}
}

// Publish sets the time of e and sends it. It never blocks, so it may be called with a lock held.
func (b *Bus) Publish(e api.Event) {
	e.Time = time.Now()
	b.mu.Lock()
	defer b.mu.Unlock()
	for ch := range b.subscribers {
		select {
		case ch <- e:
		default:
			b.dropLocked(ch)
		}
	}
}

// Subscribe returns the events published from now on. The channel is closed by cancel, or when the
// subscriber has fallen so far behind that it would miss one.
func (b *Bus) Subscribe() (events <-chan api.Event, cancel func()) {
	ch := make(chan api.Event, backlog)
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.subscribers == nil {
		b.subscribers = map[chan api.Event]struct{}{}
	}
	b.subscribers[ch] = struct{}{}
	return ch, func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.dropLocked(ch)
	}
}

func (b *Bus) dropLocked(ch chan api.Event) {
	if _, ok := b.subscribers[ch]; ok {
		delete(b.subscribers, ch)
		close(ch)
	}
}
