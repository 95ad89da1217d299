package session

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"thole/internal/api"
	"thole/internal/files"
	"thole/internal/text"
	"thole/session/worktree"
)

// maxMarkedFiles is how many uncommitted files get a mark each. If there are more, they all share one mark.
const maxMarkedFiles = 500

// CloseCheck is [api.SessionCloseCheck].
func (l *Lifecycle) CloseCheck(ctx context.Context, call api.Call, p api.CloseParams) (api.CloseCheck, error) {
	s := call.Session
	check, marks, err := checkWorktree(gitContext(ctx, call), s, p)
	if err != nil {
		return check, err
	}
	check.Blockers = append([]string{}, check.Blockers...)

	buffers := l.Editors.Buffers(ctx, s.Dir)
	var unsaved, agents, comments, messages []string
	for _, b := range buffers.Unsaved {
		unsaved = append(unsaved, b.Path)
		marks = append(marks, mark("buffer", b.Path, b.Version))
	}
	for _, each := range l.ending(s, check.Worktree != "") {
		agents = append(agents, l.Agents.AtWork(call.Caller, each.ID)...)
		for _, c := range l.unsentComments(each) {
			comments = append(comments, c.Text)
			marks = append(marks, mark("comment", c.ID, c.Text)) // A comment whose lines have moved is no new work.
		}
		for _, m := range l.Inbox.Of(each.ID) {
			messages = append(messages, m.Title)
			marks = append(marks, mark("message", m.ID, m.Text))
		}
	}
	check.Unsaved = worktree.AddBlocker(&check, slices.Compact(unsaved), "unsaved buffer", " in the editor")
	check.UncheckedEditors = worktree.AddBlocker(&check, buffers.Unchecked, "editor", " that may have unsaved buffers")
	check.AgentsAtWork = worktree.AddBlocker(&check, agents, "other agent", " at work")
	check.UnsentComments = worktree.AddBlocker(&check, comments, "review comment", " not yet sent")
	check.UnsentMessages = worktree.AddBlocker(&check, messages, "message", " waiting for an agent")
	check.Fingerprint = strings.Join(slices.Concat(marks, markEach("editor", buffers.Unchecked), markEach("agent", agents)), " ")
	return check, ctx.Err()
}

// unsentComments returns a session's review comments. If their file cannot be read, it returns one comment with the
// error as its text. That blocks a plain close, but not a forced one.
func (l *Lifecycle) unsentComments(s api.Session) []api.Comment {
	comments, err := l.Comments.Of(s)
	if err != nil {
		return []api.Comment{{Remark: api.Remark{Text: err.Error()}}}
	}
	return comments
}

// checkWorktree makes the git checks of a close, if it needs any, and returns the marks of their blockers.
func checkWorktree(ctx context.Context, s api.Session, p api.CloseParams) (check api.CloseCheck, marks []string, err error) {
	if s.Kind != api.KindWorktree || p.KeepWorktree || !files.Exists(s.Dir) || isMainCheckout(s) {
		return check, nil, nil
	}
	check, err = worktree.Check(ctx, s)
	if err != nil {
		return check, nil, fmt.Errorf("checking %s for work: %w", s.Dir, err)
	}
	var state worktree.State
	if check.Uncommitted+check.Unpushed > 0 {
		state = worktree.ReadState(ctx, s)
	}
	// If the counts differ, files changed between Check and ReadState. All files then share one mark, so that the
	// fingerprint cannot cover a file that the blockers do not name.
	if check.Uncommitted == len(state.Changes) && check.Uncommitted <= maxMarkedFiles {
		marks = markEach("file", state.Changes)
	} else {
		marks = append(marks, mark("files", check.Uncommitted, state.Changes))
	}
	if check.Unpushed > 0 {
		marks = append(marks, mark("commits", check.Unpushed, state.Tips))
	}
	if check.Hidden > 0 {
		marks = append(marks, mark("hidden", check.Hidden, worktree.HiddenState(ctx, s)))
	}
	if len(marks) == 0 {
		marks = markEach("blocker", check.Blockers) // No blocker may go without a mark.
	}
	return check, marks, nil
}

