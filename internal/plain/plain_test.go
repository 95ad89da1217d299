package plain

import (
	"slices"
	"strings"
	"testing"

	"thole/internal/text"
)

func convert(t *testing.T, raw string, chunk int) string {
	t.Helper()
	var log strings.Builder
	w := NewWriter(&log)
	for part := range slices.Chunk([]byte(raw), chunk) {
		if _, err := w.Write(part); err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Flush(); err != nil {
		t.Fatal(err)
	}
	return log.String()
}

func TestOutputBecomesLinesWhereverItIsSplit(t *testing.T) {
	for raw, want := range map[string]string{
		"\x1b[1;32mready\x1b[0m\tin 3 ms\r\n":         "ready\tin 3 ms\n",
		"a\r\n\r\n\r\n\x1b[1;1H\x1b[0J\r\nb\r\n\r\n":  "a\n\nb\n\n",
		"10%\r50%\r100%\r\r\ndone":                    "100%\ndone\n",
		"⠙\x1b[1G\x1b[0Kadded\r\n⠙\x1b[1G\x1b[0K":     "added\n",
		"error\r\n\x1b[2J\x1b[3J\x1b[H\x1bcagain\r\n": "error\nagain\n",
		"\x1b]8;;http://a\x1b\\link\x1b]8;;\a\x1b(B":  "link\n",
		"cafe\bé \xff \u009b \u202e":                  "café \uFFFD \\u009b \\u202e\n",
		"\x1b]never ended\nnext":                      "\nnext\n",
	} {
		for _, chunk := range []int{1, 3, len(raw)} {
			if got := convert(t, raw, chunk); got != want {
				t.Errorf("%q in parts of %d: got %q, want %q", raw, chunk, got, want)
			}
		}
	}
}

func TestAnEndlessLineIsBrokenAndLosesNothing(t *testing.T) {
	raw := strings.Repeat("€", maxLine)
	got := convert(t, raw, 4096)
	if !strings.Contains(got[:2*maxLine], "\n") || strings.ReplaceAll(got, "\n", "") != raw {
		t.Errorf("got %d bytes in %d lines", len(got), strings.Count(got, "\n"))
	}
}

func FuzzWriter(f *testing.F) {
	f.Add("10%\r\x1b[2K\x1b[32mé\b\x1b]8;;a\x1b\\done\u009b\r\n", uint8(2))
	f.Fuzz(func(t *testing.T, raw string, chunk uint8) {
		whole := convert(t, raw, len(raw)+1)
		if text.Lines(whole) != whole {
			t.Errorf("the log can steer a terminal: %q", whole)
		}
		if split := convert(t, raw, int(chunk)+1); split != whole && len(raw) < maxLine {
			t.Errorf("in parts it gives %q, and whole %q", split, whole)
		}
	})
}
