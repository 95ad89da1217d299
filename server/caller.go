package server

import (
	"fmt"
	"os"
	"strconv"
	"sync"
	"sync/atomic"

	"thole/internal/api"
	"thole/internal/environ"
	"thole/internal/files"
	"thole/server/remote"
	"thole/session/agent"
)

// A peer is the other end of one connection.
type peer struct {
	s       *server
	caller  api.Caller
	lineage agent.Lineage
	// hungUp is closed when the command line's connection ends. It is nil for other kinds of connection.
	hungUp <-chan struct{}
	// identity is zero for the user.
	identity agent.Identity
	// host is the other host that the connection is for, if any. place says which session or project its
	// calls act on there.
	host  string
	place remote.Place
	// calls counts the calls that are under way.
	calls atomic.Int64

	mu sync.Mutex
	// pinned is the agent's session. folder identifies the directory that the session had when it was first
	// found.
	pinned api.Session
	folder os.FileInfo
}

// lineageOf finds the pane and the agents among a caller's ancestors. It skips the search if there is no sign of a pane or an agent.
func (s *server) lineageOf(kind api.ConnKind, c api.Caller) agent.Lineage {
	s.panes.AwaitStart(c)
	_, _, marked := agent.InEnv(c.Env)
	if !marked && kind != api.ConnMCP && environ.Get(c.Env, "THOLE_PANE") == "" && !s.panes.Holds(c.PID) {
		return agent.Lineage{}
	}
	l := agent.Trace(c.PID, s.panes)
	if l.Pane.ID == 0 && !l.Shared {
		// A process that was orphaned, as by nohup or a multiplexer, still has its pane's variable.
		id, _ := strconv.ParseInt(environ.Get(c.Env, "THOLE_PANE"), 10, 64)
		if pane, err := s.panes.Get(api.PaneID(id)); err == nil && pane.ExitCode == nil {
			l.Pane = pane
		}
	}
	return l
}

// identify tells the user from an agent, by the kind of connection, the environment and the ancestors.
func (s *server) identify(kind api.ConnKind, c api.Caller) (*peer, error) {
	l := s.lineageOf(kind, c)
	c.Connection, c.Pane, c.Via = s.lastConnection.Add(1), l.Pane.ID, api.ViaCLI
	p := &peer{s: s, lineage: l}
	// An editor's connection comes from its child process, which has no terminal.
	editorInPane := kind == api.ConnLSP && c.Pane != 0 && s.panes.Holds(c.PID)
	switch {
	case l.Pane.Starter.IsAgent():
		c.Agent, c.Conversation = l.Pane.Starter.Agent, l.Pane.Starter.Conversation
		c.Marker = fmt.Sprintf("it runs in pane %d, which %s started", c.Pane, c.Agent)
	case c.Pane != 0 && len(l.Runs) > 0:
		outermost := l.Runs[len(l.Runs)-1]
		c.Agent = outermost.Name
		c.Marker = fmt.Sprintf("it runs under %s, in pane %d", outermost.Program, c.Pane)
	case l.Pane.Typist != "" && (editorInPane || s.isOnPane(c)):
		c.Agent = l.Pane.Typist
		c.Marker = fmt.Sprintf("it runs in pane %d, where %s typed last", c.Pane, c.Agent)
	}
	if kind == api.ConnLSP {
		// An editor may have an agent's variables and still be the user's, as when an agent ran `code .`.
		if c.IsAgent() {
			return nil, fmt.Errorf("this editor cannot speak for the user: %s", c.Marker)
		}
		if editorInPane {
			s.private.add(c.PID, c.Pane, "editor")
		}
		p.caller = c
		p.caller.Via = api.ViaEditor
		return p, nil
	}
	if !c.IsAgent() && kind != api.ConnMCP {
		c.Env = agent.WithoutEditorMarker(c)
	}
	if a, marker, ok := agent.InEnv(c.Env, l.Runs...); ok {
		c.Agent, c.Conversation = a.Name, environ.Get(c.Env, a.Conversation)
		c.Marker = fmt.Sprintf("%s is set in its environment", marker)
	}
	if kind == api.ConnMCP {
		c.Via, c.Marker = api.ViaMCP, "it came over MCP"
	}
	if kind == api.ConnDashboard {
		if c.IsAgent() {
			return nil, fmt.Errorf("only the user may open the dashboard, and this call is from %s: %s. `thole session info` shows your own session", c.Agent, c.Marker)
		}
		c.Via = api.ViaEditor
		s.private.add(c.PID, c.Pane, "dashboard")
	}
	if c.IsAgent() || kind == api.ConnMCP {
		p.identity = agent.Identify(c, l)
	}
	p.caller = c
	return p, nil
}

// credit completes an agent's identity with what its hooks have reported, and records an agent that is new.
func (p *peer) credit(call api.Call) api.Caller {
	// An MCP server keeps the environment that it was started with, so the conversation id there goes stale
	// when the agent starts another conversation.
	stale := call.Via == api.ViaMCP && call.Conversation == p.caller.Conversation
	return p.s.agents.Credit(call, p.lineage, stale)
}

// namesNoProject reports whether a directory, such as / or the home folder, is too general to be a project.
func (s *server) namesNoProject(dir string) bool {
	resolved, _ := files.RealPath(dir)
	return s.sessions.IsWide(resolved)
}
