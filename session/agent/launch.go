package agent

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"thole/internal/api"
	"thole/internal/files"
	"thole/internal/proc"
	"thole/internal/shellenv"
	"thole/internal/wake"
	"thole/terminal"
)

// Find returns the path of the agent's program in an environment.
func (a Agent) Find(env []string) (string, error) {
	path, err := shellenv.LookPath(env, a.Program)
	if err != nil {
		return "", fmt.Errorf("%s was not found: there is no %s on the PATH; install it first", a.Name, a.Program)
	}
	return path, nil
}

// command returns the agent's command line. It adds the option and its value unless the value is empty.
func (a Agent) command(option, value string) []string {
	argv := append([]string{a.Program}, a.Flags...)
	switch {
	case value == "":
		return argv
	case strings.HasSuffix(option, "="):
		return append(argv, option+value)
	}
	return append(argv, option, value)
}

// prepare returns an agent and the environment to start it in. The markers of all agents are removed from that
// environment, or the new agent's work would be credited to the agent that started it.
func (r *Roster) prepare(ctx context.Context, starter api.Caller, session api.Session, id string) (Agent, []string, error) {
	a, err := Named(id)
	if err != nil {
		return a, nil, err
	}
	env, err := r.Env(ctx, starter, session)
	if err != nil {
		return a, nil, err
	}
	env = slices.DeleteFunc(env, func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		_, marks := find(func(a Agent) bool { return slices.Contains(a.Markers, name) || name == a.Conversation })
		return marks || name == "AI_AGENT"
	})
	_, err = a.Find(env)
	return a, env, err
}

// CanStart returns the error that [Roster.Start] would return for an agent that is unknown or not installed.
func (r *Roster) CanStart(ctx context.Context, call api.Call, id string) error {
	_, _, err := r.prepare(ctx, call.Caller, call.Session, id)
	return err
}

// Start is [api.AgentStart]. While the session is being set up, the agent waits in its pane.
func (r *Roster) Start(ctx context.Context, call api.Call, p api.AgentStartParams) (api.Pane, error) {
	unready := slices.ContainsFunc(r.Panes.All(), func(pane terminal.Pane) bool {
		return pane.SessionID == call.Session.ID && pane.Kind == api.PaneSetup && (pane.ExitCode == nil || *pane.ExitCode != 0)
	})
	return r.start(ctx, call, p.Launch, unready)
}

func (r *Roster) start(ctx context.Context, call api.Call, p api.Launch, afterSetup bool) (api.Pane, error) {
	a, env, err := r.prepare(ctx, call.Caller, call.Session, p.Agent)
	if err != nil {
		return api.Pane{}, err
	}
	// Even after --, Claude Code takes a prompt such as "update" for its subcommand.
	if p.Prompt != "" && !strings.ContainsFunc(p.Prompt, unicode.IsSpace) {
		p.Prompt += " "
	}
	argv := a.command(a.Prompt, p.Prompt)
	if afterSetup {
		// The pane's call of Release must not come before the agent is stored.
		r.holding.RLock()
		defer r.holding.RUnlock()
		argv = append([]string{r.Thole, "after-setup", "--"}, argv...)
	}
	pane, err := r.Panes.Start(ctx, terminal.Spec{Session: call.Session, Kind: api.PaneAgent, Title: a.ID, Label: a.ID,
		Argv: argv, Env: env, Starter: call.Caller})
	if err == nil && afterSetup {
		r.hold(ctx, pane.ID, call.Session.ID, p)
	}
	if err == nil && !afterSetup {
		r.expectTurn(pane.ID, p)
	}
	if err == nil && p.Prompt != "" && a.PromptsBeforeTools {
		r.firstPrompts.Store(pane.ID, new(wake.Signal))
	}
	return pane.Pane, err
}

// Revive brings back the panes of a session that a reboot ended: each shell, and each agent in its conversation.
// Other commands are not started again, since running them twice may not be safe.
func (r *Roster) Revive(ctx context.Context, session api.Session) {
	ctx = context.WithoutCancel(ctx)
	stored, err := r.load(ctx) // TakeLost deletes these rows with their panes, so read them first.
	var lost []terminal.Pane
	if err == nil {
		lost, err = r.Panes.TakeLost(ctx, session.ID)
	}
	if err != nil {
		r.Log.Error("finding a session's panes", "session", session.Name, "error", err)
	}
	for _, pane := range lost {
		was := presence{Dir: pane.Dir}
		if a, ok := OfCommand(pane.Argv); ok {
			was.Agent = a.ID
		} else if pane.Kind == api.PaneAgent {
			was.Agent = pane.Label
		}
		for _, p := range stored {
			if p.Pane == pane.ID && p.Agent != "" {
				was = p
			}
		}
		if err := r.revive(ctx, session, pane, was); err != nil {
			r.Log.Error("bringing back a pane", "session", session.Name, "pane", pane.ID, "conversation", was.Conversation, "error", err)
			r.Alert(session.ID, "A pane did not come back: "+err.Error())
		}
	}
}

func (r *Roster) revive(ctx context.Context, session api.Session, pane terminal.Pane, was presence) error {
	held, err := r.reviveHeld(ctx, session, pane)
	if held || err != nil {
		return err
	}
	spec := terminal.Spec{Session: session, Title: pane.Title, Argv: pane.Argv, Dir: was.Dir, Starter: pane.Starter}
	switch {
	case pane.Kind != api.PaneShell && pane.Kind != api.PaneAgent, was.Agent == "" && !proc.IsInteractiveShell(pane.Argv):
		return nil
	case was.Agent == "":
		if !files.Reachable(spec.Dir) {
			spec.Dir = ""
		}
		_, err := r.Panes.Start(ctx, spec)
		return err
	}
	a, env, err := r.prepare(ctx, api.Caller{}, session, was.Agent)
	if err != nil {
		return err
	}
	if !was.Begun {
		was.Conversation = ""
	}
	spec.Kind, spec.Title, spec.Label = api.PaneAgent, a.ID, a.ID
	spec.Argv, spec.Env = a.command(a.Resume, was.Conversation), env
	started, err := r.Panes.Start(ctx, spec)
	if err != nil || !was.Begun {
		return err
	}
	// Record the agent now, since some agents fire no hook until the next prompt.
	was.ID, was.Pane, was.Shared, was.Event = 0, started.ID, false, ""
	was.Process = proc.Process{PID: started.Tree.Root, Started: started.Tree.Started}
	r.changing.Lock()
	defer r.changing.Unlock()
	r.saveLocked(was)
	return nil
}