// mark returns a short hash that identifies one piece of work. A fingerprint is a list of marks.
func mark(parts ...any) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%#v", parts))
	return fmt.Sprintf("%x", sum[:8])
}

// markEach returns a mark for each item. Two agents or editors may have one name, so repeats are numbered.
func markEach(kind string, items []string) (marks []string) {
	seen := map[string]int{}
	for _, item := range items {
		seen[item]++
		marks = append(marks, mark(kind, item, seen[item]))
	}
	return marks
}

// A permit says which blockers a close may pass. The zero value passes none.
type permit struct {
	// all is set when the user gives --force without having been shown the blockers.
	all bool
	// fingerprint identifies the blockers that the user was shown.
	fingerprint string
}

// covers reports whether the user has accepted each of the marks. Blockers that have gone do not matter.
func (p permit) covers(marks []string) bool {
	accepted := strings.Fields(p.fingerprint)
	return p.all || !slices.ContainsFunc(marks, func(m string) bool { return !slices.Contains(accepted, m) })
}

// permitFor returns the permit for a call. When an agent forces a close, the user is asked about the blockers each
// time, whatever the agent has been allowed before.
func (l *Lifecycle) permitFor(ctx context.Context, call api.Call, p api.CloseParams) (permit, error) {
	if !p.Force {
		return permit{}, nil
	}
	if call.IsUser() {
		return permit{all: p.Fingerprint == "", fingerprint: p.Fingerprint}, nil
	}
	check, err := l.CloseCheck(ctx, call, p)
	if err != nil || len(check.Blockers) == 0 || check.Obstacle != "" {
		return permit{}, err
	}
	detail := "close it by force, although it has " + strings.Join(check.Blockers, "; ")
	if p.KeepWorktree {
		detail += "; its worktree stays"
	}
	return permit{fingerprint: check.Fingerprint}, l.Approvals.Confirm(ctx, call, "close this session by force", detail)
}

// refusal returns why a close may not go on, or nil.
func refusal(call api.Call, p api.CloseParams, check api.CloseCheck, allowed permit) error {
	force, keep := "--force", "--keep-worktree"
	if call.Via != api.ViaCLI && call.Via != api.ViaLink {
		force, keep = "force", "keep_worktree"
	}
	if check.Obstacle != "" {
		return fmt.Errorf("%s was not closed: %s. With %s, the session ends and its directory stays", call.Session.Name, text.Line(check.Obstacle), keep)
	}
	if allowed.covers(strings.Fields(check.Fingerprint)) {
		return nil
	}
	blockers := strings.Join(check.Blockers, "\n- ")
	if p.Force {
		return fmt.Errorf("%s was not closed, because it has work that the user was not shown. It now has:\n- %s\nClose it again to be asked about that",
			call.Session.Name, blockers)
	}
	var ways []string
	if check.Unsaved > 0 {
		ways = append(ways, "have the buffers saved")
	}
	if check.UncheckedEditors > 0 {
		ways = append(ways, "get the editor to respond")
	}
	if check.AgentsAtWork > 0 {
		ways = append(ways, "let the agents finish")
	}
	if check.UnsentComments > 0 {
		ways = append(ways, "have the review comments sent or deleted")
	}
	if check.UnsentMessages > 0 {
		ways = append(ways, "have the waiting messages sent or removed")
	}
	if check.Uncommitted+check.Unpushed+check.Hidden > 0 {
		ways = append(ways, "commit and push the work (or leave it in place with "+keep+")")
	}
	if call.IsAgent() {
		force += ", only if the user says so,"
	}
	return fmt.Errorf("%s was not closed, and nothing was changed. It has:\n- %s\nFirst %s. With %s it closes anyway",
		call.Session.Name, blockers, strings.Join(ways, ", and "), force)
}
