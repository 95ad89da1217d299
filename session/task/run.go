package task

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"sync"
	"syscall"
	"time"

	"thole/internal/api"
	"thole/internal/plain"
	"thole/internal/text"
	"thole/session/task/history"
)

// pipedLabel ends the label of a pane whose standard streams are pipes to this daemon.
const pipedLabel = " on pipes"

func label(id api.RunID) string { return fmt.Sprint("run ", id) }

// A run is one whose end is not in the history yet.
type run struct {
	ts *Tasks
	// follower and pipes are nil unless the caller asked for them.
	follower *follower
	pipes    *pipes
	// done is closed once it has ended.
	done chan struct{}

	// writing puts the pieces of output in one order.
	writing sync.Mutex
	output  *history.Output

	mu  sync.Mutex
	rec history.Record
	pid int
	// latest is the end of the output, for progress.
	latest []byte
}

func (ts *Tasks) newRun(record history.Record) (*run, error) {
	output, err := ts.history.Append(record.ID)
	if err != nil {
		return nil, fmt.Errorf("keeping its output: %w", err)
	}
	return &run{ts: ts, rec: record, output: output, done: make(chan struct{})}, nil
}

func (r *run) record() history.Record {
	r.mu.Lock()
	defer r.mu.Unlock()
	record := r.rec
	record.Seconds = history.Seconds(record.Run)
	return record
}

// Write takes what the task prints on its terminal.
func (r *run) Write(p []byte) (int, error) {
	r.take(p, false)
	return len(p), nil
}

// take keeps a piece of output and passes it on. A full disk stops only the keeping.
func (r *run) take(p []byte, stderr bool) {
	r.mu.Lock()
	r.latest = append(r.latest[max(len(r.latest)-512, 0):], p[max(len(p)-512, 0):]...)
	r.mu.Unlock()
	r.writing.Lock()
	defer r.writing.Unlock()
	if r.output != nil {
		if _, err := r.output.Write(p); err != nil {
			r.ts.opts.Log.Error("keeping a run's output", "run", r.record().ID, "error", err)
			r.output.Close()
			r.output = nil
		}
	}
	if r.follower != nil {
		r.follower.send(r, p, stderr)
	}
}

// release closes the run's files.
func (r *run) release() {
	if r.pipes != nil {
		r.pipes.close()
	}
	r.writing.Lock()
	defer r.writing.Unlock()
	if r.output != nil {
		r.output.Close()
		r.output = nil
	}
}

