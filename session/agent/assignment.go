package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"thole/internal/api"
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

// An assignment ties an agent to one session, whatever directory the agent's shell changes to.
type assignment struct {
	// place is the session's folder. Its Dir is empty until something shows where the agent belongs.
	place
	// Session is 0 until the agent's first call has opened the session.
	Session api.SessionID
	// Began is when the agent began. The agent cannot have made a worktree that is older.
	Began time.Time
	// Made are the worktrees that the agent has made, and Left the folders that it has moved from.
	Made []place
	Left []string
	// ProgramDir is the working directory of the agent's own program when that was last read.
	ProgramDir string
	// Used is the time of the last call, to within a day.
	Used time.Time
}

func (asg *assignment) addMade(p place) {
	if !slices.ContainsFunc(asg.Made, p.is) {
		asg.Made = append(slices.DeleteFunc(slices.Clone(asg.Made), place.gone), p)
	}
}

func (asg *assignment) moveTo(p place) {
	left := slices.DeleteFunc(slices.Clone(asg.Left), func(dir string) bool { return dir == p.Dir })
	asg.place, asg.Session, asg.Left = p, 0, append(left, asg.Dir)
}

// A Request has the parts of an agent's call that decide its session.
type Request struct {
	api.Caller
	// Ref is the session that the call names, if it names one.
	Ref string
	// Anywhere allows a call that comes from another session's folder. The call still acts on the agent's own session.
	Anywhere bool
	// First finds the session for an agent whose starting folder is unknown.
	First func() (api.Session, error)
}

// SessionOf returns the session that an agent's call acts on: the one where the agent began, or one that
// it has made and moved to. It refuses a call from another session's folder.
func (r *Roster) SessionOf(ctx context.Context, id Identity, call Request) (api.Session, error) {
	actors := id.forCall(call.Agent, call.Conversation)
	r.assigning.Lock()
	defer r.assigning.Unlock()
	asg := r.assignmentOfLocked(id, actors, "")
	if asg.Dir == "" {
		first, err := call.First()
		// An MCP client with no known process or conversation keeps its session only while it is connected.
		if err != nil || r.Sessions.IsWide(first.Dir) || call.Via == api.ViaMCP && actors[0].keys() == nil {
			return first, err
		}
		asg.place, asg.Session = placeAt(first.Dir), first.ID
	}
	defer func() { r.saveAssignmentLocked(actors[0], asg) }()

	// folder is set if the call comes from the folder of another session.
	folder := ""
	if call.Via == api.ViaMCP {
		folder = r.otherFolder(asg, call.Dir)
	}
	forbidden := r.followProgramLocked(actors, &asg)
	switch {
	case call.Via != api.ViaMCP:
		folder = r.otherFolder(asg, call.Dir)
	case forbidden != "":
		folder = forbidden
	case folder == asg.Dir || slices.Contains(asg.Left, folder):
		folder = "" // An MCP server stays where it was started, and keeps serving its agent after the agent moves.
	}
	own, open := r.Sessions.Get(asg.Session)
	if folder != "" && (!open || !own.IsCalled(call.Ref) && call.Ref != own.Dir) {
		target := placeAt(folder)
		made := r.claimLocked(actors, &asg, target)
		switch {
		case made && isSubagentWorktree(folder):
			return r.Sessions.ForDir(ctx, folder)
		case made, !open && asg.gone() && slices.Contains(asg.Left, folder):
			asg.moveTo(target)
		case !call.Anywhere:
			return api.Session{}, r.refusal(asg, folder, call.Caller)
		}
	}
	return r.openAssigned(ctx, id, &asg)
}

// Made records that an agent has made a session, so that the agent may move there.
func (r *Roster) Made(id Identity, c api.Caller, session api.Session) {
	r.assigning.Lock()
	defer r.assigning.Unlock()
	r.recordMadeLocked(id.forCall(c.Agent, c.Conversation), placeAt(session.Dir))
}

