package agent

import (
	"context"
	"fmt"
	"slices"
	"time"

	"thole/internal/api"
	"thole/terminal"
)

// recheck is the interval between looks at the agents while a message waits. No event tells of an emptied prompt.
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

// advance starts to type the first message for each agent that is ready, and notes what the others wait for. It
// reports whether any message may yet go by itself.
func (in *Inbox) advance() (waiting bool) {
	in.changing.Lock()
	defer in.changing.Unlock()
	// ahead has what an earlier message for a pane waits for. Later ones stay behind it.
	ahead := map[api.PaneID]api.Obstacle{}
	listeners := map[api.SessionID][]listener{}
	for _, l := range in.letters {
		if l.Waits == api.ObstacleUnconfirmed || l.Waits == api.ObstacleSending {
			continue
		}
		waiting = true
		if _, known := listeners[l.SessionID]; !known {
			listeners[l.SessionID] = in.roster.listeners(l.SessionID)
		}
		pane, obstacle, brief := in.route(l, listeners[l.SessionID], false)
		switch earlier := ahead[pane]; {
		case l.holds > 0:
			obstacle, brief = api.ObstacleEditing, false
		// The user may be sending more references for the sentence that an earlier prompt waits behind.
		case obstacle == "" && earlier != "" && (earlier != api.ObstacleDraft || l.Submit):
			obstacle = api.ObstacleBusy
		}
		if obstacle == "" {
			err := in.begin(l, pane, false)
			if err == nil {
				continue
			}
			in.roster.Log.Warn("a message cannot be sent", "error", err)
			obstacle = api.ObstacleUnconfirmed
		}
		ahead[pane] = obstacle
		if l.Waits != obstacle || l.brief != brief {
			in.apply(l, func() { l.Waits, l.brief = obstacle, brief })
		}
	}
	return waiting
}

// route returns the pane that a letter would go to, and what keeps it from going. While the letter's own pane has an
// agent, no other agent gets it.
func (in *Inbox) route(l *letter, listeners []listener, now bool) (pane api.PaneID, _ api.Obstacle, brief bool) {
	pane = l.Pane
	if !slices.ContainsFunc(listeners, func(a listener) bool { return a.pane == pane }) {
		if len(listeners) == 0 || in.roster.staysIn(pane) {
			return pane, api.ObstacleNoAgent, false
		}
		pane = listeners[0].pane
	}
	obstacle, brief := in.roster.Panes.Obstacle(pane, terminal.Delivery{Submit: l.Submit, Now: now})
	if obstacle == "" && slices.ContainsFunc(in.letters, func(o *letter) bool { return o.Pane == pane && o.Waits == api.ObstacleSending }) {
		return pane, api.ObstacleBusy, true
	}
	return pane, obstacle, brief
}

// staysIn reports whether a pane still has an agent, which may have left its prompt for a while, as for an editor.
func (r *Roster) staysIn(id api.PaneID) bool {
	pane, err := r.Panes.Get(id)
	return err == nil && pane.ExitCode == nil && r.RunsIn(pane)
}

// begin starts to type a letter. It first stores that it has begun, so that a daemon that is killed meanwhile does not
// leave the letter to be typed again.
func (in *Inbox) begin(l *letter, pane api.PaneID, now bool) error {
	m := l.AgentMessage
	m.Pane, m.Waits = pane, api.ObstacleSending
	if err := in.ctx.Err(); err != nil {
		return err
	}
	if err := in.save(&m); err != nil {
		return err
	}
	in.apply(l, func() { l.AgentMessage, l.brief = m, false })
	in.workers.Go(func() {
		in.finish(l, in.roster.Panes.Deliver(in.ctx, pane, terminal.Delivery{Text: m.Text, Submit: m.Submit, Now: now}))
	})
	return nil
}

// finish records how the typing of a letter ended. If the store fails, the next daemon finds the letter unconfirmed.
func (in *Inbox) finish(l *letter, obstacle api.Obstacle) {
	in.changing.Lock()
	defer in.changing.Unlock()
	var err error
	switch {
	case l.removed:
	case obstacle == "":
		err = in.erase(l)
		in.unlist(l, func() {
			l.sentAt = time.Now()
			in.sent = append(slices.DeleteFunc(in.sent, func(old *letter) bool { return time.Since(old.sentAt) > repeatWindow }), l)
		})
	default:
		m := l.AgentMessage
		m.Waits = obstacle
		err = in.save(&m)
		in.apply(l, func() { l.AgentMessage = m })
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
	var sending *letter
	err := in.withLetter(p.ID, func(l *letter) error {
		pane, obstacle, _ := in.route(l, in.roster.listeners(l.SessionID), true)
		if obstacle != "" {
			return fmt.Errorf("message %d cannot go now: %s", l.ID, obstacle.Explain())
		}
		sending = l
		return in.begin(l, pane, true)
	})
	if err != nil {
		return api.Told{}, err
	}
	return in.outcome(ctx, sending)
}
