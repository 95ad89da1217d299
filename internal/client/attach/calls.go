package attach

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"thole/internal/api"
)

// followCalls passes calls for attention to the terminal until ctx ends, also across restarts of the daemon.
// It returns the last calls that it heard of.
func (a *attachment) followCalls(ctx context.Context) (last api.AttentionCalls) {
	params := api.CallsParams{Since: a.started, DetachKey: a.DetachKey}
	for {
		err := a.Calls(ctx, params, func(calls api.AttentionCalls) {
			a.alerter.call(a.describe(calls, last))
			last = calls
		})
		if ctx.Err() == nil && api.CodeOf(err) != api.CodeUnavailable { // The daemon refuses an agent.
			return api.AttentionCalls{}
		}
		select {
		case <-ctx.Done():
			return last
		case <-time.After(offlinePause):
		}
	}
}

// describe returns the terminal's title, and a notification for each call that is not already in last. The
// title shows the first call from outside the present pane, because the user cannot see where that call
// comes from.
func (a *attachment) describe(calls, last api.AttentionCalls) (title string, fresh []string) {
	a.sending.Lock()
	shown, focused := a.PaneRef, string(a.reported[api.FrameFocus]) == "true"
	a.sending.Unlock()
	for _, notice := range calls.Notices {
		words := notice.Text
		if notice.From != shown {
			words = fmt.Sprintf("%s (%s)", notice.Text, notice.How)
			title = cmp.Or(title, fmt.Sprintf("%s (%s) · %s", calls.Count, notice.How, notice.Text))
		}
		known := slices.ContainsFunc(last.Notices, func(old api.TerminalNotice) bool { return old.ID == notice.ID })
		if !known && !notice.Old && (notice.From != shown || !focused) {
			fresh = append(fresh, words)
		}
	}
	if title == "" && len(calls.Notices) > 0 {
		title = calls.Count + " · " + calls.Notices[0].Text
	}
	return title, fresh
}
