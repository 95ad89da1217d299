package server

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"thole/internal/api"
	"thole/mcp"
	"thole/mcp/install"
	"thole/session/agent"
)

func (s *server) wireAgents(ctx context.Context) (err error) {
	s.agents, err = agent.Open(ctx, agent.Options{
		DB: s.db, Bus: s.bus, Log: s.Log, Panes: s.panes, Thole: s.thole(), Sessions: s.sessions, Env: s.envFor,
		Alert: func(id api.SessionID, message string) {
			if session, open := s.sessions.Get(id); open && !s.windows.Watched(session) {
				s.desktop.Notify(message, fmt.Sprintf("%s/%s", session.Project.Name, session.Name))
			}
		},
	})
	if err != nil {
		return err
	}
	s.onClose(s.agents.Close)

	on(s, api.AgentList, rule{userOnly: true}, s.listAgents)
	on(s, api.AgentInstall, rule{userOnly: true}, s.installAgent)
	on(s, api.AgentStart, rule{userOnly: true, folder: true}, s.agents.Start)
	on(s, api.AgentSeen, rule{userOnly: true}, s.agents.Seen)
	on(s, api.AgentReport, rule{sessionless: true}, s.agents.Report)
	on(s, api.AgentAwaitTools, rule{sessionless: true}, s.agents.AwaitTools)
	return nil
}

func (s *server) thole() string { return filepath.Join(filepath.Dir(s.Program), "thole") }

// newSession makes a session, to which an agent that asks for it may then move.
func (s *server) newSession(ctx context.Context, call api.Call, p api.NewSessionParams) (api.NewSession, error) {
	made, err := s.lifecycle.New(ctx, call, p)
	if err == nil && call.IsAgent() {
		s.agents.Made(agent.Identify(call.Caller, s.lineageOf(api.ConnControl, call.Caller)), call.Caller, made.Session)
	}
	return made, err
}

// notify sets the state of the caller's pane, or of the external tab of an agent that has none.
func (s *server) notify(ctx context.Context, call api.Call, p api.NotifyParams) (api.None, error) {
	if call.Pane == 0 && call.IsAgent() {
		return s.agents.Report(ctx, call, api.Report{Event: p.Event, Conversation: call.Conversation})
	}
	return s.panes.Notify(ctx, call, p)
}

func (s *server) setup() install.Setup {
	return install.NewSetup(s.thole(), s.Home, s.Folders, s.login.Env(), mcp.Vetted())
}

func (s *server) listAgents(context.Context, api.Call, api.None) ([]api.Agent, error) {
	return install.Agents(s.setup()), nil
}

func (s *server) installAgent(ctx context.Context, _ api.Call, p api.AgentInstallParams) (api.Installed, error) {
	var message strings.Builder
	setup := s.setup()
	setup.Out = &message
	err := install.Agent(ctx, setup, p)
	return api.Installed{Message: strings.TrimSpace(message.String())}, err
}
