// Package order keeps one connection's related calls in the order in which they were sent, although each call runs
// in a goroutine of its own and may wait for an approval.
//
// The connection's reader gives each call a place with [Queue.Add]. The dispatcher puts the call in a lane with
// [SetLane], and later lets it [Await] the earlier calls of that lane. An operation calls [Leave] before a long
// wait. All of these do nothing for a call that has no place.
package order

import (
	"context"
	"slices"
	"sync"
	"time"

	"thole/internal/wake"
)

// A Queue holds the unfinished calls of one connection. The zero value is empty.
type Queue struct {
	changed wake.Signal

	mu     sync.Mutex
	places []*place
}

type place struct {
	queue *Queue
	sent  time.Time
	// lane is empty until it is known. The queue's lock guards it.
	lane string
}

type placeKey struct{}

// Add puts a call at the end of the queue. The call must [Leave] with the returned context when it ends.
func (q *Queue) Add(ctx context.Context) context.Context {
	p := &place{queue: q, sent: time.Now()}
	q.mu.Lock()
	defer q.mu.Unlock()
	q.places = append(q.places, p)
	return context.WithValue(ctx, placeKey{}, p)
}

// SetLane says which calls this one must not overtake: those of the same lane. With an empty lane it leaves the queue.
func SetLane(ctx context.Context, lane string) {
	p, ok := ctx.Value(placeKey{}).(*place)
	if !ok {
		return
	}
	q := p.queue
	q.mu.Lock()
	p.lane = lane
	if lane == "" {
		q.places = slices.DeleteFunc(q.places, func(other *place) bool { return other == p })
	}
	q.mu.Unlock()
	q.changed.Notify()
}

// Leave lets the calls behind this one go ahead.
func Leave(ctx context.Context) { SetLane(ctx, "") }

// Await waits until every earlier call has left the queue, or is known to be in another lane.
func Await(ctx context.Context) error {
	p, ok := ctx.Value(placeKey{}).(*place)
	for ok {
		changed := p.queue.changed.Next()
		if p.isFirst() {
			break
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

func (p *place) isFirst() bool {
	q := p.queue
	q.mu.Lock()
	defer q.mu.Unlock()
	earlier := q.places[:max(slices.Index(q.places, p), 0)]
	return !slices.ContainsFunc(earlier, func(other *place) bool { return other.lane == "" || other.lane == p.lane })
}

// Sent returns when the call arrived, or the present time if it has no place.
func Sent(ctx context.Context) time.Time {
	if p, ok := ctx.Value(placeKey{}).(*place); ok {
		return p.sent
	}
	return time.Now()
}
