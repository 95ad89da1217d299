package agent

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"unicode"

	"thole/internal/api"
	"thole/internal/proc"
	"thole/internal/shellenv"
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

// command returns the agent's command line, with an option and its value unless that is empty.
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

// prepare returns an agent and the environment in which a call would start it. That has no other
// agent's markers, which would have its work credited to the other.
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

// CanStart returns the error that [Roster.Start] would, for an agent that is unknown or not installed.
func (r *Roster) CanStart(ctx context.Context, call api.Call, id string) error {
	_, _, err := r.prepare(ctx, call.Caller, call.Session, id)
	return err
}

// Start is [api.AgentStart]. While the session is being set up, the agent waits in its pane.
func (r *Roster) Start(ctx context.Context, call api.Call, p api.AgentStartParams) (api.Pane, error) {
	a, env, err := r.prepare(ctx, call.Caller, call.Session, p.Agent)
	if err != nil {
		return api.Pane{}, err
	}
	// Even after --, Claude Code takes a prompt such as "update" for its subcommand.
	if p.Prompt != "" && !strings.ContainsFunc(p.Prompt, unicode.IsSpace) {
		p.Prompt += " "
	}
	argv := a.command(a.Prompt, p.Prompt)
	if slices.ContainsFunc(r.Panes.All(), func(pane terminal.Pane) bool {
		return pane.SessionID == call.Session.ID && pane.Kind == api.PaneSetup && (pane.ExitCode == nil || *pane.ExitCode != 0)
	}) {
		argv = append([]string{r.Thole, "after-setup", "--"}, argv...)
	}
	pane, err := r.Panes.Start(ctx, terminal.Spec{Session: call.Session, Kind: api.PaneAgent, Title: a.ID, Label: a.ID,
		Argv: argv, Env: env, Starter: call.Caller})
	if err == nil && p.Prompt != "" && a.Hasty {
		r.firstPrompts.Store(pane.ID, make(chan struct{}, 1))
	}
	return pane.Pane, err
}

// Revive brings back the tabs of a session that a reboot cut short: each shell, and each agent in its
// conversation. Any other command is left, since it may not be safe to run twice.
func (r *Roster) Revive(ctx context.Context, session api.Session) {
	ctx = context.WithoutCancel(ctx)
	stored, err := r.load(ctx) // First, since these go with their panes.
	var lost []terminal.Pane
	if err == nil {
		lost, err = r.Panes.TakeLost(ctx, session.ID)
	}
	if err != nil {
		r.Log.Error("finding a session's tabs", "session", session.Name, "error", err)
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
			r.Log.Error("bringing back a tab", "session", session.Name, "pane", pane.ID, "conversation", was.Conversation, "error", err)
			r.Alert(session.ID, "A tab did not come back: "+err.Error())
		}
	}
}

func (r *Roster) revive(ctx context.Context, session api.Session, pane terminal.Pane, was presence) (err error) {
	spec := terminal.Spec{Session: session, Title: pane.Title, Argv: pane.Argv, Dir: was.Dir, Starter: pane.Starter}
	switch {
	case pane.Kind != api.PaneShell && pane.Kind != api.PaneAgent, was.Agent == "" && !proc.IsInteractiveShell(pane.Argv):
		return nil
	case was.Agent == "":
		if _, gone := os.Stat(spec.Dir); gone != nil {
			spec.Dir = ""
		}
		_, err := r.Panes.Start(ctx, spec)
		return err
	}
	var a Agent
	if a, spec.Env, err = r.prepare(ctx, api.Caller{}, session, was.Agent); err != nil {
		return err
	}
	if !was.Begun {
		was.Conversation = ""
	}
	spec.Kind, spec.Title, spec.Label, spec.Argv = api.PaneAgent, a.ID, a.ID, a.command(a.Resume, was.Conversation)
	started, err := r.Panes.Start(ctx, spec)
	if err != nil || !was.Begun {
		return err
	}
	// It is on record at once, since some agents fire no hook until the next prompt.
	was.ID, was.Pane, was.Shared, was.Event = 0, started.ID, false, ""
	was.Process = proc.Process{PID: started.Tree.Root, Started: started.Tree.Started}
	r.changing.Lock()
	defer r.changing.Unlock()
	r.saveLocked(was)
	return nil
}
