package browser

import (
	"fmt"
	"maps"

	"thole/internal/api"
	"thole/internal/proc"
)

const (
	maxNotices = 5
	// userKey is the key of the state that all the user's connections share. The user owns no tab, and
	// follows the session's current page.
	userKey = -1
)

// A callerState is what a profile keeps for one agent: its current tab, and what has been reported to it.
type callerState struct {
	isUser bool
	pid    int
	tab    *tab
	// borrowed is set if the tab belongs to another agent. This agent may use the tab, but navigates in
	// a new one.
	borrowed bool
	// lastOutline is the outline that the next changes are compared with.
	lastOutline *outline
	// heading and origin describe the page that was last named in an answer to this caller.
	heading, origin string
	// reported is the number of the last journal entry that was reported to the agent.
	reported int
	notices  []string
}

// moveLocked makes t the current tab. If t has already closed, the caller gets no tab. Callers are moved off a tab only
// at the moment when it closes, so this caller would be stuck on it.
func (s *callerState) moveLocked(t *tab) {
	if t != nil && t.closed != nil {
		t = nil
	}
	if s.tab != nil && !s.isUser && !s.borrowed {
		s.tab.user.lastOwner = s
	}
	s.tab, s.borrowed, s.lastOutline, s.reported = t, false, nil, 0
	s.heading, s.origin = "", ""
}

func (s *callerState) noticeLocked(notice string) {
	s.notices = append(s.notices, notice)
	s.notices = s.notices[max(len(s.notices)-maxNotices, 0):]
}

// stateOf returns the caller's state. A caller without a tab is moved to the session's current page, if
// there is one.
func (p *profile) stateOf(caller api.Caller) *callerState {
	id := caller.Connection
	if caller.IsUser() {
		id, caller.PID = userKey, 0
	}
	exited := read(p.b, func() map[int64]*callerState { return maps.Clone(p.callers) })
	maps.DeleteFunc(exited, func(other int64, s *callerState) bool { return other == id || s.pid == 0 || proc.Alive(s.pid) })

	p.b.mu.Lock()
	defer p.b.mu.Unlock()
	maps.DeleteFunc(p.callers, func(other int64, _ *callerState) bool { return exited[other] != nil })
	s := p.callers[id]
	if s == nil {
		s = &callerState{isUser: id == userKey, pid: caller.PID}
		p.callers[id] = s
	}
	if p.front != nil && s.tab != p.front && (s.tab == nil || id == userKey) {
		s.moveLocked(p.front)
		s.borrowed = id != userKey
	}
	s.borrowed = s.borrowed && p.ownedByOtherLocked(s)
	return s
}

// leaveClosedLocked moves the caller from a tab that has closed to the tab next. next may be nil, or may belong to
// another agent by now.
func (p *profile) leaveClosedLocked(s *callerState, next *tab) {
	gone, borrowed := s.tab, s.borrowed
	notice := fmt.Sprintf("Tab %d is gone.", gone.id)
	s.moveLocked(next)
	if next != nil {
		s.borrowed = !s.isUser && (borrowed || p.ownedByOtherLocked(s))
	}
	if next != nil && p.user.tab == gone {
		notice += fmt.Sprintf(" You and the user are back on tab %d.", next.id)
	}
	s.noticeLocked(notice)
}

// ownedByOtherLocked reports whether the caller's tab belongs to another agent.
func (p *profile) ownedByOtherLocked(s *callerState) bool {
	for id, other := range p.callers {
		if other != s && id != userKey && other.tab == s.tab && !other.borrowed {
			return true
		}
	}
	return false
}
