package attach

import (
	"bytes"
	"os"
	"regexp"
	"strings"
	"testing"

	"thole/internal/api"
)

// sentKeys returns the input among some frames.
func sentKeys(t *testing.T, frames *bytes.Buffer) (keys []byte) {
	for buf := make([]byte, api.MaxFrame); frames.Len() > 0; {
		kind, payload, err := api.ReadFrame(frames, buf)
		if err != nil {
			t.Fatal(err)
		}
		if kind == api.FrameInput {
			keys = append(keys, payload...)
		}
	}
	return keys
}

func TestTheDetachKey(t *testing.T) {
	for _, c := range []struct {
		name       string
		key        api.DetachKey
		fullScreen bool
		// A | separates what is read at different times.
		typed, sent string
		detached    bool
	}{
		{"plain", `c-\`, false, "a\x1cb", "a", true},
		{"kitty, with Num Lock", `c-\`, false, "\x1b[92;133u", "", true},
		{"kitty, in two reads", `c-\`, false, "\x1b[92|;5u", "", true},
		{"kitty, a Cyrillic layout", "c-q", false, "\x1b[1081::113;5u", "", true},
		{"modifyOtherKeys", "c-]", false, "\x1b[27;5;93~", "", true},
		{"space", "Ctrl-Space", false, "\x00", "", true},
		{"with Alt", `c-\`, false, "\x1b[92;7u", "\x1b[92;7u", false},
		{"another key", "c-]", false, "\x1c", "\x1c", false},
		{"in a paste", `c-\`, false, "\x1b[200~|\x1c\x1b[201~", "\x1b[200~\x1c\x1b[201~", false},
		{"twice", "c-]", true, "\x1d|\x1da", "\x1da", false},
		{"Neovim's chord", `c-\`, true, "\x1c|\x0e", "\x1c\x0e", false},
		{"that chord with releases", `c-\`, true, "\x1b[92;5u|\x1b[92;5:3u|\x1b[110;5u", "\x1b[92;5u\x1b[110;5u", false},
		{"then a letter", `c-\`, true, "\x1c|n", "", true},
		{"then another control key", "c-]", true, "\x1d|\x0e", "", true},
	} {
		var frames bytes.Buffer
		a := &attachment{Options: Options{DetachKey: c.key}, daemon: &frames}
		a.fullScreen.Store(c.fullScreen)
		r, detached := keyReader{attachment: a, pattern: regexp.MustCompile(specialInput)}, false
		for part := range strings.SplitSeq(c.typed, "|") {
			detached = r.take(append(r.held, part...))
		}
		if sent := string(sentKeys(t, &frames)); sent != c.sent || detached != c.detached {
			t.Errorf("%s: %q is sent, and detached is %v", c.name, sent, detached)
		}
	}
}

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
		keys := sentKeys(t, &frames)
		reports := bytes.Contains(typed, []byte("\x1b]")) || bytes.Contains(typed, []byte("\x1b[I")) || bytes.Contains(typed, []byte("\x1b[O"))
		if len(keys) > len(typed) || !reports && !bytes.Equal(keys, typed) {
			t.Errorf("%q arrives as %q", typed, keys)
		}
	})
}
