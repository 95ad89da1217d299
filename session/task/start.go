package task

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"thole/internal/api"
	"thole/internal/git"
	"thole/internal/output"
	"thole/internal/text"
	"thole/session/task/catalog"
	"thole/session/task/history"
	"thole/terminal"
)

const (
	// Agents give up on a silent call after a minute, and on any call after about two and a half.
	defaultWait = 45 * time.Second
	maxWait     = 120 * time.Second

	progressEvery = 2 * time.Second
	maxArgBytes   = 128 << 10
)

// Run is [api.TaskRun]. If the caller gives up before the answer, the run is cancelled.
func (ts *Tasks) Run(ctx context.Context, call api.Call, p api.TaskRunParams) (api.RunReport, error) {
	called := time.Now()
	if p.Follow != nil && call.Stream == nil {
		return api.RunReport{}, errors.New("this connection cannot follow a run")
	}
	r, err := ts.start(ctx, call, p)
	if err != nil {
		return api.RunReport{}, err
	}
	if p.Follow != nil {
		return ts.stream(ctx, call, r.follower, r, [2]int64{})
	}
	wait := defaultWait
	if p.WaitSeconds != nil {
		wait = waitOf(*p.WaitSeconds)
	}
	// The time that an approval took is subtracted, because the agent's own time limit includes it.
	if err := r.await(ctx, call, min(wait, max(maxWait-time.Since(called), progressEvery))); err != nil {
		if !ts.stopping() {
			err = errors.Join(err, ts.end(ctx, r, gaveUp))
		}
		return api.RunReport{}, err
	}
	return ts.report(ctx, r.record(), output.Query{Lines: p.Lines}, 0)
}

func waitOf(seconds float64) time.Duration {
	return time.Duration(min(max(seconds, 0), maxWait.Seconds()) * float64(time.Second))
}

// start records a run, and starts it unless it is refused.
func (ts *Tasks) start(ctx context.Context, call api.Call, p api.TaskRunParams) (*run, error) {
	if joined := strings.Join(p.Args, " "); len(joined) > maxArgBytes || strings.Contains(joined, "\x00") {
		return nil, api.Errorf(api.CodeUsage, "the arguments have a NUL byte or more than %d KiB; pass such data in a file", maxArgBytes>>10)
	}
	c := ts.read(call)
	t, err := ts.lookUp(ctx, call, c, p.Name)
	if err != nil {
		return nil, err
	}
	if t.Unrunnable != "" {
		return nil, fmt.Errorf("%s cannot be run from here: %s", text.Line(t.Name), text.Line(t.Unrunnable))
	}
	record := history.Record{ProjectDir: call.Session.Project.Dir, HasArgs: len(p.Args) > 0, Run: api.Run{
		Task: t.Name, Status: api.RunRunning, Command: t.Command(p.Args), Dir: t.Dir, Agent: call.Agent,
		Conversation: call.Conversation, Via: call.Via, SessionID: call.Session.ID, Session: call.Session.Name, SessionDir: call.Session.Dir,
	}}
	refusal := ts.authorize(ctx, call, c, t, p.Args)
	// From here on the run is recorded, whatever becomes of its caller.
	uncancelled := context.WithoutCancel(ctx)
	if checkout, ok := git.At(call.Session.Dir); ok {
		record.Commit = checkout.Commit(uncancelled)
	}
	record.Started = time.Now()
	if refusal != nil {
		record.Status, record.Reason, record.Ended = api.RunRefused, refusal.Error(), record.Started
	}
	if err := ts.history.Add(uncancelled, &record); err != nil {
		return nil, errors.Join(refusal, err)
	}
	if refusal != nil {
		ts.publish(api.EventRunEnded, record.Run)
		return nil, refusal
	}
	defer ts.launched.Notify()
	r, err := ts.launch(ctx, call, record, t, p)
	if err != nil {
		record.Status, record.Reason, record.Ended = api.RunFailed, err.Error(), time.Now()
		ts.save(record)
		ts.publish(api.EventRunEnded, record.Run)
		return nil, fmt.Errorf("%s could not start: %w", text.Line(t.Name), err)
	}
	return r, nil
}

// authorize returns nil once the caller may run the task. The user always may.
func (ts *Tasks) authorize(ctx context.Context, call api.Call, c *catalog.Catalog, t *catalog.Task, args []string) error {
	if call.IsUser() {
		return nil
	}
	if err := ts.opts.Trust.Require(ctx, call.Session.Project); err != nil {
		return err
	}
	risk, err := ts.risk(ctx, call, c, t, args)
	if risk == "" || err != nil {
		return err
	}
	if err := ts.opts.Approvals.Confirm(ctx, call, "run "+t.Name, t.Command(args)+" ("+risk+")"); err != nil {
		return fmt.Errorf("%s needs the user's approval for each run, because %s: %w", text.Line(t.Name), text.Line(risk), err)
	}
	return ts.opts.Trust.Require(ctx, call.Session.Project) // The user may have withdrawn the trust meanwhile.
}

func (ts *Tasks) risk(ctx context.Context, call api.Call, c *catalog.Catalog, t *catalog.Task, args []string) (string, error) {
	return c.Risk(t, args, func(texts ...string) (string, error) {
		return ts.opts.Trust.Risky(ctx, call.Session.Project, texts...)
	})
}

func (ts *Tasks) launch(ctx context.Context, call api.Call, record history.Record, t *catalog.Task, p api.TaskRunParams) (_ *run, err error) {
	env, err := ts.env(ctx, call, t.UsesMise())
	if err != nil {
		return nil, err
	}
	r, err := ts.newRun(record)
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			r.release()
			if r.follower != nil {
				r.follower.remove()
			}
		}
	}()
	spec := terminal.Spec{
		Session: call.Session, Kind: api.PaneTask, Title: t.Name, Label: label(record.ID), Starter: call.Caller,
		Argv: t.Argv(p.Args), Dir: t.Dir, Env: append(append([]string{}, env...), t.Env...), Output: r,
	}
	if p.Follow != nil {
		defer func() { closeAll(spec.Stdio) }()
		if err := r.prepareFollower(ctx, call, *p.Follow, &spec); err != nil {
			return nil, err
		}
	}
	pane, err := ts.opts.Panes.Start(ctx, spec)
	if err != nil {
		return nil, err
	}
	r.mu.Lock()
	r.rec.Pane, r.pid = pane.ID, pane.PID
	r.mu.Unlock()
	ts.save(r.record())
	ts.publish(api.EventRunStarted, r.record().Run)
	ts.track(r)
	return r, nil
}

// prepareFollower gives the run a follower, and sets the pane's terminal size or pipes to suit that caller.
func (r *run) prepareFollower(ctx context.Context, call api.Call, streams api.Follow, spec *terminal.Spec) (err error) {
	r.follower, err = r.ts.newFollower(r.rec.ID, call, streams)
	if err != nil {
		return err
	}
	if streams.Terminal != nil {
		spec.Size = *streams.Terminal
		return nil
	}
	r.pipes, spec.Stdio, err = makePipes(r.follower)
	if err != nil {
		return err
	}
	input, err := r.openInput(ctx, streams.Input)
	if err != nil {
		return err
	}
	spec.Stdio = append([]*os.File{input}, spec.Stdio...)
	spec.Output, spec.Label, spec.Hold, spec.BeforeEnd = nil, spec.Label+pipedLabel, r.pipes.ours, r.pipes.drain
	return nil
}
