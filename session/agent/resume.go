package agent

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"thole/internal/api"
	"thole/internal/files"
	"thole/internal/proc"
	"thole/terminal"
)

// An invocation is how the agent in a pane was started, without its prompt.
type invocation struct {
	// Name is what the user called the agent, and Agent is its id. They differ if the settings give it another name.
	Name, Agent string
	Flags       []string
}

// A conversation has everything that is needed to start the agent of a pane again.
type conversation struct {
	invocation
	Was     presence
	Starter api.Caller
}

func (r *Roster) storeInvocation(ctx context.Context, pane api.PaneID, how invocation) {
	r.write(ctx, "recording an agent's flags", `INSERT OR REPLACE INTO invocations VALUES (?, ?)`, pane, encode(how))
}

// noteFlags records the flags of an agent that has just made itself known in a shell's pane.
func (r *Roster) noteFlags(p presence) {
	pane, err := r.Panes.Get(p.Pane)
	if err != nil || pane.Kind != api.PaneShell {
		return
	}
	if _, direct := OfCommand(pane.Argv); direct { // The pane's own command line has the flags.
		return
	}
	how, argv := invocation{Name: p.Agent, Agent: p.Agent}, proc.Command(p.Process.PID)
	if a, ok := OfCommand(argv); ok && a.ID == p.Agent {
		how.Flags = a.lasting(argumentsOf(argv))
	}
	r.storeInvocation(r.ctx, p.Pane, how)
}

// conversationsIn returns a conversation for each pane, in the same order. Name is empty for a pane that had no agent.
// Each source of facts overrides the one before: the pane's command line, the agent's hooks, and the stored invocation.
func (r *Roster) conversationsIn(ctx context.Context, panes []terminal.Pane) ([]conversation, error) {
	if len(panes) == 0 {
		return nil, nil
	}
	invocations, err := readRows[api.PaneID, invocation](ctx, r.DB, `SELECT pane_id, invocation FROM invocations`)
	stored, failure := r.load(ctx)
	all := make([]conversation, len(panes))
	for i, pane := range panes {
		c := conversation{Was: presence{Dir: pane.Dir}, Starter: pane.Starter}
		argv := pane.Argv
		if pane.Kind == api.PaneAgent {
			c.Name, c.Agent = pane.Label, pane.Label
			if len(argv) > 3 && argv[1] == "after-setup" {
				argv = argv[3:]
			}
		}
		if a, ok := OfCommand(argv); ok {
			c.invocation = invocation{Name: a.ID, Agent: a.ID, Flags: a.lasting(argumentsOf(argv))}
		}
		for _, p := range stored {
			if p.Pane == pane.ID && p.Agent != "" {
				c.Was = p
			}
		}
		if c.Was.Agent != "" && c.Was.Agent != c.Agent {
			c.invocation = invocation{Name: c.Was.Agent, Agent: c.Was.Agent}
		}
		for _, row := range invocations {
			if row.key == pane.ID && (pane.Kind == api.PaneAgent || row.value.Agent == c.Agent) {
				c.invocation = row.value
			}
		}
		if pane.Kind == api.PaneShell || pane.Kind == api.PaneAgent {
			all[i] = c
		}
	}
	return all, errors.Join(err, failure)
}

// Revive brings back the panes of a session that a reboot ended: each shell, and each agent in its conversation.
// Other commands are not started again, since running them twice may not be safe.
func (r *Roster) Revive(ctx context.Context, session api.Session) {
	for _, err := range r.reviveLost(ctx, session) {
		r.Alert(session.ID, "A pane did not come back: "+err.Error())
	}
}

func (r *Roster) reviveLost(ctx context.Context, session api.Session) (failures []error) {
	ctx = context.WithoutCancel(ctx)
	lost := slices.DeleteFunc(r.Panes.Lost(), func(p terminal.Pane) bool { return p.SessionID != session.ID })
	if len(lost) == 0 {
		return nil
	}
	had, err := r.conversationsIn(ctx, lost) // TakeLost deletes these rows with their panes, so read them first.
	if err == nil {
		lost, err = r.Panes.TakeLost(ctx, session.ID) // It returns the same panes, or none if another call was first.
	}
	if err != nil {
		r.Log.Error("finding a session's panes", "session", session.Name, "error", err)
		return []error{err}
	}
	defer r.Bus.Publish(api.Event{Type: api.EventTabsChanged, Session: session.ID})
	for i, pane := range lost {
		if err := r.revive(ctx, session, pane, had[i]); err != nil {
			r.Log.Error("bringing back a pane", "session", session.Name, "pane", pane.ID, "conversation", had[i].Was.Conversation, "error", err)
			failures = append(failures, err)
		}
	}
	return failures
}

func (r *Roster) revive(ctx context.Context, session api.Session, pane terminal.Pane, c conversation) error {
	held, err := r.reviveHeld(ctx, session, pane)
	switch {
	case held || err != nil:
		return err
	case c.Name != "":
		return r.resumeOrOffer(ctx, session, c)
	case pane.Kind != api.PaneShell || !proc.IsInteractiveShell(pane.Argv):
		return nil
	}
	spec := terminal.Spec{Session: session, Title: pane.Title, Argv: pane.Argv, Dir: pane.Dir, Starter: pane.Starter}
	if !files.Reachable(spec.Dir) {
		spec.Dir = ""
	}
	_, err = r.Panes.Start(ctx, spec)
	return err
}

// resumeOrOffer resumes a conversation. If the agent does not start, it stores the conversation, so that the user can
// try again.
func (r *Roster) resumeOrOffer(ctx context.Context, session api.Session, c conversation) error {
	err := r.resume(ctx, session, c)
	if err != nil && c.Was.Begun {
		return errors.Join(err, r.offer(ctx, session.ID, c))
	}
	return err
}

