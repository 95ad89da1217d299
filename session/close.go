package session

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"thole/internal/api"
	"thole/internal/files"
	"thole/internal/paths"
	"thole/internal/text"
	"thole/session/worktree"
)

// A close takes these steps, in this order:
//
//  1. permitFor finds which blockers the close may pass, and asks the user if an agent forces it.
//     planTeardown finds whether the project's teardown may run.
//  2. beginClose checks for blockers and makes room in the trash. Up to here, a failure changes nothing.
//  3. keepBuffers saves the editors' unsaved text, and agentScreens saves what the agents last showed.
//  4. endPanes ends the session's processes.
//  5. moveToTrash runs the teardown and moves the worktree away. From here on, the session is closed and can be restored.
//  6. end releases its secrets, approvals, agents, dev servers, tasks and browser, and announces the close.

// When a close ends its own caller, the caller gets time to receive and show the answer: at least minGrace, and up
// to maxGrace while it is still busy.
const (
	minGrace = time.Second
	maxGrace = 5 * time.Second
)

// A closeState holds what the steps of one close share.
type closeState struct {
	call    api.Call
	params  api.CloseParams
	allowed permit
	entry   *worktree.Entry
	// check is the result of the check at the start of the close.
	check  api.CloseCheck
	ending []api.Session
	// before is the worktree's state just before that check. It is nil if the close need not look for work done since.
	before *worktree.State
	// buffers is what the editors had just before the panes ended.
	buffers  api.Buffers
	teardown teardown
}

func (l *Lifecycle) isClosing(id api.SessionID) bool {
	_, closing := l.closing.Load(id)
	return closing
}

// ending returns the sessions that a close ends: s itself and, if its worktree moves, the sessions inside it.
func (l *Lifecycle) ending(s api.Session, moves bool) []api.Session {
	return slices.DeleteFunc(l.Sessions.All(), func(other api.Session) bool {
		return other.ID != s.ID && (!moves || !paths.Below(s.Dir, other.Dir))
	})
}

// CloseSession is [api.SessionClose]. A caller in one of the session's panes gets its answer first, since the
// close ends that caller. Any other caller gets the answer when the close is done.
func (l *Lifecycle) CloseSession(ctx context.Context, call api.Call, p api.CloseParams) (api.Closing, error) {
	s := call.Session
	// Ask the user about an agent's forced close before marking the session as closing, so that the user can still
	// close the session while the request waits.
	allowed, err := l.permitFor(ctx, call, p)
	if err != nil {
		return api.Closing{}, err
	}
	c := &closeState{call: call, params: p, allowed: allowed}
	if err := l.planTeardown(ctx, c); err != nil {
		return api.Closing{}, err
	}
	if _, already := l.closing.LoadOrStore(s.ID, true); already {
		return api.Closing{}, fmt.Errorf("%s is already being closed", s.Name)
	}
	if err := l.beginClose(ctx, c); err != nil {
		l.closing.Delete(s.ID)
		return api.Closing{}, err
	}
	e := c.entry
	pane, err := l.Panes.Get(call.Pane)
	if err == nil && slices.ContainsFunc(c.ending, func(s api.Session) bool { return s.ID == pane.SessionID }) {
		answer := l.closingAnswer(c, "Its panes end in a moment, this one too.")
		l.running.Go(func() { l.finishLater(c) })
		return answer, nil
	}
	if err := l.finishClose(c); err != nil {
		return api.Closing{}, err
	}
	if c.check.Branch != e.RemovedBranch { // The branch was meant to be removed, but had to stay.
		c.check.Branch, c.check.KeptBranch = e.RemovedBranch, c.check.Branch
	}
	advice := ""
	if e.Folder != "" && (call.IsAgent() || paths.Within(s.Dir, call.Dir)) {
		advice = "Your working directory is gone; do no more work there. The project is in " + s.Project.Dir + "."
	}
	return l.closingAnswer(c, advice), nil
}

// beginClose makes the checks that can refuse a close, and touches nothing of the session.
func (l *Lifecycle) beginClose(ctx context.Context, c *closeState) (err error) {
	s, open := l.Sessions.Get(c.call.Session.ID)
	if !open {
		return fmt.Errorf("%s is already closed", c.call.Session.Name)
	}
	if s.Kind == api.KindWorktree && !c.params.KeepWorktree && !c.allowed.all && len(l.Panes.Live(s.ID)) > 0 {
		c.before = new(worktree.ReadState(ctx, s))
	}
	c.check, err = l.checkBlockers(ctx, c)
	if err != nil {
		return err
	}
	now := time.Now()
	c.entry = &worktree.Entry{ClosedSession: api.ClosedSession{Session: s, Closed: now, Expires: now.Add(l.Retention())}}
	if c.check.Worktree != "" {
		c.entry.KeepCommits = c.check.Unpushed == 0
		err = l.Worktrees.Prepare(c.entry)
	}
	c.ending = l.ending(s, c.entry.Folder != "")
	return err
}

