package session

import (
	"context"
	"fmt"
	"sync"

	"thole/internal/api"
	"thole/internal/git"
	"thole/internal/project"
	"thole/internal/text"
	"thole/session/trust"
	"thole/session/worktree"
	"thole/terminal"
)

// New is [api.SessionNew]. Once the worktree exists the session stays, and a later step that fails only adds a
// note to the answer. New does not wait for the setup: see [Lifecycle.AwaitReady].
func (l *Lifecycle) New(ctx context.Context, call api.Call, p api.NewSessionParams) (api.NewSession, error) {
	var made api.NewSession
	source := call.Session
	if err := l.Sessions.CheckFree(source.Project, p.Name); err != nil {
		return made, err
	}
	if p.Agent != "" {
		if err := l.Agents.CanStart(ctx, call, p.Agent); err != nil {
			return made, err
		}
	}
	untrusted := l.Trust.Require(ctx, source.Project)
	trusted := untrusted == nil
	ignored := sync.OnceValues(func() (worktree.Ignored, error) { return worktree.ListIgnored(ctx, copySource(source)) })
	if trusted {
		// This walks the whole checkout, so it runs while git writes the new one.
		l.running.Go(func() { _, _ = ignored() })
	}
	spec := worktree.Spec{NewSessionParams: p, Source: source, Root: l.Root(), RunHooks: func(commit string) bool {
		if !trusted {
			return false
		}
		familiar, _ := trust.Familiar(ctx, source.Dir, commit) // If git fails, the commit is not familiar.
		return familiar
	}}
	err := l.Worktrees.Add(gitContext(ctx, call), spec, func(added worktree.Added) (err error) {
		if err := l.Sessions.CheckFree(source.Project, p.Name); err != nil {
			return err
		}
		made.Session, err = l.Sessions.Open(ctx, added.Dir, p.Name)
		// An editor that was quick to see the directory may have opened it under the folder's name.
		if err == nil && made.Name != p.Name {
			made.Session, err = l.Sessions.rename(ctx, made.Session, p.Name)
		}
		made.Base, made.Notes = added.Base, added.Notes
		return err
	})
	if err != nil && !trusted && call.IsAgent() && git.NamesCommands(ctx, source.Dir) {
		return made, fmt.Errorf("%w. The repository's git config names commands, such as filters, and %w", err, untrusted)
	}
	if err != nil {
		return made, err
	}
	call.Session = made.Session
	if err := l.prepare(ctx, call, ignored, &made); err != nil {
		made.Notes = append(made.Notes, "The worktree is made, but not set up: "+err.Error())
	}
	if p.Agent != "" {
		pane, err := l.Agents.Start(ctx, call, api.AgentStartParams{Launch: p.Launch})
		made.AgentPane = pane.ID
		if err != nil {
			made.Notes = append(made.Notes, "The agent did not start: "+err.Error())
		}
	}
	return made, nil
}

// gitContext lets git use the repository's filters and remotes for a call that the user made, as it
// would if the user had typed the git command. For an agent's call, git may use them only if the project is trusted.
func gitContext(ctx context.Context, call api.Call) context.Context {
	if !call.IsUser() {
		return ctx
	}
	return git.WithTrust(ctx, true)
}

// copySource returns the checkout to copy ignored files from: the main checkout, or the session's own if the repository
// is bare.
func copySource(s api.Session) string {
	if _, ok := git.At(s.Project.Dir); ok {
		return s.Project.Dir
	}
	return s.Dir
}

// prepare takes the automatic steps of the project's config: copy, setup and autostart.
func (l *Lifecycle) prepare(ctx context.Context, call api.Call, listIgnored func() (worktree.Ignored, error), made *api.NewSession) error {
	config, err := project.ReadConfig(made.Dir)
	if err != nil {
		return err
	}
	if err := l.Trust.Gate(ctx, call, made.Session, config); err != nil {
		return err
	}

	ignored, err := listIgnored()
	if err != nil {
		return err
	}
	var notIgnored []string
	made.Copied, notIgnored, err = ignored.Copy(ctx, made.Dir, config.Worktree.Copy)
	if err != nil {
		return err
	}
	if notIgnored != nil {
		made.Notes = append(made.Notes, "Not copied, since git would not ignore them on this branch: "+worktree.Examples(notIgnored)+".")
	}

	made.SetupPane, err = l.startSetup(ctx, call, config.Worktree.Setup)
	if err != nil {
		return err
	}
	return l.startAfterSetup(ctx, call, *made, config)
}

func (l *Lifecycle) startSetup(ctx context.Context, call api.Call, command string) (api.PaneID, error) {
	if command == "" {
		return 0, nil
	}
	env, err := l.Env(ctx, call.Caller, call.Session)
	if err != nil {
		return 0, err
	}
	pane, err := l.Panes.Start(ctx, terminal.Spec{Session: call.Session, Kind: api.PaneSetup, Title: "setup",
		Argv: []string{"/bin/sh", "-c", command}, Env: env, Starter: call.Caller})
	return pane.ID, err
}

// Ready is [api.SessionReady].
func (l *Lifecycle) Ready(ctx context.Context, call api.Call, _ api.Target) (api.None, error) {
	made := api.NewSession{Session: call.Session}
	for _, pane := range l.Panes.All() {
		if pane.SessionID == made.ID && pane.Kind == api.PaneSetup {
			made.SetupPane = pane.ID
		}
	}
	return api.None{}, l.AwaitReady(ctx, made)
}

// AwaitReady returns nil once a new session's worktree is ready for work: when its setup has
// succeeded, or at once if none was started.
func (l *Lifecycle) AwaitReady(ctx context.Context, s api.NewSession) error {
	if s.SetupPane == 0 {
		return nil
	}
	code, err := l.Panes.Wait(ctx, s.SetupPane)
	if err == nil && code != 0 {
		err = fmt.Errorf("the setup of %s exited with code %d; `thole capture %d` shows its output", text.Line(s.Name), code, s.SetupPane)
	}
	return err
}
