package attach

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"thole/internal/api"
	"thole/internal/files"
	"thole/internal/home"
)

// A heldMark follows how much of a pane's scrollback the terminal has. Output that moves the mark is shown whole or
// not at all, so the mark is right even if the daemon goes away in the middle.
type heldMark struct {
	// mark is nil if the daemon is too old to send any.
	mark *int64
	// next is the mark after the piece of output that is being collected, or nil.
	next  *int64
	piece []byte
}

// expect takes the payload of an [api.FrameHeld].
func (h *heldMark) expect(payload []byte) {
	mark, _ := binary.Varint(payload)
	h.next = &mark
}

// show takes the payload of an [api.FrameOutput].
func (h *heldMark) show(screen io.Writer, payload []byte) error {
	if h.next != nil && len(payload) == api.MaxFrame {
		h.piece = append(h.piece, payload...)
		return nil
	}
	if h.piece != nil {
		payload, h.piece = append(h.piece, payload...), nil
	}
	for part := range slices.Chunk(payload, api.MaxFrame) { // An editor gets its pauses between the parts.
		if _, err := screen.Write(part); err != nil {
			return err
		}
	}
	if h.next != nil {
		h.mark, h.next = h.next, nil
	}
	return nil
}

// A ledger keeps a terminal's marks from one `thole attach` to the next. Each terminal device has its own
// ledger file.
type ledger struct {
	// path is empty if the output is no terminal.
	path string
	// Session is the Unix session id of the terminal's shell. It distinguishes this terminal from earlier
	// ones on the same device.
	Session int              `json:"session"`
	Marks   map[string]int64 `json:"marks"`
}

// openLedger returns the ledger of a plain terminal. Without a ledger, the terminal is merely sent some lines
// again.
func (a *attachment) openLedger() ledger {
	l := ledger{Marks: map[string]int64{}}
	var device unix.Stat_t
	place, err := home.Find()
	if err != nil || a.Embedded || a.size() == (api.Size{}) || unix.Fstat(int(a.Out.Fd()), &device) != nil {
		return l
	}
	l.path = filepath.Join(place.Runtime, "terminals", fmt.Sprint(device.Rdev))
	l.Session, _ = unix.Getsid(0) // It cannot fail for this process.
	var stored ledger
	data, _ := os.ReadFile(l.path)
	if json.Unmarshal(data, &stored) == nil && stored.Session == l.Session {
		maps.Copy(l.Marks, stored.Marks)
	}
	return l
}

// mark returns the mark with which the terminal last left a pane, or zero.
func (l ledger) mark(pane api.PaneRef) int64 { return l.Marks[pane.String()] }

// note records the mark with which the terminal leaves a pane.
func (l ledger) note(pane api.PaneRef, mark *int64) {
	if mark == nil || *mark == l.mark(pane) {
		return
	}
	l.Marks[pane.String()] = *mark
	if l.path != "" {
		data, _ := json.Marshal(l) // Numbers and strings always encode.
		_ = files.Replace(l.path, data, 0o600)
	}
}
