package editor

import (
	"context"
	"time"

	"thole/internal/api"
	"thole/internal/paths"
	"thole/session/language"
)

// Check returns the current diagnostics of the session's files, taking at most the duration wait. names are the files
// that an agent is about to edit or has just edited. They need not exist. The result also covers the files that depend
// on the named files, so two results for the same names can be compared.
//
// complete is false if a language server had not finished in time. Then errors may be missing, or out of date. A file
// with no server is listed as unchecked, and leaves the result complete. Check never asks the user anything.
func (ws *Windows) Check(ctx context.Context, s api.Session, names []string, wait time.Duration) (found api.Problems, complete bool) {
	// Use the daemon's language servers even if a window is open. A window's servers see unsaved text, and do not check
	// dependent files that are closed.
	request := language.Request{Background: true, Wait: wait - min(wait/10, filterTime)}
	for _, name := range names {
		request.Paths = append(request.Paths, realPath(paths.Abs(s.Dir, name)))
	}
	ctx, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	checked := ws.Languages.Check(ctx, api.Call{Session: s}, request)
	found, err := ws.combined(ctx, s, problemsAnswer{}, checked)
	return found, err == nil && !checked.Incomplete
}

// filterTime is the part of a check's time that is kept for asking git which files it ignores.
const filterTime = 100 * time.Millisecond
