package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"thole/internal/api"
	"thole/internal/git"
	"thole/internal/text"
)

// Sessions is what the roster needs of the registry of sessions.
type Sessions interface {
	Get(api.SessionID) (api.Session, bool)
	At(dir string) (api.Session, bool)
	Open(ctx context.Context, dir, name string) (api.Session, error)
	ForDir(ctx context.Context, dir string) (api.Session, error)
	FolderOf(dir string) (folder string, claimed bool, err error)
	IsWide(dir string) bool
}

// A hold ties an agent to one session, wherever its shell goes.
type hold struct {
	// The place is that of the session. Its Dir is empty while nothing shows where the agent belongs.
	place
	// Session is 0 until the agent's first call has opened it.
	Session api.SessionID
	// Began is when the agent began. It has not made a worktree that is older.
	Began time.Time
	// Made are the worktrees that the agent has made, and Left the folders that it has moved from.
	Made []place
	Left []string
	// ProgramDir is where the agent's own program worked at the last look.
	ProgramDir string
	// Used is the time of the last call, to within a day.
	Used time.Time
}

// A place is a session's folder. Added tells a worktree from a later one at the same path.
type place struct {
	Dir   string
	Added time.Time
	// Inode recognises the folder after a rename.
	Inode uint64
}

func placeAt(dir string) place {
	p := place{Dir: dir}
	if checkout, ok := git.At(dir); ok {
		p.Added = checkout.Added()
	}
	var stat syscall.Stat_t
	if syscall.Stat(dir, &stat) == nil {
		p.Inode = stat.Ino
	}
	return p
}

// renamedTo reports whether the other place is this one under a new path.
func (p place) renamedTo(o place) bool {
	return p.gone() && p.Inode == o.Inode && p.Added.Equal(o.Added)
}

func (p place) is(o place) bool { return p.Dir == o.Dir && p.Added.Equal(o.Added) }

func (p place) gone() bool {
	_, err := os.Stat(p.Dir)
	return err != nil || !p.Added.IsZero() && !p.is(placeAt(p.Dir))
}

func (h *hold) addMade(p place) {
	if !slices.ContainsFunc(h.Made, p.is) {
		h.Made = append(slices.DeleteFunc(slices.Clone(h.Made), place.gone), p)
	}
}

func (h *hold) moveTo(p place) {
	left := slices.DeleteFunc(slices.Clone(h.Left), func(dir string) bool { return dir == p.Dir })
	h.place, h.Session, h.Left = p, 0, append(left, h.Dir)
}

// A Request is an agent's call, as far as that decides its session.
type Request struct {
	api.Caller
	// Ref is the session that the call names, if it names one.
	Ref string
	// Anywhere lets the call act on the agent's own session from another session's folder.
	Anywhere bool
	// First finds the session of an agent that nothing else places.
	First func() (api.Session, error)
}

// SessionOf returns the session that an agent's call acts on: the one where the agent began, or one that
// it has made and moved to. It refuses a call from another session's folder.
func (r *Roster) SessionOf(ctx context.Context, id Identity, call Request) (api.Session, error) {
	actors := id.forCall(call.Agent, call.Conversation)
	r.holding.Lock()
	defer r.holding.Unlock()
	h := r.holdOfLocked(id, actors, "")
	if h.Dir == "" {
		first, err := call.First()
		// An MCP client that is known by nothing else keeps its session for the life of its connection.
		if err != nil || r.Sessions.IsWide(first.Dir) || call.Via == api.ViaMCP && actors[0].keys() == nil {
			return first, err
		}
		h.place, h.Session = placeAt(first.Dir), first.ID
	}
	defer func() { r.saveHoldLocked(actors[0], h) }()

	folder := r.otherFolder(h, call.Dir)
	strayed := r.followProgramLocked(actors, &h)
	switch {
	case call.Via != api.ViaMCP:
		folder = r.otherFolder(h, call.Dir)
	case strayed != "":
		folder = strayed
	case folder == h.Dir || slices.Contains(h.Left, folder):
		folder = "" // An MCP server stays where it was started, and serves its agent wherever that moves.
	}
	own, open := r.Sessions.Get(h.Session)
	if folder != "" && (!open || !own.IsCalled(call.Ref) && call.Ref != own.Dir) {
		target := placeAt(folder)
		switch made := r.claimLocked(actors, &h, target); {
		case made && isSubagentWorktree(folder):
			return r.Sessions.ForDir(ctx, folder)
		case made, !open && h.gone() && slices.Contains(h.Left, folder):
			h.moveTo(target)
		case !call.Anywhere:
			return api.Session{}, r.refusal(h, folder, call.Caller)
		}
	}
	return r.openHeld(ctx, id, &h)
}

