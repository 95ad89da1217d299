package output

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestOutputKeepsItsStartAndItsEndHoweverItIsWritten(t *testing.T) {
	path := filepath.Join(t.TempDir(), "1")
	const width = 1000
	var all strings.Builder
	for i := range 7000 {
		fmt.Fprintf(&all, "%0*d\n", width-1, i)
	}
	rapid.Check(t, func(t *rapid.T) {
		defer os.Remove(path)
		printed := all.String()[:width*rapid.OneOf(rapid.IntRange(0, 7000), rapid.IntRange(2090, 2170)).Draw(t, "lines")]
		// Each piece is written by another daemon.
		for rest := printed; rest != ""; {
			n := min(len(rest), rapid.IntRange(50_000, 3<<20).Draw(t, "piece"))
			out, err := Record(path)
			if err != nil {
				t.Fatal(err)
			}
			if _, err := out.Write([]byte(rest[:n])); err != nil {
				t.Fatal(err)
			}
			out.Close()
			rest = rest[n:]
		}
		want := printed
		if len(printed) > HeadBytes+TailBytes {
			head, tail := printed[:HeadBytes/width*width], printed[len(printed)-TailBytes/width*width:]
			want = fmt.Sprintf("%s[… %d bytes of output were not kept …]\n%s", head, len(printed)-len(head)-len(tail), tail)
		}
		if got, err := ReadAll(path); got != want {
			t.Fatalf("got %d bytes, want %d: %v", len(got), len(want), err)
		}
		if info, err := os.Stat(path); err == nil && info.Size() > headerBytes+HeadBytes+ringBytes {
			t.Fatalf("the file has %d bytes", info.Size())
		}
	})
}

func TestAReaderThatFallsBehindIsToldWhatItMissed(t *testing.T) {
	path := filepath.Join(t.TempDir(), "1")
	recording, err := Record(path)
	if err != nil {
		t.Fatal(err)
	}
	defer recording.Close()
	transcript, q := Transcribe(path), Query{}
	read := func(printed string) Page {
		fmt.Fprint(recording, printed)
		s, err := transcript.Snapshot(make(chan struct{}), true)
		if err != nil {
			t.Fatal(err)
		}
		page, err := s.Page(q, nil)
		if err != nil {
			t.Fatal(err)
		}
		q.Since = &page.Cursor
		return page
	}
	line := strings.Repeat("x", 999) + "\n"
	for range 4 { // A reader that keeps up gets more than the recording keeps.
		if page := read(strings.Repeat(line, 1000)); page.Text != strings.Repeat(line, 1000) {
			t.Fatalf("got %d bytes", len(page.Text))
		}
	}
	kept := TailBytes / len(line)
	want := fmt.Sprintf(gapFormat, (3000-kept)*len(line)) + strings.Repeat(line, kept)
	if page := read(strings.Repeat(line, 3000) + "\x1b[3"); page.Text != want {
		t.Errorf("got %d bytes of %d, starting with %.60q", len(page.Text), len(want), page.Text)
	}
	if page := read("1mred\r\n10%\r20%"); page.Text != "red\n" || page.Unfinished != "20%" {
		t.Errorf("got %+v", page)
	}
}

// failing makes a recording's writes fail while do runs.
func failing(t *testing.T, r *Recording, do func()) {
	writable := r.file
	readOnly, err := os.Open(writable.Name())
	if err != nil {
		t.Fatal(err)
	}
	defer readOnly.Close()
	r.file = readOnly
	do()
	r.file = writable
}

func TestAFailedWriteLeavesAMarkAndTheRecordingGoesOn(t *testing.T) {
	mark := func(n int) string { return fmt.Sprintf(gapFormat, n) }
	for name, c := range map[string]struct {
		writes []string // One that starts with ! fails.
		want   string
	}{
		"in the middle": {[]string{"a\n", "!b\n", "!c\n", "d\n"}, "a\n" + mark(6) + "d\n"},
		"at the start":  {[]string{"!a\n", "b\n"}, mark(3) + "b\n"},
		"at the end":    {[]string{"a\nb", "!c\n"}, "a\nb\n" + mark(3)},
		"twice":         {[]string{"!a\n", "b\n", "!c\n", "d\n"}, mark(3) + "b\n" + mark(3) + "d\n"},
		"past the ring": {[]string{"a\n", "!" + strings.Repeat("x", 5<<20), "\nd\n"}, "a\n" + mark(5<<20+1) + "\nd\n"},
		"very often": {strings.Split(strings.Repeat("!a,b\n,", maxGaps+1), ","),
			mark(6) + "b\n" + strings.Repeat(mark(2)+"b\n", maxGaps-1)},
	} {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "1")
			r, err := Record(path)
			if err != nil {
				t.Fatal(err)
			}
			for _, data := range c.writes {
				if strings.HasPrefix(data, "!") {
					failing(t, r, func() { fmt.Fprint(r, data) })
				} else {
					fmt.Fprint(r, data)
				}
			}
			r.Close()
			if got, err := ReadAll(path); got != c.want {
				t.Errorf("got %.300q and %v, want %.300q", got, err, c.want)
			}
		})
	}
}

func TestARecordingOfAnEarlierReleaseGoesOn(t *testing.T) {
	path := filepath.Join(t.TempDir(), "1")
	if err := os.WriteFile(path, []byte("\x00\x00\x00\x00\x00\x00\x00\x04old\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	r, err := Record(path)
	if err != nil {
		t.Fatal(err)
	}
	fmt.Fprint(r, "new\n")
	r.Close()
	if got, err := ReadAll(path); got != "old\nnew\n" {
		t.Errorf("got %q and %v", got, err)
	}
}
