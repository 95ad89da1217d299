package api

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
)

// A Frame is the kind of a message on a [ConnAttach] connection. On the wire it is one
// byte, followed by the payload's length as four big-endian bytes, and the payload.
type Frame byte

// What the client sends.
const (
	FrameOpen    Frame = 'A' // an [Attach] as JSON; it comes first
	FrameCapture Frame = 'P' // [CaptureParams] as JSON, instead of FrameOpen; the text comes as FrameOutput, which is faster than JSON
	FrameInput   Frame = 'I' // what the user typed
	FrameResize  Frame = 'R' // a [Size] as JSON
	FrameFocus   Frame = 'F' // true or false as JSON
	FrameColors  Frame = 'C' // [Colors] as JSON
)

// What the daemon sends. A stream that ends without FrameExit or FrameError may be opened again.
const (
	FrameOutput Frame = 'o' // bytes for the terminal; a piece of output ends with a frame that is not full
	FrameUndo   Frame = 'u' // the bytes that would now restore the terminal's modes; it comes first
	FrameHeld   Frame = 'h' // a varint: the terminal's [Attach.Held] once it has shown the next piece of output
	FrameExit   Frame = 'x' // the pane's exit code as JSON
	FrameError  Frame = 'e' // an [Error] as JSON
)

// FrameHeader is the size in bytes of what comes before a payload.
const FrameHeader = 5

// MaxFrame is the size in bytes of the largest payload.
const MaxFrame = 64 << 10

// Attach opens an attachment.
type Attach struct {
	PaneTarget
	// Size is that of the client's terminal, or zero if it has none.
	Size
	// Again says that the terminal already shows this pane, so its screen must be replaced.
	Again bool `json:"again,omitzero"`
	// Held says how much of the pane's scrollback the terminal has already. It is the last [FrameHeld], or zero.
	// A client from before an upgrade may not give it.
	Held *int64 `json:"held,omitempty"`
	// Plain says that the terminal is the user's own, and not an editor's.
	Plain bool `json:"plain,omitzero"`
	// Seen says that the user is looking at the terminal, whatever it reports of its focus.
	Seen bool `json:"seen,omitzero"`
}

// Colors are a terminal's default colours as it reports them: rgb:RRRR/GGGG/BBBB. Programs use them to
// tell a light theme from a dark one.
type Colors struct {
	Foreground string `json:"foreground"`
	Background string `json:"background"`
}

// AppendFrames appends payload to dst, in as many frames as it takes.
func AppendFrames[P string | []byte](dst []byte, kind Frame, payload P) []byte {
	for len(payload) > 0 {
		n := min(len(payload), MaxFrame)
		dst = binary.BigEndian.AppendUint32(append(dst, byte(kind)), uint32(n))
		dst, payload = append(dst, payload[:n]...), payload[n:]
	}
	return dst
}

// AppendOutput appends the frames for a piece of output. from and to are the terminal's [Attach.Held] before
// and after it shows the piece.
func AppendOutput(dst, output []byte, from, to int64) []byte {
	if from != to {
		var scratch [binary.MaxVarintLen64]byte
		dst = AppendFrames(dst, FrameHeld, binary.AppendVarint(scratch[:0], to))
	} else if len(output) == 0 {
		return dst
	}
	dst = AppendFrames(dst, FrameOutput, output)
	if len(output)%MaxFrame == 0 {
		dst = append(dst, byte(FrameOutput), 0, 0, 0, 0)
	}
	return dst
}

// WriteFrame writes one frame that holds v as JSON, in one call of Write.
func WriteFrame(w io.Writer, kind Frame, v any) error {
	payload, err := json.Marshal(v)
	if err == nil {
		_, err = w.Write(AppendFrames(nil, kind, payload))
	}
	return err
}

// ReadFrame reads one frame into buf, which has room for [MaxFrame] bytes.
func ReadFrame(r io.Reader, buf []byte) (Frame, []byte, error) {
	if _, err := io.ReadFull(r, buf[:FrameHeader]); err != nil {
		return 0, nil, err
	}
	kind, size := Frame(buf[0]), binary.BigEndian.Uint32(buf[1:])
	if size > MaxFrame {
		return 0, nil, fmt.Errorf("a frame of %d bytes is over the limit of %d", size, MaxFrame)
	}
	_, err := io.ReadFull(r, buf[:size])
	return kind, buf[:size], err
}
