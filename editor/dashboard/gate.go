package dashboard

import "time"

const (
	// startPause drops the keys that were typed before the dashboard started.
	startPause = 100 * time.Millisecond
	// confirmPause is the pause after showing a question that may appear while the user is still typing.
	confirmPause = 250 * time.Millisecond
	// answerPause is the pause after showing a request. It also applies when something closes while the user may be
	// typing to it, such as a pane or a dialog.
	answerPause = 500 * time.Millisecond
)

// A gate keeps keys from acting on something that the user has not seen yet. A closed gate opens once no key has
// arrived for the length of its pause. Keys that were typed ahead, pasted or held down arrive without such a gap, so
// none of them gets through.
type gate struct {
	closed bool
	pause  time.Duration
	// closings counts how often the gate was closed, so that only the timer of the latest closing opens it.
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

// admits reports whether the gate is open, so that a key may act. If the gate is closed, its pause starts again.
func (m *model) admits() bool {
	if m.gate.closed {
		m.hold(m.gate.pause)
	}
	return !m.gate.closed
}
