package session

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"thole/internal/api"
	"thole/internal/text"
	"thole/session/worktree"
)

// A caller that a close will end gets this long to take its answer and show it: at least the first,
// and while it is still at work, at most the second.
const (
	minFarewell = time.Second
	maxFarewell = 5 * time.Second
)

// CloseCheck is [api.SessionCloseCheck].
func (l *Lifecycle) CloseCheck(ctx context.Context, call api.Call, p api.CloseParams) (api.CloseCheck, error) {
	var check api.CloseCheck
	s := call.Session
	if _, missing := os.Lstat(s.Dir); s.Kind == api.KindWorktree && !p.KeepWorktree && missing == nil {
		var err error
		if check, err = worktree.Check(ctx, s); err != nil {
			return check, fmt.Errorf("checking %s for work: %w", s.Dir, err)
		}
	}
	unsaved := l.Unsaved(s)
	var agents []string
	for _, each := range l.ending(s, check.Worktree != "") {
		agents = append(agents, l.Agents.AtWork(call.Caller, each.ID)...)
	}
	check.Blockers = append([]string{}, check.Blockers...)
	if check.Unsaved = len(unsaved); len(unsaved) > 0 {
		check.Blockers = append(check.Blockers, text.Count(len(unsaved), "unsaved buffer")+" in the editor ("+worktree.Examples(unsaved)+")")
	}
	if check.AgentsAtWork = len(agents); agents != nil {
		check.Blockers = append(check.Blockers, text.Count(len(agents), "other agent")+" at work ("+worktree.Examples(agents)+")")
	}
	return check, nil
}

// ending returns the sessions that a close ends: its own, and those of repositories that move with it.
func (l *Lifecycle) ending(s api.Session, moves bool) []api.Session {
	return slices.DeleteFunc(l.Sessions.All(), func(other api.Session) bool {
		return other.ID != s.ID && (!moves || !worktree.Inside(other.Dir, s.Dir))
	})
}

// CloseSession is [api.SessionClose]. A caller in one of the session's panes gets its answer first,
// since the close ends it. Any other gets it when all is done.
func (l *Lifecycle) CloseSession(ctx context.Context, call api.Call, p api.CloseParams) (api.Closing, error) {
	s := call.Session
	if _, already := l.closing.LoadOrStore(s.ID, true); already {
		return api.Closing{}, fmt.Errorf("%s is already being closed", s.Name)
	}
	e, check, err := l.beginClose(ctx, call, p)
	if err != nil {
		l.closing.Delete(s.ID)
		return api.Closing{}, err
	}
	ending := l.ending(s, e.Folder != "")
	pane, err := l.Panes.Get(call.Pane)
	if err == nil && slices.ContainsFunc(ending, func(s api.Session) bool { return s.ID == pane.SessionID }) {
		answer := closingAnswer(e, check, "Its tabs end in a moment, this one too.")
		l.running.Go(func() {
			l.awaitFarewell(call)
			if err := l.finishClose(call, e, ending); err != nil {
				l.report(s, "the close failed", err)
			}
		})
		return answer, nil
	}
	if err := l.finishClose(call, e, ending); err != nil {
		return api.Closing{}, err
	}
	if check.Branch != e.RemovedBranch {
		check.Branch, check.KeptBranch = e.RemovedBranch, check.Branch
	}
	advice := ""
	if e.Folder != "" && (call.IsAgent() || call.Dir == s.Dir || worktree.Inside(call.Dir, s.Dir)) {
		advice = "Your working directory is gone; do no more work there. The project is in " + s.Project.Dir + "."
	}
	return closingAnswer(e, check, advice), nil
}

// beginClose does all that can refuse a close, and touches nothing of the session.
func (l *Lifecycle) beginClose(ctx context.Context, call api.Call, p api.CloseParams) (*worktree.Entry, api.CloseCheck, error) {
	s, open := l.Sessions.Get(call.Session.ID)
	if !open {
		return nil, api.CloseCheck{}, fmt.Errorf("%s is already closed", call.Session.Name)
	}
	check, err := l.CloseCheck(ctx, call, p)
	if err == nil {
		err = refusal(call, p, check)
	}
	if err != nil {
		return nil, check, err
	}
	now := time.Now()
	e := &worktree.Entry{ClosedSession: api.ClosedSession{Session: s, Closed: now, Expires: now.Add(l.Retention())}}
	if check.Worktree != "" {
		err = l.Worktrees.Prepare(ctx, e)
	}
	return e, check, err
}

