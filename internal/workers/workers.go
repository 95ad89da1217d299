// Package workers runs the goroutines that a type has to end when it closes.
package workers

import (
	"context"
	"sync"
)

// A Group is a set of goroutines that share a context. Unlike with a [sync.WaitGroup], it is safe to
// call Go while the group's owner is closing.
type Group struct {
	ctx    context.Context
	cancel context.CancelFunc

	mu      sync.Mutex
	running sync.WaitGroup
}

// WithContext returns a group and its context, which ends with parent or at [Group.Stop].
func WithContext(parent context.Context) (*Group, context.Context) {
	ctx, cancel := context.WithCancel(parent)
	return &Group{ctx: ctx, cancel: cancel}, ctx
}

// Go runs do in a goroutine, unless the group's context has ended.
func (g *Group) Go(do func()) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.ctx.Err() == nil {
		g.running.Go(do)
	}
}

// Stop ends the group's context.
func (g *Group) Stop() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.cancel()
}

// Wait blocks until all the goroutines have returned. Call [Group.Stop] first.
func (g *Group) Wait() { g.running.Wait() }
