package terminal

import (
	"context"
	"encoding/json"
	"errors"
	"io"

	"thole/internal/api"
)

// A Dispatch checks that the stream's caller may call a method, and runs it.
type Dispatch func(ctx context.Context, method string, params []byte) (any, error)

// Serve runs the [api.ConnAttach] protocol on a byte stream until the pane, the stream or ctx ends. It
// then closes out, which must also unblock reads from in.
func (ps *Panes) Serve(ctx context.Context, in io.Reader, out io.WriteCloser, caller api.Caller, dispatch Dispatch) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	context.AfterFunc(ctx, func() { out.Close() })
	buf := make([]byte, api.MaxFrame)
	kind, payload, err := api.ReadFrame(in, buf)
	if err != nil {
		return
	}
	opening := string(payload)

	// Keep reading while the request waits for approval, so that a client that disconnects withdraws it.
	var handleFrame func(api.Frame, []byte)
	joined, readerDone := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(readerDone)
		defer cancel()
		for {
			kind, payload, err := api.ReadFrame(in, buf)
			if err != nil {
				return
			}
			select {
			case <-joined:
				handleFrame(kind, payload)
			case <-ctx.Done():
				return
			}
		}
	}()
	defer func() {
		cancel()
		<-readerDone
	}()

	switch kind {
	case api.FrameCapture:
		err = serveCapture(ctx, out, []byte(opening), dispatch)
	case api.FrameOpen:
		var p *pane
		var open api.Attach
		p, open, err = ps.authorizeAttach(ctx, []byte(opening), dispatch)
		if err == nil {
			// The user has not seen a pane that an agent looks at.
			open.Seen = open.Seen && !caller.IsAgent()
			c := p.join(open, caller)
			defer p.leave(c)
			handleFrame = func(kind api.Frame, payload []byte) {
				if caller.IsAgent() && (kind == api.FrameFocus || kind == api.FrameInput && !p.admitsAgent(c)) {
					return
				}
				p.handleFrame(c, kind, payload)
			}
			close(joined)
			p.streamTo(ctx, c, out)
		}
	default:
		err = api.Errorf(api.CodeUsage, "the stream must begin by attaching or capturing")
	}
	if err != nil && !errors.Is(err, context.Canceled) {
		_ = api.WriteFrame(out, api.FrameError, api.Error{Code: api.CodeOf(err), Message: err.Error()})
	}
}

func (ps *Panes) authorizeAttach(ctx context.Context, opening []byte, dispatch Dispatch) (p *pane, open api.Attach, err error) {
	if _, err := dispatch(ctx, string(api.PaneAttach), opening); err != nil {
		return nil, open, err
	}
	if err := json.Unmarshal(opening, &open); err != nil {
		return nil, open, err
	}
	p, err = ps.find(open.Pane)
	return p, open, err
}

func serveCapture(ctx context.Context, out io.Writer, params []byte, dispatch Dispatch) error {
	result, err := dispatch(ctx, string(api.PaneCapture), params)
	text, _ := result.(string)
	var frame []byte
	for ; err == nil && text != ""; text = text[len(frame)-api.FrameHeader:] {
		frame = api.AppendFrames(frame[:0], api.FrameOutput, text[:min(len(text), api.MaxFrame)])
		_, err = out.Write(frame)
	}
	if err != nil {
		return err
	}
	return api.WriteFrame(out, api.FrameExit, 0)
}