// checkBlockers checks the session as it is now, and fails if it has blockers that the close may not pass.
func (l *Lifecycle) checkBlockers(ctx context.Context, c *closeState) (api.CloseCheck, error) {
	check, err := l.CloseCheck(ctx, c.call, c.params)
	if err != nil {
		return check, err
	}
	return check, refusal(c.call, c.params, check, c.allowed)
}

// finishLater finishes a close whose caller already has its answer. New work since that answer cancels the close.
func (l *Lifecycle) finishLater(c *closeState) {
	l.awaitCaller(c.call)
	s, ctx := c.call.Session, context.WithoutCancel(l.ctx)
	if !c.allowed.all {
		if _, err := l.checkBlockers(ctx, c); err != nil {
			err = errors.Join(err, l.Worktrees.Abandon(c.entry))
			l.closing.Delete(s.ID)
			l.report(s, "the close was called off", err)
			return
		}
	}
	if err := l.finishClose(c); err != nil {
		l.report(s, "the close failed", err)
	} else if len(c.buffers.Uncopied) > 0 {
		l.report(s, "unsaved text was not kept", errors.New(uncopiedNote(c.buffers)))
	}
	if c.teardown.failed {
		l.report(s, "teardown failed", errors.New(c.teardown.note))
	}
}

// keepBuffers saves the editors' unsaved text. An editor may run in one of the panes, so call it before ending the
// panes.
func (l *Lifecycle) keepBuffers(ctx context.Context, c *closeState) (err error) {
	c.buffers, err = l.Editors.CopyBuffers(ctx, c.entry.Dir, func(n int) string { return l.Worktrees.BufferFolder(c.entry, n) })
	if err != nil {
		return err
	}
	return l.Worktrees.RecordOpenFiles(c.entry, c.buffers.Open)
}

func uncopiedNote(buffers api.Buffers) string {
	return "The editor did not hand over the unsaved text of " + text.Examples(buffers.Uncopied) + ", so only the editor has it."
}

// checkLateWork fails if the panes have done work since the first check and the permit does not cover that work.
func (c *closeState) checkLateWork(ctx context.Context) error {
	s := c.call.Session
	if c.before == nil || c.before.Equal(worktree.ReadState(ctx, s)) {
		return nil
	}
	check, marks, err := checkWorktree(gitContext(ctx, c.call), s, c.params)
	if err != nil || c.allowed.covers(marks) {
		return err
	}
	return errors.New("work was done during the close, and it now has " + strings.Join(check.Blockers, "; "))
}

// awaitCaller waits until the answer has been delivered, and an agent has ended its turn.
func (l *Lifecycle) awaitCaller(call api.Call) {
	ctx, cancel := context.WithTimeout(l.ctx, maxGrace)
	defer cancel()
	select {
	case <-call.Answered:
	case <-ctx.Done():
	}
	select {
	case <-time.After(minGrace):
	case <-ctx.Done():
	}
	if call.IsAgent() {
		// However the wait ends, the close goes on.
		_, _ = l.Panes.WaitFor(ctx, api.WaitParams{PaneTarget: api.PaneTarget{Pane: call.Pane}, For: api.PaneAtRest})
	}
}

// finishClose takes the steps of a close that has passed its checks. It goes on even if the caller leaves.
func (l *Lifecycle) finishClose(c *closeState) error {
	e, ctx := c.entry, context.WithoutCancel(l.ctx)
	defer l.closing.Delete(e.ID)
	if err := l.keepBuffers(ctx, c); err != nil {
		return fmt.Errorf("%s was not closed, because its unsaved buffers could not be kept: %w", e.Name, errors.Join(err, l.Worktrees.Abandon(e)))
	}
	e.LastScreen = l.agentScreens(ctx, c.call)
	conversations, err := l.Agents.Conversations(ctx, e.ID)
	if err != nil {
		l.Log.Warn("keeping a closed session's conversations", "session", e.Name, "error", err)
	}
	e.Conversations = conversations
	l.endPanes(ctx, c)
	closed, err := l.moveToTrash(ctx, c)
	if !closed {
		if len(c.buffers.Unsaved) > 0 {
			err = fmt.Errorf("%w; its unsaved text is in %s", err, l.Worktrees.BufferFolder(e, 1))
		}
		return fmt.Errorf("%s was not closed: its panes have ended, but its files are as they were: %w", e.Name, err)
	}
	for _, s := range c.ending {
		// A restore brings back only the outer session, so the comments of the sessions inside it move to the outer
		// one.
		if s.ID != e.ID {
			err = errors.Join(err, l.Comments.Move(s, e.Session))
		}
		err = errors.Join(err, l.end(ctx, s.ID))
	}
	l.endPanes(ctx, c) // Panes may have started since the first call of endPanes.
	l.Bus.Publish(api.Event{Type: api.EventTrashChanged, Session: e.ID})
	if err != nil {
		return fmt.Errorf("%s is closed and can be restored, but a last step failed: %w", e.Name, err)
	}
	return nil
}

