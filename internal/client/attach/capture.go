package attach

import (
	"encoding/json"
	"io"

	"thole/internal/api"
)

// Capture copies a pane's text to w over a stream of the kind [api.ConnAttach].
func Capture(in io.Reader, out io.Writer, params api.CaptureParams, w io.Writer) error {
	if api.WriteFrame(out, api.FrameCapture, params) != nil {
		return errLost
	}
	return receive(in, func(kind api.Frame, text []byte) error {
		if kind != api.FrameOutput {
			return nil
		}
		_, err := w.Write(text)
		return err
	})
}

var errLost = api.Errorf(api.CodeUnavailable, "the daemon went away; try again")

// receive hands over the daemon's frames up to the one that ends the stream.
func receive(in io.Reader, each func(api.Frame, []byte) error) error {
	for buf := make([]byte, api.MaxFrame); ; {
		kind, payload, err := api.ReadFrame(in, buf)
		switch {
		case err != nil:
			return errLost
		case kind == api.FrameExit:
			return each(kind, payload)
		case kind == api.FrameError:
			refusal := new(api.Error)
			if err := json.Unmarshal(payload, refusal); err != nil {
				return err
			}
			return refusal
		}
		if err := each(kind, payload); err != nil {
			return err
		}
	}
}
