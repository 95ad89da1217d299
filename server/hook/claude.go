package hook

import (
	"context"
	"encoding/json"
	"path/filepath"
	"strings"

	"thole/internal/api"
	"thole/internal/environ"
	"thole/session/agent"
	"thole/session/consent"
)

// claude is Claude Code's dialect. Its PermissionRequest hook runs while the terminal shows the same prompt, and
// whichever answers first wins. An answer in the terminal seldom ends the hook, so claude follows each call of a tool
// to learn that its prompt is over.
type claude struct {
	*Hooks
	calls toolCalls
}

// claudePayload has the fields of Claude Code's hooks that the dialect reads.
type claudePayload struct {
	// Subagent is empty for the conversation's main agent.
	Subagent    string            `json:"agent_id"`
	Transcript  string            `json:"transcript_path"`
	Tool        string            `json:"tool_name"`
	Input       json.RawMessage   `json:"tool_input"`
	CallID      string            `json:"tool_use_id"`
	Suggestions []json.RawMessage `json:"permission_suggestions"`
}

// claudeOutput is what a hook prints for Claude Code.
type claudeOutput struct {
	Specific claudeSpecific `json:"hookSpecificOutput"`
}

type claudeSpecific struct {
	Event    string          `json:"hookEventName"`
	Decision *claudeDecision `json:"decision,omitempty"`
}

// changedEdit tells the model that the user has changed its edit. Claude Code itself does not.
const changedEdit = "The user changed the text of this edit before approving it, so the file differs from what you proposed. " +
	"Read the file again before you go on, and keep the user's changes."

func (c *claude) handle(ctx context.Context, e event) any {
	var p claudePayload
	if json.Unmarshal(e.Payload, &p) != nil {
		return nil
	}
	by := caller{conversation: e.Session, subagent: p.Subagent}
	switch e.Name {
	case "PreToolUse":
		c.calls.begin(by, p.CallID, p.Tool, p.Input)
	case "PermissionRequest":
		if decision := c.permit(ctx, e, p, by); decision != nil {
			return claudeOutput{claudeSpecific{Event: e.Name, Decision: decision}}
		}
	case "PostToolUse":
		if c.calls.end(by, p.CallID, p.Tool, p.Input) {
			return advice{context: changedEdit}
		}
	case "PostToolBatch", "Stop", "StopFailure", "SubagentStop":
		// A background subagent's calls go on after its parent has stopped.
		c.calls.endAll(by)
	}
	return nil
}

// permit relays a prompt to the user. It returns nil to leave the prompt to the terminal.
func (c *claude) permit(ctx context.Context, e event, p claudePayload, by caller) *claudeDecision {
	// Only the terminal's interface shows a prompt beside the hook. `claude -p` would wait where it now refuses the call.
	if entry := environ.Get(e.call.Env, "CLAUDE_CODE_ENTRYPOINT"); entry != "" && entry != "cli" {
		return nil
	}
	instance, found := c.instanceOf(e)
	if !found {
		return nil
	}
	if e.Again != "" {
		// The hook outlives an answer in the terminal, which may have come while no daemon ran.
		if _, over := scanLines(p.transcript(), 0, (&toolCall{id: e.Again}).isSettledBy); over {
			return nil
		}
		c.calls.begin(by, e.Again, p.Tool, p.Input)
	}
	prompt := readClaudePrompt(p, instance.Session.Dir, c.Approvals.Secret)
	call := c.calls.claim(by, p.Tool, p.Input)
	if p.Subagent != "" {
		// A background subagent's prompt stays hidden until the hook exits, and any subagent can be sent to the background.
		prompt.InTerminal = true
		c.background.Go(func() { c.relay(c.ctx, e, instance, prompt.AgentRequest, call, p.transcript()) })
		return nil
	}
	e.hold(call.id)
	answer, answered := c.relay(ctx, e, instance, prompt.AgentRequest, call, p.transcript())
	if !answered {
		return nil
	}
	if answer.Text != nil && len(prompt.Files) > 0 {
		c.calls.noteChange(call)
	}
	return prompt.decide(answer)
}

// relay keeps a request in the queue until it is answered there, or until its call has begun to run or has ended.
func (c *claude) relay(ctx context.Context, e event, instance agent.Instance, own consent.AgentRequest, call *toolCall, transcript string) (api.AnswerParams, bool) {
	// The request uses the call's context, so that no answer is accepted once the call has ended.
	asking, withdraw := context.WithCancel(call.open)
	defer context.AfterFunc(ctx, withdraw)()
	settled := make(chan bool, 1)
	go func() {
		found := call.id != "" && c.awaitLine(asking, transcript, call.isSettledBy)
		if found {
			withdraw()
		}
		settled <- found
	}()
	answer, answered := c.ask(asking, instance, own)
	withdraw()
	over := <-settled || answered || call.open.Err() != nil
	last := c.calls.release(call)
	if last && over {
		c.Roster.Resolved(e.Agent, e.Session)
	}
	return answer, answered
}

// transcript returns the file that records the call. Each subagent has its own, below the conversation's.
func (p claudePayload) transcript() string {
	if p.Subagent == "" || p.Transcript == "" {
		return p.Transcript
	}
	return filepath.Join(strings.TrimSuffix(p.Transcript, ".jsonl"), "subagents", "agent-"+p.Subagent+".jsonl")
}
