package editor

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"go.lsp.dev/protocol"

	"thole/internal/api"
	"thole/internal/text"
)

// This file lets the user answer requests in an editor that has no plugin, through LSP's code actions.

// answerCommand runs the command of a code action, which answers a request.
func (c *connection) answerCommand(ctx context.Context, p plainParams) error {
	answer := api.AnswerParams{Approve: p.Command == commandApprove}
	var argument any = &answer.ID
	if p.Command == commandAnswer {
		argument = &answer
	}
	if len(p.Arguments) != 1 || json.Unmarshal(p.Arguments[0], argument) != nil {
		return api.Errorf(api.CodeUsage, "%s takes a request's id; choose it from the code actions", p.Command)
	}
	params, _ := api.Marshal(answer) // It was just decoded.
	_, err := c.dispatch(ctx, c.caller, string(api.ApprovalAnswer), params, nil)
	return err
}

// codeActions returns the possible answers to all waiting requests.
func (c *connection) codeActions(ctx context.Context) (any, error) {
	waiting, err := c.dispatch(ctx, c.caller, string(api.ApprovalList), nil, nil)
	if err != nil {
		return nil, err
	}
	actions := []map[string]any{}
	for _, r := range waiting.([]api.Request) {
		if r.Ask != nil {
			actions = append(actions, c.askActions(ctx, r)...)
			continue
		}
		// Deny comes first, so that a stray Enter approves nothing.
		actions = append(actions,
			map[string]any{"title": "Deny permission: " + summary(r), "command": commandDeny, "arguments": []string{r.ID}},
			map[string]any{"title": "Approve permission: " + summary(r), "command": commandApprove, "arguments": []string{r.ID}})
	}
	return actions, nil
}

// askActions returns the code actions for an agent's own request. A code action can show the user only a title. If the
// command, the plan or the questions do not fit in a title, the only action offered is to deny.
func (c *connection) askActions(ctx context.Context, r api.Request) []map[string]any {
	params, _ := api.Marshal(api.ShowRequestParams{ID: r.ID}) // A string always encodes.
	result, err := c.dispatch(ctx, c.caller, string(api.ApprovalShow), params, nil)
	if err != nil || r.Ask.InTerminal {
		return nil
	}
	var whole api.AskText
	encoded, _ := api.Marshal(result) // A result from another host has a different Go type, so convert it through JSON.
	if json.Unmarshal(encoded, &whole) != nil {
		return nil
	}
	var actions []map[string]any
	add := func(title string, answer api.AnswerParams) {
		answer.ID = r.ID
		actions = append(actions, map[string]any{"title": title, "command": commandAnswer, "arguments": []any{answer}})
	}
	if whole.Text != "" && r.Ask.Kind != api.AskEdit {
		r.Details = []string{text.Line(whole.Text)}
	}
	isQuestion := r.Ask.Kind == api.AskQuestion
	unanswerable := len(wholeSummary(r)) > maxActionTitle || isQuestion && (len(whole.Questions) != 1 || len(whole.Questions[0].Options) == 0)
	switch {
	case unanswerable:
		add(fmt.Sprintf("Deny permission (`thole approve %s` has the other answers): %s", r.ID, summary(r)), api.AnswerParams{})
	case isQuestion:
		add("Decline: "+summary(r), api.AnswerParams{})
		for i, option := range whole.Questions[0].Options {
			add(fmt.Sprintf("Answer %q: %s", option.Label, summary(r)), api.AnswerParams{Approve: true, Answers: []api.QuestionAnswer{{Options: []int{i}}}})
		}
	default:
		add("Deny permission: "+summary(r), api.AnswerParams{})
		add("Approve permission: "+summary(r), api.AnswerParams{Approve: true})
		if r.Ask.Always != "" {
			add(fmt.Sprintf("Always (%s): %s", r.Ask.Always, summary(r)), api.AnswerParams{Approve: true, Always: true})
		}
	}
	return actions
}

func wholeSummary(r api.Request) string {
	return fmt.Sprintf("%s (%s): %s", r.Title, api.OnHost(r.Host, r.Session), strings.Join(r.Details, "; "))
}

func summary(r api.Request) string {
	whole := wholeSummary(r)
	if len(whole) > maxActionTitle {
		return text.Shorten(whole, maxActionTitle) + " (cut short: `thole approve --watch` shows all)"
	}
	return whole
}

// announcer returns a receiver for lists of waiting requests. It shows a message in the editor for each new
// request.
func (c *connection) announcer(ctx context.Context) func(any) error {
	var known []api.Request
	return func(v any) error {
		waiting := v.(api.Waiting).Requests
		defer func() { known = waiting }()
		for _, r := range waiting {
			if slices.ContainsFunc(known, func(k api.Request) bool { return k.ID == r.ID }) {
				continue
			}
			how := "Answer by code action: "
			if r.Ask != nil && r.Ask.InTerminal {
				how = "Answer in the agent's terminal: "
			}
			message := map[string]any{"type": protocol.MessageTypeWarning, "message": how + summary(r)}
			if err := c.w.conn.Send(ctx, protocol.MethodWindowShowMessage, message); err != nil {
				return err
			}
		}
		return nil
	}
}