// endPanes ends the panes of the sessions that are closing. A process that the user may not end, such
// as one under sudo, is reported and does not hold up the close.
func (l *Lifecycle) endPanes(ctx context.Context, c *closeState) {
	for _, s := range c.ending {
		if err := l.Panes.KillSession(ctx, s.ID); err != nil {
			l.report(s, "a process outlived the close", err)
		}
	}
}

// moveToTrash records the closed session and moves its worktree away, unless the panes did new work before they ended.
func (l *Lifecycle) moveToTrash(ctx context.Context, c *closeState) (closed bool, err error) {
	if err := c.checkLateWork(ctx); err != nil {
		return false, errors.Join(err, l.Worktrees.Abandon(c.entry))
	}
	l.runTeardown(ctx, c)
	return l.Worktrees.Keep(ctx, c.entry)
}

// end takes a session out of the registry, has each part of the daemon release what it holds for the
// session, and then announces the close. Review comments stay, so that a restore brings them back.
func (l *Lifecycle) end(ctx context.Context, id api.SessionID) error {
	s, removed, err := l.Sessions.remove(ctx, id)
	if !removed {
		return err
	}
	ctx = context.WithoutCancel(ctx) // The cookies are erased even while the daemon is stopping.
	l.Secrets.Forget(s)
	l.Approvals.Forget(s)
	l.Agents.Forget(s)
	l.Inbox.Forget(s)
	l.Notices.Forget(s.ID)
	l.Agents.DropHeld(ctx, s)
	l.forgetSetup(ctx, s)
	if err := l.DevServers.Forget(ctx, s); err != nil {
		l.Log.Warn("dropping a closed session's dev servers", "session", s.Name, "error", err)
	}
	l.Tasks.Forget(s)
	l.Languages.Forget(s)
	l.Strangers.Forget(s)
	if err := l.Browser.Forget(ctx, s); err != nil {
		l.Log.Error("closing a session's browser", "session", s.Name, "error", err)
	}
	l.Bus.Publish(api.Event{Type: api.EventSessionClosed, Session: id, Data: s})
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
		screen, err := l.Panes.Capture(ctx, api.CaptureParams{PaneTarget: api.PaneTarget{Pane: pane.ID}, Lines: 200})
		if err != nil {
			continue // The pane ended long ago, and has just been removed from the list.
		}
		screens = append(screens, fmt.Sprintf("--- %s (pane %d)\n%s\n", pane.Title, pane.ID, strings.TrimRight(screen, "\n")))
	}
	return strings.Join(screens, "")
}

func (l *Lifecycle) closingAnswer(c *closeState, advice string) api.Closing {
	e, check := c.entry, c.check
	answer := api.Closing{Session: e.Name, RemovedWorktree: check.Worktree, RemovedBranch: check.Branch, KeptBranch: check.KeptBranch, RestorableUntil: e.Expires}
	lines := []string{"Closed " + e.Name + "."}
	switch {
	case check.Branch != "":
		lines = append(lines, "Removed the worktree "+e.Dir+" and the branch "+check.Branch+".")
	case check.Worktree != "":
		lines = append(lines, "Removed the worktree "+e.Dir+".")
	case !files.Exists(e.Dir):
		lines = append(lines, "Its directory was already gone. Git's records and branches stay as they are.")
	default:
		lines = append(lines, e.Dir+" stays as it is.")
	}
	if c.teardown.note != "" {
		lines = append(lines, c.teardown.note)
	}
	answer.Left = l.Panes.SharedServers(c.ending)
	if len(answer.Left) > 0 {
		lines = append(lines, answer.Left.Sentence())
	}
	if check.KeptBranch != "" {
		lines = append(lines, "Kept the branch "+check.KeptBranch+".")
	}
	if len(check.Blockers) > 0 {
		lines = append(lines, "Forced past "+strings.Join(check.Blockers, "; ")+".")
	}
	if max(check.Unsaved, len(c.buffers.Unsaved)) > len(c.buffers.Uncopied) {
		lines = append(lines, "The unsaved text is kept with the closed session, in "+l.Worktrees.BufferFolder(e, 1)+".")
	}
	if len(c.buffers.Uncopied) > 0 {
		lines = append(lines, uncopiedNote(c.buffers))
	}
	if check.Worktree != "" {
		lines = append(lines, fmt.Sprintf("For %s, `thole session restore %s` brings back its branch, index and files, ignored ones too.",
			text.Count(int(e.Expires.Sub(e.Closed).Hours()/24), "day"), text.ShellWord(e.Name)))
	}
	answer.Message = text.Lines(strings.TrimSpace(strings.Join(append(lines, advice), "\n")))
	return answer
}
