package server

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"sync/atomic"

	"thole/internal/api"
	"thole/internal/home"
	"thole/server/remote"
	"thole/session/agent"
)

// A peer is the other end of one connection.
type peer struct {
	s       *server
	caller  api.Caller
	lineage agent.Lineage
	// hungUp, for the command line, is closed when the connection is.
	hungUp <-chan struct{}
	// identity is zero for the user.
	identity agent.Identity
	// host is what the connection's Hello named. For a connection from another machine, place stands for its directory.
	host  string
	place remote.Place
	// calls counts those that are under way.
	calls atomic.Int64

	mu sync.Mutex
	// pinned is the agent's session, and folder its directory as it was when first found.
	pinned api.Session
	folder os.FileInfo
}

// lineageOf traces a caller, unless nothing could come of it.
func (s *server) lineageOf(kind api.ConnKind, c api.Caller) agent.Lineage {
	s.panes.AwaitStarts()
	_, _, marked := agent.InEnv(c.Env)
	if !marked && kind != api.ConnMCP && home.Getenv(c.Env, "THOLE_PANE") == "" && !s.panes.Holds(c.PID) {
		return agent.Lineage{}
	}
	l := agent.Trace(c.PID, s.panes)
	if l.Pane.ID == 0 && !l.Shared {
		// A process that was orphaned, as by nohup or a multiplexer, still has its pane's variable.
		id, _ := strconv.ParseInt(home.Getenv(c.Env, "THOLE_PANE"), 10, 64)
		if pane, err := s.panes.Get(api.PaneID(id)); err == nil && pane.ExitCode == nil {
			l.Pane = pane
		}
	}
	return l
}

// identify tells the user from an agent, by the door, the environment and the ancestry.
func (s *server) identify(kind api.ConnKind, c api.Caller) (*peer, error) {
	l := s.lineageOf(kind, c)
	c.Connection, c.Pane, c.Via = s.connections.Add(1), l.Pane.ID, api.ViaCLI
	p := &peer{s: s, lineage: l}
	switch {
	case l.Pane.Starter.IsAgent():
		c.Agent, c.Conversation = l.Pane.Starter.Agent, l.Pane.Starter.Conversation
		c.Marker = fmt.Sprintf("it runs in pane %d, which %s started", c.Pane, c.Agent)
	case c.Pane != 0 && len(l.Runs) > 0:
		outermost := l.Runs[len(l.Runs)-1]
		c.Agent = outermost.Name
		c.Marker = fmt.Sprintf("it runs under %s, in pane %d", outermost.Program, c.Pane)
	}
	if kind == api.ConnLSP {
		// An editor may have an agent's variables and still be the user's, as when an agent ran `code .`.
		if c.IsAgent() {
			return nil, fmt.Errorf("this editor cannot speak for the user: %s", c.Marker)
		}
		p.caller = c
		p.caller.Via = api.ViaEditor
		return p, nil
	}
	if a, marker, ok := agent.InEnv(c.Env, l.Runs...); ok {
		c.Agent, c.Conversation = a.Name, home.Getenv(c.Env, a.Conversation)
		c.Marker = fmt.Sprintf("%s is set in its environment", marker)
	}
	if kind == api.ConnMCP {
		c.Via, c.Marker = api.ViaMCP, "it came over MCP"
	}
	if c.IsAgent() || kind == api.ConnMCP {
		p.identity = agent.Identify(c, l)
	}
	p.caller = c
	return p, nil
}

// credit adds to an agent's call what its hooks have said, and gives one that is new a tab.
func (p *peer) credit(call api.Call) api.Caller {
	// An MCP server keeps the variables that it was started with, while its agent goes on to other conversations.
	stale := call.Via == api.ViaMCP && call.Conversation == p.caller.Conversation
	return p.s.agents.Credit(call, p.lineage, stale)
}

// wide reports whether a directory is too wide to name a project.
func (p *peer) wide(dir string) bool {
	resolved, _ := filepath.EvalSymlinks(dir)
	return p.s.sessions.IsWide(resolved)
}

// ownSession returns the session that an agent is held to.
func (p *peer) ownSession(ctx context.Context, c api.Caller, method string, params any) (api.Session, error) {
	request := agent.Request{Caller: c, First: func() (api.Session, error) { return p.firstSession(ctx, c) }}
	if target, ok := params.(interface{ TargetSession() string }); ok {
		request.Ref = target.TargetSession()
	}
	// These cannot be mistaken for calls on the folder's session: one sets the agent's own state, and the
	// other tells a program in a pane which session it is in.
	request.Anywhere = method == string(api.PaneNotify) || method == string(api.SessionInfo) && c.Pane != 0 && c.Via == api.ViaCLI
	return p.s.agents.SessionOf(ctx, p.identity, request)
}

// firstSession returns the session of an agent whose process and conversation do not show where it
// began. It stays the same for the life of the connection.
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
	folder, _ = os.Stat(s.Dir) // Without one, no later folder is the same.
	p.mu.Lock()
	defer p.mu.Unlock()
	p.pinned, p.folder = s, folder
	return s, nil
}

func (p *peer) findSession(ctx context.Context, c api.Caller) (api.Session, error) {
	pane := p.lineage.Pane
	unplaced := c.Via == api.ViaMCP && p.wide(c.Dir)
	if pane.SessionID != 0 && (c.Via != api.ViaMCP || unplaced || pane.Starter.IsAgent()) {
		if s, ok := p.s.sessions.Get(pane.SessionID); ok {
			return s, nil
		}
		return api.Session{}, agent.ErrPaneSessionClosed
	}
	if unplaced {
		return api.Session{}, fmt.Errorf("the Thole server was started in %s, which names no project. Ask the user to start you in "+
			"the project's folder, or to add `--dir PROJECT` to the arguments of `thole mcp`", c.Dir)
	}
	return p.s.sessions.ForDir(ctx, c.Dir)
}