// await waits for the end, for at most wait, and streams progress meanwhile.
func (r *run) await(ctx context.Context, call api.Call, wait time.Duration) error {
	for limit, tick := time.After(wait), time.Tick(progressEvery); ; {
		if call.Stream != nil {
			if err := call.Stream(r.progress()); err != nil {
				return err
			}
		}
		select {
		case <-tick:
		case <-r.done:
			return nil
		case <-limit:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (r *run) progress() string {
	var shown strings.Builder
	lines := plain.NewWriter(&shown)
	r.mu.Lock()
	defer r.mu.Unlock()
	_, _ = lines.Write(r.latest) // A Builder takes everything.
	last := strings.TrimSpace(shown.String() + lines.Pending())
	last = text.Shorten(last[strings.LastIndexByte(last, '\n')+1:], 200)
	return strings.TrimSuffix(fmt.Sprintf("run %d, %s, %.0fs: %s", r.rec.ID, text.Line(r.rec.Task), time.Since(r.rec.Started).Seconds(), last), ": ")
}

// track records the run's end when its pane ends.
func (ts *Tasks) track(r *run) {
	record := r.record()
	ts.mu.Lock()
	ts.live[record.ID] = r
	ts.mu.Unlock()
	ts.spawn(func() {
		if r.pipes != nil {
			r.pipes.copy(r, record.Pane)
		}
		code, err := ts.opts.Panes.Wait(ts.ctx, record.Pane)
		if err == nil {
			ts.finish(r, code)
			ts.prune()
		} else if r.pipes != nil {
			r.release()
		}
	})
}

func (ts *Tasks) finish(r *run, code int) {
	now := time.Now()
	r.release()
	record := r.record()
	if record.Ended.IsZero() {
		record.Ended = now
	}
	record.ExitCode = &code
	switch signal := syscall.Signal(code - 128); {
	case code == api.ExitUnknown:
		record.Status, record.ExitCode, record.Reason = api.RunInterrupted, nil, "its process was lost in a crash or a shutdown"
	case record.Reason != "":
		record.Status = api.RunCancelled
	case signal == syscall.SIGINT || signal == syscall.SIGTERM || signal == syscall.SIGHUP:
		record.Status, record.Reason = api.RunCancelled, "a signal ended it: "+signal.String()
	case code == 0:
		record.Status = api.RunPassed
	default:
		record.Status = api.RunFailed
		output, _ := ts.history.Text(record.ID) // Whoever asks for the output gets the error.
		record.Errors = findLocations(output, record.SessionDir, record.Dir)
	}
	saved := ts.save(record)
	r.mu.Lock()
	r.rec = record
	r.mu.Unlock()
	ts.publish(api.EventRunEnded, record.Run)
	close(r.done)
	// On a full disk, the end is answered from memory until there is room for it.
	for pause := 100 * time.Millisecond; !saved && ts.ctx.Err() == nil; pause = min(2*pause, time.Minute) {
		select {
		case <-time.After(pause):
		case <-ts.ctx.Done():
		}
		saved = ts.save(record)
	}
	ts.mu.Lock()
	delete(ts.live, record.ID)
	ts.mu.Unlock()
}

func (ts *Tasks) save(record history.Record) (saved bool) {
	err := ts.history.Update(context.WithoutCancel(ts.ctx), record)
	if err != nil {
		ts.opts.Log.Error("recording a run", "run", record.ID, "error", err)
	}
	return err == nil
}

func (ts *Tasks) publish(kind api.EventType, r api.Run) {
	r.Seconds = history.Seconds(r)
	ts.opts.Events.Publish(api.Event{Type: kind, Session: r.SessionID, Pane: r.Pane, Data: r})
}

func (ts *Tasks) running(id api.RunID) *run {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	return ts.live[id]
}

// adopt goes on recording the runs whose panes outlived the last daemon. The rest were interrupted.
func (ts *Tasks) adopt() error {
	records, err := ts.history.List(ts.ctx, history.Filter{Status: api.RunRunning})
	if err != nil {
		return fmt.Errorf("loading the runs: %w", err)
	}
	for _, record := range records {
		lastSign := cmp.Or(ts.history.LastOutput(record.ID), record.Started)
		if lastSign.Before(record.Started) {
			lastSign = record.Started
		}
		record.Pane = 0
		for _, pane := range ts.opts.Panes.All() {
			switch pane.Label {
			case label(record.ID):
				if record.Pane = pane.ID; pane.ExitCode != nil {
					record.Ended = lastSign
				}
			case label(record.ID) + pipedLabel: // Nobody reads what it prints any more.
				ts.spawn(func() { _ = ts.opts.Panes.Kill(ts.ctx, pane.ID) }) // If it stays, `thole list` shows it.
			}
		}
		if record.Pane == 0 {
			record.Status, record.Ended, record.Reason = api.RunInterrupted, lastSign, "the daemon or the machine went down while it ran"
			ts.save(record)
			continue
		}
		r, err := ts.newRun(record)
		if err != nil {
			return err
		}
		if err := ts.opts.Panes.Tap(record.Pane, r); err != nil {
			return err
		}
		ts.track(r)
	}
	return nil
}

// Cancel is [api.RunCancel]. It returns once all the run's processes are gone.
func (ts *Tasks) Cancel(ctx context.Context, call api.Call, p api.RunParams) (api.Run, error) {
	r := ts.running(p.ID)
	record, err := ts.find(ctx, call, p.ID)
	if err != nil || r == nil {
		return record.Run, err
	}
	if record.Agent != call.Agent || record.Conversation != call.Conversation {
		detail := fmt.Sprintf("cancel run %d (%s), which %s started", record.ID, record.Command, cmp.Or(record.Agent, "the user"))
		if err := ts.opts.Approvals.Require(ctx, call, api.ScopeControl, detail); err != nil {
			return api.Run{}, err
		}
	}
	err = ts.end(ctx, r, cmp.Or(call.Agent, "the user")+" cancelled it")
	return r.record().Run, err
}

// end ends a run's processes, also if ctx has ended, and waits until that is recorded.
func (ts *Tasks) end(ctx context.Context, r *run, reason string) error {
	r.mu.Lock()
	if r.rec.Status == api.RunRunning {
		r.rec.Reason = cmp.Or(r.rec.Reason, reason)
	}
	pane := r.rec.Pane
	r.mu.Unlock()
	if err := ts.opts.Panes.Kill(ctx, pane); err != nil {
		return err
	}
	select {
	case <-r.done:
		return nil
	case <-ts.ctx.Done():
		return ts.ctx.Err()
	}
}
