// Package vt is the terminal emulator behind each pane. It turns a program's
// output into a screen and scrollback, answers the program's queries, and turns
// its state back into text or into bytes that repaint another terminal.
//
// parse.go splits the input into tokens: text, control characters and escape sequences. print.go,
// control.go, csi.go, modes.go, osc.go and query.go act on the tokens. screen.go and history.go hold
// the text, and capture.go and repaint.go write it out. Where terminals differ, the emulator follows
// xterm.js, which most clients use.
package vt

// Sizes, in lines and cells.
const (
	DefaultScrollback = 10_000
	MaxCols           = 2000
	MaxRows           = 1000
)

const (
	maxEvents  = 256
	maxReplies = 1 << 20
)

// EventKind says what a program announced.
type EventKind int

// The kinds of Event.
const (
	Bell         EventKind = iota + 1
	Notification           // OSC 9, 99 or 777, with Text and perhaps Title
	PromptStart            // the shell begins its prompt
	OutputStart            // a command starts
	CommandEnd             // the command has ended
)

// Event is something in the output that is meant for the user and not for the
// screen. Its strings are valid UTF-8 without control characters.
type Event struct {
	Kind  EventKind
	Title string
	Text  string
}

// Terminal is one emulated terminal. It is not safe for concurrent use.
type Terminal struct {
	cols, rows int
	main, alt  screen
	screen     *screen // main or alt
	history    history
	tables     tables
	packed     record // buffers that pack reuses

	cursor
	penID   uint32 // the number of the pen's style in tables
	printed bool   // the last input was the character before the cursor
	modes   Modes
	tabs    []bool

	parser
	oscState

	replies []byte
	events  []Event
}

// New returns a blank terminal that keeps the given number of lines of scrollback.
// A line that wraps counts once.
func New(cols, rows, scrollback int) *Terminal {
	t := &Terminal{history: history{limit: max(scrollback, 0)}}
	t.cols, t.rows = clampSize(cols, rows)
	t.reset()
	return t
}

func clampSize(cols, rows int) (int, int) {
	return clamp(cols, 2, MaxCols), clamp(rows, 1, MaxRows)
}

func clamp(n, lo, hi int) int { return max(lo, min(n, hi)) }

// reset returns to the initial state, but keeps what OSC sequences have set.
func (t *Terminal) reset() {
	t.main, t.alt = newScreen(t.rows), newScreen(t.rows)
	t.screen = &t.main
	t.history.clear()
	t.tables = newTables()
	t.cursor, t.penID, t.modes = cursor{}, 0, Modes{}
	t.tabs = extendTabs(nil, t.cols)
}

// Size returns the width and height in cells.
func (t *Terminal) Size() (cols, rows int) { return t.cols, t.rows }

// Cursor returns the cursor's column and row, counted from zero.
func (t *Terminal) Cursor() (x, y int) { return min(t.x, t.cols-1), t.y }

// Drain returns the replies to the program's queries and the events since the last call. Both are valid
// until the next Write or Relay.
func (t *Terminal) Drain() (replies []byte, events []Event) {
	replies, events = t.replies, t.events
	t.replies, t.events = replies[:0], events[:0]
	return replies, events
}

// emit queues an event. When the queue is full, the older half is dropped.
func (t *Terminal) emit(e Event) {
	n := len(t.events)
	if n > 0 && t.events[n-1] == e {
		return
	}
	if n == maxEvents {
		t.events = append(t.events[:0], t.events[n/2:]...)
	}
	t.events = append(t.events, e)
}
