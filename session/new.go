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
)

// New is [api.SessionNew]. Once the worktree exists the session stays, and a later step that fails only adds a
// note to the answer. New does not wait for the setup: see [Lifecycle.Ready].
func (l *Lifecycle) New(ctx context.Context, call api.Call, p api.NewSessionParams) (api.NewSession, error) {
	var made api.NewSession
	source := call.Session
	if err := l.Sessions.CheckFree(source.Project, p.Name); err != nil {
		return made, err
	}
	if p.Agent != "" {
		if err := l.checkLaunch(ctx, call, p.Launch); err != nil {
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
	if p.From == "" && configDiffers(made.Session) {
		made.Notes = append(made.Notes, "The session uses its committed "+project.ConfigFile+", which differs from the file in the main checkout.")
	}
	if err := l.setUp(ctx, call, false, ignored, &made); err != nil {
		made.Untrusted = !trusted && made.Setup != api.SetupFailed
		made.Notes = append(made.Notes, l.setupNote(ctx, call, made, err))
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

// copySource returns the checkout to copy ignored files from: the main checkout, or the session's own if there is
// none.
func copySource(s api.Session) string {
	if main, ok := git.MainCheckout(s.Project.Dir); ok {
		return main.Top
	}
	return s.Dir
}

// Bases is [api.SessionBases].
func (l *Lifecycle) Bases(ctx context.Context, call api.Call, p api.BasesParams) ([]api.BaseChoice, error) {
	if err := l.Sessions.CheckFree(call.Session.Project, p.Name); err != nil {
		return nil, api.Errorf(api.CodeUsage, "%v", err)
	}
	return worktree.Bases(ctx, call.Session, p.Name)
}

// setupNote says why a new session was not set up, and how to set it up.
func (l *Lifecycle) setupNote(ctx context.Context, call api.Call, made api.NewSession, err error) string {
	again := "thole session setup " + text.ShownWord(made.Name)
	if made.Untrusted && call.IsUser() {
		why := text.Line(made.Project.Name) + " is not trusted."
		if now, _ := l.Trust.Of(ctx, made.Project); now.Reason != "" { // If this fails, there is no reason to give.
			why += " It was trusted, but " + now.Reason + "."
		}
		return fmt.Sprintf("%s%s Run: thole trust set %s trusted && %s", api.NotSetUp, why, text.ShownWord(made.Project.Dir), again)
	}
	return fmt.Sprintf("%s%v\n`%s` sets it up.", api.NotSetUp, err, again)
}

// configDiffers reports whether a session's own thole.toml is not the one in the main checkout.
func configDiffers(s api.Session) bool {
	own, err := project.ReadText(s.Dir, project.ConfigFile)
	if err != nil {
		return false
	}
	main, err := project.ReadText(copySource(s), project.ConfigFile)
	return err == nil && own != main
}
