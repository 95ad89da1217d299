// Package baton owns the lock for work that waits on something outside the daemon.
package baton

import "context"

// A Baton is held by one goroutine at a time, and granted in the order of asking. Waiting for it can be cancelled.
type Baton chan struct{}

// New returns a baton that nobody holds.
func New() Baton { return make(Baton, 1) }

// Take waits for the baton, or returns the cause of the context's end.
func (b Baton) Take(ctx context.Context) error {
	select {
	case b <- struct{}{}:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// Pass gives the baton up.
func (b Baton) Pass() { <-b }
