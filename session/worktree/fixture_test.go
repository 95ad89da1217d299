package worktree

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"thole/internal/api"
	"thole/internal/store"
)

// TestMain keeps the developer's git settings out.
func TestMain(m *testing.M) {
	path := os.Getenv("PATH")
	os.Clearenv()
	for _, v := range []string{
		"PATH=" + path, "HOME=" + os.DevNull, "GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_CONFIG_NOSYSTEM=1", "GIT_EDITOR=true", "GIT_ALLOW_PROTOCOL=file",
		"GIT_AUTHOR_NAME=test", "GIT_AUTHOR_EMAIL=test@example.com", "GIT_COMMITTER_NAME=test", "GIT_COMMITTER_EMAIL=test@example.com",
		// A newer git repacks in the background, and would still be writing when the test's folder is removed.
		"GIT_CONFIG_PARAMETERS='maintenance.auto=false'",
	} {
		key, value, _ := strings.Cut(v, "=")
		if err := os.Setenv(key, value); err != nil {
			panic(err)
		}
	}
	m.Run()
}

// A fixture is the repository root/shop, which is pushed to root/origin.git.
type fixture struct {
	*testing.T
	*Worktrees
	root string
	main api.Session
	ids  atomic.Int64
}

func newFixture(t *testing.T) *fixture {
	t.Parallel()
	root, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	db, err := store.Open(t.Context(), filepath.Join(root, "db"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = db.Close() })
	dir := filepath.Join(root, "shop")
	f := &fixture{T: t, Worktrees: New(db, filepath.Join(root, "trash")), root: root,
		main: api.Session{Name: "shop", Dir: dir, Kind: api.KindMain, Project: api.Project{Name: "shop", Dir: dir}}}
	f.sh(root, `git init -q --bare --template= -b main origin.git; git init -q --template= -b main shop; cd shop
		printf '.env*\nnode_modules\nvendor/\n' >.gitignore; seq 20 >a; echo b >b
		git add .; git commit -qm first; git remote add origin $ROOT/origin.git; git push -qu origin main`)
	return f
}

// sh runs a script that has $ROOT, $MAIN and `commit FILE TEXT`, and returns its output.
func (f *fixture) sh(dir, script string) string {
	f.Helper()
	cmd := exec.Command("sh", "-ec", `commit() { echo "$2" >"$1"; git add "$1"; git commit -qm "$1: $2"; }`+"\n"+script)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "ROOT="+f.root, "MAIN="+f.main.Dir)
	out, err := cmd.CombinedOutput()
	if err != nil {
		f.Fatalf("%s\n%v: %s", script, err, out)
	}
	return strings.TrimSpace(string(out))
}

func (f *fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) equal(got, want any) {
	f.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		f.Errorf("-want +got:\n%s", diff)
	}
}

func (f *fixture) fails(err error, want string) {
	f.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		f.Errorf("got the error %v, want one with %q", err, want)
	}
}

func (f *fixture) spec(p api.NewSessionParams) Spec {
	return Spec{NewSessionParams: p, Source: f.main, Root: filepath.Join(f.root, "worktrees"), RunHooks: func(string) bool { return true }}
}

func (f *fixture) tryAdd(spec Spec) (s api.Session, err error) {
	err = f.Add(f.Context(), spec, func(a Added) error {
		s = f.session(spec.Name, a.Dir)
		return nil
	})
	return s, err
}

func (f *fixture) session(name, dir string) api.Session {
	return api.Session{ID: api.SessionID(f.ids.Add(1)), Name: name, Dir: dir, Kind: api.KindWorktree, Project: f.main.Project}
}

func (f *fixture) add(name string) api.Session {
	f.Helper()
	s, err := f.tryAdd(f.spec(api.NewSessionParams{Name: name}))
	f.must(err)
	return s
}

func (f *fixture) check(s api.Session) api.CloseCheck {
	f.Helper()
	check, err := Check(f.Context(), s)
	f.must(err)
	return check
}

func (f *fixture) prepare(s api.Session) *Entry {
	f.Helper()
	e := &Entry{ClosedSession: api.ClosedSession{Session: s, Closed: time.Now(), Expires: time.Now().Add(time.Hour)}}
	f.must(f.Prepare(f.Context(), e))
	return e
}

func (f *fixture) close(s api.Session) *Entry {
	f.Helper()
	e := f.prepare(s)
	_, err := f.Keep(f.Context(), e)
	f.must(err)
	return e
}

func (f *fixture) kept() []*Entry {
	f.Helper()
	entries, err := f.Kept(f.Context())
	f.must(err)
	return entries
}

// restore brings back a session as the store has it, after git has dropped all that it can.
func (f *fixture) restore(name string) []string {
	f.Helper()
	f.sh(f.main.Dir, `git worktree prune; git reflog expire --expire-unreachable=now --all; git gc -q --prune=now`)
	named, err := Named(f.kept(), name, api.Project{})
	f.must(err)
	notes, err := f.Restore(f.Context(), named[0])
	f.must(err)
	return notes
}

// state describes a worktree's files and all that git says of it.
func (f *fixture) state(s api.Session) string {
	f.Helper()
	return f.sh(s.Dir, `find . -type f ! -name .git -exec cksum {} + | sort; git status --porcelain=v2 --branch -uall
		git ls-files -v --stage; git reflog; git for-each-ref; git config --local --list | sort
		git reflog refs/heads/fix`)
}
