// Package locks has a lock for each of many things, such as sessions or branches.
package locks

import (
	"context"
	"sync"

	"golang.org/x/sync/semaphore"
)

// A Set has one lock for each key. Its zero value is ready to use.
type Set[K comparable] struct {
	locks sync.Map
}

// Lock waits until it has the key's lock, or until ctx ends. Waiters get the lock in the order in which they came.
func (s *Set[K]) Lock(ctx context.Context, key K) (unlock func(), err error) {
	lock := s.of(key)
	return func() { lock.Release(1) }, lock.Acquire(ctx, 1)
}

// TryLock takes the key's lock if it is free.
func (s *Set[K]) TryLock(key K) (unlock func(), ok bool) {
	lock := s.of(key)
	return func() { lock.Release(1) }, lock.TryAcquire(1)
}

func (s *Set[K]) of(key K) *semaphore.Weighted {
	lock, _ := s.locks.LoadOrStore(key, semaphore.NewWeighted(1))
	return lock.(*semaphore.Weighted)
}
