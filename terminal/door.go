package terminal

import (
	"context"
	"encoding/json"
	"errors"
	"io"

	"thole/internal/api"
)

// A Dispatch admits and runs a method for whoever is on a stream.
type Dispatch func(ctx context.Context, method string, params []byte) (any, error)

// Serve speaks [api.ConnAttach] on any byte stream until the pane, the stream or ctx ends, and then
// closes out, which must also end the reading of in. pid is the client's process.
func (ps *Panes) Serve(ctx context.Context, in io.Reader, out io.WriteCloser, pid int, dispatch Dispatch) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	context.AfterFunc(ctx, func() { out.Close() })
	buf := make([]byte, api.MaxFrame)
	kind, payload, err := api.ReadFrame(in, buf)
	if err != nil {
		return
	}
	opening := string(payload)

	// Reading goes on at once, so that a client that gives up also withdraws its request for approval.
	var hear func(api.Frame, []byte)
	joined, heard := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(heard)
		defer cancel()
		for {
			kind, payload, err := api.ReadFrame(in, buf)
			if err != nil {
				return
			}
			select {
			case <-joined:
				hear(kind, payload)
			case <-ctx.Done():
				return
			}
		}
	}()
	defer func() {
		cancel()
		<-heard
	}()

	switch kind {
	case api.FrameCapture:
		err = serveCapture(ctx, out, []byte(opening), dispatch)
	case api.FrameOpen:
		var p *pane
		var open api.Attach
		if p, open, err = ps.admit(ctx, []byte(opening), dispatch); err == nil {
			c := p.join(open, pid)
			defer p.leave(c)
			hear = func(kind api.Frame, payload []byte) { p.hear(c, kind, payload) }
			close(joined)
			p.show(ctx, c, out, open.Again)
		}
	default:
		err = api.Errorf(api.CodeUsage, "the stream must begin by attaching or capturing")
	}
	if err != nil && !errors.Is(err, context.Canceled) {
		_ = api.WriteFrame(out, api.FrameError, api.Error{Code: api.CodeOf(err), Message: err.Error()})
	}
}

func (ps *Panes) admit(ctx context.Context, opening []byte, dispatch Dispatch) (p *pane, open api.Attach, err error) {
	if _, err = dispatch(ctx, string(api.PaneAttach), opening); err == nil {
		err = json.Unmarshal(opening, &open)
	}
	if err == nil {
		p, err = ps.find(open.Pane)
	}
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
