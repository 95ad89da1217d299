package api

import (
	"bytes"
	"testing"
)

func FuzzReadFrame(f *testing.F) {
	f.Add(append(AppendFrames(nil, FrameFocus, "true"), 1, 0xff, 0xff, 0xff, 0xff))
	buf := make([]byte, MaxFrame)
	f.Fuzz(func(t *testing.T, stream []byte) {
		for in := bytes.NewReader(stream); ; {
			rest := stream[len(stream)-in.Len():]
			kind, payload, err := ReadFrame(in, buf)
			if err != nil {
				return
			}
			if !bytes.HasPrefix(rest, AppendFrames(nil, kind, payload)) {
				t.Fatalf("%q is read as frame %d with %q", rest, kind, payload)
			}
		}
	})
}
