package hook

import (
	"cmp"
	"context"
	"encoding/json"
	"os"
	"strconv"
	"strings"

	"thole/internal/api"
	"thole/session/agent"
	"thole/session/agent/gemini"
	"thole/session/consent"
)

// geminiDialect answers edits through Gemini's editor link. Its other prompts take only keys, so they are only shown.
type geminiDialect struct {
	*Hooks
	// diffs and shown have the open prompt of each Gemini, by its pid.
	diffs, shown jobs
}

func newGemini(h *Hooks) *geminiDialect {
	g := &geminiDialect{Hooks: h}
	h.background.Go(func() { g.announce(os.Environ()) })
	return g
}

func (g *geminiDialect) announce(env []string) {
	if err := gemini.Announce(env); err != nil {
		g.Log.Warn("announcing the editor link to Gemini CLI", "error", err)
	}
}

func (g *geminiDialect) handle(ctx context.Context, e event) any {
	instance, found := g.instanceOf(e)
	if !found {
		return nil
	}
	key := strconv.Itoa(instance.Process.PID)
	g.shown.end(key)
	switch e.Name {
	case "SessionStart":
		g.announce(e.call.Env)
	case "BeforeAgent", "AfterAgent":
		g.diffs.end(key)
	case "Notification":
		if own, asks := shownGeminiPrompt(e.Payload); asks && (own.Kind != api.AskEdit || !g.diffs.has(key)) {
			g.show(&g.shown, key, instance, own)
		}
	case gemini.DiffEvent:
		return g.review(ctx, e, instance, key)
	}
	return nil
}

// review waits for the user's answer to an edit. The link withdraws the request by ending its call.
func (g *geminiDialect) review(ctx context.Context, e event, instance agent.Instance, key string) any {
	var diff gemini.Diff
	if json.Unmarshal(e.Payload, &diff) != nil {
		return nil
	}
	edit := api.FileEdit{Path: diff.Path, After: diff.After, Secret: g.Approvals.Secret(diff.Path)}
	if !edit.Secret && !readBefore(&edit) {
		return nil
	}
	if !strings.Contains(edit.After, "\r\n") { // Gemini edits with LF, and puts the file's line endings back.
		edit.Before = strings.ReplaceAll(edit.Before, "\r\n", "\n")
	}
	open, done := g.diffs.take(ctx, key)
	defer done()
	g.shown.end(key)
	answer, answered := g.ask(open, instance, consent.AgentRequest{Ask: api.Ask{Kind: api.AskEdit, Editable: true}, AskText: api.AskText{Files: []api.FileEdit{edit}}})
	switch {
	case !answered && open.Err() != nil && ctx.Err() == nil && g.ctx.Err() == nil:
		// The turn was cancelled with the diff still open, and Gemini opens no other until this one has a verdict.
		return gemini.Verdict{}
	case !answered:
		return nil
	case !answer.Approve: // A refusal ends the turn, and fires no hook.
		g.reportFor(instance, api.Report{Agent: e.Agent, Event: api.NotifyIdle})
		return gemini.Verdict{}
	}
	g.reportFor(instance, api.Report{Agent: e.Agent, Event: api.NotifyWorking})
	if answer.Text == nil {
		return gemini.Verdict{Accepted: true}
	}
	// Gemini would take an empty text for its own proposal.
	return gemini.Verdict{Accepted: true, Content: cmp.Or(*answer.Text, "\n")}
}

// shownGeminiPrompt describes the prompt that a Notification is about.
func shownGeminiPrompt(payload json.RawMessage) (own consent.AgentRequest, asks bool) {
	var p struct {
		Details struct {
			Type, Title, Command, ServerName, ToolName, Prompt string
			FilePath, OriginalContent, NewContent              string
		}
	}
	_ = json.Unmarshal(payload, &p) // A payload that cannot be read has no type.
	d := p.Details
	own.Kind, own.Text = api.AskPermission, cmp.Or(d.Prompt, d.Title)
	switch d.Type {
	case "exec":
		own.Action, own.Text = "run a command", d.Command
	case "mcp":
		own.Action, own.Text = "use a tool of "+d.ServerName, d.ToolName
	case "edit":
		own.Kind, own.AskText = api.AskEdit, api.AskText{Files: []api.FileEdit{{Path: d.FilePath, Before: d.OriginalContent, After: d.NewContent}}}
	case "ask_user":
		own.Action = "have a question answered"
	case "exit_plan_mode":
		own.Kind = api.AskPlan
	}
	return own, d.Type != ""
}
