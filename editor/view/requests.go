package view

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"thole/internal/api"
	"thole/internal/text"
	"thole/internal/text/ask"
)

const (
	// doubtTime is how long after a request has gone the user's answer may still be meant for that request, and not for
	// a newer one.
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

	// These two are only for an agent's own request.
	agentAlways = verdict{api.ActAlways, "Always", "approve always", "Approved from now on"}
	respond     = verdict{api.ActAnswer, "Answer…", "answer", "Answered"}
)

// verdicts returns the answers that a request takes. A request that must be confirmed each time has no "always".
func verdicts(r api.Request) []verdict {
	switch {
	case r.Ask == nil && r.Scope != api.ScopeConfirm:
		return []verdict{approve, always, deny}
	case r.Ask == nil:
	case r.Ask.InTerminal:
		return nil
	case r.Ask.Kind == api.AskQuestion:
		return []verdict{respond, deny}
	case r.Ask.Always != "":
		return []verdict{approve, agentAlways, deny}
	}
	return []verdict{approve, deny}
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
	if r.Ask != nil {
		row.Notice.Offers = askOffers(r, subject)
		row.Actions = append(row.Actions, api.ActRequestDetails, api.ActRequestTerminal)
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
	return func(d *dialog) {
		r := d.request("Request to "+v.verb, true)
		if v == always && r.Ask != nil && !r.Ask.InTerminal {
			d.confirmAlways(r)
			d.answer(r, agentAlways)
		} else {
			d.answer(r, v)
		}
	}
}

func (d *dialog) answer(r api.Request, v verdict) {
	// The answer needs no host, because the id of a remote request includes the host's name.
	params := api.AnswerParams{ID: r.ID, Approve: v != deny, Always: v.action == api.ActAlways}
	if r.Ask != nil && r.Ask.InTerminal {
		d.goToTerminal(r)
		d.quit("%s takes this answer only in its terminal.", r.Agent)
	}
	if r.Ask != nil {
		d.completeAnswer(r, &params)
	}
	d.w.mu.Lock()
	d.w.answered = r.ID
	d.w.mu.Unlock()
	if _, err := call(d.ctx, d.w, "", api.ApprovalAnswer, params); err != nil {
		d.w.forgetAnswer(r.ID)
		stop(err)
	}
	if hasProposal(r) {
		d.do(api.Step{CloseProposal: r.ID})
	}
	result := cmp.Or(when(len(params.Answers) > 0, respond.result), v.result)
	d.acknowledge("%s%s: %s", result, when(params.Text != nil, " with your changes"), heading(r))
}

// reviewRequest shows a picker with the details first, and then every answer that the request takes.
func reviewRequest(d *dialog) {
	r := d.request("Request to review", false)
	options := []option[func()]{{api.Row{Label: detailsButton(r), Tooltip: callSummary(r)}, func() { d.showRequest(r) }}}
	for _, v := range verdicts(r) {
		row := api.Row{Label: v.button}
		if v == agentAlways {
			row.Tooltip = r.Ask.Always
		}
		options = append(options, option[func()]{row, func() { d.answer(r, v) }})
	}
	if r.Ask != nil {
		options = append(options, option[func()]{api.Row{Label: terminalButton}, func() { d.goToTerminal(r) }})
	}
	pick(d, picker{topic: "answer", title: heading(r)}, options)()
}

func hasProposal(r api.Request) bool { return isKind(r, api.AskEdit) || isKind(r, api.AskPlan) }

// showRequestDetails shows a waiting request. It asks which one only if an agent's own request is waiting, because all
// of Thole's own requests are on one page.
func showRequestDetails(d *dialog) {
	waiting := d.w.snapshot().requests
	anyAsk := slices.ContainsFunc(waiting, func(r api.Request) bool { return r.Ask != nil })
	if d.Subject.Request != "" && anyAsk {
		d.showRequest(d.request("", false))
		return
	}
	options := optionsFor(waiting, func(r api.Request) api.Row { return api.Row{Label: heading(r), Tooltip: callSummary(r)} })
	if !anyAsk {
		options = options[:min(len(options), 1)]
	}
	d.showRequest(pick(d, picker{topic: "request", title: "Request to show", empty: "No request is waiting.", takeSole: true}, options))
}

// showRequest opens an edit as a diff and a plan as a document. For any other request, it opens the page of all
// requests with that request first.
func (d *dialog) showRequest(r api.Request) {
	d.w.markRead(r.ID)
	if hasProposal(r) {
		proposal := proposalOf(r, d.textOf(r))
		if len(proposal.Files) > 0 {
			for i, file := range proposal.Files {
				proposal.Files[i].Path = shortPath(d.w.snapshot(), r, file.Path)
			}
			d.do(api.Step{ShowProposal: &proposal})
			return
		}
	}
	d.do(api.Step{ShowPage: &api.PageToShow{ID: "requests", Title: "Permission requests", Subject: api.Subject{Request: r.ID}}})
}

// shortPath returns a path relative to the request's session. A worktree's whole path would push the file's name out of
// sight.
func shortPath(s state, r api.Request, path string) string {
	if session, known := s.session(r.Host, r.SessionID); known {
		return strings.TrimPrefix(path, session.Dir+"/")
	}
	return path
}

// followRequests sends the whole text of every waiting request, and sends it again whenever it changes. first is the id
// of the request to put at the top. With alone, the page has only that request, and long lines are not wrapped.
func followRequests(ctx context.Context, w *window, first string, alone bool, send func(api.PageChunk) error) error {
	sent, texts, width := "", map[string]string{}, cmp.Or(when(alone, math.MaxInt32), detailsWidth)
	return w.untilDone(ctx, func(s state) (bool, error) {
		maps.DeleteFunc(texts, func(id, _ string) bool { return !hasRequest(s.requests, id) })
		var parts []string
		for _, r := range s.requests {
			if alone && r.ID != first {
				continue
			}
			if r.Ask != nil && texts[r.ID] == "" {
				whole, err := call(ctx, w, "", api.ApprovalShow, api.ShowRequestParams{ID: r.ID})
				if err != nil {
					whole.Text = "The text could not be read: " + err.Error()
				}
				whole.Files = slices.Clone(whole.Files) // The slice belongs to the request, so change a copy.
				for i, file := range whole.Files {
					whole.Files[i].Path = cmp.Or(when(alone, shortPath(s, r, file.Path)), file.Path)
				}
				texts[r.ID] = askSection(r, whole, width)
			}
			parts = slices.Insert(parts, when(r.ID != first, len(parts)), cmp.Or(texts[r.ID], requestSection(r, width)))
		}
		page := cmp.Or(strings.Join(parts, ""), "No request is waiting.\n")
		if page == sent {
			return false, nil
		}
		sent = page
		return false, send(api.PageChunk{Tail: page})
	})
}

// requestSection is the part of the page for one of Thole's own requests.
func requestSection(r api.Request, width int) string {
	var page strings.Builder
	page.WriteString(heading(r) + "\n")
	for _, detail := range r.Details {
		indent := "  • "
		// A script's newlines arrive escaped, as \n. Break the line there, but keep the escape visible, because it may
		// be part of a string in the script.
		for line := range strings.SplitAfterSeq(detail, `\n`) {
			fold(&page, line, indent, "    ", width)
			indent = "    "
		}
	}
	return page.String() + "\n"
}

// askSection is the part of the page for an agent's own request. Its margin distinguishes a new line from the rest of a
// wrapped line.
func askSection(r api.Request, whole api.AskText, width int) string {
	var page strings.Builder
	page.WriteString(heading(r) + "\n")
	for line := range strings.SplitSeq(cmp.Or(ask.Plain(whole), callSummary(r)), "\n") {
		fold(&page, cmp.Or(line, " "), "  │ ", "  ↪ ", width)
	}
	page.WriteString(when(r.Ask.Always != "", "  Always: "+r.Ask.Always+"\n"))
	page.WriteString(when(r.Ask.InTerminal, "  Answer it in its terminal.\n"))
	return page.String() + "\n"
}

// fold wraps a line to a width. It writes margin before the first part, and laterMargin before each other part.
func fold(page *strings.Builder, line, margin, laterMargin string, width int) {
	for part := range slices.Chunk([]rune(line), width) {
		page.WriteString(margin + string(part) + "\n")
		margin = laterMargin
	}
}
