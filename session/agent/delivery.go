package agent

import (
	"context"
	"fmt"
	"slices"
	"time"

	"thole/internal/api"
	"thole/terminal"
)

// recheck is how often the agents are checked while a message waits. Polling is needed, because no event says that the
// user has emptied an agent's input box.
const recheck = 200 * time.Millisecond

// run sends each message when its agent is ready. It does no work while none waits.
func (in *Inbox) run() {
	for {
		changed := in.changed.Next()
		var again <-chan time.Time
		if in.advance() {
			again = time.After(recheck)
		}
		select {
		case <-changed:
		case <-again:
		case <-in.ctx.Done():
			return
		}
	}
}

// advance starts to type the first message for each agent that is ready, and records what the other messages wait for.
// It reports whether any message may still be sent without the user's help.
func (in *Inbox) advance() (waiting bool) {
	in.changing.Lock()
	defer in.changing.Unlock()
	// ahead has, for each pane, the obstacle of an earlier message. Later messages for that pane must not overtake it.
	ahead := map[api.PaneID]api.Obstacle{}
	listeners := map[api.SessionID][]listener{}
	for _, e := range in.entries {
		if e.Waits == api.ObstacleUnconfirmed || e.Waits == api.ObstacleSending {
			continue
		}
		waiting = true
		if _, known := listeners[e.SessionID]; !known {
			listeners[e.SessionID] = in.roster.listeners(e.SessionID)
		}
		pane, obstacle, transient := in.route(e, listeners[e.SessionID], false)
		earlier := ahead[pane]
		switch {
		case e.editors > 0:
			obstacle, transient = api.ObstacleEditing, false
		// Only a reference may overtake, and only while the earlier message waits for the user to finish a draft. The
		// reference is probably meant for that draft.
		case obstacle == "" && earlier != "" && (earlier != api.ObstacleDraft || e.Submit):
			obstacle = api.ObstacleBusy
		}
		if obstacle == "" {
			err := in.begin(e, pane, false)
			if err == nil {
				continue
			}
			in.roster.Log.Warn("a message cannot be sent", "error", err)
			obstacle = api.ObstacleUnconfirmed
		}
		ahead[pane] = obstacle
		if e.Waits != obstacle || e.transient != transient {
			in.apply(e, func() { e.Waits, e.transient = obstacle, transient })
		}
	}
	return waiting
}

// route returns the pane that a message would go to, and the obstacle, if there is one. A message goes to another pane
// only if its own pane no longer has an agent.
func (in *Inbox) route(e *entry, listeners []listener, now bool) (pane api.PaneID, _ api.Obstacle, transient bool) {
	pane = e.Pane
	if !slices.ContainsFunc(listeners, func(a listener) bool { return a.pane == pane }) {
		if len(listeners) == 0 || in.roster.staysIn(pane) {
			return pane, api.ObstacleNoAgent, false
		}
		pane = listeners[0].pane
	}
	obstacle, transient := in.roster.Panes.Obstacle(pane, terminal.Delivery{Submit: e.Submit, Now: now})
	if obstacle == "" && slices.ContainsFunc(in.entries, func(o *entry) bool { return o.Pane == pane && o.Waits == api.ObstacleSending }) {
		return pane, api.ObstacleBusy, true
	}
	return pane, obstacle, transient
}

// staysIn reports whether a pane still has an agent, even one that has left its prompt for a while, for example to run
// an editor.
func (r *Roster) staysIn(id api.PaneID) bool {
	pane, err := r.Panes.Get(id)
	return err == nil && pane.ExitCode == nil && r.RunsIn(pane)
}

// begin starts to type a message. It first marks the stored message as being sent, so that the next daemon does not
// type it again if this one is killed.
func (in *Inbox) begin(e *entry, pane api.PaneID, now bool) error {
	m := e.AgentMessage
	m.Pane, m.Waits = pane, api.ObstacleSending
	if err := in.ctx.Err(); err != nil {
		return err
	}
	if err := in.save(&m); err != nil {
		return err
	}
	in.apply(e, func() { e.AgentMessage, e.transient = m, false })
	in.workers.Go(func() {
		in.finish(e, in.roster.Panes.Deliver(in.ctx, pane, terminal.Delivery{Text: m.Text, Submit: m.Submit, Now: now}))
	})
	return nil
}

// finish records how the typing of a message ended. If the store fails, the next daemon lists the message as
// unconfirmed.
func (in *Inbox) finish(e *entry, obstacle api.Obstacle) {
	in.changing.Lock()
	defer in.changing.Unlock()
	var err error
	switch {
	case e.removed:
	case obstacle == "":
		err = in.erase(e)
		in.unlist(e, func() {
			e.sentAt = time.Now()
			in.sent = append(slices.DeleteFunc(in.sent, func(old *entry) bool { return time.Since(old.sentAt) > repeatWindow }), e)
		})
	default:
		m := e.AgentMessage
		m.Waits = obstacle
		err = in.save(&m)
		in.apply(e, func() { e.AgentMessage = m })
		if obstacle == api.ObstacleUnconfirmed && in.ctx.Err() == nil {
			in.roster.Alert(m.SessionID, "A message did not reach the agent")
		}
	}
	if err != nil {
		in.roster.Log.Warn("recording a message's delivery", "error", err)
	}
}

// Send is [api.MessageSend].
func (in *Inbox) Send(ctx context.Context, _ api.Call, p api.MessageParams) (api.Told, error) {
	var sending *entry
	err := in.withEntry(p.ID, func(e *entry) error {
		pane, obstacle, _ := in.route(e, in.roster.listeners(e.SessionID), true)
		if obstacle != "" {
			return fmt.Errorf("message %d cannot go now: %s", e.ID, obstacle.Explain())
		}
		sending = e
		return in.begin(e, pane, true)
	})
	if err != nil {
		return api.Told{}, err
	}
	return in.outcome(ctx, sending)
}
