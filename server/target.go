package server

import (
	"context"
	"errors"
	"fmt"
	"os"

	"thole/internal/api"
	"thole/internal/text"
	"thole/session/agent"
	"thole/terminal"
)

// Parameters name a session by embedding [api.Target], or a pane by embedding [api.PaneTarget].
type (
	namesSession interface{ TargetSession() api.Target }
	namesPane    interface{ TargetPane() api.PaneID }
)

// sessionFor returns the session that a call acts on. An agent gets its own session or an error.
func (p *peer) sessionFor(ctx context.Context, caller api.Caller, r request) (own api.Session, err error) {
	if caller.IsAgent() {
		if own, err = p.ownSession(ctx, caller, r); err != nil {
			return own, err
		}
	}
	switch params := r.params.(type) {
	case namesPane:
		pane, err := p.s.panes.Get(params.TargetPane())
		if err != nil || caller.IsAgent() && pane.SessionID != own.ID {
			return own, terminal.Unknown(params.TargetPane())
		}
		s, _ := p.s.sessions.Get(pane.SessionID) // A pane stays readable after its session has closed.
		return s, nil
	case namesSession:
		if caller.IsAgent() {
			return own, requireOwn(caller, own, params.TargetSession())
		}
		return p.usersSession(ctx, caller, params.TargetSession())
	}
	return own, nil
}

// requireOwn refuses an agent's call that names a session other than its own.
func requireOwn(caller api.Caller, own api.Session, target api.Target) error {
	advice := ""
	if target.SessionID == 0 || target.SessionID == own.ID {
		if target.Session == "" || own.IsCalled(target.Session) || target.Session == own.Dir {
			return nil
		}
		advice = fmt.Sprintf(". Ask the user to act on %q", target.Session)
	}
	return fmt.Errorf("an agent reaches only its own session, %s, and this call is from %s: %s%s", text.Line(own.Name), caller.Agent, caller.Marker, advice)
}

// usersSession returns the session that the user named, or else the one that the user is in.
func (p *peer) usersSession(ctx context.Context, caller api.Caller, target api.Target) (api.Session, error) {
	switch {
	case target.SessionID != 0:
		if s, open := p.s.sessions.Get(target.SessionID); open {
			return s, nil
		}
		return api.Session{}, errors.New("that session is closed")
	case caller.Via == api.ViaLink:
		return p.linkSession(ctx, target.Session)
	case target.Session != "":
		return p.s.sessions.Find(ctx, target.Session)
	case caller.Via == api.ViaEditor:
		return api.Session{}, api.Errorf(api.CodeUsage, "a window has no session of its own; name one, or a path inside it, in \"session\"")
	}
	return p.s.sessions.ForDir(ctx, caller.Dir)
}

// ownSession returns the one session that an agent may reach.
func (p *peer) ownSession(ctx context.Context, c api.Caller, r request) (api.Session, error) {
	lookup := agent.Request{Caller: c, First: func() (api.Session, error) { return p.firstSession(ctx, c) }}
	if params, ok := r.params.(namesSession); ok {
		lookup.Ref = params.TargetSession().Session
	}
	// An agent may call PaneNotify and SessionInfo even from another session's folder, because both are about the caller.
	// PaneNotify sets the agent's own state, and SessionInfo tells a program in a pane which session it is in.
	lookup.Anywhere = r.method == string(api.PaneNotify) || r.method == string(api.SessionInfo) && c.Pane != 0 && c.Via == api.ViaCLI
	return p.s.agents.SessionOf(ctx, p.identity, lookup)
}

// firstSession returns the session for an agent when neither its process nor its conversation shows
// where it started. The answer stays the same for as long as the connection lasts.
func (p *peer) firstSession(ctx context.Context, c api.Caller) (api.Session, error) {
	p.mu.Lock()
	pinned, folder := p.pinned, p.folder
	p.mu.Unlock()
	if s, ok := p.s.sessions.Get(pinned.ID); ok {
		return s, nil
	}
	var s api.Session
	var err error
	if pinned.ID == 0 {
		s, err = p.findSession(ctx, c)
	} else if now, statErr := os.Stat(pinned.Dir); statErr == nil && os.SameFile(now, folder) {
		s, err = p.s.sessions.Open(ctx, pinned.Dir, "")
	} else {
		err = fmt.Errorf("the session %s was closed, and its directory %s is gone. Stop here and tell the user", pinned.Name, pinned.Dir)
	}
	if err != nil {
		return s, err
	}
	folder, _ = os.Stat(s.Dir) // If this fails, no later folder counts as the same one.
	p.mu.Lock()
	defer p.mu.Unlock()
	p.pinned, p.folder = s, folder
	return s, nil
}

// findSession chooses between the session of the agent's pane and the session of its working directory.
func (p *peer) findSession(ctx context.Context, c api.Caller) (api.Session, error) {
	pane := p.lineage.Pane
	noProject := c.Via == api.ViaMCP && p.s.namesNoProject(c.Dir)
	if pane.SessionID != 0 && (c.Via != api.ViaMCP || noProject || pane.Starter.IsAgent()) {
		if s, ok := p.s.sessions.Get(pane.SessionID); ok {
			return s, nil
		}
		return api.Session{}, agent.ErrPaneSessionClosed
	}
	if noProject {
		return api.Session{}, fmt.Errorf("the Thole server was started in %s, which names no project. Ask the user to start you in "+
			"the project's folder, or to add `--dir PROJECT` to the arguments of `thole mcp`", c.Dir)
	}
	return p.s.sessions.ForDir(ctx, c.Dir)
}
