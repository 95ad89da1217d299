package text

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestSize(t *testing.T) {
	for bytes, want := range map[int64]string{0: "0 B", 999: "999 B", 1000: "1 kB", 3_449_000: "3.4 MB", 999_999: "1 MB", 2e15: "2000 TB"} {
		if got := Size(bytes); got != want {
			t.Errorf("Size(%d) = %q, want %q", bytes, got, want)
		}
	}
}

func FuzzTextStaysText(f *testing.F) {
	f.Add("a\x1b[2J\u009b\u202e\x7f\r\n'\\é\xff", 9)
	f.Fuzz(func(t *testing.T, s string, n int) {
		encoded, _ := json.Marshal(s)
		for _, shown := range []string{Line(s), ShownWord(s), string(JSON(encoded))} {
			if strings.ContainsFunc(shown, needsEscape) || !utf8.ValidString(shown) {
				t.Errorf("%q is shown as %q", s, shown)
			}
		}
		var was, is string
		if json.Unmarshal(encoded, &was) != nil || json.Unmarshal(JSON(encoded), &is) != nil || is != was {
			t.Errorf("%q comes back from JSON as %q", was, is)
		}
		n = 8 + n&0xff
		for _, cut := range []string{Head(was, n), Tail(was, n), Shorten(was, n), Elide(was, n)} {
			if len(cut) > n || !utf8.ValidString(cut) {
				t.Errorf("%q is cut to %q for %d bytes", was, cut, n)
			}
		}
	})
}
