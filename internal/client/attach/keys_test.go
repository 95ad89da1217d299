package attach

import (
	"bytes"
	"os"
	"testing"

	"thole/internal/api"
)

// A terminal in an editor has no detach key, so all that is typed goes on but for the terminal's own reports.
func FuzzKeysArePassedOn(f *testing.F) {
	f.Add([]byte("ls\x1c\x1b[92;5u\x1b[200~a\x1b[201~\r"))
	f.Add([]byte("a\x1b[I\x1b]11;rgb:0/0/0\x1b\\b\x1b]10;rgb"))
	f.Fuzz(func(t *testing.T, typed []byte) {
		path := t.TempDir() + "/keys"
		if err := os.WriteFile(path, typed, 0o600); err != nil {
			t.Fatal(err)
		}
		in, err := os.Open(path)
		if err != nil {
			t.Fatal(err)
		}
		defer in.Close()
		var frames bytes.Buffer
		a := attachment{Options: Options{In: in, Embedded: true}, daemon: &frames, reported: map[api.Frame][]byte{}}
		a.readKeys()
		var keys []byte
		for buf := make([]byte, api.MaxFrame); frames.Len() > 0; {
			if kind, payload, err := api.ReadFrame(&frames, buf); err != nil {
				t.Fatal(err)
			} else if kind == api.FrameInput {
				keys = append(keys, payload...)
			}
		}
		reports := bytes.Contains(typed, []byte("\x1b]")) || bytes.Contains(typed, []byte("\x1b[I")) || bytes.Contains(typed, []byte("\x1b[O"))
		if len(keys) > len(typed) || !reports && !bytes.Equal(keys, typed) {
			t.Errorf("%q arrives as %q", typed, keys)
		}
	})
}
