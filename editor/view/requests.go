package view

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"thole/internal/api"
	"thole/internal/text"
)

const (
	// For doubtTime after a request has gone, the user's answer may still be meant for it and not for its replacement.
	doubtTime = 15 * time.Second
	// maxCallSummary keeps a request within a notification, which VS Code cuts at 1,000 characters.
	maxCallSummary = 300
	// detailsWidth is where the details page folds a line, so that no part of a script lies beyond the editor's edge.
	detailsWidth = 72
)

// A verdict is one way to answer a request.
type verdict struct {
	action               api.ActionID
	button, verb, result string
}

var (
	approve = verdict{api.ActApprove, "Approve", "approve", "Approved"}
	deny    = verdict{api.ActDeny, "Deny", "deny", "Denied"}
	always  = verdict{api.ActAlways, "Always for this project", "approve always", "Approved for this project"}
)

// verdicts returns the answers that a request takes. A request that must be confirmed each time has no "always".
func verdicts(r api.Request) []verdict {
	if r.Scope == api.ScopeConfirm {
		return []verdict{approve, deny}
	}
	return []verdict{approve, always, deny}
}

func heading(r api.Request) string {
	place := when(r.Project != r.Session, r.Project+"/") + r.Session
	return text.Line(fmt.Sprintf("[%s] %s", api.OnHost(r.Host, place), r.Title))
}

// callSummary puts a request's calls on one line, and says so if some did not fit.
func callSummary(r api.Request) string {
	calls := strings.Join(r.Details, " · ")
	if len(calls) > maxCallSummary {
		return text.Head(calls, maxCallSummary) + "… (the rest is under Details)"
	}
	return calls
}

// requestRow has a child for each call that waits.
func requestRow(r api.Request) api.Row {
	subject := api.Subject{Host: r.Host, Session: r.SessionID, Request: r.ID}
	row := api.Row{
		ID: "request " + r.ID, Label: heading(r), Tooltip: callSummary(r), Icon: api.IconRequest, Tone: api.ToneAttention,
		Subject: subject, Open: api.ActReviewRequest,
		Notice: &api.Notice{Text: heading(r) + ": " + callSummary(r), Warning: true, Offers: []api.Offer{
			{Label: approve.button, Action: approve.action, Subject: subject},
			{Label: deny.button, Action: deny.action, Subject: subject},
			{Label: "Details", Action: api.ActRequestDetails, Subject: subject},
		}},
	}
	for _, v := range verdicts(r) {
		row.Actions = append(row.Actions, v.action)
	}
	for i, detail := range r.Details {
		row.Children = append(row.Children, api.Row{ID: fmt.Sprint(row.ID, " ", i), Label: detail})
	}
	return row
}

// request returns the request that the user means. It never returns a request that arrived after the user began
// the command. The user has to pick if there are several, or if mindDoubt is set and another request has only
// just gone.
func (d *dialog) request(title string, mindDoubt bool) api.Request {
	waiting := d.w.snapshot().requests
	meant := d.Shown
	if d.Subject.Request != "" {
		meant, mindDoubt = []string{d.Subject.Request}, false
	}
	var options []option[api.Request]
	for _, r := range waiting {
		if slices.Contains(meant, r.ID) {
			options = append(options, option[api.Request]{api.Row{Label: heading(r), Tooltip: callSummary(r)}, r})
		}
	}
	p := picker{topic: "request", title: title, takeSole: len(meant) == 1 && (!mindDoubt || !d.inDoubt())}
	switch {
	case len(meant) > 0:
		p.empty = "That request is no longer waiting, so nothing was answered."
	case len(waiting) > 0:
		p.empty = "The request has only just come. Read it, then answer."
	default:
		p.empty = "No request is waiting."
	}
	return pick(d, p, options)
}

// inDoubt reports whether a request has lately gone without the user's answer in this window.
func (d *dialog) inDoubt() bool {
	d.w.mu.Lock()
	defer d.w.mu.Unlock()
	now := d.w.now()
	return now.Sub(d.w.requestLeft) < doubtTime || now.Sub(time.UnixMilli(d.LostRequestAt)) < doubtTime
}

func answerWith(v verdict) func(*dialog) {
	return func(d *dialog) { d.answer(d.request("Request to "+v.verb, true), v) }
}

func (d *dialog) answer(r api.Request, v verdict) {
	d.w.mu.Lock()
	d.w.answered = r.ID
	d.w.mu.Unlock()
	// The id of a host's request names that host.
	if _, err := call(d.ctx, d.w, "", api.ApprovalAnswer, api.AnswerParams{ID: r.ID, Approve: v != deny, Always: v == always}); err != nil {
		d.w.forgetAnswer(r.ID)
		stop(err)
	}
	d.acknowledge("%s: %s", v.result, heading(r))
}

// reviewRequest shows a picker with "Details" first, and then every answer that the request takes.
func reviewRequest(d *dialog) {
	r := d.request("Request to review", false)
	options := []option[verdict]{{Row: api.Row{Label: "Details", Tooltip: callSummary(r)}}}
	options = append(options, optionsFor(verdicts(r), func(v verdict) api.Row { return api.Row{Label: v.button} })...)
	if v := pick(d, picker{topic: "answer", title: heading(r)}, options); v != (verdict{}) {
		d.answer(r, v)
	} else {
		showRequestDetails(d)
	}
}

func showRequestDetails(d *dialog) {
	waiting := d.w.snapshot().requests
	if len(waiting) == 0 {
		d.quit("No request is waiting.")
	}
	d.do(api.Step{ShowPage: &api.PageToShow{ID: "requests", Title: "Permission requests", Subject: api.Subject{Request: waiting[0].ID}}})
}

// followRequests sends the whole text of every waiting request, and again whenever that changes.
func followRequests(ctx context.Context, w *window, send func(api.PageChunk) error) error {
	sent := ""
	return w.untilDone(ctx, func(s state) (bool, error) {
		page := requestsPage(s.requests)
		if page == sent {
			return false, nil
		}
		sent = page
		return false, send(api.PageChunk{Tail: page})
	})
}

func requestsPage(requests []api.Request) string {
	if len(requests) == 0 {
		return "No request is waiting.\n"
	}
	var page strings.Builder
	for _, r := range requests {
		page.WriteString(heading(r) + "\n")
		for _, detail := range r.Details {
			indent := "  • "
			// A script's newlines come as escapes. They stay visible, since one may be part of a string.
			for line := range strings.SplitAfterSeq(detail, `\n`) {
				for part := range slices.Chunk([]rune(line), detailsWidth) {
					page.WriteString(indent + string(part) + "\n")
					indent = "    "
				}
			}
		}
		page.WriteString("\n")
	}
	return page.String()
}
