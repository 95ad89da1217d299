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

// privatePanes knows the panes in which the user runs the dashboard, an editor, `thole attach` or `thole approve`. Those
// programs show other sessions and take keys as the user's, so no agent may read or type in such a pane.
type privatePanes struct {
	// found runs one search for dashboards that were started before this daemon, because they may not have
	// reconnected yet.
	found  sync.Once
	opened wake.Signal
	// programs maps the proc.Process of each such program to its privateProgram.
	programs sync.Map
}

type privateProgram struct {
	pane api.PaneID
	name string
}

// add keeps agents out of a pane for as long as a process lives. It does nothing if pane is 0, which means
// that the process runs outside every pane.
func (p *privatePanes) add(pid int, pane api.PaneID, name string) {
	process, err := proc.Get(pid)
	if err == nil && pane != 0 {
		p.programs.Store(proc.Process{PID: pid, Started: process.Started}, privateProgram{pane, name})
		p.opened.Notify()
	}
}

// makePrivate keeps agents out of the caller's pane while the user runs a command such as `thole attach`
// there.
func (s *server) makePrivate(c api.Caller, command string) {
	if c.IsUser() && s.isOnPane(c) {
		s.private.add(c.PID, c.Pane, "`"+command+"`")
	}
}

// refusal returns an error if the pane is private.
func (p *privatePanes) refusal(pane api.PaneID) error {
	for process, value := range p.programs.Range {
		program := value.(privateProgram)
		if !process.(proc.Process).Lives() {
			p.programs.Delete(process)
		} else if program.pane == pane {
			return fmt.Errorf("pane %d shows the user's %s, which only the user may read or type in; use another pane", pane, program.name)
		}
	}
	return nil
}

// keepOut fails if the pane is private. Otherwise it calls refuse if the pane becomes private before ctx ends.
func (s *server) keepOut(ctx context.Context, pane api.PaneID, refuse func()) error {
	p := &s.private
	p.found.Do(func() {
		named, _ := proc.Named("tholed") // Without a list of processes, each dashboard is still recorded as it connects.
		for _, process := range named {
			if slices.Index(proc.Command(process.PID), api.DashboardVerb) == 1 {
				p.add(process.PID, agent.Trace(process.PID, s.panes).Pane.ID, "dashboard")
			}
		}
	})
	opened := p.opened.Next()
	if err := p.refusal(pane); err != nil {
		return err
	}
	go func() {
		for {
			select {
			case <-opened:
			case <-ctx.Done():
				return
			}
			opened = p.opened.Next()
			if p.refusal(pane) != nil {
				refuse()
				return
			}
		}
	}()
	return nil
}

// runForAgent runs an agent's call, and masks the answer. A call on a pane fails once the pane is private.
func (s *server) runForAgent(ctx context.Context, call api.Call, r request) (any, error) {
	target, onPane := r.params.(namesPane)
	if !onPane {
		return s.secrets.Run(ctx, call, r.run)
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	if err := s.keepOut(ctx, target.TargetPane(), cancel); err != nil {
		return nil, err
	}
	result, err := s.secrets.Run(ctx, call, r.run)
	if refusal := s.private.refusal(target.TargetPane()); refusal != nil {
		return nil, refusal
	}
	return result, err
}
