package agent

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"thole/internal/api"
	"thole/internal/command"
	"thole/internal/shellenv"
	"thole/internal/wake"
	"thole/session/agent/codex"
	"thole/session/agent/gemini"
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

// command returns the start of the agent's command line, to which the user's flags will be added.
func (a Agent) command(ctx context.Context, env, flags []string) []string {
	argv := []string{a.Program}
	for _, flag := range a.Flags {
		if !slices.Contains(flags, flag) {
			argv = append(argv, flag)
		}
	}
	// opencode 2 shares one server between terminals unless it is told otherwise, and version 1 refuses the flag.
	if a.ID == "opencode" && !slices.Contains(flags, "--standalone") && flagValue(flags, []string{"--server"}) == "" && a.IsOpencode2(ctx, env) {
		argv = append(argv, "--standalone")
	}
	return argv
}

// IsOpencode2 reports whether the installed opencode is of version 2 or later.
func (a Agent) IsOpencode2(ctx context.Context, env []string) bool {
	said, _ := command.Output(ctx, env, a.Program, "--version") // If this fails, the agent will not start either.
	major := regexp.MustCompile(`(?m)^(?:opencode )?v?(\d+)\.\d+\.\d+`).FindStringSubmatch(said)
	return major != nil && major[1] != "0" && major[1] != "1"
}

// withValue returns an option with its value, or nothing if the value is empty.
func withValue(option, value string) []string {
	switch {
	case value == "" || option == "":
		return nil
	case strings.HasSuffix(option, "="):
		return []string{option + value}
	case option != "--" && strings.HasPrefix(value, "-"): // The value must not be taken for another option.
		return []string{option, " " + value}
	}
	return []string{option, value}
}

// prepare returns an agent and the environment to start it in. The markers of all agents are removed from that
// environment, or the new agent's work would be credited to the agent that started it.
func (r *Roster) prepare(ctx context.Context, starter api.Caller, session api.Session, id string) (Agent, []string, error) {
	a, err := configured(r.Settings().Agents, id)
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

// CommandFor returns the program and the user's flags with which [Roster.Start] would start an agent. It fails as Start
// would for an agent that is unknown or not installed.
func (r *Roster) CommandFor(ctx context.Context, call api.Call, p api.Launch) (program string, flags []string, err error) {
	a, _, err := r.prepare(ctx, call.Caller, call.Session, p.Agent)
	if err != nil {
		return "", nil, err
	}
	flags, err = a.flagsFor(p)
	return a.Program, flags, err
}

// flagsFor returns the default flags and those of a launch. It fails if the agent could not take the launch's prompt.
func (a Agent) flagsFor(p api.Launch) ([]string, error) {
	flags := a.withDefaults(p.Flags)
	switch {
	case p.Prompt != "" && a.Prompt == "":
		return nil, api.Errorf(api.CodeUsage, "Thole does not know how %s takes a prompt; set prompt_flag under [agents.%[1]s] in config.toml", p.Agent)
	case p.Prompt != "" && slices.Contains(flags, "--"):
		return nil, api.Errorf(api.CodeUsage, "the agent's flags have a -- of their own, which leaves no place for the prompt; remove one of the two")
	}
	return flags, nil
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
	flags, err := a.flagsFor(p)
	if err != nil {
		return api.Pane{}, err
	}
	// Even after --, Claude Code takes a prompt such as "update" for its subcommand.
	if p.Prompt != "" && !strings.ContainsFunc(p.Prompt, unicode.IsSpace) {
		p.Prompt += " "
	}
	argv := slices.Concat(a.command(ctx, env, flags), flags, withValue(a.Prompt, p.Prompt))
	argv = r.withPromptRelay(ctx, a, argv, env, call.Session.Dir)
	if afterSetup {
		// The pane's call of Release must not come before the agent is stored.
		r.holding.RLock()
		defer r.holding.RUnlock()
		argv = append([]string{r.Thole, "after-setup", "--"}, argv...)
	}
	pane, err := r.Panes.Start(ctx, terminal.Spec{Session: call.Session, Kind: api.PaneAgent, Title: p.Agent, Label: a.ID,
		Argv: argv, Env: env, Starter: call.Caller})
	if err != nil {
		return pane.Pane, err
	}
	r.storeInvocation(ctx, pane.ID, invocation{Name: p.Agent, Agent: a.ID, Flags: a.lasting(flags)})
	if afterSetup {
		r.hold(ctx, pane.ID, call.Session.ID, p)
	} else {
		r.expectTurn(pane.ID, p)
	}
	if p.Prompt != "" && a.PromptsBeforeTools {
		r.firstPrompts.Store(pane.ID, new(wake.Signal))
	}
	return pane.Pane, nil
}

// withPromptRelay prepares an agent's start so that its prompts can be answered from Thole. It returns the command line
// to run.
func (r *Roster) withPromptRelay(ctx context.Context, a Agent, argv, env []string, dir string) []string {
	switch a.ID {
	case "codex":
		return codex.Command(ctx, r.Thole, argv, env, dir)
	case "gemini":
		if err := gemini.Announce(env); err != nil {
			r.Log.Warn("announcing the editor link to Gemini CLI", "error", err)
		}
	}
	return argv
}