// assignedDir returns the folder of the session that a hook's agent is assigned to, or "" if there is none. dir is
// where the hook runs, and stated is the project's folder if the hook names one.
func (r *Roster) assignedDir(id Identity, a Agent, conversation, stated, dir string) string {
	actors := id.forCall(a.Name, conversation)
	if actors[0].process.PID == 0 {
		stated = cmp.Or(stated, dir)
	}
	r.assigning.Lock()
	defer r.assigning.Unlock()
	asg := r.assignmentOfLocked(id, actors, stated)
	if asg.Dir == "" {
		return ""
	}
	r.followProgramLocked(actors, &asg)
	r.saveAssignmentLocked(actors[0], asg)
	if asg.gone() {
		return ""
	}
	return asg.Dir
}

// assignmentOfLocked returns the assignment of the first actor, and makes one if there is none. It clears the
// actor's process if the assignment must not be stored under that process.
func (r *Roster) assignmentOfLocked(id Identity, actors []actor, stated string) assignment {
	a := &actors[0]
	byProcess, processKnown := r.assignments[processKey(a.process)]
	byConversation, conversationKnown := r.assignments[a.conversationKey()]
	switch {
	case processKnown && (a.worker != 0 || !conversationKnown):
		return r.refreshed(byProcess)
	case conversationKnown && a.worker == 0:
		return r.refreshed(byConversation)
	}
	asg := r.newAssignmentLocked(id, actors, stated)
	if !conversationKnown || len(actors) > 1 || id.pane.Starter.IsAgent() {
		return asg
	}
	// The user has resumed a conversation. It may go on in any session of its project.
	if byConversation.gone() || asg.Dir == byConversation.Dir || sameRepository(asg.Dir, byConversation.Dir) {
		asg.Began, asg.Made = byConversation.Began, byConversation.Made
		return asg
	}
	a.process.PID, a.worker = 0, 0 // The process stays unassigned, so that its next conversation may begin here.
	return byConversation
}

// refreshed updates an assignment's folder, in case the session's folder has been renamed.
func (r *Roster) refreshed(asg assignment) assignment {
	if session, open := r.Sessions.Get(asg.Session); open {
		asg.Dir = session.Dir
	}
	return asg
}

func (r *Roster) newAssignmentLocked(id Identity, actors []actor, stated string) assignment {
	a := actors[0]
	if len(actors) > 1 {
		// An agent that another agent runs begins in the outer agent's session.
		if outer := r.assignmentOfLocked(id, actors[1:], ""); outer.Dir != "" {
			r.followProgramLocked(actors[1:], &outer)
			r.saveAssignmentLocked(actors[1], outer)
			outer.Left, outer.ProgramDir = nil, ""
			return outer
		}
	}
	if a.keys() == nil {
		// An agent that is recognised only by a variable may not pass that variable to its MCP servers, so look
		// for an ancestor that has an assignment.
		for _, ancestor := range id.ancestors {
			if asg, ok := r.assignments[processKey(ancestor)]; ok {
				actors[0].process = ancestor
				return asg
			}
		}
	}
	dir, began := a.origin(stated)
	asg := assignment{Began: began, ProgramDir: a.programDir()}
	if id.pane.Starter.IsAgent() {
		if session, open := r.Sessions.Get(id.pane.SessionID); open {
			asg.place, asg.Session = placeAt(session.Dir), session.ID
		}
	} else if folder, _, err := r.Sessions.FolderOf(dir); err == nil && !r.Sessions.IsWide(folder) {
		asg.place = placeAt(folder)
	}
	return asg
}

// followProgramLocked moves an agent whose own program has changed its directory, as with Claude Code's worktree
// tools. If the program has entered a session that the agent may not use, it returns that session's folder.
func (r *Roster) followProgramLocked(actors []actor, asg *assignment) (forbidden string) {
	dir := actors[0].programDir()
	if dir == asg.ProgramDir {
		return ""
	}
	if folder := r.otherFolder(*asg, dir); folder != "" {
		target := placeAt(folder)
		if !slices.Contains(asg.Left, folder) && !r.claimLocked(actors, asg, target) {
			return folder
		}
		asg.moveTo(target)
	}
	asg.ProgramDir = dir
	return ""
}

