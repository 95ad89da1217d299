package review

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"thole/internal/api"
	"thole/internal/events"
)

// A fixture is one session, in root/shop, and its comments.
type fixture struct {
	*testing.T
	*Comments
	session api.Session
}

func newFixture(t *testing.T) *fixture {
	f := &fixture{T: t}
	root, err := filepath.EvalSymlinks(t.TempDir())
	f.must(err)
	f.Comments, f.session = New(root+"/comments", &events.Bus{}), api.Session{ID: 1, Dir: root + "/shop"}
	f.must(os.Mkdir(f.session.Dir, 0o700))
	f.must(os.Symlink("shop", root+"/link"))
	return f
}

func (f *fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

// send puts comments that are written as "ID PATH LINE TEXT". A path is relative to the session, and the id "-" is none.
func (f *fixture) send(moved bool, lines ...string) error {
	p := api.PutCommentsParams{Moved: moved}
	for _, line := range lines {
		var c api.Comment
		fields := strings.SplitN(line, " ", 4)
		c.ID, c.Path, c.Text = strings.Trim(fields[0], "-"), filepath.Join(f.session.Dir, fields[1]), fields[3]
		_, err := fmt.Sscan(fields[2], &c.StartLine)
		f.must(err)
		c.EndLine = c.StartLine + 1
		p.Comments = append(p.Comments, c)
	}
	_, err := f.put(f.session, p)
	return err
}

// expect compares what a new daemon would read with comments that are written as "PATH:LINES TEXT".
func (f *fixture) expect(want ...string) {
	f.Helper()
	comments, err := New(f.dir, f.bus).Of(f.session)
	f.must(err)
	if count := f.Count(f.session); count != len(want) {
		f.Errorf("the count is %d, want %d", count, len(want))
	}
	var got []string
	for _, c := range comments {
		path, err := filepath.Rel(f.session.Dir, c.Path)
		f.must(err)
		got = append(got, fmt.Sprintf("%s:%d-%d %s", path, c.StartLine, c.EndLine, c.Text))
	}
	if fmt.Sprintf("%q", got) != fmt.Sprintf("%q", want) {
		f.Errorf("got %q, want %q", got, want)
	}
}

func TestPut(t *testing.T) {
	const first = "b.go:5-6 first"
	for _, c := range []struct {
		name      string
		moved     bool
		put, want []string
		unchanged bool
	}{
		{name: "sorted by file and line", put: []string{"- b.go 10 z", "- b.go 2 y", "- a.go 9 x"}, want: []string{"a.go:9-10 x", "b.go:2-3 y", first, "b.go:10-11 z"}},
		{name: "two alike without ids", put: []string{"- b.go 5 first"}, want: []string{first, first}},
		{name: "edited", put: []string{"one b.go 5  second\r\n"}, want: []string{"b.go:5-6 second"}},
		{name: "emptied", put: []string{"one b.go 5  \n"}},
		{name: "repeated import", put: []string{"one b.go 5 first", "one b.go 5 first"}, want: []string{first}, unchanged: true},
		{name: "moved lines keep their text", moved: true, put: []string{"one other.go 8 stale"}, want: []string{"b.go:8-9 first"}},
		{name: "moved after it was sent", moved: true, put: []string{"gone b.go 8 sent"}, want: []string{first}, unchanged: true},
		{name: "through a link", put: []string{"- ../link/c.go 1 x"}, want: []string{first, "c.go:1-2 x"}},
		{name: "in a folder that is gone", put: []string{"- gone/c.go 1 x"}, want: []string{first, "gone/c.go:1-2 x"}},
		{name: "outside the session", put: []string{"- ../a.go 1 x"}, want: []string{"../a.go:1-2 x", first}},
	} {
		t.Run(c.name, func(t *testing.T) {
			f := newFixture(t)
			f.must(f.send(false, "one b.go 5 first"))
			published, cancel := f.bus.Subscribe()
			defer cancel()
			f.must(f.send(c.moved, c.put...))
			f.expect(c.want...)
			if unchanged := len(published) == 0; unchanged != c.unchanged {
				t.Errorf("%d events were published", len(published))
			}
		})
	}
}

func TestDeletingTheLastCommentLeavesNoFile(t *testing.T) {
	f := newFixture(t)
	f.must(f.send(false, "one a.go 1 x", "two a.go 3 y"))
	remove := func(ids ...string) {
		_, err := f.Delete(t.Context(), api.Call{Session: f.session}, api.DeleteCommentsParams{IDs: ids})
		f.must(err)
	}
	remove("one", "unknown")
	f.expect("a.go:3-4 y")
	remove("two")
	if _, err := os.Stat(f.file(1)); err == nil {
		t.Error("the file is still there")
	}
	f.must(f.Erase(1))
}

func TestACommentThatIsEditedWhileItIsSentStays(t *testing.T) {
	f := newFixture(t)
	f.must(f.send(false, "edited a.go 1 x", "moved a.go 3 y", "same a.go 5 z"))
	sent, err := f.Of(f.session)
	f.must(err)
	f.must(f.send(false, "edited a.go 1 x and more", "new a.go 7 z"))
	f.must(f.send(true, "moved a.go 4 y"))
	f.expect("a.go:1-2 x and more", "a.go:4-5 y", "a.go:5-6 z", "a.go:7-8 z")
	_, err = f.Delete(t.Context(), api.Call{Session: f.session}, api.DeleteCommentsParams{IfUnedited: sent})
	f.must(err)
	f.expect("a.go:1-2 x and more", "a.go:7-8 z")
}

func TestCommentsFollowARenamedFolder(t *testing.T) {
	f := newFixture(t)
	f.must(f.send(false, "- src/a.go 1 inside", "- ../shop.txt 1 outside"))
	f.session.Dir += "-renamed"
	f.expect("../shop.txt:1-2 outside", "src/a.go:1-2 inside")
}

func TestMove(t *testing.T) {
	f := newFixture(t)
	closed := f.session
	f.must(f.send(false, "one a.go 1 old"))
	f.must(f.Move(closed, closed))
	f.expect("a.go:1-2 old")

	f.session.ID = 2
	f.must(f.send(false, "two a.go 3 new"))
	f.must(f.Move(closed, f.session))
	f.expect("a.go:1-2 old", "a.go:3-4 new")
	f.session = closed
	f.expect()
}

func TestADamagedFileIsNamedAndNeverOverwritten(t *testing.T) {
	for _, damaged := range []string{"", `[{"id":"one","te`, `{}`, "\x00\x00"} {
		f := newFixture(t)
		f.must(f.send(false, "one a.go 1 x"))
		f.must(os.WriteFile(f.file(1), []byte(damaged), 0o600))
		_, reading := f.Of(f.session)
		for _, err := range []error{reading, f.send(false, "two a.go 2 y"), f.Move(f.session, api.Session{ID: 2})} {
			if err == nil || !strings.Contains(err.Error(), f.file(1)) {
				t.Errorf("with %q: got the error %v", damaged, err)
			}
		}
		if data, _ := os.ReadFile(f.file(1)); string(data) != damaged {
			t.Errorf("%q became %q", damaged, data)
		}
	}
}
