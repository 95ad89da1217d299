package secret

import (
	"bytes"
	"io"

	"thole/internal/api"
)

// An Attachment masks the output frames on their way to an attached terminal, once [Attachment.Begin] has
// been called. Each Write must hold whole frames, and only Close may be called concurrently.
type Attachment struct {
	io.WriteCloser
	output *Stream
}

// Begin starts the masking.
func (a *Attachment) Begin(masker func() *Masker) {
	a.output = NewStream(masker, func(p []byte, _ int64) error {
		_, err := a.WriteCloser.Write(api.AppendFrames(nil, api.FrameOutput, p))
		return err
	})
}

func (a *Attachment) Write(frames []byte) (int, error) {
	if a.output == nil {
		return a.WriteCloser.Write(frames)
	}
	buffer := make([]byte, min(len(frames), api.MaxFrame)+api.FrameHeader)
	for rest := bytes.NewReader(frames); rest.Len() > 0; {
		kind, payload, err := api.ReadFrame(rest, buffer)
		if err == nil && kind == api.FrameExit {
			err = a.output.Flush()
		}
		if err == nil && kind == api.FrameOutput {
			err = a.output.Add(payload, 0)
		} else if err == nil {
			_, err = a.WriteCloser.Write(api.AppendFrames(nil, kind, payload))
		}
		if err != nil {
			return 0, err
		}
	}
	return len(frames), nil
}
