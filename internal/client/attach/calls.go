package attach

import (
	"context"
	"slices"
	"time"

	"thole/internal/api"
)

// followCalls passes calls for attention to the terminal until ctx ends, also across restarts of the daemon.
// It returns the last calls that it heard of.
func (a *attachment) followCalls(ctx context.Context) (last api.Calls) {
	params := api.CallsParams{Since: a.started}
	for {
		err := a.Calls(ctx, params, func(calls api.Calls) {
			var fresh []string
			for _, notice := range calls.Notices {
				known := slices.ContainsFunc(last.Notices, func(old api.TerminalNotice) bool { return old.ID == notice.ID })
				if !known && !a.isWatching(notice.From) {
					fresh = append(fresh, notice.Text)
				}
			}
			last = calls
			a.alerter.call(calls.Title, fresh)
		})
		if ctx.Err() == nil && api.CodeOf(err) != api.CodeUnavailable { // The daemon refuses an agent.
			return api.Calls{}
		}
		select {
		case <-ctx.Done():
			return last
		case <-time.After(offlinePause):
		}
	}
}

// isWatching reports whether the terminal shows the pane and has said that it has the focus.
func (a *attachment) isWatching(pane api.PaneRef) bool {
	a.sending.Lock()
	defer a.sending.Unlock()
	return pane == a.PaneRef && string(a.reported[api.FrameFocus]) == "true"
}
