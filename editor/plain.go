package editor

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"thole/internal/api"
	"thole/internal/text"
)

// This file serves an editor that has no plugin, with what LSP alone allows.

const (
	commandApprove = "thole.approve"
	commandDeny    = "thole.deny"
	commandAnswer  = "thole.answer"
	maxActionTitle = 300
)

// offerPlain adds the capabilities for an editor with no plugin: requests that reveal the cursor, and commands for
// approving.
func offerPlain(c *protocol.ServerCapabilities, documents *protocol.TextDocumentSyncOptions) {
	documents.Save = protocol.Boolean(true)
	c.CodeActionProvider = protocol.Boolean(true)
	c.DocumentHighlightProvider = protocol.Boolean(true)
	c.ExecuteCommandProvider = protocol.ExecuteCommandOptions{Commands: []string{commandApprove, commandDeny, commandAnswer}}
}

// plainParams has the fields of those standard messages that reveal something about the screen.
type plainParams struct {
	TextDocument   struct{ URI uri.URI }
	Position       *protocol.Position
	Range          *protocol.Range
	ContentChanges []struct{ Range *protocol.Range }
	Command        string
	Arguments      []json.RawMessage
}

// infer derives from a standard message what a plugin would have reported.
func (c *connection) infer(method string, p plainParams) {
	u := p.TextDocument.URI
	if !u.IsFile() {
		return
	}
	c.inferring.Lock()
	defer c.inferring.Unlock()
	screen := screenReport{Active: true, Focus: api.FocusCode, Files: slices.Clone(c.w.screen.Files)}
	i := slices.IndexFunc(screen.Files, func(f fileReport) bool { return f.URI == u })
	cursor := &cursorReport{URI: u}
	switch {
	case method == protocol.MethodTextDocumentDidOpen && i < 0:
		screen.Files = append(screen.Files, fileReport{URI: u})
		if _, shared := c.w.shared.LoadAndDelete(u); shared {
			cursor = nil
		}
	case i < 0:
		return
	case method == protocol.MethodTextDocumentDidClose:
		screen.Files, cursor = slices.Delete(screen.Files, i, i+1), nil
	case method == protocol.MethodTextDocumentDidSave:
		screen.Files[i].Unsaved, cursor = false, nil
	case method == protocol.MethodTextDocumentDidChange:
		screen.Files[i].Unsaved = true
		if n := len(p.ContentChanges); n > 0 && p.ContentChanges[n-1].Range != nil {
			cursor.Position = p.ContentChanges[n-1].Range.Start
		} else {
			cursor = nil
		}
	case p.Position != nil:
		cursor.Position = *p.Position
	case p.Range != nil:
		cursor.Position = p.Range.Start
		// Helix's cursor is a selection of one character.
		if r := *p.Range; r.End.Line != r.Start.Line || r.End.Character > r.Start.Character+1 {
			cursor.Selections = []protocol.Range{r}
		}
	default:
		return
	}
	c.setScreen(screen)
	if cursor != nil {
		c.setCursor(*cursor)
	}
}

// plainCall answers a standard request.
func (c *connection) plainCall(ctx context.Context, method string, p plainParams) (any, error) {
	if method == protocol.MethodWorkspaceExecuteCommand {
		answer := api.AnswerParams{Approve: p.Command == commandApprove}
		var argument any = &answer.ID
		if p.Command == commandAnswer {
			argument = &answer
		}
		if len(p.Arguments) != 1 || json.Unmarshal(p.Arguments[0], argument) != nil {
			return nil, api.Errorf(api.CodeUsage, "%s takes a request's id; choose it from the code actions", p.Command)
		}
		params, _ := api.Marshal(answer) // It was just decoded.
		_, err := c.dispatch(ctx, c.caller, string(api.ApprovalAnswer), params, nil)
		return nil, err
	}
	c.infer(method, p)
	if method != protocol.MethodTextDocumentCodeAction {
		return nil, nil
	}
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

// askActions returns the code actions for an agent's own request. A title is all that the user can be shown, so a
// command, a plan or a set of questions that does not fit in one can only be denied here.
func (c *connection) askActions(ctx context.Context, r api.Request) []map[string]any {
	params, _ := api.Marshal(api.ShowRequestParams{ID: r.ID}) // A string always encodes.
	result, err := c.dispatch(ctx, c.caller, string(api.ApprovalShow), params, nil)
	if err != nil || r.Ask.InTerminal {
		return nil
	}
	var whole api.AskText
	encoded, _ := api.Marshal(result) // A host's result has another type than this machine's.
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

// showPlain does the work of thole/show with a standard LSP request.
func (w *window) showPlain(ctx context.Context, shown api.Shown) error {
	// Opening a file of an unknown kind with the system might run it, so a remote host's file never opens that
	// way.
	external := shown.Kind != "text" && (shown.Kind != "other" || shown.Host == "")
	params := map[string]any{"uri": shown.URI, "takeFocus": false, "external": external}
	if shown.Line > 0 {
		at := protocol.Position{Line: uint32(shown.Line - 1)}
		params["selection"] = protocol.Range{Start: at, End: at}
	}
	w.shared.Store(uri.URI(shown.URI), true)
	return w.conn.Ask(ctx, protocol.MethodWindowShowDocument, params, nil)
}