// Made records that an agent has made a session, so that it may move there.
func (r *Roster) Made(id Identity, c api.Caller, session api.Session) {
	r.holding.Lock()
	defer r.holding.Unlock()
	r.recordMadeLocked(id.forCall(c.Agent, c.Conversation), placeAt(session.Dir))
}

// heldDir returns the folder of the session that a hook's agent is held to, or "" if there is none. The
// hook runs in dir, and may state the project's folder.
func (r *Roster) heldDir(id Identity, a Agent, conversation, stated, dir string) string {
	actors := id.forCall(a.Name, conversation)
	if actors[0].process.PID == 0 {
		stated = cmp.Or(stated, dir)
	}
	r.holding.Lock()
	defer r.holding.Unlock()
	h := r.holdOfLocked(id, actors, stated)
	if h.Dir == "" {
		return ""
	}
	r.followProgramLocked(actors, &h)
	r.saveHoldLocked(actors[0], h)
	if h.gone() {
		return ""
	}
	return h.Dir
}

// holdOfLocked returns the hold of the first actor, which is new if it has none. It takes the process from
// an actor whose hold must not be kept under that.
func (r *Roster) holdOfLocked(id Identity, actors []actor, stated string) hold {
	a := &actors[0]
	byProcess, processKnown := r.holds[processKey(a.process)]
	byConversation, conversationKnown := r.holds[a.conversationKey()]
	switch {
	case processKnown && (a.worker != 0 || !conversationKnown):
		return r.refreshed(byProcess)
	case conversationKnown && a.worker == 0:
		return r.refreshed(byConversation)
	}
	h := r.newHoldLocked(id, actors, stated)
	if !conversationKnown || len(actors) > 1 || id.pane.Starter.IsAgent() {
		return h
	}
	// The user has resumed a conversation. It may go on in any session of its project.
	if byConversation.gone() || h.Dir == byConversation.Dir || sameRepository(h.Dir, byConversation.Dir) {
		h.Began, h.Made = byConversation.Began, byConversation.Made
		return h
	}
	a.process.PID, a.worker = 0, 0 // A new conversation in this process is free to begin here.
	return byConversation
}

// refreshed follows a session whose folder has been renamed.
func (r *Roster) refreshed(h hold) hold {
	if session, open := r.Sessions.Get(h.Session); open {
		h.Dir = session.Dir
	}
	return h
}

func (r *Roster) newHoldLocked(id Identity, actors []actor, stated string) hold {
	a := actors[0]
	if len(actors) > 1 {
		// An agent that another one runs begins in that one's session.
		if outer := r.holdOfLocked(id, actors[1:], ""); outer.Dir != "" {
			r.followProgramLocked(actors[1:], &outer)
			r.saveHoldLocked(actors[1], outer)
			outer.Left, outer.ProgramDir = nil, ""
			return outer
		}
	}
	if a.keys() == nil {
		// An agent that is known only by a variable may not set that for its MCP servers.
		for _, ancestor := range id.ancestors {
			if h, ok := r.holds[processKey(ancestor)]; ok {
				actors[0].process = ancestor
				return h
			}
		}
	}
	dir, began := a.origin(stated)
	h := hold{Began: began, ProgramDir: a.programDir()}
	if id.pane.Starter.IsAgent() {
		if session, open := r.Sessions.Get(id.pane.SessionID); open {
			h.place, h.Session = placeAt(session.Dir), session.ID
		}
	} else if folder, _, err := r.Sessions.FolderOf(dir); err == nil && !r.Sessions.IsWide(folder) {
		h.place = placeAt(folder)
	}
	return h
}

// followProgramLocked moves an agent whose own program has changed its directory, as Claude Code's worktree
// tools make it do. If the program has gone where the agent may not, it returns that session's folder.
func (r *Roster) followProgramLocked(actors []actor, h *hold) (strayed string) {
	dir := actors[0].programDir()
	if dir == h.ProgramDir {
		return ""
	}
	if folder := r.otherFolder(*h, dir); folder != "" {
		target := placeAt(folder)
		if !slices.Contains(h.Left, folder) && !r.claimLocked(actors, h, target) {
			return folder
		}
		h.moveTo(target)
	}
	h.ProgramDir = dir
	return ""
}

