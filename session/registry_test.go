package session

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"thole/internal/api"
	"thole/internal/events"
	"thole/internal/store"
	"thole/internal/watch"
)

// A fixture has the sessions 1 in the repository root/shop, 2 in its worktree root/fix, and 3 in the plain folder root/notes.
type fixture struct {
	*testing.T
	*Registry
	root string
}

func newFixture(t *testing.T) *fixture {
	t.Parallel()
	f := &fixture{T: t}
	var err error
	f.root, err = filepath.EvalSymlinks(t.TempDir())
	f.must(err)
	f.sh(`mkdir -p notes/drafts shop/src; git init -q --template= shop; cd shop; git commit -q --allow-empty -m first; git worktree add -q ../fix`)
	db, err := store.Open(t.Context(), f.root+"/db")
	f.must(err)
	watcher := watch.New()
	t.Cleanup(func() { _, _ = watcher.Close(), db.Close() })
	f.Registry, err = Load(t.Context(), db, &events.Bus{}, watcher, slog.Default())
	f.must(err)
	for _, dir := range []string{"shop", "fix", "notes"} {
		f.sessionFor(dir)
	}
	return f
}

func (f *fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) sh(script string) {
	f.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir, cmd.Env = f.root, []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1",
		"GIT_CONFIG_PARAMETERS='user.name=test' 'user.email=test@example.com' 'maintenance.auto=false'"}
	if out, err := cmd.CombinedOutput(); err != nil {
		f.Fatalf("%s: %v: %s", script, err, out)
	}
}

// describe writes a session as "ID KIND PROJECT/NAME in DIR".
func (f *fixture) describe(s api.Session) string {
	return fmt.Sprintf("%d %s %s/%s in %s", s.ID, s.Kind, s.Project.Name, s.Name, strings.TrimPrefix(s.Dir, f.root+"/"))
}

func (f *fixture) sessionFor(path string) string {
	f.Helper()
	s, err := f.ForDir(f.Context(), filepath.Join(f.root, path))
	f.must(err)
	return f.describe(s)
}

func TestWhichSessionAPathGets(t *testing.T) {
	for _, c := range []struct {
		name, before, path, want string
		// replaced says that the approvals of a session are dropped.
		replaced bool
	}{
		{name: "a folder of a checkout", path: "shop/src", want: "1 main shop/shop in shop"},
		{name: "a file", before: "touch fix/a", path: "fix/a", want: "2 worktree shop/fix in fix"},
		{name: "a link", before: "ln -s shop/src link", path: "link", want: "1 main shop/shop in shop"},
		{name: "below a plain folder", path: "notes/drafts", want: "3 folder notes/notes in notes"},
		{name: "a nested repository", before: "git init -q shop/src", path: "shop/src", want: "4 main src/src in shop/src"},
		{name: "a name that is taken", before: "git -C shop worktree add -q --detach ../more/fix", path: "more/fix", want: "4 worktree shop/fix-2 in more/fix"},
		{name: "a name that is not allowed", before: "mkdir ./-a:b", path: "-a:b", want: "4 folder -a:b/a-b in -a:b"},
		{name: "a renamed project", before: "mv shop store", path: "store", want: "1 main store/store in store"},
		{name: "the worktree of a renamed project", before: "mv shop store", path: "fix", want: "2 worktree store/fix in fix"},
		{name: "a moved worktree", before: "git -C shop worktree move ../fix ../moved", path: "moved", want: "2 worktree shop/moved in moved"},
		{name: "git init", before: "git init -q notes", path: "notes", want: "3 main notes/notes in notes", replaced: true},
		{name: "a clone into the emptied folder", before: "rmdir notes/drafts; git clone -q shop notes", path: "notes", want: "4 main notes/notes in notes", replaced: true},
		{name: "a replaced folder", before: "mkdir new; rm -r notes; mv new notes", path: "notes", want: "4 folder notes/notes in notes", replaced: true},
	} {
		t.Run(c.name, func(t *testing.T) {
			f := newFixture(t)
			replaced := false
			f.replaced = func(api.Session) { replaced = true }
			f.sh(c.before)
			if got := f.sessionFor(c.path); got != c.want || replaced != c.replaced {
				t.Errorf("got %q and replaced=%v, want %q and %v", got, replaced, c.want, c.replaced)
			}
		})
	}
}

func TestFind(t *testing.T) {
	f := newFixture(t)
	f.sh("mkdir -p more/fix")
	f.sessionFor("more/fix")
	for ref, want := range map[string]string{
		"notes":              "3 folder",
		"shop/fix":           "2 worktree",
		f.root + "/shop/src": "1 main",
		"fix":                "is ambiguous",
		"drafts":             "no session is called",
		f.root + "/gone":     "is gone",
	} {
		s, err := f.Find(t.Context(), ref)
		got := f.describe(s)
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, want) {
			t.Errorf("%s: got %q, want %q in it", ref, got, want)
		}
	}
}

func TestOwnerStopsAtTheHomeFolder(t *testing.T) {
	r := &Registry{userHome: "/home/u", byID: map[api.SessionID]api.Session{}, byDir: map[string]api.SessionID{}, bus: &events.Bus{}}
	for i, dir := range []string{"/", "/home/u", "/home/u/notes"} {
		r.putLocked(api.Session{ID: api.SessionID(i + 1), Dir: dir}, api.EventSessionOpened)
	}
	for _, c := range []struct{ path, top, want string }{
		{"/home/u", "", "/home/u"},
		{"/home/u/other", "", ""},
		{"/etc", "", ""},
		{"/home/u/notes/a/b", "", "/home/u/notes"},
		{"/home/u/notes/a", "/home/u", "/home/u/notes"}, // The home folder is a repository of dotfiles.
		{"/home/u/notes/repo/a", "/home/u/notes/repo", ""},
	} {
		if s, _ := r.Owner(c.path, c.top); s.Dir != c.want {
			t.Errorf("%s in %q: got %q, want %q", c.path, c.top, s.Dir, c.want)
		}
	}
}

func TestARenameIsReportedAndStored(t *testing.T) {
	f := newFixture(t)
	var moved []string
	f.moved = func(_ context.Context, was api.Session) error {
		moved = append(moved, f.describe(was))
		return nil
	}
	f.sh("mv shop store")
	f.VerifyAll(t.Context())
	if want := []string{"1 main shop/shop in shop"}; !slices.Equal(moved, want) {
		t.Errorf("got the moves %q, want %q", moved, want)
	}
	_, _, err := f.remove(t.Context(), 3)
	f.must(err)
	next, err := Load(t.Context(), f.db, f.bus, f.watcher, f.log)
	f.must(err)
	if got, want := next.All(), f.All(); len(got) != 2 || !slices.Equal(got, want) {
		t.Errorf("the next daemon has %v, want %v", got, want)
	}
}
