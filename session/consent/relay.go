package consent

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"thole/internal/api"
)

// ErrUnanswered is the error of an agent's own request that ended without an answer. The agent's own prompt then stands.
var ErrUnanswered = errors.New("the request ended without an answer")

// An AgentRequest is one of an agent's own prompts. Its texts are as the agent gave them: [Approvals.Relay] escapes and
// masks them.
type AgentRequest struct {
	Session api.Session
	// Agent is the agent's name, such as "Claude Code".
	Agent string
	// Action follows "asks to" in the title, as "run a command" does. If it is empty, the kind gives the words.
	Action string
	// Line is a one-line summary. If it is empty, the summary is taken from the text.
	Line string
	api.Ask
	api.AskText
}

// relayed is the part of a waiting request that only an agent's own request has.
type relayed struct {
	text      api.AskText
	withdrawn <-chan struct{}
	// ended is closed when the request leaves the queue. answer is set before that, if there is one.
	ended  chan struct{}
	answer *api.AnswerParams
}

func (r *relayed) isWithdrawn() bool {
	select {
	case <-r.withdrawn:
		return true
	default:
		return false
	}
}

// Relay puts an agent's own request in the queue, and waits for the user's answer. It accepts only an answer that fits
// the request. It has no time limit and needs no window. Ending ctx withdraws the request, and no answer is taken from
// that moment. After an error the caller must give the agent no answer at all.
func (a *Approvals) Relay(ctx context.Context, o AgentRequest) (api.AnswerParams, error) {
	r := a.present(o)
	r.own.withdrawn, r.own.ended = ctx.Done(), make(chan struct{})
	if err := a.enqueueOwn(r); err != nil {
		return api.AnswerParams{}, err
	}
	select {
	case <-r.own.ended:
	case <-ctx.Done():
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.settleOneLocked(r, nil)
	if r.own.answer == nil || ctx.Err() != nil {
		return api.AnswerParams{}, ErrUnanswered
	}
	return *r.own.answer, nil
}

func (a *Approvals) enqueueOwn(r *request) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	if r.own.isWithdrawn() {
		return ErrUnanswered
	}
	waiting := 0
	for _, other := range a.waiting {
		if other.own != nil && other.SessionID == r.SessionID {
			waiting++
		}
	}
	if waiting >= maxWaiting {
		return fmt.Errorf("%d requests of this session's agents already wait for the user", maxWaiting)
	}
	a.addLocked(r)
	return nil
}

func (a *Approvals) answerOwnLocked(r *request, p api.AnswerParams) error {
	if err := checkAnswer(r, p); err != nil {
		return err
	}
	if p.Text != nil && *p.Text == r.own.editable() {
		p.Text = nil
	}
	r.own.answer = &p
	a.settleOneLocked(r, nil)
	return nil
}

// editable returns the text that the user may change.
func (r *relayed) editable() string {
	if len(r.text.Files) > 0 {
		return r.text.Files[0].After
	}
	return r.text.Text
}

// checkAnswer refuses an answer that the agent could not take whole, so that no part of it is silently lost.
func checkAnswer(r *request, p api.AnswerParams) error {
	questions := r.own.text.Questions
	switch {
	case r.Ask.InTerminal:
		return fmt.Errorf("%s takes this answer only in its own terminal; answer it there", r.Agent)
	case p.Approve && p.Reason != "":
		return api.Errorf(api.CodeUsage, "only a denial has a reason")
	case p.Reason != "" && !r.Ask.TakesReason:
		return api.Errorf(api.CodeUsage, "%s takes no reason here; deny the request without one", r.Agent)
	case !p.Approve && (p.Always || p.Text != nil || len(p.Answers) > 0):
		return api.Errorf(api.CodeUsage, "a denial can have only a reason")
	case !p.Approve:
		return nil
	case p.Always && r.Ask.Always == "":
		return fmt.Errorf("%s offers no \"always\" for this request; approve it once instead", r.Agent)
	case p.Text != nil && !r.Ask.Editable:
		return fmt.Errorf("%s takes no changed text here; approve the request as it is, or deny it", r.Agent)
	case p.Text != nil && len(*p.Text) > api.MaxAskText:
		return api.Errorf(api.CodeUsage, "the changed text is over %d MiB", api.MaxAskText>>20)
	case len(p.Answers) != len(questions):
		return api.Errorf(api.CodeUsage, "the request needs one answer for each question: %d, not %d", len(questions), len(p.Answers))
	}
	for i, q := range questions {
		answer := p.Answers[i]
		chosen := len(q.Labels(answer))
		switch {
		case slices.ContainsFunc(answer.Options, func(n int) bool { return n < 0 || n >= len(q.Options) }):
			return api.Errorf(api.CodeUsage, "question %d has no such option", i+1)
		case answer.Text != "" && !q.FreeText:
			return api.Errorf(api.CodeUsage, "question %d takes only its own options", i+1)
		case chosen == 0:
			return api.Errorf(api.CodeUsage, "question %d has no answer", i+1)
		case chosen > 1 && !q.Multiple:
			return api.Errorf(api.CodeUsage, "question %d takes only one answer", i+1)
		}
	}
	return nil
}
