package hook

import (
	"cmp"
	"context"
	"encoding/json"
	"time"

	"thole/internal/api"
	"thole/internal/proc"
	"thole/session/agent"
	"thole/session/agent/codex"
)

// joinLimit is how long Codex's server has to take a new client.
const joinLimit = 20 * time.Second

// codexDialect never waits in a hook, since Codex hides its prompt meanwhile. The hooks only say when to follow a
// conversation on Codex's app server, where requests are heard and answered.
type codexDialect struct {
	*Hooks
	// followed has a job for each conversation that is followed on a server. shown has one for each prompt of a
	// conversation that has no server.
	followed, shown jobs
}

// newCodex also finds the prompts that have waited through a restart of the daemon.
func newCodex(h *Hooks) *codexDialect {
	c := &codexDialect{Hooks: h}
	for conversation, instance := range h.Roster.InTurn("codex") {
		c.follow(instance, conversation, conversation, func() {})
	}
	return c
}

func (c *codexDialect) handle(_ context.Context, e event) any {
	var p struct {
		Subagent string          `json:"agent_id"`
		Tool     string          `json:"tool_name"`
		Input    json.RawMessage `json:"tool_input"`
	}
	_ = json.Unmarshal(e.Payload, &p) // Each event has some of the fields.
	thread := cmp.Or(p.Subagent, e.Session)
	c.shown.end(thread)
	asks := e.Name == "PermissionRequest"
	if e.Name != "UserPromptSubmit" && !asks || asks && c.followed.has(thread) {
		return nil
	}
	if instance, found := c.instanceOf(e); found {
		c.follow(instance, e.Session, thread, func() {
			if asks {
				c.show(&c.shown, thread, instance, shownCodexPrompt(p.Tool, p.Input))
			}
		})
	}
	return nil
}

// follow relays a thread's requests until its turn ends. It calls noServer if no server runs the thread. A thread is
// the conversation itself, or one of its subagents.
func (c *codexDialect) follow(instance agent.Instance, conversation, thread string, noServer func()) {
	socket := codex.SocketOf(proc.Command(instance.Process.PID), proc.Environ(instance.Process.PID))
	if socket == "" {
		noServer()
		return
	}
	ctx, done := c.followed.take(c.ctx, thread)
	c.background.Go(func() {
		defer done()
		joining, cancel := context.WithTimeout(ctx, joinLimit)
		defer cancel()
		t, err := codex.Join(joining, socket, thread)
		if err != nil {
			noServer()
			return
		}
		defer t.Close()
		active, err := t.Subscribe(joining)
		if active {
			err = t.Follow(ctx, func(ctx context.Context, r codex.Request) any { return c.answer(ctx, instance, conversation, r) })
		}
		if err != nil && ctx.Err() == nil {
			c.Log.Info("lost Codex's app server", "error", err)
		}
	})
}

func (c *codexDialect) answer(ctx context.Context, instance agent.Instance, conversation string, r codex.Request) any {
	own, decide := readCodexRequest(r, instance.Session.Dir, c.Approvals.Secret)
	if own.Kind == "" {
		return nil
	}
	asks := own.Kind == api.AskQuestion // No hook reports a question.
	if asks {
		c.reportFor(instance, api.Report{Agent: "codex", Event: api.NotifyNeedsInput, Conversation: conversation, Question: own.Questions[0].Text})
	}
	answer, answered := c.ask(ctx, instance, own)
	// Without a pane, no key shows that the user has answered in the terminal.
	if answered || (asks || instance.Pane == 0) && ctx.Err() != nil && c.ctx.Err() == nil {
		c.Roster.Resolved("codex", conversation)
	}
	if !answered {
		return nil
	}
	return decide(answer)
}
