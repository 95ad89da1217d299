package install

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"thole/internal/api"
	"thole/internal/environ"
	"thole/internal/files"
	"thole/internal/text"
	"thole/session/agent"
)

// callLimit is how long, in seconds, an agent is told to wait for a tool: longer than an approval may take.
const callLimit = 150

// A recipe says how to install Thole in one agent.
type recipe struct {
	mcp, hooks []edit
	// register, if there is one, runs after the edits. It is told whether any part is now installed.
	register func(ctx context.Context, on bool) error
	// check has the agent connect to the server. Only a [connectionError] means that the server is at fault.
	check func(context.Context) error
	// hooksRun reports whether the user has trusted the hooks. It is set only for an agent that requires this.
	hooksRun func() bool
	// folder is set for an agent that may have no command-line program. If the folder exists, the agent is installed.
	folder string
	// byHand tells the user how to register the server by hand. afterHooks is a step that the user must take afterwards.
	byHand, afterHooks string
}

// An installer works on one agent.
type installer struct {
	Setup
	agent.Agent
}

func (s installer) recipe() recipe {
	return map[string]func() recipe{"claude": s.claude, "codex": s.codex, "opencode": s.opencode, "gemini": s.gemini, "cursor": s.cursor}[s.ID]()
}

// dir returns the folder that a variable names, or else the one at a path in the user's home.
func (s installer) dir(variable, fallback string) string {
	return cmp.Or(environ.Get(s.Env, variable), filepath.Join(environ.Get(s.Env, "HOME"), fallback))
}

func (s installer) find(r recipe) error {
	if files.Reachable(r.folder) {
		return nil
	}
	_, err := s.Find(s.Env)
	return err
}

// has reports whether the files hold anything of Thole's.
func has(edits []edit) bool {
	changes, _ := plan(edits, false) // A file that cannot be read holds nothing.
	return len(changes) > 0
}

// Agents is [api.AgentList].
func Agents(setup Setup) []api.Agent {
	var all []api.Agent
	for _, a := range agent.All() {
		s := installer{setup, a}
		r := s.recipe()
		all = append(all, api.Agent{ID: a.ID, Name: a.Name, Found: s.find(r) == nil, MCP: has(r.mcp), Hooks: has(r.hooks)})
	}
	return all
}

// Agent is [api.AgentInstall]. It changes all the files or none.
func Agent(ctx context.Context, setup Setup, p api.AgentInstallParams) error {
	a, err := agent.Named(p.Agent)
	if err != nil {
		return err
	}
	s := installer{setup, a}
	r := s.recipe()
	what, edits := "MCP server and hooks", slices.Concat(r.mcp, r.hooks)
	switch p.Part {
	case api.PartMCP:
		what, edits = "MCP server", r.mcp
	case api.PartHooks:
		what, edits = "hooks", r.hooks
	}
	if err := s.find(r); err != nil && !p.Remove {
		return fmt.Errorf("%w. If it is somewhere else, put it on the PATH and try again, or register the tools by hand:\n  %s", err, r.byHand)
	}
	changes, err := plan(edits, !p.Remove)
	if err != nil {
		return err
	}
	if p.Remove && len(changes) == 0 {
		_, err := fmt.Fprintf(s.Out, "%s has no %s of Thole's.\n", s.Name, what)
		return err
	}
	err = commit(changes, func() error {
		if r.register == nil {
			return nil
		}
		return r.register(ctx, has(r.mcp) || has(r.hooks))
	})
	if err != nil {
		return err
	}
	if p.Remove {
		_, err := fmt.Fprintf(s.Out, "Removed Thole's %s from %s. Restart it where it runs.\n", what, s.Name)
		return err
	}
	fmt.Fprintf(s.Out, "Installed Thole's %s in %s.\n", what, s.Name)
	if p.Part != api.PartHooks {
		switch err := r.check(ctx); {
		case err == nil:
			fmt.Fprintln(s.Out, "The server connects.")
		case isNotConnected(err):
			return fmt.Errorf("the MCP server is installed in %s, but does not connect; see `thole doctor`: %w", s.Name, err)
		default:
			fmt.Fprintf(s.Out, "Thole could not check that the server connects: %s\n", text.Line(err.Error()))
		}
	}
	fmt.Fprintf(s.Out, "Restart %s where it runs.\n", s.Name)
	if p.Part != api.PartMCP && r.afterHooks != "" {
		fmt.Fprintln(s.Out, r.afterHooks)
	}
	return nil
}
