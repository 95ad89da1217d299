package session

import (
	"context"
	"fmt"
	"slices"

	"thole/internal/api"
	"thole/internal/files"
	"thole/internal/project"
	"thole/terminal"
)

// Resume is [api.SessionResume].
func (l *Lifecycle) Resume(ctx context.Context, call api.Call, _ api.Target) (api.Resumed, error) {
	s := call.Session
	resumed := api.Resumed{Session: s, Panes: []api.Pane{}}
	if l.isClosing(s.ID) {
		return resumed, fmt.Errorf("%s is being closed", s.Name)
	}
	if !files.Reachable(s.Dir) {
		return resumed, fmt.Errorf("the folder %s is missing", s.Dir)
	}
	before := l.Panes.Live(s.ID)
	for _, err := range l.Agents.Resume(ctx, s) {
		resumed.Failures = append(resumed.Failures, "A pane did not come back: "+err.Error())
	}
	if err := l.resumeServers(ctx, call); err != nil {
		resumed.Failures = append(resumed.Failures, "A server did not start: "+err.Error())
	}
	for _, pane := range l.Panes.Live(s.ID) {
		if !slices.ContainsFunc(before, func(old terminal.Pane) bool { return old.ID == pane.ID }) {
			resumed.Panes = append(resumed.Panes, pane.Pane)
		}
	}
	return resumed, nil
}

// resumeServers starts the autostart servers whose commands the user has accepted.
func (l *Lifecycle) resumeServers(ctx context.Context, call api.Call) error {
	s := call.Session
	config, err := project.ReadConfig(s.Dir)
	if err != nil {
		return err
	}
	setup := l.setups.get(s.ID).State
	switch {
	case setup == api.SetupRunning, !hasAutostart(config):
		return nil
	case setup == api.SetupFailed || setup == api.SetupSkipped:
		return fmt.Errorf("%s is not set up; `thole session setup` sets it up and starts its servers", s.Name)
	}
	if err := l.Trust.RequireAccepted(ctx, s.Project, project.Config{Servers: config.Servers}); err != nil {
		return fmt.Errorf("%w; `thole server start` starts a server as it is", err)
	}
	return l.autostart(call.Caller, s.ID, config)
}

// ResumeAll is [api.SessionResumeAll].
func (l *Lifecycle) ResumeAll(ctx context.Context, call api.Call, _ api.None) ([]api.Resumed, error) {
	all, panes := []api.Resumed{}, append(l.Panes.Lost(), l.Panes.Live(0)...)
	for _, s := range l.All() {
		if s.Resumable == "" && !slices.ContainsFunc(panes, func(p terminal.Pane) bool { return p.SessionID == s.ID }) {
			continue
		}
		s.Resumable = ""
		call.Session = s
		resumed, err := l.Resume(ctx, call, api.Target{})
		if err != nil {
			resumed.Failures = append(resumed.Failures, err.Error())
		}
		all = append(all, resumed)
	}
	return all, nil
}
