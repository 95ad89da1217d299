// Package hook answers agents' hooks. Each agent has a dialect, in a file of its own: the code that reads that agent's
// payloads and writes its replies.
package hook

import (
	"cmp"
	"context"
	"encoding/json"
	"log/slog"
	"sync"
	"time"

	"thole/internal/api"
	"thole/internal/watch"
	"thole/internal/workers"
	"thole/session/agent"
	"thole/session/consent"
	"thole/session/feedback"
	"thole/session/notice"
	"thole/terminal"
)

// Options are what [Hooks] needs of the daemon.
type Options struct {
	Log       *slog.Logger
	Roster    *agent.Roster
	Approvals *consent.Approvals
	Panes     *terminal.Panes
	Watcher   *watch.Watcher
	Notices   *notice.Notices
	Editors   Editors
	Feedback  *feedback.Reporter
	// Alert notifies a user who is not looking at the session. The suffix follows the session's name.
	Alert func(s api.Session, title, suffix string)
}

// Hooks passes each hook to the roster, and then to its agent's dialect.
type Hooks struct {
	Options
	// background runs the work that outlives a hook, and ctx is the context of that work.
	ctx        context.Context
	background *workers.Group
	dialects   map[string]dialect
	refusals   refusals
}

// A dialect understands one agent's hooks. It returns what the hook prints, as JSON or as [advice], or else nil.
// The context ends when the hook's process does.
type dialect func(context.Context, event) any

// New returns hooks that are ready for use.
func New(ctx context.Context, o Options) *Hooks {
	h := &Hooks{Options: o}
	h.background, h.ctx = workers.WithContext(ctx)
	h.dialects = map[string]dialect{
		"claude":   (&claude{Hooks: h}).handle,
		"opencode": h.opencode,
		"codex":    newCodex(h).handle,
		"gemini":   newGemini(h).handle,
	}
	return h
}

// Close ends the work that has outlived its hooks.
func (h *Hooks) Close() error {
	h.background.Stop()
	h.background.Wait()
	return nil
}

// An event is one run of a hook.
type event struct {
	call api.Call
	api.HookParams
	common
}

// common has the fields that the agents' payloads share.
type common struct {
	// Name is the agent's own name for the event.
	Name         string   `json:"hook_event_name"`
	Session      string   `json:"session_id"`
	Conversation string   `json:"conversation_id"`
	Source       string   `json:"source"`
	Roots        []string `json:"workspace_roots"`
}

func (e event) report() api.Report {
	return api.Report{
		Agent: e.Agent, Event: e.Event, Conversation: cmp.Or(e.Conversation, e.Session), Resumed: e.Source == "resume", Dir: cmp.Or(e.Roots...),
		Payload: e.Payload,
	}
}

// Handle is [api.AgentHook].
func (h *Hooks) Handle(ctx context.Context, call api.Call, p api.HookParams) (reply api.HookReply, err error) {
	began := time.Now()
	e := event{call: call, HookParams: p}
	_ = json.Unmarshal(p.Payload, &e.common) // The event counts even if its payload cannot be read.
	if p.Event != "" {
		report := e.report()
		if err := report.Validate(); err != nil {
			return reply, err
		}
		if _, err := h.Roster.Report(ctx, call, report); err != nil {
			return reply, err
		}
	}
	if handle, known := h.dialects[p.Agent]; known {
		if output := h.advise(ctx, e, began, handle(ctx, e)); output != nil {
			reply.Output, err = api.Marshal(output)
		} else {
			err = ctx.Err() // If the daemon is stopping, this error makes a waiting hook call the next daemon.
		}
	}
	return reply, err
}

// instanceOf finds the agent that runs a hook. It works only while the hook's process lives.
func (h *Hooks) instanceOf(e event) (agent.Instance, bool) {
	return h.Roster.InstanceOf(e.call, e.Agent, e.report().Conversation)
}

// hold lifts the time limit of a hook that is about to wait for the user. If this daemon ends meanwhile, the hook
// passes the ticket to the next daemon in [api.HookParams.Again], unless the ticket is empty.
func (e event) hold(ticket string) {
	_ = e.call.Stream(api.HookWait{Ticket: ticket}) // If the hook has gone, its context ends.
}

// ask puts an agent's own request in the queue, and waits for the answer. The request is withdrawn when ctx or the
// agent's process ends. If ask reports false, the agent must be told nothing, so that its own prompt stands.
func (h *Hooks) ask(ctx context.Context, instance agent.Instance, own consent.AgentRequest) (api.AnswerParams, bool) {
	ctx, withdraw := context.WithCancel(ctx)
	var watcher sync.WaitGroup
	defer watcher.Wait()
	defer withdraw()
	watcher.Go(func() {
		if instance.Process.AwaitExit(ctx) == nil {
			withdraw()
		}
	})
	own.Session, own.Agent, own.Pane = instance.Session, instance.Name, instance.Pane
	answer, err := h.Approvals.Relay(ctx, own)
	return answer, err == nil
}
