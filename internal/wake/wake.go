// Package wake lets goroutines wait until some state has changed.
package wake

import "sync"

// A Signal wakes everyone who waits for the next change. Its zero value is ready to use.
//
// A waiter calls [Signal.Next] first and reads the state afterwards, so it cannot miss a change in between.
type Signal struct {
	mu   sync.Mutex
	next chan struct{}
}

// Next returns a channel that is closed at the next [Signal.Notify].
func (s *Signal) Next() <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.next == nil {
		s.next = make(chan struct{})
	}
	return s.next
}

// Notify says that the state has changed. It never blocks, so it may be called with a lock held.
func (s *Signal) Notify() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.next != nil {
		close(s.next)
		s.next = nil
	}
}
