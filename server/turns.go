package server

import (
	"context"
	"strconv"
	"time"

	"thole/internal/api"
	"thole/internal/git"
	"thole/session/task"
)

// changedPaths returns the paths that differ between two trees of a session.
func (s *server) changedPaths(ctx context.Context, session api.Session, from, to string) ([]string, error) {
	out, err := s.checkpoints.Git(ctx, session, "diff-tree", "-r", "-z", "--name-only", "--no-renames", from, to)
	return git.Records(out), err
}

// turnsBetween returns the session's turns that were under way at some moment between two times.
func (s *server) turnsBetween(ctx context.Context, session api.Session, from, to time.Time) (found []task.Turn, err error) {
	turns, err := s.checkpoints.Turns(session.ID)
	for i, t := range turns {
		ended := t.End.Time
		if t.End.ID == 0 { // It was interrupted, or is still going on.
			ended = to
			if i+1 < len(turns) {
				ended = turns[i+1].Start.Time
			}
		}
		if t.Start.Time.Before(to) && ended.After(from) {
			turn := task.Turn{Agent: t.Start.Agent, Prompt: t.Start.Prompt}
			if t.End.ID != 0 {
				turn.Checkpoint = strconv.Itoa(t.End.ID)
				turn.Files, _ = s.checkpoints.Between(ctx, session, t.Start.ID, t.End.ID) // The turn is worth listing without its files.
			}
			found = append(found, turn)
		}
	}
	return found, err
}
