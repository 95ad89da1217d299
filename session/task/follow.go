package task

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"thole/internal/api"
	"thole/session/task/spool"
)

const (
	// reconnectLimit is how long a caller on another machine has to reconnect after it has lost the link or this daemon.
	reconnectLimit = time.Minute
	// linkLossDelay is how long to wait, after a remote caller hangs up, to see whether its link was lost. The wait
	// is needed because a daemon that stops closes its calls just before it closes its links.
	linkLossDelay = 500 * time.Millisecond
	// leaveLimit is how long callers get to read the end of their runs before a forced stop.
	leaveLimit = 3 * time.Second
)

// Follow is [api.RunFollow].
func (ts *Tasks) Follow(ctx context.Context, call api.Call, p api.RunFollowParams) (api.RunReport, error) {
	r, record, err := ts.find(ctx, call, p.ID)
	if err != nil {
		return api.RunReport{}, err
	}
	ts.mu.Lock()
	f := ts.followers[p.ID]
	ts.mu.Unlock()
	if f == nil || f.Key != p.Key {
		return api.RunReport{}, fmt.Errorf("run %d can no longer be followed", p.ID)
	}
	if r == nil { // It ended while its caller was away.
		r = &run{ts: ts, rec: record, done: make(chan struct{})}
		close(r.done)
	}
	return ts.stream(ctx, call, f, r, [2]int64{p.Stdout, p.Stderr})
}

// stream passes on a run's output from the given positions, until the run has ended.
func (ts *Tasks) stream(ctx context.Context, call api.Call, f *follower, r *run, next [2]int64) (api.RunReport, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	callNumber := f.takeOver(cancel)
	err := call.Stream(api.RunChunk{ID: f.id, Key: f.Key, HasInput: !f.relaying()})
	if err == nil {
		err = f.send(ctx, call, r, next)
	}
	ts.workers.Go(func() {
		if err == nil { // Only the caller's hang-up shows that it has received everything.
			select {
			case <-call.Answered:
			case <-ts.ctx.Done():
			}
		}
		if call.LinkLost != nil && ts.await(call.LinkLost, linkLossDelay) { // The caller may reconnect.
			ts.await(nil, reconnectLimit)
		}
		ts.dismiss(f, callNumber)
	})
	return api.RunReport{Run: r.record().Run}, err
}

// readPiece returns the output at a position, or nothing if there is none yet. It reads larger pieces of output that
// will be masked, because masking a piece begins with a search for the project's secret files.
func readPiece(from *spool.Spool, position int64, masked bool) ([]byte, error) {
	piece, err := from.Read(position)
	piece = slices.Clip(piece) // It may be the spool's own memory.
	for more := piece; masked && err == nil && len(more) > 0 && len(piece) <= maxUnsent; {
		more, err = from.Read(position + int64(len(piece)))
		piece = append(piece, more...)
	}
	return piece, err
}

// send streams both spools to the caller from the positions in next, until the run has ended and all is sent.
func (f *follower) send(ctx context.Context, call api.Call, r *run, next [2]int64) error {
	for ended := false; ; {
		idle := true
		for i, from := range f.spools {
			data, err := readPiece(from, next[i], call.IsAgent())
			if err != nil {
				return fmt.Errorf("passing on the output of run %d: %w", f.id, err)
			}
			if len(data) == 0 {
				continue
			}
			idle = false
			next[i] += int64(len(data))
			chunk := api.RunChunk{Stdout: data, Next: next[i]}
			if i == stderr {
				chunk = api.RunChunk{Stderr: data, Next: next[i]}
			}
			if err := call.Stream(chunk); err != nil {
				return err
			}
			f.markSent(i, next[i])
		}
		if ended && idle {
			return nil
		}
		if ctx.Err() != nil && !ended {
			// A daemon that ends its panes and then stops must still send their callers the remaining output.
			if !r.ts.stopping() || !r.paneEnded() || !r.endsWithin(time.Second) {
				return ctx.Err()
			}
			ended = true
		} else if idle {
			select {
			case <-f.grew.Pending():
			case <-r.done:
				ended = true
			case <-ctx.Done():
			}
		}
	}
}

// AwaitCallers waits for at most leaveLimit until all followers have gone. A caller that loses the daemon before it has
// heard of its run's end would start another daemon to ask for it.
func (ts *Tasks) AwaitCallers() {
	ts.mu.Lock()
	followers := slices.Collect(maps.Values(ts.followers))
	ts.mu.Unlock()
	deadline := time.Now().Add(leaveLimit)
	for _, f := range followers {
		ts.await(f.gone, time.Until(deadline))
	}
}

// await waits for an event, and reports whether it came. It gives up after limit, or when the daemon stops. With a nil
// event it only sleeps.
func (ts *Tasks) await(event <-chan struct{}, limit time.Duration) bool {
	select {
	case <-event:
		return true
	case <-time.After(limit):
	case <-ts.ctx.Done():
	}
	return false
}

// awaitReconnect dismisses a follower that an earlier daemon left, unless its caller reconnects. A local caller has no
// time limit: it may be blocked writing to a slow reader, and cannot notice the restart meanwhile.
func (ts *Tasks) awaitReconnect(f *follower) {
	if f.Caller.PID == 0 || f.Caller.AwaitExit(ts.ctx) != nil {
		ts.await(nil, reconnectLimit)
	}
	ts.dismiss(f, 0)
}

// dismiss ends the run of a caller who has gone, and removes the follower. It does nothing if the
// caller has called again since the call with that number, or if the daemon itself is stopping.
func (ts *Tasks) dismiss(f *follower, callNumber int) {
	if ts.stopping() || !f.leave(callNumber) {
		return
	}
	ts.mu.Lock()
	delete(ts.followers, f.id)
	r := ts.live[f.id]
	ts.mu.Unlock()
	switch {
	case r == nil:
	case r.paneEnded(): // The task's background processes stay, and its recording may still need the spools.
		ts.await(r.done, reconnectLimit)
	default:
		if err := ts.end(ts.ctx, r, gaveUp); err != nil && !errors.Is(err, context.Canceled) {
			ts.opts.Log.Warn("ending a run whose caller has gone", "run", f.id, "error", err)
		}
	}
	f.remove()
}
