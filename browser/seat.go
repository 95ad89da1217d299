package browser

import (
	"maps"

	"thole/internal/api"
	"thole/internal/proc"
)

const (
	maxNotices = 5
	// userSeat is shared by all the user's connections. It owns no tab, and follows the session's page.
	userSeat = -1
)

// A seat is one agent's place in a profile: its current tab, and what it has been told of it.
type seat struct {
	pid int
	tab *tab
	// guest says that the tab is another agent's, which this one may use but does not navigate away.
	guest bool
	// seen is the outline that the next changes are told against.
	seen *outline
	// told is the last entry of the tab's journals that has been reported.
	told    int
	notices []string
}

// moveLocked leaves the seat without a tab if t has closed, since nothing would move it off again.
func (s *seat) moveLocked(t *tab) {
	if t != nil && t.closed != nil {
		t = nil
	}
	s.tab, s.guest, s.seen, s.told = t, false, nil, 0
}

func (s *seat) noticeLocked(notice string) {
	s.notices = append(s.notices, notice)
	s.notices = s.notices[max(len(s.notices)-maxNotices, 0):]
}

// seatOf returns the caller's seat. One without a tab joins the session's page, if there is one.
func (p *profile) seatOf(caller api.Caller) *seat {
	id := caller.Connection
	if caller.IsUser() {
		id, caller.PID = userSeat, 0
	}
	left := read(p.b, func() map[int64]*seat { return maps.Clone(p.seats) })
	maps.DeleteFunc(left, func(other int64, s *seat) bool { return other == id || s.pid == 0 || proc.Alive(s.pid) })

	p.b.mu.Lock()
	defer p.b.mu.Unlock()
	maps.DeleteFunc(p.seats, func(other int64, _ *seat) bool { return left[other] != nil })
	s := p.seats[id]
	if s == nil {
		s = &seat{pid: caller.PID}
		p.seats[id] = s
	}
	if p.front != nil && s.tab != p.front && (s.tab == nil || id == userSeat) {
		s.moveLocked(p.front)
		s.guest = id != userSeat
	}
	s.guest = s.guest && p.takenLocked(s)
	return s
}

// takenLocked reports whether the seat's tab is another agent's own.
func (p *profile) takenLocked(s *seat) bool {
	for id, other := range p.seats {
		if other != s && id != userSeat && other.tab == s.tab && !other.guest {
			return true
		}
	}
	return false
}
