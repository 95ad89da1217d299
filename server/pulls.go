package server

import (
	"context"

	"thole/internal/api"
	"thole/session/change"
	"thole/session/pull"
	"thole/session/worktree"
)

func (s *server) buildPulls(ctx context.Context) error {
	s.pulls = pull.New(ctx, pull.Options{
		Bus: s.bus, Session: s.sessions.At, Env: s.envFor, Trusted: s.trust.Holds, Secret: s.isSecret, NewSession: s.newSession,
		BaseBranch: worktree.BaseBranch, SetBaseBranch: worktree.SetBaseBranch, Prompt: s.promptAgent,
		Mask: func(session api.Session, text string) string { return s.secrets.For(session).Text(text) },
	})
	s.onClose(s.pulls.Close)
	return nil
}

// followShown follows the files and the pull request of a session for as long as a view shows it.
func (s *server) followShown(dir string, changed func(change.Kind)) (stop func()) {
	stopFiles, stopPull := s.changes.Follow(dir, changed), s.pulls.Follow(dir)
	return func() {
		stopFiles()
		stopPull()
	}
}
