// Package wake lets goroutines wait until some state has changed.
package wake

import (
	"context"
	"sync"
	"time"
)

// A Signal wakes the goroutines that wait for a change. Its zero value is ready to use.
type Signal struct {
	mu      sync.Mutex
	next    chan struct{}
	pending chan struct{}
}

// Next returns a channel that is closed at the next [Signal.Notify]. Any number of goroutines may wait on it.
// A waiter calls Next first and reads the state afterwards, so it cannot miss a change in between.
func (s *Signal) Next() <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.next == nil {
		s.next = make(chan struct{})
	}
	return s.next
}

// Pending is for a signal that only one goroutine waits on. Its channel has a value if [Signal.Notify] has
// been called since the last value was received. Unlike [Signal.Next], it does not allocate for each change.
func (s *Signal) Pending() <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.pendingLocked()
}

func (s *Signal) pendingLocked() chan struct{} {
	if s.pending == nil {
		s.pending = make(chan struct{}, 1)
	}
	return s.pending
}

// Notify says that the state has changed. It never blocks, so it may be called with a lock held.
func (s *Signal) Notify() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.next != nil {
		close(s.next)
		s.next = nil
	}
	select {
	case s.pendingLocked() <- struct{}{}:
	default:
	}
}

// A Debouncer turns a burst of changes into one wake-up for one goroutine.
type Debouncer struct {
	// Quiet is how long there must be no change for a burst to end.
	Quiet time.Duration
	// Limit, unless it is zero, is how long further changes can prolong a burst.
	Limit time.Duration

	settled Signal

	mu    sync.Mutex
	timer *time.Timer
	began time.Time
}

// Notify records a change. It never blocks.
func (d *Debouncer) Notify() {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.timer == nil {
		d.began, d.timer = time.Now(), time.AfterFunc(d.Quiet, d.endBurst)
	} else if d.Limit == 0 || time.Since(d.began) < d.Limit {
		d.timer.Reset(d.Quiet)
	}
}

func (d *Debouncer) endBurst() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.timer = nil
	d.settled.Notify()
}

// Settled returns a channel that has a value once a burst has ended.
func (d *Debouncer) Settled() <-chan struct{} { return d.settled.Pending() }

// Sleep waits for d to pass. It reports false if ctx ends first.
func Sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