func (r *Roster) resume(ctx context.Context, session api.Session, c conversation) error {
	a, env, err := r.prepare(ctx, api.Caller{}, session, c.Name)
	if err != nil {
		return err
	}
	was, flags := c.Was, c.Flags
	if was.Agent != "" { // Its hooks have said where it works, so a relative folder must not be applied again.
		flags = a.lasting(flags, a.DirFlags...)
	}
	if !was.Begun {
		was.Conversation = ""
	}
	argv := slices.Concat(a.command(ctx, env, flags), withValue(a.Resume, was.Conversation), flags, a.ResumeFlags)
	argv = r.withPromptRelay(ctx, a, argv, env, was.Dir)
	started, err := r.Panes.Start(ctx, terminal.Spec{
		Session: session, Kind: api.PaneAgent, Title: c.Name, Label: a.ID, Argv: argv, Env: env, Dir: was.Dir, Starter: c.Starter,
	})
	if err != nil {
		return err
	}
	r.storeInvocation(ctx, started.ID, c.invocation)
	if !was.Begun {
		return nil
	}
	// Record the agent now, since some agents fire no hook until the next prompt.
	r.changing.Lock()
	defer r.changing.Unlock()
	r.saveLocked(presence{
		Agent: was.Agent, Name: was.Name, Session: session.ID, Dir: was.Dir, Pane: started.ID, Conversation: was.Conversation, Begun: true,
		Process: proc.Process{PID: started.Tree.Root, Started: started.Tree.Started},
	})
	return nil
}

// Resume brings back the same panes as [Roster.Revive]. It also resumes the conversations that were stored by
// [Roster.Offer], or after a failed start.
func (r *Roster) Resume(ctx context.Context, session api.Session) []error {
	ctx = context.WithoutCancel(ctx)
	offered, err := r.offered(ctx, `DELETE FROM offered_conversations WHERE session_id = ? RETURNING session_id, conversation`, session.ID)
	failures := append(r.reviveLost(ctx, session), err)
	for _, c := range offered[session.ID] {
		_, running := r.find(func(p presence) bool { return p.Pane != 0 && p.Conversation == c.Was.Conversation })
		if !running {
			failures = append(failures, r.resumeOrOffer(ctx, session, c))
		}
	}
	r.Bus.Publish(api.Event{Type: api.EventTabsChanged, Session: session.ID})
	return slices.DeleteFunc(failures, func(err error) bool { return err == nil })
}

// Resumable names, for each session, the agents that [Roster.Resume] would bring back.
func (r *Roster) Resumable(ctx context.Context) map[api.SessionID]string {
	lost := r.Panes.Lost()
	had, err := r.conversationsIn(ctx, lost)
	all, failure := r.offered(ctx, `SELECT session_id, conversation FROM offered_conversations ORDER BY rowid`)
	if err := errors.Join(err, failure); err != nil && ctx.Err() == nil {
		r.Log.Warn("listing the agents to resume", "error", err)
	}
	for i, c := range had {
		if c.Name != "" {
			all[lost[i].SessionID] = append(all[lost[i].SessionID], c)
		}
	}
	listed := map[api.SessionID]string{}
	for session, conversations := range all {
		var names []string
		for _, c := range conversations {
			names = append(names, c.Name)
		}
		listed[session] = strings.Join(names, ", ")
	}
	return listed
}

// Conversations encodes the conversations of a session that is about to close, for [Roster.Offer] after a restore.
func (r *Roster) Conversations(ctx context.Context, session api.SessionID) (json.RawMessage, error) {
	panes := slices.DeleteFunc(append(r.Panes.All(), r.Panes.Lost()...), func(p terminal.Pane) bool { return p.SessionID != session })
	had, err := r.conversationsIn(ctx, panes)
	offered, failure := r.offered(ctx, `SELECT session_id, conversation FROM offered_conversations WHERE session_id = ?`, session)
	var kept []conversation
	for _, c := range append(offered[session], had...) {
		if c.Was.Begun && c.Was.Conversation != "" {
			kept = slices.DeleteFunc(kept, func(earlier conversation) bool { return earlier.Was.Conversation == c.Was.Conversation })
			c.Was = presence{Agent: c.Was.Agent, Name: c.Was.Name, Dir: c.Was.Dir, Conversation: c.Was.Conversation, Begun: true}
			kept = append(kept, c)
		}
	}
	return json.RawMessage(encode(kept)), errors.Join(err, failure)
}

// Offer stores the result of [Roster.Conversations] for a restored session, so that the user can resume them. It
// returns the number of conversations.
func (r *Roster) Offer(ctx context.Context, session api.SessionID, data json.RawMessage) (int, error) {
	if len(data) == 0 {
		return 0, nil
	}
	var all []conversation
	err := json.Unmarshal(data, &all)
	for _, c := range all {
		err = errors.Join(err, r.offer(ctx, session, c))
	}
	return len(all), err
}

func (r *Roster) offer(ctx context.Context, session api.SessionID, c conversation) error {
	if _, err := r.DB.ExecContext(ctx, `INSERT INTO offered_conversations VALUES (?, ?)`, session, encode(c)); err != nil {
		return fmt.Errorf("keeping the conversation %s: %w", c.Was.Conversation, err)
	}
	return nil
}

// offered runs a query for rows of offered_conversations, and groups them by session.
func (r *Roster) offered(ctx context.Context, query string, args ...any) (map[api.SessionID][]conversation, error) {
	rows, err := readRows[api.SessionID, conversation](ctx, r.DB, query, args...)
	all := map[api.SessionID][]conversation{}
	for _, row := range rows {
		all[row.key] = append(all[row.key], row.value)
	}
	return all, err
}
