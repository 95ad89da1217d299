package session

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"thole/internal/api"
	"thole/session/worktree"
)

// Restore is [api.SessionRestore]. It starts nothing, but offers the conversations for [Lifecycle.Resume].
// An agent can restore only in its own project.
func (l *Lifecycle) Restore(ctx context.Context, call api.Call, p api.RestoreParams) (api.Restored, error) {
	var restored api.Restored
	named, err := l.closed(call, api.ClosedParams(p))
	if err != nil {
		return restored, err
	}
	e := named[0]
	restored.Notes, err = l.Worktrees.RestoreWithBuffers(ctx, e)
	if err != nil {
		return restored, fmt.Errorf("restoring %s: %w", e.Name, err)
	}
	defer l.Bus.Publish(api.Event{Type: api.EventTrashChanged, Session: e.ID})
	restored.Session, err = l.Sessions.Reopen(context.WithoutCancel(ctx), e.Session)
	if err != nil {
		return restored, fmt.Errorf("%s is back in %s, but its session did not open: %w", e.Name, e.Dir, err)
	}
	// If its directory has been opened again since the close, the session that is open there takes the closed one's
	// place.
	if err := l.Comments.Move(e.Session, restored.Session); err != nil {
		restored.Notes = append(restored.Notes, "Its review comments did not come back: "+err.Error())
	}
	if err := l.Checkpoints.Adopt(context.WithoutCancel(ctx), e.ID, restored.Session); err != nil {
		restored.Notes = append(restored.Notes, "Its checkpoints did not come back: "+err.Error())
	}
	offered, err := l.Agents.Offer(context.WithoutCancel(ctx), restored.ID, e.Conversations)
	if err != nil {
		restored.Notes = append(restored.Notes, "Its conversations cannot be resumed: "+err.Error())
	} else if offered > 0 {
		restored.Resumable = l.Agents.Resumable(ctx)[restored.ID]
	}
	if restored.Name != e.Name {
		restored.Notes = append(restored.Notes, fmt.Sprintf("The session is now called %s.", restored.Name))
	}
	return restored, nil
}

// Closed is [api.SessionClosed].
func (l *Lifecycle) Closed(ctx context.Context, call api.Call, p api.ClosedParams) ([]api.ClosedSession, error) {
	entries, err := l.closed(call, p)
	all := []api.ClosedSession{}
	for _, e := range entries {
		if call.Sees(e.ID) {
			err = errors.Join(err, l.Worktrees.Measure(ctx, e))
			all = append(all, e.ClosedSession)
		}
	}
	return all, err
}

// Empty is [api.TrashEmpty]. It returns what it deleted.
func (l *Lifecycle) Empty(ctx context.Context, call api.Call, p api.ClosedParams) ([]api.ClosedSession, error) {
	entries, err := l.closed(call, p)
	if err != nil {
		return nil, err
	}
	defer l.Bus.Publish(api.Event{Type: api.EventTrashChanged})
	deleted := []api.ClosedSession{}
	for _, e := range entries {
		if err := l.Worktrees.Measure(ctx, e); err != nil {
			return nil, err
		}
		if failure := l.Worktrees.Delete(e); failure != nil {
			err = errors.Join(err, failure)
			continue
		}
		err = errors.Join(err, l.Comments.Erase(e.ID), l.Checkpoints.Erase(e.ID))
		deleted = append(deleted, e.ClosedSession)
	}
	return deleted, err
}

// closed returns the closed sessions with a name or an id, the latest first. Without either it returns them all.
func (l *Lifecycle) closed(call api.Call, p api.ClosedParams) ([]*worktree.Entry, error) {
	entries, err := l.Worktrees.Kept()
	if err != nil {
		return nil, err
	}
	own := callersProject(call)
	projects := append([]api.Project{own}, l.openProjects()...)
	for _, e := range entries {
		l.Worktrees.FollowMove(e, projects)
		e.Project = projectAt(e.Project.Dir)
	}
	if !call.IsUser() {
		entries = slices.DeleteFunc(entries, func(e *worktree.Entry) bool { return e.Project.Dir != own.Dir })
	}
	switch {
	case p.ID != nil:
		return worktree.WithID(entries, *p.ID)
	case p.Name != "":
		return worktree.Named(entries, p.Name, own)
	}
	return entries, nil
}

// openProjects returns the projects of the open sessions.
func (l *Lifecycle) openProjects() []api.Project {
	var projects []api.Project
	for _, s := range l.Sessions.All() {
		projects = append(projects, s.Project)
	}
	return slices.Compact(projects)
}
