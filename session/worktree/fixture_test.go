package worktree

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/sys/unix"

	"thole/internal/api"
	"thole/internal/files"
	"thole/internal/store"
	"thole/internal/text"
	"thole/test/caseless"
)

// gitSettings stand in for the developer's own. They turn off work that no test looks at. A newer git
// would also repack in the background, and still be writing when the test's folder is removed.
const gitSettings = `[maintenance]
auto = false
[receive]
autoGC = false
[core]
fsync = none
[gc]
writeCommitGraph = false
[pack]
threads = 1
`

// templates is the folder that holds what each fixture starts from, by git's format for references.
var templates struct {
	dir string
	mu  sync.Mutex
}

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp(scratchRoot(), "thole-worktree")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	templates.dir = dir
	if err := os.WriteFile(dir+"/gitconfig", []byte(gitSettings), 0o600); err != nil {
		panic(err)
	}
	path := os.Getenv("PATH")
	os.Clearenv()
	for _, v := range []string{
		"PATH=" + path, "HOME=" + os.DevNull, "GIT_CONFIG_GLOBAL=" + dir + "/gitconfig", "GIT_CONFIG_NOSYSTEM=1", "GIT_EDITOR=true", "GIT_ALLOW_PROTOCOL=file",
		"GIT_AUTHOR_NAME=test", "GIT_AUTHOR_EMAIL=test@example.com", "GIT_COMMITTER_NAME=test", "GIT_COMMITTER_EMAIL=test@example.com",
		"GIT_DEFAULT_REF_FORMAT=files", "TMPDIR=" + dir,
	} {
		key, value, _ := strings.Cut(v, "=")
		if err := os.Setenv(key, value); err != nil {
			panic(err)
		}
	}
	m.Run()
}

// scratchRoot returns a folder in memory where the system has one that may hold programs, such as
// git's hooks. The tests then wait for no disk. Otherwise it returns "", for the usual temporary folder.
func scratchRoot() string {
	if caseless.Root != "" {
		return caseless.Root
	}
	const memory = "/dev/shm"
	probe, err := os.CreateTemp(memory, "thole-probe")
	if err != nil {
		return ""
	}
	defer os.Remove(probe.Name())
	if errors.Join(probe.Chmod(0o700), probe.Close(), unix.Access(probe.Name(), unix.X_OK)) != nil {
		return ""
	}
	return memory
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
	f := &fixture{T: t}
	var err error
	f.root, err = filepath.EvalSymlinks(t.TempDir())
	f.must(err)
	dir := filepath.Join(f.root, "shop")
	f.main = api.Session{Name: "shop", Dir: dir, Kind: api.KindMain, Project: api.Project{Name: "shop", Dir: dir}}

	template := f.template()
	f.must(os.CopyFS(f.root, os.DirFS(template)))
	config, err := os.ReadFile(dir + "/.git/config")
	f.must(err)
	// The quotes allow a # in the test's name.
	moved := strings.Replace(string(config), template+"/origin.git", `"`+f.root+`/origin.git"`, 1)
	f.must(os.WriteFile(dir+"/.git/config", []byte(moved), 0o600))

	db, err := store.Open(t.Context(), filepath.Join(f.root, "db"))
	f.must(err)
	t.Cleanup(func() { _ = db.Close() })
	f.Worktrees = New(db, filepath.Join(f.root, "trash"))
	return f
}

// template returns a folder with the two repositories and an empty store. It is built once, because
// copying it is much faster than running git and the migrations.
func (f *fixture) template() string {
	templates.mu.Lock()
	defer templates.mu.Unlock()
	dir := filepath.Join(templates.dir, os.Getenv("GIT_DEFAULT_REF_FORMAT"))
	if files.Exists(dir) {
		return dir
	}
	f.must(os.Mkdir(dir, 0o700))
	f.sh(dir, `git init -q --bare --template= -b main origin.git; git init -q --template= -b main shop; cd shop
		printf '.env*\nnode_modules\nvendor/\n' >.gitignore; seq 20 >a; echo b >b
		git add .; git commit -qm first; git remote add origin `+text.ShellWord(dir+"/origin.git")+`; git push -qu origin main`)
	db, err := store.Open(f.Context(), filepath.Join(dir, "db"))
	f.must(err)
	f.must(db.Close())
	return dir
}

// sh runs a script that has $ROOT, $MAIN and `commit FILE TEXT`, and returns its output.
func (f *fixture) sh(dir, script string) string {
	f.Helper()
	if script == "" {
		return ""
	}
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
	f.must(f.Prepare(e))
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
	entries, err := f.Kept()
	f.must(err)
	return entries
}

// restore brings back a session as the store has it, after git has dropped all that it can.
func (f *fixture) restore(name string) []string {
	f.Helper()
	f.sh(f.main.Dir, `git worktree prune; git -c gc.reflogExpireUnreachable=now gc -q --prune=now`)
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
