package task

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"thole/internal/api"
	"thole/session/task/history"
	"thole/terminal"
)

// adopt takes over the runs whose panes outlived the last daemon. It records the other unfinished runs as interrupted.
func (ts *Tasks) adopt() error {
	records, err := ts.history.List(ts.ctx, history.Filter{Status: api.RunRunning})
	if err != nil {
		return fmt.Errorf("loading the runs: %w", err)
	}
	for _, record := range records {
		lastActive := ts.history.LastOutput(record.ID)
		if lastActive.Before(record.Started) {
			lastActive = record.Started
		}
		record.Pane = 0
		panes := ts.opts.Panes.All()
		i := slices.IndexFunc(panes, func(p terminal.Pane) bool { return strings.TrimSuffix(p.Label, pipedLabel) == label(record.ID) })
		if i >= 0 {
			if panes[i].ExitCode != nil {
				record.Ended = lastActive
			}
			err := ts.adoptPane(record, panes[i])
			if err == nil {
				continue
			}
			if !errors.Is(err, errPipesLost) {
				return err
			}
			ts.workers.Go(func() { _ = ts.opts.Panes.Kill(ts.ctx, panes[i].ID) }) // If that fails, `thole list` shows the pane.
		}
		record.Status, record.Ended, record.Reason = api.RunInterrupted, lastActive, "the daemon or the machine went down while it ran"
		ts.save(record)
	}
	return nil
}

// errPipesLost is the error for a run whose pipes ended with the last daemon.
var errPipesLost = errors.New("its pipes are lost")

func (ts *Tasks) adoptPane(record history.Record, pane terminal.Pane) error {
	record.Pane = pane.ID
	r, err := ts.newRun(record)
	if err != nil {
		return err
	}
	ts.mu.Lock()
	r.pid, r.follower = pane.PID, ts.followers[record.ID]
	ts.mu.Unlock()
	if strings.HasSuffix(pane.Label, pipedLabel) {
		// If the last daemon was writing the task's input, that input has ended too early. Such a run is not taken over.
		if r.follower != nil && !r.follower.relaying() {
			r.pipes, err = openPipes(r.follower, r.output.Size())
		}
		if r.pipes == nil {
			r.release()
			return errors.Join(errPipesLost, err)
		}
		err = ts.opts.Panes.BeforeEnd(pane.ID, r.pipes.drain, r.pipes.ours)
	} else {
		err = ts.opts.Panes.Tap(pane.ID, r)
	}
	if err == nil {
		ts.track(r)
	}
	return err
}
