package trust

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"thole/internal/api"
	"thole/internal/project"
	"thole/internal/text"
)

// Gate returns nil if a new session may take the automatic steps of its config: copy, setup and autostart. It asks
// the user if a step has changed since trust was given, or if the session starts from a commit that is not
// [Familiar]. The user's answer applies to this session only.
func (s *Store) Gate(ctx context.Context, call api.Call, session api.Session, config project.Config) error {
	trust, err := s.trusted(ctx, session.Project)
	if err != nil {
		return err
	}
	planned := steps(config)
	if len(planned) == 0 {
		return nil
	}
	familiar, err := Familiar(ctx, session.Dir, "HEAD")
	if err != nil {
		return fmt.Errorf("finding where the session's commit comes from: %w", err)
	}
	changed := slices.DeleteFunc(slices.Clone(planned), func(step string) bool { return slices.Contains(trust.Accepted, step) })
	call.Session = session
	switch {
	case !familiar:
		return s.Confirm(ctx, call, "set up a session from a commit that neither the default branch nor the main checkout has", strings.Join(planned, "; "))
	case len(changed) > 0:
		if err := s.Confirm(ctx, call, "run steps that have changed since the project was trusted", strings.Join(changed, "; ")); err != nil {
			return fmt.Errorf("%w (to accept the main checkout's steps for good, the user runs: %s)", err, command(session.Project))
		}
	}
	return nil
}

// RequireAccepted returns nil if the project is trusted, and the user accepted each automatic step of the config when
// trusting it. Unlike [Store.Gate], it never asks.
func (s *Store) RequireAccepted(ctx context.Context, p api.Project, config project.Config) error {
	trust, err := s.trusted(ctx, p)
	if err != nil {
		return err
	}
	for _, step := range steps(config) {
		if !slices.Contains(trust.Accepted, step) {
			return fmt.Errorf("this step has changed since the project was trusted: %s", step)
		}
	}
	return nil
}

// steps returns a line for each automatic step of a new session, with every setting that affects the step. Values are
// quoted, so that no two configs have the same text.
func steps(config project.Config) []string {
	lines := []string{}
	for _, pattern := range config.Worktree.Copy {
		lines = append(lines, "copy "+text.ShellWord(pattern))
	}
	if config.Worktree.Setup != "" {
		lines = append(lines, fmt.Sprintf("setup %q", config.Worktree.Setup))
	}
	for _, name := range slices.Sorted(maps.Keys(config.Servers)) {
		server := config.Servers[name]
		if !server.Autostart {
			continue
		}
		line := fmt.Sprintf("autostart %s %q", text.ShellWord(name), server.Command)
		if server.Cwd != "" {
			line += " in " + text.ShellWord(server.Cwd)
		}
		if server.EnvFile != "" {
			line += " with the variables of " + text.ShellWord(server.EnvFile)
		}
		for _, variable := range slices.Sorted(maps.Keys(server.Env)) {
			line += fmt.Sprintf(" %s=%q", variable, server.Env[variable])
		}
		lines = append(lines, line)
	}
	return lines
}

// GateTeardown returns nil if a close may run the teardown of a session's config. It asks the user if the command has
// changed since trust was given. It also asks if the session's commit is not [Familiar], unless its setup was allowed.
func (s *Store) GateTeardown(ctx context.Context, call api.Call, config project.Config, setupAllowed bool) error {
	p := call.Session.Project
	trust, err := s.Of(ctx, p)
	if err != nil {
		return err
	}
	if !trust.Trusted {
		return fmt.Errorf("the project %s is not trusted", text.Line(p.Name))
	}
	step := teardownStep(config)
	if !slices.Contains(trust.Accepted, step) {
		return s.Confirm(ctx, call, "run a teardown that has changed since the project was trusted", step)
	}
	if setupAllowed {
		return nil
	}
	familiar, err := Familiar(ctx, call.Session.Dir, "HEAD")
	if err != nil || familiar {
		return err
	}
	return s.Confirm(ctx, call, "run the teardown of a commit that neither the default branch nor the main checkout has", step)
}

func teardownStep(config project.Config) string {
	return fmt.Sprintf("teardown %q", config.Worktree.Teardown)
}

func stepsIn(checkout string) []string {
	config, _ := project.ReadConfig(checkout) // A broken file has no steps, so any later step will ask.
	all := append([]string{}, steps(config)...)
	if config.Worktree.Teardown != "" {
		all = append(all, teardownStep(config))
	}
	return all
}
