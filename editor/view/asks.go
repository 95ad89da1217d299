package view

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"thole/internal/api"
	"thole/internal/text"
)

// This file answers an agent's own requests.

// A text of at most dialogLines lines and dialogBytes bytes fits in a confirmation.
const (
	dialogLines = 10
	dialogBytes = 600
)

const terminalButton = "Go to its terminal"

func isKind(r api.Request, kind api.AskKind) bool { return r.Ask != nil && r.Ask.Kind == kind }

func (d *dialog) textOf(r api.Request) api.AskText {
	return invoke(d, "", api.ApprovalShow, api.ShowRequestParams{ID: r.ID})
}

// completeAnswer adds what an agent's own request needs besides a yes or a no, and asks the user for it.
func (d *dialog) completeAnswer(r api.Request, p *api.AnswerParams) {
	switch {
	case !p.Approve && r.Ask.TakesReason:
		p.Reason = strings.Join(d.Args, " ")
		if p.Reason == "" {
			question := api.Question{Title: fmt.Sprintf("Reason for %s (optional)", r.Agent), Example: "What it should do instead"}
			p.Reason = d.input(question, func(string) error { return nil })
		}
	case !p.Approve:
	case r.Ask.Kind == api.AskQuestion:
		questions := d.textOf(r).Questions
		for i, question := range questions {
			p.Answers = append(p.Answers, d.answerQuestion(question, when(len(questions) > 1, fmt.Sprintf("(%d of %d) ", i+1, len(questions)))))
		}
	default:
		p.Text = d.changedText(r)
		if p.Text == nil {
			d.ensureRead(r)
		}
	}
}

// ensureRead keeps the user from approving a command or a plan of which they have seen only the start. It shows a short
// text in a confirmation. For a long text, it opens the text and ends the action without approving.
func (d *dialog) ensureRead(r api.Request) {
	if r.Ask.Kind == api.AskEdit || d.w.hasRead(r.ID) {
		return
	}
	whole := strings.TrimSpace(d.textOf(r).Text)
	switch {
	case strings.Contains(callSummary(r), whole):
	case len(whole) <= dialogBytes && strings.Count(whole, "\n") < dialogLines:
		d.confirm(api.Question{Title: heading(r), Detail: whole}, approve.button)
	default:
		d.showRequest(r)
		d.quit("Nothing was approved yet. Read the whole text, then approve again.")
	}
}

// answerQuestion asks the user one of an agent's questions. If there are several, prefix numbers the question, as in
// "(1 of 3) ".
func (d *dialog) answerQuestion(q api.AskedQuestion, prefix string) api.QuestionAnswer {
	question := api.Question{Kind: api.AskPick, Topic: "answer", Title: prefix + strings.Join(strings.Fields(q.Text), " "), Example: q.Header}
	if q.Multiple {
		question.Kind = api.AskPickMany
	}
	for i, o := range q.Options {
		question.Options = append(question.Options, api.Row{ID: strconv.Itoa(i), Label: o.Label, Tooltip: o.Description})
	}
	const ownWords = "other"
	if q.FreeText {
		question.Options = append(question.Options, api.Row{ID: ownWords, Label: "Type an answer…"})
	}
	chosen := []string{ownWords}
	if len(q.Options) > 0 {
		chosen = strings.Split(d.ask(question), ",")
	}
	var answer api.QuestionAnswer
	for i := range q.Options {
		if slices.Contains(chosen, strconv.Itoa(i)) {
			answer.Options = append(answer.Options, i)
		}
	}
	if slices.Contains(chosen, ownWords) {
		answer.Text = d.input(api.Question{Title: question.Title}, func(line string) error {
			return when(line == "", api.Errorf(api.CodeUsage, "type an answer, or cancel"))
		})
	}
	return answer
}

// answerAQuestion is [api.ActAnswer], which chooses only among questions.
func answerAQuestion(d *dialog) {
	waiting := d.w.snapshot().requests
	if !slices.ContainsFunc(waiting, func(r api.Request) bool { return isKind(r, api.AskQuestion) }) && d.Subject.Request == "" {
		d.quit("No question is waiting.")
	}
	isOther := func(id string) bool {
		return slices.ContainsFunc(waiting, func(r api.Request) bool { return r.ID == id && !isKind(r, api.AskQuestion) })
	}
	d.Shown = slices.DeleteFunc(d.Shown, isOther)
	if isOther(d.Subject.Request) {
		d.Subject.Request = ""
	}
	// The picker shows the question, so there is no doubt about which is meant.
	d.answer(d.request("Question to answer", false), respond)
}

func goToPrompt(d *dialog) { d.goToTerminal(d.request("Request to go to", false)) }

// goToTerminal takes the user to an agent's own prompt.
func (d *dialog) goToTerminal(r api.Request) {
	if r.Ask == nil {
		d.quit("This request is Thole's own, so no terminal shows it.")
	}
	d.Args = nil
	d.Subject = api.Subject{Host: r.Host, Session: r.SessionID, Pane: r.Ask.Pane, External: when(r.Ask.Pane == 0, r.Agent)}
	openPane(d)
}

// askOffers returns the buttons of the notice for an agent's own request.
func askOffers(r api.Request, subject api.Subject) []api.Offer {
	var offers []api.Offer
	if r.Ask.InTerminal {
		offers = append(offers, api.Offer{Label: terminalButton, Action: api.ActRequestTerminal, Subject: subject})
	}
	for _, v := range verdicts(r) {
		if v.action != api.ActAlways {
			offers = append(offers, api.Offer{Label: v.button, Action: v.action, Subject: subject})
		}
	}
	return append(offers, api.Offer{Label: detailsButton(r), Action: api.ActRequestDetails, Subject: subject})
}

func detailsButton(r api.Request) string {
	return cmp.Or(when(isKind(r, api.AskEdit), "Show diff"), when(isKind(r, api.AskPlan), "Show plan"), "Details")
}

// confirmAlways has the user confirm what an agent's own "always" would allow. The command's title is fixed, so it
// cannot say that.
func (d *dialog) confirmAlways(r api.Request) {
	if r.Ask.Always == "" {
		d.quit("%s offers no \"always\" for this request, so nothing was answered.", r.Agent)
	}
	d.confirm(api.Question{Title: heading(r), Detail: lines(callSummary(r), "From now on: "+text.Line(r.Ask.Always))}, agentAlways.button)
}