// otherFolder returns the folder of the session that a directory belongs to. It returns "" if the directory
// belongs to the assigned session or to none.
func (r *Roster) otherFolder(asg assignment, dir string) string {
	folder, claimed, err := r.Sessions.FolderOf(dir)
	if err != nil || !claimed || r.Sessions.IsWide(folder) {
		return ""
	}
	if _, open := r.Sessions.Get(asg.Session); !open && asg.gone() {
		return folder
	}
	if folder == asg.Dir {
		return ""
	}
	if own, _, _ := r.Sessions.FolderOf(asg.Dir); asg.Session == 0 && folder == own {
		return ""
	}
	if _, open := r.Sessions.At(folder); !open && isSubmoduleOf(asg.Dir, folder) {
		return ""
	}
	return folder
}

// claimLocked reports whether the agent may move to a place. Git does not record who added a worktree. So the agent is
// assumed to have made any worktree of its repository that is newer than the agent and that nobody else uses.
func (r *Roster) claimLocked(actors []actor, asg *assignment, target place) bool {
	if slices.ContainsFunc(asg.Made, target.is) || asg.renamedTo(target) {
		return true
	}
	related := func(dir string) bool { return sameRepository(dir, target.Dir) }
	if target.Added.Before(asg.Began) || target.Added.IsZero() || slices.Contains(asg.Left, target.Dir) ||
		!slices.ContainsFunc(append([]string{asg.Dir}, asg.Left...), related) {
		return false
	}
	// A worktree with an open session counts as in use. The exception is a worktree that Claude Code has moved its own
	// program into, since an editor may have opened that session.
	if _, open := r.Sessions.At(target.Dir); open && (!isClaudeWorktree(target.Dir) || actors[0].programDir() != target.Dir) {
		return false
	}
	for _, other := range r.assignments {
		if other.is(target) || slices.ContainsFunc(other.Made, target.is) {
			return false
		}
	}
	asg.addMade(target)
	r.recordMadeLocked(actors[1:], target)
	return true
}

// recordMadeLocked adds a worktree to what each of the actors has made.
func (r *Roster) recordMadeLocked(actors []actor, made place) {
	for _, a := range actors {
		for _, key := range a.keys() {
			if asg, ok := r.assignments[key]; ok {
				asg.addMade(made)
				r.saveAssignmentLocked(a, asg)
				break
			}
		}
	}
}

// openAssigned returns the assigned session. It opens the session again if a close has left its folder in place.
func (r *Roster) openAssigned(ctx context.Context, id Identity, asg *assignment) (api.Session, error) {
	if session, open := r.Sessions.Get(asg.Session); open {
		// Open notices a folder that has become a repository or been replaced. If the folder is gone, the session
		// stays as it is.
		if current, err := r.Sessions.Open(ctx, session.Dir, ""); err == nil {
			session, asg.Session = current, current.ID
		}
		return session, nil
	}
	switch {
	case id.pane.Starter.IsAgent() && asg.Session == id.pane.SessionID:
		return api.Session{}, ErrPaneSessionClosed
	case asg.gone():
		return api.Session{}, fmt.Errorf("your session was closed, and its directory %s is gone. Stop here and tell the user", text.Line(asg.Dir))
	}
	session, err := r.Sessions.ForDir(ctx, asg.Dir)
	if err == nil {
		asg.place, asg.Session = placeAt(session.Dir), session.ID
	}
	return session, err
}

// ErrPaneSessionClosed answers an agent whose pane has outlived its session.
var ErrPaneSessionClosed = errors.New("this pane's session has been closed. Stop here and tell the user")

func (r *Roster) refusal(asg assignment, folder string, c api.Caller) error {
	next := "Go back there, or ask the user to act here or to start a new conversation here"
	if asg.gone() {
		next = "That directory is gone. Stop here and tell the user"
	}
	return fmt.Errorf("this call comes from %s, the folder of another session, and an agent reaches only its own session, which is in %s. "+
		"%s. The call is from %s: %s", text.Line(folder), text.Line(asg.Dir), next, c.Agent, c.Marker)
}
