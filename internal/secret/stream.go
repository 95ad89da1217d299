package secret

import (
	"slices"
	"sync"
	"time"
)

const (
	// holdTime is how long a stream holds back a few bytes that might begin a value. They might also
	// be the end of a question that waits for its answer.
	holdTime = 250 * time.Millisecond
	// maxHeld bounds what is held back when a flood of white space follows the start of a value.
	maxHeld = 64 << 10
)

// A Stream masks output that comes in pieces. It holds back bytes that may begin a secret value until
// later bytes show whether they do. It is safe for concurrent use.
type Stream struct {
	masker   func() *Masker
	send     func(p []byte, next int64) error
	holdTime time.Duration

	// mu keeps the pieces in order, and so is held while one is sent.
	mu sync.Mutex
	// last is the masker of the last piece.
	last *Masker
	held string
	// sent counts the first bytes of held that were passed on after holdTime.
	sent int
	// next is the position in the whole output at which held ends.
	next  int64
	timer *time.Timer
	err   error
}

// NewStream returns a Stream that asks masker for the values at each piece, and passes its output to send,
// together with the position in the unmasked output at which the sent bytes end.
func NewStream(masker func() *Masker, send func(p []byte, next int64) error) *Stream {
	return &Stream{masker: masker, send: send, holdTime: holdTime}
}

// Add takes a piece that ends at the position next of the whole output. If next is 0, the piece directly follows the previous one.
func (s *Stream) Add(p []byte, next int64) error {
	m := s.masker()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stopTimerLocked()
	afterGap := next-int64(len(p)) > s.next
	s.last, s.next = m, next
	switch {
	case m == nil && s.held == "":
		s.sendLocked(p, next)
		return s.err
	case afterGap:
		s.held += m.Part(string(p), true, false)
	default:
		s.held += string(p)
	}
	found := m.scan(s.held)
	if len(s.held)-found.doubtful > maxHeld {
		found.spans, found.doubtful = append(found.spans, span{found.unfinished, len(s.held)}), len(s.held)
	}
	spans, end := merge(found.spans), found.doubtful
	// A value may be whole although its last bytes might also begin another.
	whole := slices.IndexFunc(spans, func(at span) bool { return at.end > end })
	if whole >= 0 {
		end = min(end, spans[whole].start)
	}
	s.passLocked(spans, end)
	s.held, s.sent = s.held[end:], s.sent-end
	if s.sent < len(s.held) {
		var timer *time.Timer
		timer = time.AfterFunc(s.holdTime, func() {
			s.mu.Lock()
			defer s.mu.Unlock()
			if s.timer == timer {
				found := m.scan(s.held)
				s.passLocked(merge(found.spans), found.unfinished)
			}
		})
		s.timer = timer
	}
	return s.err
}

// Flush passes on what is held back, at the end of the output.
func (s *Stream) Flush() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stopTimerLocked()
	s.passLocked(merge(s.last.scan(s.held).spans), len(s.held))
	s.held, s.sent = "", 0
	return s.err
}

// Stop makes sure that the bytes held back are never sent, for output that was cut off.
func (s *Stream) Stop() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stopTimerLocked()
}

// passLocked sends what has not been sent of the held text up to end, with the spans masked.
func (s *Stream) passLocked(spans []span, end int) {
	if end <= s.sent {
		return
	}
	var within []span
	for _, at := range spans {
		if at.end > s.sent && at.start < end {
			within = append(within, span{max(at.start, s.sent) - s.sent, min(at.end, end) - s.sent})
		}
	}
	s.sendLocked([]byte(replace(s.held[s.sent:end], within)), max(s.next-int64(len(s.held)-end), 0))
	s.sent = end
}

func (s *Stream) sendLocked(p []byte, next int64) {
	if s.err == nil && len(p) > 0 {
		s.err = s.send(p, next)
	}
}

func (s *Stream) stopTimerLocked() {
	if s.timer != nil {
		s.timer.Stop()
		s.timer = nil
	}
}
