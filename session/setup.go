package session

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"thole/internal/api"
	"thole/internal/order"
	"thole/internal/project"
	"thole/internal/text"
	"thole/session/deps"
	"thole/session/worktree"
	"thole/terminal"
)

// Setup is [api.SessionSetup]. The user's own call needs no trust, like any other command that the user types.
func (l *Lifecycle) Setup(ctx context.Context, call api.Call, p api.SetupParams) (api.NewSession, error) {
	made := api.NewSession{Session: call.Session}
	if made.Kind != api.KindWorktree {
		return made, fmt.Errorf("%s is not a worktree, so it has no setup; name a session that `thole session new` made", text.Line(made.Name))
	}
	if l.isClosing(made.ID) {
		return made, fmt.Errorf("%s is being closed", text.Line(made.Name))
	}
	ignored := func() (worktree.Ignored, error) { return worktree.ListIgnored(ctx, copySource(call.Session)) }
	if err := l.setUp(ctx, call, call.IsUser(), ignored, &made); err != nil {
		return made, err
	}
	if call.IsUser() {
		var err error
		made.AgentPane, err = l.Agents.ResumeHeld(ctx, call)
		if err != nil {
			made.Notes = append(made.Notes, "The agent did not start: "+err.Error())
		}
	}
	if !p.Wait {
		return made, nil
	}
	order.Leave(ctx)
	_, err := l.Ready(ctx, call, p.Target)
	if err != nil && ctx.Err() == nil {
		err = fmt.Errorf("%w. Its last lines were:\n%s", err, l.SetupSummary(ctx, made.Session).Output)
	}
	made.Setup = l.setups.get(made.ID).State
	return made, err
}

// setUp takes the automatic steps of the project's config, and records a failure to take them. Unless the user
// has asked for these very steps, they must pass the trust gate.
func (l *Lifecycle) setUp(ctx context.Context, call api.Call, askedFor bool, listIgnored func() (worktree.Ignored, error), made *api.NewSession) error {
	if _, already := l.setups.starting.LoadOrStore(made.ID, true); already {
		return fmt.Errorf("the setup of %s is already starting", text.Line(made.Name))
	}
	defer l.setups.starting.Delete(made.ID)
	last := l.setups.get(made.ID)
	if last.State == api.SetupRunning {
		pane, err := l.Panes.Get(last.pane)
		if err == nil && pane.ExitCode == nil {
			return fmt.Errorf("the setup of %s is still running in pane %d; wait for it, or end it with `thole kill %[2]d`", text.Line(made.Name), last.pane)
		}
		// The pane has just ended, and its outcome must not overwrite that of the next run.
		last, err = l.awaitSetup(ctx, made.ID, func(r setupRecord) bool { return r.State != api.SetupRunning })
		if err != nil {
			return err
		}
	}
	stopAt := func(state api.SetupState, allowed bool, err error) error {
		made.Setup = state
		l.recordSetup(made.ID, setupRecord{SetupLog: api.SetupLog{State: state, Reason: "did not start: " + err.Error()}, allowed: allowed})
		return err
	}

	config, err := project.ReadConfig(made.Dir)
	if err != nil {
		return stopAt(api.SetupFailed, last.allowed, err)
	}
	if !askedFor {
		err = l.Trust.Gate(ctx, call, made.Session, config)
	}
	if err != nil && config.Worktree.Setup != "" && last == (setupRecord{}) {
		return stopAt(api.SetupSkipped, false, err)
	}
	if err != nil {
		return err
	}
	if err := l.prepare(ctx, call, config, listIgnored, made); err != nil {
		return stopAt(api.SetupFailed, true, err)
	}
	return nil
}

// prepare copies the ignored files, starts the setup command, and has the servers start after it.
func (l *Lifecycle) prepare(ctx context.Context, call api.Call, config project.Config, listIgnored func() (worktree.Ignored, error), made *api.NewSession) error {
	ignored, err := listIgnored()
	if err != nil {
		return err
	}
	from := copySource(call.Session)
	patterns, err := deps.CopyPatterns(from, made.Dir, config.Worktree)
	if err != nil {
		return err
	}
	var notIgnored []string
	made.Copied, notIgnored, err = ignored.Copy(ctx, made.Dir, patterns)
	if err != nil {
		return err
	}
	if notIgnored != nil {
		made.Notes = append(made.Notes, "Not copied, since git would not ignore them on this branch: "+text.Examples(notIgnored)+".")
	}

	made.SetupPane, err = l.startSetup(ctx, call, deps.Script(from, made.Dir, config.Worktree.Setup))
	if err != nil {
		return err
	}
	return l.startAfterSetup(ctx, call, made, config)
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

// beginSetup records that a setup command runs in a pane, or that none is needed if the pane is 0.
func (l *Lifecycle) beginSetup(id api.SessionID, pane api.PaneID) api.SetupState {
	record := setupRecord{pane: pane, allowed: true}
	if pane != 0 {
		record.State = api.SetupRunning
	}
	l.recordSetup(id, record)
	return record.State
}

// endSetup waits for a setup command, and records its outcome. If the daemon stops first, it records nothing.
func (l *Lifecycle) endSetup(s api.Session, pane api.PaneID) error {
	record := setupRecord{pane: pane, allowed: true}
	if pane == 0 || l.setups.get(s.ID) == record { // The last daemon may have seen it succeed.
		return nil
	}
	code, output, err := l.waitSaving(s.ID, pane)
	switch {
	case errors.Is(err, context.Canceled):
		return err
	case err != nil:
		record.SetupLog = api.SetupLog{State: api.SetupFailed, Reason: "was interrupted, as by a reboot", Output: output}
	case code != 0:
		record.SetupLog = api.SetupLog{State: api.SetupFailed, Reason: fmt.Sprintf("exited with code %d", code), Output: l.outputOf(l.ctx, pane, setupLines)}
	}
	l.recordSetup(s.ID, record)
	if record.State == api.SetupFailed {
		return setupFailure(s, record)
	}
	return nil
}

// waitSaving waits for a setup command, and meanwhile stores its output every second, since a reboot would lose it.
// It returns the output that was last stored.
func (l *Lifecycle) waitSaving(id api.SessionID, pane api.PaneID) (code int, saved string, err error) {
	saved = l.setups.get(id).Output
	for {
		ctx, cancel := context.WithTimeout(l.ctx, time.Second)
		code, err = l.Panes.Wait(ctx, pane)
		cancel()
		if !errors.Is(err, context.DeadlineExceeded) {
			return code, saved, err
		}
		if output := l.outputOf(l.ctx, pane, setupLines); output != "" && output != saved {
			saved = output
			l.recordSetup(id, setupRecord{SetupLog: api.SetupLog{State: api.SetupRunning, Output: output}, pane: pane, allowed: true})
		}
	}
}

// outputOf returns the last lines of a pane, or nothing if the pane is no longer known.
func (l *Lifecycle) outputOf(ctx context.Context, pane api.PaneID, lines int) string {
	output, _ := l.Panes.Capture(ctx, api.CaptureParams{PaneTarget: api.PaneTarget{Pane: pane}, Lines: lines})
	return text.Tail(strings.TrimRight(output, "\n"), maxSetupOutput)
}
