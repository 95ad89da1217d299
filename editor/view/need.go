package view

import (
	"cmp"
	"fmt"
	"slices"

	"thole/internal/api"
)

// reasonWord returns the word with which a row says why a pane needs the user. An unknown reason can come from a host
// that runs another release.
func reasonWord(reason api.Reason) string {
	if reason.Blocks() || reason == api.ReasonDone {
		return string(reason)
	}
	return "needs you"
}

// needSentence returns a sentence that says why a pane or an agent needs the user. label is the sentence's subject.
func needSentence(label string, need api.Need) string {
	switch {
	case need.Question != "":
		return label + " asks: " + need.Question
	case need.Reason == api.ReasonAsks:
		return label + " asks you something."
	case need.Reason == api.ReasonStuck:
		return label + " is stuck before its first prompt."
	case need.Reason == api.ReasonDone:
		return label + " is done."
	}
	return label + " needs you."
}

// tabLine returns the text for a tab's row: the tab's question if it is blocked, or else its last message.
func tabLine(tab api.Tab) string {
	if tab.Reason.Blocks() {
		return tab.Question
	}
	return cmp.Or(tab.LastMessage, when(tab.Kind != string(api.PaneAgent), tab.Message))
}

// usageLine writes the figures that an agent has reported, such as "12% of context · $0.40".
func usageLine(u api.Usage) string {
	var context string
	switch {
	case u.ContextTokens <= 0:
	case u.ContextWindow > 0:
		context = fmt.Sprintf("%.0f%% of context", 100*float64(u.ContextTokens)/float64(u.ContextWindow))
	case u.ContextTokens < 1000:
		context = fmt.Sprintf("%d tokens", u.ContextTokens)
	default:
		context = fmt.Sprintf("%.0fk tokens", float64(u.ContextTokens)/1000)
	}
	return join(context, when(u.CostUSD > 0, fmt.Sprintf("$%.2f", u.CostUSD)))
}

// askedInRequest reports whether a tab's question is also one of the requests. If so, a list shows the request in place
// of the tab.
func askedInRequest(requests []api.Request, tab api.TabRef) bool {
	return tab.Reason == api.ReasonAsks && slices.ContainsFunc(requests, func(r api.Request) bool {
		return r.Ask != nil && r.Host == tab.Host && r.SessionID == tab.SessionID && r.Ask.Pane == tab.Pane && (tab.Pane != 0 || r.Agent == tab.Title)
	})
}

// callsWithoutRequest returns the tabs that need the user, except the tabs whose question is already listed as a
// request.
func (s state) callsWithoutRequest() []api.TabRef {
	return slices.DeleteFunc(slices.Clone(s.overview.Attention), func(tab api.TabRef) bool { return askedInRequest(s.requests, tab) })
}