// otherFolder returns the folder of the session that a directory belongs to, or "" if that is the held
// session or none.
func (r *Roster) otherFolder(h hold, dir string) string {
	folder, claimed, err := r.Sessions.FolderOf(dir)
	if err != nil || !claimed || r.Sessions.IsWide(folder) {
		return ""
	}
	if _, open := r.Sessions.Get(h.Session); !open && h.gone() {
		return folder
	}
	if own, _, _ := r.Sessions.FolderOf(h.Dir); folder == h.Dir || h.Session == 0 && folder == own {
		return ""
	}
	if _, open := r.Sessions.At(folder); !open && isSubmoduleOf(h.Dir, folder) {
		return ""
	}
	return folder
}

// claimLocked reports whether the agent may move to a place. Git does not record who adds a worktree, so
// one of the agent's repository counts if it is younger than the agent and nobody else uses it.
func (r *Roster) claimLocked(actors []actor, h *hold, target place) bool {
	if slices.ContainsFunc(h.Made, target.is) || h.renamedTo(target) {
		return true
	}
	related := func(dir string) bool { return sameRepository(dir, target.Dir) }
	if target.Added.Before(h.Began) || target.Added.IsZero() || slices.Contains(h.Left, target.Dir) ||
		!slices.ContainsFunc(append([]string{h.Dir}, h.Left...), related) {
		return false
	}
	// An editor may have opened the worktree into which Claude Code has taken its own program.
	if _, open := r.Sessions.At(target.Dir); open && (!isClaudeWorktree(target.Dir) || actors[0].programDir() != target.Dir) {
		return false
	}
	for _, other := range r.holds {
		if other.is(target) || slices.ContainsFunc(other.Made, target.is) {
			return false
		}
	}
	h.addMade(target)
	r.recordMadeLocked(actors[1:], target)
	return true
}

// recordMadeLocked adds a worktree to what each of the actors has made.
func (r *Roster) recordMadeLocked(actors []actor, made place) {
	for _, a := range actors {
		for _, key := range a.keys() {
			if h, ok := r.holds[key]; ok {
				h.addMade(made)
				r.saveHoldLocked(a, h)
				break
			}
		}
	}
}

// openHeld returns the held session. It opens that again after a close that has left its folder in place.
func (r *Roster) openHeld(ctx context.Context, id Identity, h *hold) (api.Session, error) {
	if session, open := r.Sessions.Get(h.Session); open {
		// This notices a folder that has become a repository or been replaced. A session outlives its folder.
		if current, err := r.Sessions.Open(ctx, session.Dir, ""); err == nil {
			session, h.Session = current, current.ID
		}
		return session, nil
	}
	switch {
	case id.pane.Starter.IsAgent() && h.Session == id.pane.SessionID:
		return api.Session{}, ErrPaneSessionClosed
	case h.gone():
		return api.Session{}, fmt.Errorf("your session was closed, and its directory %s is gone. Stop here and tell the user", text.Line(h.Dir))
	}
	session, err := r.Sessions.ForDir(ctx, h.Dir)
	if err == nil {
		h.place, h.Session = placeAt(session.Dir), session.ID
	}
	return session, err
}

// ErrPaneSessionClosed answers an agent whose pane has outlived its session.
var ErrPaneSessionClosed = errors.New("this pane's session has been closed. Stop here and tell the user")

func (r *Roster) refusal(h hold, folder string, c api.Caller) error {
	next := "Go back there, or ask the user to act here or to start a new conversation here"
	if h.gone() {
		next = "That directory is gone. Stop here and tell the user"
	}
	return fmt.Errorf("this call comes from %s, the folder of another session, and an agent reaches only its own session, which is in %s. "+
		"%s. The call is from %s: %s", text.Line(folder), text.Line(h.Dir), next, c.Agent, c.Marker)
}

func sameRepository(a, b string) bool {
	first, firstOK := git.At(a)
	second, secondOK := git.At(b)
	return a != "" && b != "" && firstOK && secondOK && first.CommonDir == second.CommonDir
}

// isSubmoduleOf reports whether folder is a submodule of the checkout at dir, at any depth.
func isSubmoduleOf(dir, folder string) bool {
	outer, outerOK := git.At(dir)
	inner, innerOK := git.At(folder)
	if !outerOK || !innerOK || inner.GitDir != inner.CommonDir {
		return false
	}
	return strings.HasPrefix(inner.GitDir, outer.GitDir+"/modules/")
}

func isClaudeWorktree(dir string) bool {
	return strings.HasSuffix(filepath.Dir(dir), "/.claude/worktrees")
}

// isSubagentWorktree reports whether Claude Code made a worktree for a subagent. That has the process and
// the conversation of its parent, which must stay where it is.
func isSubagentWorktree(dir string) bool {
	return isClaudeWorktree(dir) && strings.HasPrefix(filepath.Base(dir), "agent-")
}
