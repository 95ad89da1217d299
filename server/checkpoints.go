package server

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"thole/internal/api"
	"thole/session/checkpoint"
)

func (s *server) newCheckpoints(ctx context.Context) *checkpoint.Store {
	return checkpoint.New(checkpoint.Options{
		Root: s.dataFolder(checkpointsFolder), Secret: s.isSecret, Publish: s.bus.Publish, Log: s.Log, Refuse: s.refuseRestore,
		Mask: func(session api.Session, line string) string { return s.secrets.For(session).Text(line) },
		Go:   func(work func(context.Context)) { s.goroutines.Go(func() { work(ctx) }) },
		Restored: func(session api.SessionID, id string, paths, changed []string) {
			s.notices.Restored(session, id, paths, changed)
		},
	})
}

// refuseRestore fails if an agent is at work in the caller's session, or if one of the files has unsaved changes.
func (s *server) refuseRestore(ctx context.Context, call api.Call, paths []string) error {
	if agents := s.agents.AtWork(call.Caller, call.Session.ID); len(agents) > 0 {
		return fmt.Errorf("nothing was restored, because an agent is at work (%s); wait for it, or interrupt it", strings.Join(agents, ", "))
	}
	buffers := s.windows.Buffers(ctx, call.Session.Dir)
	for _, buffer := range buffers.Unsaved {
		if slices.Contains(paths, buffer.Path) {
			return fmt.Errorf("nothing was restored, because %s has unsaved changes in an editor; save or discard them", buffer.Path)
		}
	}
	if len(buffers.Unchecked) > 0 {
		return fmt.Errorf("nothing was restored, because an editor may have unsaved changes: %s", strings.Join(buffers.Unchecked, ", "))
	}
	return nil
}
