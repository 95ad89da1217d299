package agent

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"thole/internal/api"
	"thole/internal/store"
	"thole/terminal"
)

// A heldAgent waits in its pane for the session's setup. It is stored until it gets its first prompt, so that the
// prompt outlasts the pane.
type heldAgent struct {
	pane    api.PaneID
	launch  api.Launch
	starter api.Caller
	// flags are those of launch, as they are stored.
	flags []byte
}

// hold stores the launch of an agent that waits for the setup.
func (r *Roster) hold(ctx context.Context, pane api.PaneID, session api.SessionID, launch api.Launch) {
	r.write(ctx, "storing an agent's first prompt", `INSERT OR REPLACE INTO held_agents VALUES (?, ?, ?, ?, ?)`,
		pane, session, launch.Agent, launch.Prompt, encode(launch.Flags))
}

// Release is [api.AgentRelease].
func (r *Roster) Release(ctx context.Context, call api.Call, _ api.None) (api.None, error) {
	r.holding.Lock()
	defer r.holding.Unlock()
	released, err := store.All(ctx, r.DB, func(l *api.Launch) []any { return []any{&l.Agent, &l.Prompt} },
		`DELETE FROM held_agents WHERE pane = ? RETURNING agent, prompt`, call.Pane)
	for _, launch := range released {
		r.expectTurn(call.Pane, launch)
	}
	return api.None{}, err
}

func (r *Roster) heldIn(ctx context.Context, session api.SessionID) ([]heldAgent, error) {
	held, err := store.All(ctx, r.DB, func(h *heldAgent) []any { return []any{&h.pane, &h.launch.Agent, &h.launch.Prompt, &h.flags} },
		`SELECT pane, agent, prompt, flags FROM held_agents WHERE session_id = ? ORDER BY pane`, session)
	for i := range held {
		if err := json.Unmarshal(held[i].flags, &held[i].launch.Flags); err != nil {
			return nil, fmt.Errorf("reading the flags of %s: %w", held[i].launch.Agent, err)
		}
	}
	return held, err
}

// holdAgain gives a held agent a new pane, where it goes on waiting for the setup. It returns 0 if another call has
// just done so.
func (r *Roster) holdAgain(ctx context.Context, session api.Session, h heldAgent) (api.PaneID, error) {
	result, err := r.DB.ExecContext(ctx, `DELETE FROM held_agents WHERE pane = ?`, h.pane)
	if err != nil {
		return 0, err
	}
	deleted, err := result.RowsAffected()
	if deleted == 0 {
		return 0, err
	}
	pane, err := r.start(ctx, api.Call{Caller: h.starter, Session: session}, h.launch, true)
	if err != nil {
		r.hold(ctx, h.pane, session.ID, h.launch)
		return 0, fmt.Errorf("starting %s with its first prompt: %w", h.launch.Agent, err)
	}
	return pane.ID, nil
}

// reviveHeld brings back a lost pane whose agent was still waiting for the setup. It reports false for any other pane.
func (r *Roster) reviveHeld(ctx context.Context, session api.Session, lost terminal.Pane) (bool, error) {
	held, err := r.heldIn(ctx, session.ID)
	for _, h := range held {
		if h.pane == lost.ID {
			h.starter = lost.Starter
			h.starter.Via = "" // The starter's environment is not stored, so the agent gets the login shell's.
			_, err := r.holdAgain(ctx, session, h)
			return true, err
		}
	}
	return false, err
}

// ResumeHeld starts the session's held agents whose panes have ended. It returns the pane of the last agent that waits
// for the setup, or 0 if there is none.
func (r *Roster) ResumeHeld(ctx context.Context, call api.Call) (waiting api.PaneID, err error) {
	r.Revive(ctx, call.Session)
	held, err := r.heldIn(ctx, call.Session.ID)
	for _, h := range held {
		if r.paneLives(h.pane) {
			waiting = h.pane
			continue
		}
		h.starter = call.Caller
		var failure error
		waiting, failure = r.holdAgain(ctx, call.Session, h)
		err = errors.Join(err, failure)
	}
	return waiting, err
}

// DropHeld deletes what a closed session kept for later: the first prompts of its held agents, and the conversations
// that it offered to resume.
func (r *Roster) DropHeld(ctx context.Context, closed api.Session) {
	r.write(ctx, "dropping a closed session's first prompts",
		`DELETE FROM held_agents WHERE session_id = ?1; DELETE FROM offered_conversations WHERE session_id = ?1`, closed.ID)
}
