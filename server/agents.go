package server

import (
	"cmp"
	"context"
	"strings"

	"thole/editor/overview"
	"thole/internal/api"
	"thole/mcp"
	"thole/mcp/install"
	"thole/session/agent"
	"thole/terminal"
)

// newSession makes a session. If an agent asked for it, that agent may then move into it.
func (s *server) newSession(ctx context.Context, call api.Call, p api.NewSessionParams) (api.NewSession, error) {
	made, err := s.lifecycle.New(ctx, call, p)
	if err == nil && call.IsAgent() {
		s.agents.Made(agent.Identify(call.Caller, s.lineageOf(api.ConnControl, call.Caller)), call.Caller, made.Session)
	}
	return made, err
}

// notify sets the state of the caller's pane. For an agent that runs outside every pane, it sets the agent's own state.
func (s *server) notify(ctx context.Context, call api.Call, p api.NotifyParams) (api.None, error) {
	if call.Pane == 0 && call.IsAgent() {
		return s.agents.Report(ctx, call, api.Report{Event: p.Event, Conversation: call.Conversation,
			Question: p.Message, Progress: api.Progress{LastMessage: doneMessage(p)}})
	}
	pane, _ := s.panes.Get(call.Pane) // Notify reports a missing pane.
	session, open := s.sessions.Get(pane.SessionID)
	if call.Pane == 0 { // A script outside every pane has no state, but its turns are recorded.
		session, open = s.sessions.Holder(call.Dir)
	}
	if p.Message != "" {
		p.Message = s.secrets.For(session).Text(p.Message)
	}
	if open {
		s.checkpoints.Report(ctx, session, call.Agent, p.Event, "")
	}
	question := terminal.Question{}
	if p.Event == api.NotifyNeedsInput {
		question.Line, p.Message = p.Message, ""
	}
	if _, err := s.panes.Notify(call.Caller, p, question); err != nil {
		return api.None{}, err
	}
	if call.IsAgent() && doneMessage(p) != "" {
		pane, _ := s.panes.Get(call.Pane)
		s.panes.SetProgress(call.Pane, api.Progress{LastMessage: pane.Message, Usage: pane.Usage})
	}
	return api.None{}, nil
}

// doneMessage returns the message of a notification that says that the work is done.
func doneMessage(p api.NotifyParams) string {
	if p.Event != api.NotifyDone {
		return ""
	}
	return p.Message
}

func (s *server) tellAgent(ctx context.Context, call api.Call, p api.TellParams) (api.Told, error) {
	// A diagnostic or a page's text may quote a secret value. So may the lines that a comment is on, but the
	// comment is the user's own words, and is left as it is.
	masker := s.secrets.For(call.Session)
	for i := range p.Remarks {
		p.Remarks[i].Quote = masker.Text(p.Remarks[i].Quote)
		if p.Kind != api.TellReview && p.Kind != api.TellPrompt {
			p.Remarks[i].Text = masker.Shortened(p.Remarks[i].Text)
		}
	}
	return s.inbox.Tell(ctx, call.Session.ID, agent.Note{
		Title:   overview.Title(p.Kind),
		Compose: func(dir string) (string, bool) { return overview.Message(p, cmp.Or(dir, call.Session.Dir)) },
	})
}

// promptAgent submits a prompt to an agent of the session, now or when that agent is ready.
func (s *server) promptAgent(ctx context.Context, session api.SessionID, title, prompt string) (api.Told, error) {
	return s.inbox.Tell(ctx, session, agent.Prompt(title, prompt))
}

func (s *server) setup() install.Setup {
	return install.NewSetup(s.thole(), s.Home, s.Folders, s.login.Env(), mcp.Vetted())
}

func (s *server) listAgents(context.Context, api.Call, api.None) ([]api.Agent, error) {
	setup := s.setup()
	return s.agents.WithConfigured(install.Agents(setup), setup.Env), nil
}

func (s *server) installAgent(ctx context.Context, _ api.Call, p api.AgentInstallParams) (api.Installed, error) {
	var message strings.Builder
	setup := s.setup()
	setup.Out = &message
	err := install.Agent(ctx, setup, p)
	return api.Installed{Message: strings.TrimSpace(message.String())}, err
}
