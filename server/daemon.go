package server

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/metrics"
	"time"

	"thole/internal/api"
	"thole/internal/proc"
	"thole/internal/store"
	"thole/internal/text"
)

func (s *server) status(ctx context.Context, _ api.Call, _ api.None) (api.Status, error) {
	heap := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(heap)
	status := api.Status{
		PID: os.Getpid(), Version: api.Version, Protocol: api.Protocol, Started: s.started,
		Sessions: len(s.sessions.All()), Panes: len(s.panes.Live(0)), Windows: s.approvals.Windows(),
		Config: s.Folders.ConfigFile(), Data: s.Folders.Data, Log: s.Folders.LogFile(),
		Inherited: s.inherited, Goroutines: runtime.NumGoroutine(), Heap: heap[0].Value.Uint64(),
	}
	if _, err := s.settings.Check(); err != nil {
		status.Problem = err.Error()
	}
	s.addHealth(&status)
	if s.lacksKeychain(ctx) {
		status.Notes = append(status.Notes, "the daemon was started outside the Mac's desktop, as over ssh, so its panes cannot read the Keychain "+
			"and Claude Code is logged out in them; run `thole daemon restart` in a terminal on the desktop and start new panes, "+
			"or run `security unlock-keychain` in the pane")
	}
	return status, nil
}

// addHealth says in the status what is wrong with the keeper, the disk and the descriptors.
func (s *server) addHealth(status *api.Status) {
	keepers, err := s.panes.CheckKeepers()
	status.Keeper, status.KeeperInherited = keepers.PID, keepers.Inherited
	if keepers.Orphans > 0 {
		status.Notes = append(status.Notes, fmt.Sprintf("a keeper died, so the exit code of %s will be unknown", text.Count(keepers.Orphans, "running pane")))
	}
	polling := s.watcher.Problem()
	if polling != "" {
		status.Notes = append(status.Notes, polling)
	}
	for _, fault := range []error{err, store.CheckRoom(s.Folders.Data), proc.CheckDescriptors()} {
		if fault != nil {
			status.Faults = append(status.Faults, fault.Error())
		}
	}
}

func (s *server) stopDaemon(ctx context.Context, _ api.Call, p api.StopParams) (api.None, error) {
	if err := s.panes.PrepareStop(ctx, p.Force); err != nil {
		return api.None{}, err
	}
	if p.Force {
		s.tasks.AwaitCallers()
	}
	s.stop()
	return api.None{}, nil
}

func (s *server) streamEvents(ctx context.Context, call api.Call, _ api.None) (api.None, error) {
	stream, cancel := s.bus.Subscribe()
	defer cancel()
	var fromHosts <-chan api.Event
	if reachesHosts(call.Caller) {
		fromHosts, cancel = s.hosts.Events.Subscribe()
		defer cancel()
	}
	err := call.Stream(api.Event{Type: api.EventReady, Time: time.Now()})
	for err == nil {
		var e api.Event
		var ok bool
		select {
		case e, ok = <-stream:
		case e, ok = <-fromHosts:
		case <-ctx.Done():
			return api.None{}, ctx.Err()
		}
		if !ok {
			err = errors.New("the events were read too slowly, and some would be missing; start again")
		} else if call.Sees(e.Session) {
			if pane, isPane := e.Data.(api.Pane); isPane {
				e.Data = pane.For(call.Caller)
			}
			err = call.Stream(e)
		}
	}
	return api.None{}, err
}

func (s *server) restartDaemon(_ context.Context, _ api.Call, p api.RestartParams) (api.None, error) {
	if _, err := exec.LookPath(p.Program); err != nil || !filepath.IsAbs(p.Program) {
		return api.None{}, fmt.Errorf("%q cannot be run, so the daemon stays; install Thole again", p.Program)
	}
	// The next daemon would refuse broken settings, and the panes would be left without a daemon.
	if _, err := s.settings.Check(); err != nil {
		return api.None{}, fmt.Errorf("the daemon stays, since the next could not start: %w", err)
	}
	if err := s.panes.PrepareRestart(p.Program, !p.ByCaller); err != nil {
		return api.None{}, fmt.Errorf("the daemon stays, since its panes might end with it: %w", err)
	}
	s.stop()
	return api.None{}, nil
}
