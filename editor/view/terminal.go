package view

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"thole/internal/api"
	"thole/internal/text"
)

// maxNotice is the size in bytes of the text of a terminal's title or notification.
const maxNotice = 200

// Calls is [api.TerminalCalls].
func (v *Views) Calls(ctx context.Context, c api.Call, p api.CallsParams) (api.None, error) {
	w, release, err := v.window(ctx, c.Caller)
	if err != nil {
		return api.None{}, err
	}
	defer release()
	var sent *api.AttentionCalls
	return api.None{}, w.untilDone(ctx, func(s state) (bool, error) {
		calls := terminalCalls(s, p)
		if sent != nil && reflect.DeepEqual(*sent, calls) {
			return false, nil
		}
		sent = &calls
		return false, c.Stream(calls)
	})
}

// terminalCalls lists Thole's own requests, and then the panes that need the user. An agent's own request is left out,
// because the agent's pane is already in the list.
func terminalCalls(s state, p api.CallsParams) (calls api.AttentionCalls) {
	add := func(notice api.TerminalNotice, verb, advice string) {
		notice.Text = text.Shorten(text.Line(notice.Text), maxNotice)
		notice.How = fmt.Sprintf("%v, then thole %s", p.DetachKey, verb)
		if p.InDashboard {
			notice.How = fmt.Sprintf("%v for the dashboard", p.DetachKey)
		}
		if len(calls.Notices) == 0 {
			calls.Advice = notice.Text + "\n" + advice
		}
		calls.Notices = append(calls.Notices, notice)
	}
	for _, r := range s.requests {
		if r.Ask == nil {
			notice := api.TerminalNotice{ID: r.ID, Text: joinWith(": ", []string{heading(r), strings.Join(r.Details, "; ")})}
			add(notice, "approve", fmt.Sprintf("Answer with `thole approve %s` or `thole deny %[1]s`.", r.ID))
		}
	}
	for _, tab := range s.overview.Attention {
		notice := api.TerminalNotice{
			ID:   rowID("pane", tab.Host, fmt.Sprint(tab.SessionID, " ", tab.Pane, " ", tab.Reason, " ", tab.Since.UnixNano())),
			Text: needSentence(describeTab(s, tab), tab.Need), From: api.PaneRef{Host: tab.Host, Pane: tab.Pane},
			Old: tab.Host == "" && tab.Since.Before(p.Since), // A host's clock may be behind.
		}
		if tab.Pane != 0 {
			add(notice, "next", "`thole next` goes there.")
		} else {
			add(notice, "approve", "It runs in a terminal of its own. `thole approve` shows what can be answered from here.")
		}
	}
	if len(calls.Notices) > 0 {
		calls.Count = needPhrase(len(calls.Notices))
		calls.Advice = calls.Count + ": " + calls.Advice
	}
	return calls
}

// Next is [api.PaneNext]. The caller's own pane does not count, since the user is already there.
func (v *Views) Next(ctx context.Context, c api.Call, _ api.None) (api.Pane, error) {
	w := &window{dispatch: v.dispatch, caller: c.Caller}
	panes, err := follow(ctx, w, "", api.PaneList, api.None{}, c.Stream)
	if err != nil {
		return api.Pane{}, err
	}
	panes = slices.DeleteFunc(panes, func(p api.Pane) bool { return p.State != api.PaneAttention || p.Host == "" && p.ID == c.Pane })
	if len(panes) > 0 {
		return slices.MinFunc(panes, func(a, b api.Pane) int { return a.Compare(b.Need) }), nil
	}
	requests, err := call(ctx, w, "", api.ApprovalList, api.None{})
	if err == nil && len(requests) > 0 {
		return api.Pane{}, fmt.Errorf("no pane needs you, but a request waits; `thole approve` answers it: %s", text.Line(heading(requests[0])))
	}
	return api.Pane{}, errors.New("nobody needs you")
}
