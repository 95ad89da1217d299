package server

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"thole/internal/api"
	"thole/internal/proc"
	"thole/internal/wake"
	"thole/session/agent"
)

// dashboardPanes knows the panes in which the user's `thole dashboard` runs. A dashboard shows every session and takes
// keys as the user's, so no agent may read or type in such a pane.
type dashboardPanes struct {
	// found is done once the dashboards that are older than this daemon have been looked for. They may not have reconnected yet.
	found  sync.Once
	opened wake.Signal
	// panes maps each dashboard's proc.Process to its api.PaneID.
	panes sync.Map
}

// add records that a process is a dashboard. A pane of 0 means that it has a terminal of its own.
func (d *dashboardPanes) add(pid int, pane api.PaneID) {
	process, err := proc.Get(pid)
	if err == nil && pane != 0 {
		d.panes.Store(proc.Process{PID: pid, Started: process.Started}, pane)
		d.opened.Notify()
	}
}

// refusal returns an error if a dashboard runs in the pane.
func (d *dashboardPanes) refusal(pane api.PaneID) error {
	for process, holder := range d.panes.Range {
		if !process.(proc.Process).Lives() {
			d.panes.Delete(process)
		} else if holder == pane {
			return fmt.Errorf("pane %d shows the user's dashboard, which only the user may read or type in; use another pane", pane)
		}
	}
	return nil
}

// keepFromDashboard fails if a dashboard runs in the pane. Otherwise it calls refuse if one starts there before ctx ends.
func (s *server) keepFromDashboard(ctx context.Context, pane api.PaneID, refuse func()) error {
	d := &s.dashboards
	d.found.Do(func() {
		named, _ := proc.Named("tholed") // Without a list of processes, each dashboard is still recorded as it connects.
		for _, process := range named {
			if slices.Index(proc.Command(process.PID), api.DashboardVerb) == 1 {
				d.add(process.PID, agent.Trace(process.PID, s.panes).Pane.ID)
			}
		}
	})
	opened := d.opened.Next()
	if err := d.refusal(pane); err != nil {
		return err
	}
	go func() {
		for {
			select {
			case <-opened:
			case <-ctx.Done():
				return
			}
			opened = d.opened.Next()
			if d.refusal(pane) != nil {
				refuse()
				return
			}
		}
	}()
	return nil
}

// runForAgent runs an agent's call, and masks the answer. A call on a pane fails once a dashboard runs there.
func (s *server) runForAgent(ctx context.Context, call api.Call, r request) (any, error) {
	target, onPane := r.params.(namesPane)
	if !onPane {
		return s.secrets.Run(ctx, call, r.run)
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	if err := s.keepFromDashboard(ctx, target.TargetPane(), cancel); err != nil {
		return nil, err
	}
	result, err := s.secrets.Run(ctx, call, r.run)
	if refusal := s.dashboards.refusal(target.TargetPane()); refusal != nil {
		return nil, refusal
	}
	return result, err
}
