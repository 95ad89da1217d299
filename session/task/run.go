package task

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"
	"sync"
	"syscall"
	"time"

	"thole/internal/api"
	"thole/internal/output"
	"thole/internal/plain"
	"thole/internal/proc"
	"thole/internal/secret"
	"thole/internal/text"
	"thole/internal/wake"
	"thole/session/task/history"
)

// pipedLabel ends the label of a pane whose output goes through pipes.
const pipedLabel = " on pipes"

// gaveUp is the reason recorded for a run that was cancelled because its caller went away.
const gaveUp = "its caller gave up"

func label(id api.RunID) string { return fmt.Sprint("run ", id) }

// latestBytes is how much of the end of a run's output is kept for its progress.
const latestBytes = 512

// A run is a task that is running, or whose end is not in the history yet.
type run struct {
	ts *Tasks
	// follower and pipes are nil unless the caller asked for them.
	follower *follower
	pipes    *pipes
	// relay is the task's standard input, if the daemon has to write it. feeding is held during a write.
	relay      *os.File
	feeding    sync.Mutex
	inputEnded chan struct{}
	// since is the run's start by the clock that gives files their times. See [Tasks.startStamp].
	since time.Time
	// done is closed once the run has ended.
	done chan struct{}
	// changed is notified after each piece of output, and when the run has ended.
	changed wake.Signal

	// writing serialises the writes to output.
	writing sync.Mutex
	output  *output.Recording

	mu  sync.Mutex
	rec history.Record
	pid int
	// latest is the end of the output, for progress.
	latest []byte
}

func (ts *Tasks) newRun(record history.Record) (*run, error) {
	recording, err := output.Record(ts.history.Path(record.ID))
	if err != nil {
		return nil, fmt.Errorf("keeping its output: %w", err)
	}
	return &run{
		ts: ts, rec: record, output: recording, since: ts.startStamp(record), done: make(chan struct{}), inputEnded: make(chan struct{}),
	}, nil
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
	r.storeOutput(p)
	if f := r.follower; f != nil {
		f.spools[stdout].Append(p)
		f.grew.Notify()
		f.awaitRoom(r.ts.ctx, r, stdout)
	}
	return len(p), nil
}

// alive reports whether the task's process is starting or running.
func (r *run) alive() bool {
	r.mu.Lock()
	pid := r.pid
	r.mu.Unlock()
	return pid == 0 || proc.Alive(pid)
}

func (r *run) paneEnded() bool {
	pane, err := r.ts.opts.Panes.Get(r.record().Pane)
	return err != nil || pane.ExitCode != nil
}

func (r *run) endsWithin(limit time.Duration) bool {
	select {
	case <-r.done:
		return true
	case <-time.After(limit):
		return false
	}
}

// storeOutput records a piece of output. A full disk leaves a gap in the recording, and the run goes on.
func (r *run) storeOutput(p []byte) {
	r.mu.Lock()
	r.latest = append(r.latest[max(len(r.latest)-latestBytes, 0):], p[max(len(p)-latestBytes, 0):]...)
	r.mu.Unlock()
	defer r.changed.Notify()
	r.writing.Lock()
	defer r.writing.Unlock()
	if r.output != nil {
		if _, err := r.output.Write(p); err != nil {
			r.ts.opts.Log.Error("keeping a run's output", "run", r.record().ID, "error", err)
		}
	}
}

// release closes the run's files.
func (r *run) release() {
	if r.pipes != nil {
		r.pipes.close(r)
	}
	if r.relay != nil {
		r.closeRelay()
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
			if err := call.Stream(r.progress(secret.From(ctx))); err != nil {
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

func (r *run) progress(masker *secret.Masker) string {
	var shown strings.Builder
	lines := plain.NewWriter(&shown)
	r.mu.Lock()
	defer r.mu.Unlock()
	_, _ = lines.Write(r.latest) // A Builder takes everything.
	last := strings.TrimSpace(masker.Part(shown.String()+lines.Pending(), len(r.latest) >= latestBytes, true))
	last = text.Shorten(last[strings.LastIndexByte(last, '\n')+1:], 200)
	return strings.TrimSuffix(fmt.Sprintf("run %d, %s, %.0fs: %s", r.rec.ID, text.Line(r.rec.Task), time.Since(r.rec.Started).Seconds(), last), ": ")
}

// track adds a run to the live ones, and records its files, its output and its end.
func (ts *Tasks) track(r *run) {
	record := r.record()
	ts.mu.Lock()
	ts.live[record.ID] = r
	if r.follower != nil {
		ts.followers[record.ID] = r.follower
	}
	ts.pendingTrees[record.ID] = record.SessionID
	ts.mu.Unlock()
	ts.workers.Go(func() { ts.recordTree(r) })
	ts.workers.Go(func() {
		if r.pipes != nil {
			r.pipes.copy(r)
		}
		code, err := ts.opts.Panes.Wait(ts.ctx, record.Pane)
		if err == nil {
			ts.finish(r, code)
			ts.prune()
		} else if r.pipes != nil {
			r.pipes.pause()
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
		printed, _ := output.ReadAll(ts.history.Path(record.ID)) // Whoever asks for the output gets the error.
		record.Errors = findLocations(printed, record.SessionDir, record.Dir)
	}
	saved := ts.save(record)
	r.mu.Lock()
	r.rec = record
	r.mu.Unlock()
	ts.publish(api.EventRunEnded, record.Run)
	close(r.done)
	r.changed.Notify()
	// On a full disk, callers get the ended run from memory until it can be saved.
	for pause := 100 * time.Millisecond; !saved && ts.ctx.Err() == nil; pause = min(2*pause, time.Minute) {
		ts.await(nil, pause)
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

// Cancel is [api.RunCancel]. It returns once all the run's processes are gone.
func (ts *Tasks) Cancel(ctx context.Context, call api.Call, p api.RunParams) (api.Run, error) {
	r, record, err := ts.find(ctx, call, p.ID)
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

// end ends a run's processes, even if ctx has ended, and waits until the run's end is recorded.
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
