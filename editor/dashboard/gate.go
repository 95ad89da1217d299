package dashboard

import "time"

const (
	// startPause drops the keys that were typed before the dashboard started.
	startPause = 100 * time.Millisecond
	// confirmPause follows a question that may come while the user is still typing.
	confirmPause = 250 * time.Millisecond
	// answerPause follows the showing of a request, and the end of anything that the user may have been typing to.
	answerPause = 500 * time.Millisecond
)

// A gate keeps keys from acting on something that the user has not seen yet. It opens once no key has come for a pause.
// Keys that were typed ahead, pasted or held down come without such a pause, so none of them gets through.
type gate struct {
	closed bool
	pause  time.Duration
	// closings counts the times that it was closed, so that only the last one's timer opens it.
	closings int
}

// hold closes the gate, or starts its pause again.
func (m *model) hold(pause time.Duration) {
	m.gate = gate{closed: true, pause: pause, closings: m.gate.closings + 1}
	closing := m.gate.closings
	m.after(pause, func() {
		if m.gate.closings == closing {
			m.gate.closed = false
		}
	})
}

// admits reports whether a key may act. One that may not prolongs the pause.
func (m *model) admits() bool {
	if m.gate.closed {
		m.hold(m.gate.pause)
	}
	return !m.gate.closed
}
