package editor

import (
	"context"
	"time"

	"thole/internal/api"
)

// Check returns the present diagnostics of the session's files, and waits no longer than wait for them. paths are the
// files that an agent is about to edit or has just edited. They need not exist. The result also has the files that
// depend on them, so two results for the same paths can be compared.
//
// complete is false if a language server had not finished in time. Then errors may be missing, or out of date. A file
// with no server is listed as unchecked, and leaves the result complete. Check never asks the user anything.
func (ws *Windows) Check(ctx context.Context, s api.Session, paths []string, wait time.Duration) (found api.Problems, complete bool) {
	ctx, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	if _, err := ws.subjectAt(s, s.Dir); err != nil {
		return api.Problems{Unchecked: paths}, true
	}
	found, err := ws.Diagnostics(ctx, api.Call{Session: s}, api.ProblemsParams{})
	return found, err == nil
}