func refusal(call api.Call, p api.CloseParams, check api.CloseCheck) error {
	force, keep := "--force", "--keep-worktree"
	if call.Door != api.DoorCLI && call.Door != api.DoorLink {
		force, keep = "force", "keep_worktree"
	}
	if check.Obstacle != "" {
		return fmt.Errorf("%s was not closed: %s. With %s, the session ends and its directory stays", call.Session.Name, text.Line(check.Obstacle), keep)
	}
	if len(check.Blockers) == 0 || p.Force {
		return nil
	}
	var ways []string
	if check.Unsaved > 0 {
		ways = append(ways, "have the buffers saved")
	}
	if check.AgentsAtWork > 0 {
		ways = append(ways, "let the agents finish")
	}
	if check.Uncommitted+check.Unpushed+check.Hidden > 0 {
		ways = append(ways, "commit and push the work (or leave it in place with "+keep+")")
	}
	if call.IsAgent() {
		force += ", only if the user says so,"
	}
	return fmt.Errorf("%s was not closed, and nothing was changed. It has:\n- %s\nFirst %s. With %s it closes anyway",
		call.Session.Name, strings.Join(check.Blockers, "\n- "), strings.Join(ways, ", and "), force)
}

// awaitFarewell waits until the answer has been delivered, and an agent has ended its turn.
func (l *Lifecycle) awaitFarewell(call api.Call) {
	ctx, cancel := context.WithTimeout(l.ctx, maxFarewell)
	defer cancel()
	select {
	case <-call.Answered:
	case <-ctx.Done():
	}
	select {
	case <-time.After(minFarewell):
	case <-ctx.Done():
	}
	if call.IsAgent() {
		// However the wait ends, the close goes on.
		_, _ = l.Panes.WaitFor(ctx, api.Call{}, api.WaitParams{PaneTarget: api.PaneTarget{Pane: call.Pane}, For: api.PaneAtRest})
	}
}

// finishClose ends the processes, then moves the files, then ends the session. It goes on whatever
// becomes of the caller.
func (l *Lifecycle) finishClose(call api.Call, e *worktree.Entry, ending []api.Session) error {
	defer l.closing.Delete(e.ID)
	ctx := context.WithoutCancel(l.ctx)
	e.LastScreen = l.agentScreens(ctx, call)
	endPanes := func() {
		for _, s := range ending {
			// A process that is not the user's to end, such as one under sudo, cannot hold the close up.
			if err := l.Panes.KillSession(ctx, s.ID); err != nil {
				l.report(s, "a process outlived the close", err)
			}
		}
	}
	endPanes()

	closed, err := l.Worktrees.Keep(ctx, e)
	if !closed {
		return fmt.Errorf("%s was not closed: its tabs have ended, but its files are as they were: %w", e.Name, err)
	}
	for _, s := range ending {
		err = errors.Join(err, l.Sessions.End(ctx, s.ID))
	}
	endPanes() // Those that started meanwhile.
	l.Bus.Publish(api.Event{Type: api.EventTrashChanged, Session: e.ID})
	if err != nil {
		return fmt.Errorf("%s is closed and can be restored, but a last step failed: %w", e.Name, err)
	}
	return nil
}

// agentScreens returns what the session's agents show.
func (l *Lifecycle) agentScreens(ctx context.Context, call api.Call) string {
	var screens []string
	for _, pane := range l.Panes.All() {
		calling := call.IsAgent() && pane.ID == call.Pane
		if pane.SessionID != call.Session.ID || !calling && !l.Agents.RunsIn(pane) {
			continue
		}
		screen, err := l.Panes.Capture(ctx, api.Call{}, api.CaptureParams{PaneTarget: api.PaneTarget{Pane: pane.ID}, Lines: 200})
		if err != nil {
			continue // It ended long ago, and has just been forgotten.
		}
		screens = append(screens, fmt.Sprintf("--- %s (pane %d)\n%s\n", pane.Title, pane.ID, strings.TrimRight(screen, "\n")))
	}
	return strings.Join(screens, "")
}

func closingAnswer(e *worktree.Entry, check api.CloseCheck, advice string) api.Closing {
	answer := api.Closing{Session: e.Name, RemovedWorktree: check.Worktree, RemovedBranch: check.Branch, KeptBranch: check.KeptBranch, RestorableUntil: e.Expires}
	lines := []string{"Closed " + e.Name + "."}
	switch _, missing := os.Lstat(e.Dir); {
	case check.Branch != "":
		lines = append(lines, "Removed the worktree "+e.Dir+" and the branch "+check.Branch+".")
	case check.Worktree != "":
		lines = append(lines, "Removed the worktree "+e.Dir+".")
	case missing != nil:
		lines = append(lines, "Its directory was already gone. Git's records and branches stay as they are.")
	default:
		lines = append(lines, e.Dir+" stays as it is.")
	}
	if check.KeptBranch != "" {
		lines = append(lines, "Kept the branch "+check.KeptBranch+".")
	}
	if len(check.Blockers) > 0 {
		lines = append(lines, "Forced past "+strings.Join(check.Blockers, "; ")+".")
	}
	if check.Worktree != "" {
		lines = append(lines, fmt.Sprintf("For %s, `thole session restore %s` brings back its branch, index and files, ignored ones too.",
			text.Count(int(e.Expires.Sub(e.Closed).Hours()/24), "day"), text.ShellWord(e.Name)))
	}
	answer.Message = text.Lines(strings.TrimSpace(strings.Join(append(lines, advice), "\n")))
	return answer
}
