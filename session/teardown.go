package session

import (
	"context"
	"fmt"
	"strings"
	"time"

	"thole/internal/api"
	"thole/internal/files"
	"thole/internal/project"
	"thole/internal/text"
	"thole/terminal"
)

// teardownLimit is how long a teardown may hold up a close.
const teardownLimit = 2 * time.Minute

// A teardown is the project's command that runs before a worktree goes to the trash.
type teardown struct {
	// command is empty if there is none, or if it may not run.
	command string
	env     []string
	// note tells the caller what became of it.
	note   string
	failed bool
}

// planTeardown decides whether a close runs the project's teardown, and may ask the user. It fails only if the close
// would be refused anyway, which spares the user a pointless question.
func (l *Lifecycle) planTeardown(ctx context.Context, c *closeState) error {
	s := c.call.Session
	if s.Kind != api.KindWorktree || c.params.KeepWorktree || !files.Exists(s.Dir) {
		return nil
	}
	config, err := project.ReadConfig(s.Dir)
	if err != nil {
		c.teardown.note = "No teardown ran, because of a mistake in " + err.Error() + "."
	}
	if config.Worktree.Teardown == "" {
		return nil
	}
	if _, err := l.checkBlockers(ctx, c); err != nil {
		return err
	}
	err = l.Trust.GateTeardown(ctx, c.call, config, l.setups.get(s.ID).allowed)
	if err == nil {
		c.teardown.env, err = l.Env(ctx, c.call.Caller, s)
	}
	if err != nil {
		c.teardown.note = "The teardown did not run: " + err.Error()
	} else {
		c.teardown.command = config.Worktree.Teardown
	}
	return ctx.Err()
}

// runTeardown runs the planned command. A failure does not stop the close, since the session's panes have ended by now.
func (l *Lifecycle) runTeardown(ctx context.Context, c *closeState) {
	t := &c.teardown
	if t.command == "" || c.entry.Folder == "" {
		return
	}
	t.note = "The teardown ran. After a restore, `thole session setup` sets the session up again."
	if err := l.awaitTeardown(ctx, c); err != nil {
		t.note, t.failed = "The teardown failed: "+err.Error(), true
	}
}

func (l *Lifecycle) awaitTeardown(ctx context.Context, c *closeState) error {
	// Nobody is there to answer a question, so the command reads no input.
	pane, err := l.Panes.Start(ctx, terminal.Spec{Session: c.call.Session, Kind: api.PaneSetup, Title: "teardown",
		Argv: []string{"/bin/sh", "-c", "exec </dev/null; " + c.teardown.command}, Env: c.teardown.env, Starter: c.call.Caller})
	if err != nil {
		return err
	}
	defer l.endPanes(ctx, c)
	limited, cancel := context.WithTimeout(ctx, teardownLimit)
	defer cancel()
	code, err := l.Panes.Wait(limited, pane.ID)
	switch {
	case limited.Err() != nil:
		return fmt.Errorf("it was stopped after %s%s", text.Count(int(teardownLimit.Minutes()), "minute"), l.lastLines(ctx, c, pane.ID))
	case err == nil && code != 0:
		return fmt.Errorf("it exited with code %d%s", code, l.lastLines(ctx, c, pane.ID))
	}
	return err
}

// lastLines returns the end of a teardown's output, to follow a sentence. An agent gets none, because the session's
// secret values are forgotten before the answer could be masked.
func (l *Lifecycle) lastLines(ctx context.Context, c *closeState, pane api.PaneID) string {
	output := l.outputOf(ctx, pane, 10)
	if output == "" || !c.call.IsUser() {
		return "."
	}
	return ". Its last lines were:\n  " + strings.ReplaceAll(text.Tail(output, 2000), "\n", "\n  ")
}
