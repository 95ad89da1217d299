// Package harness runs the real programs for end-to-end tests, benchmarks and the demo, each time in
// a scratch home with an emptied environment.
package harness

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"time"

	"thole/internal/api"
	"thole/internal/client"
	"thole/internal/discovery"
	"thole/internal/environ"
	"thole/internal/home"
	"thole/internal/proc"
	"thole/internal/rpc"
	"thole/internal/text"
)

// Patience is the timeout of every wait. Only a failing test reaches it.
const Patience = 60 * time.Second

// T is the part of [testing.TB] that the harness needs, so that a program can stand in for a test.
type T interface {
	Helper()
	Cleanup(func())
	Errorf(format string, args ...any)
	Fatalf(format string, args ...any)
	Logf(format string, args ...any)
	Failed() bool
}

// Must fails the test on an error.
func Must(t T, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

// Root returns the top of the repository.
func Root() string { return root }

// root is the nearest folder with a go.mod, from where the program started.
var root = func() string {
	dir, _ := os.Getwd()
	for dir != filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			break
		}
		dir = filepath.Dir(dir)
	}
	return dir
}()

// build brings bin/ up to date, once for each test program. It is skipped when `make` has set THOLE_BIN.
var build = sync.OnceValues(func() (string, error) {
	if bin := os.Getenv("THOLE_BIN"); bin != "" {
		return bin, nil
	}
	cmd := exec.Command("make", "--silent", "programs")
	cmd.Dir = Root()
	if out, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building the programs: %w\n%s", err, out)
	}
	return filepath.Join(Root(), "bin"), nil
})

// Bin returns the folder that holds thole and tholed.
func Bin(t T) string {
	t.Helper()
	bin, err := build()
	Must(t, err)
	return bin
}

// A Home is a scratch HOME and THOLE_HOME. Its daemon starts on demand and ends with the test.
type Home struct {
	T T
	// Root holds HOME, THOLE_HOME and the test's projects. It is a real path.
	Root string
	// Dir is where commands run.
	Dir string
	// Env is the whole environment of commands.
	Env []string
}

// New makes a home whose login shell is /bin/sh, with this process's PATH after the programs.
func New(t T) *Home {
	t.Helper()
	root, err := os.MkdirTemp("/tmp", "th") // Short, as the path of a socket has to be.
	Must(t, err)
	root, err = filepath.EvalSymlinks(root)
	Must(t, err)
	path := Bin(t) + ":" + os.Getenv("PATH")
	h := &Home{T: t, Root: root, Dir: root, Env: []string{
		"HOME=" + root + "/home", "THOLE_HOME=" + root + "/thole", "PATH=" + path, "SHELL=/bin/sh",
		"LANG=C.UTF-8", "TERM=xterm-256color", "DBUS_SESSION_BUS_ADDRESS=unix:path=" + root + "/bus",
	}}
	t.Cleanup(h.remove)
	h.Write("home/.profile", "export PATH="+text.ShellWord(path)+"\n")
	h.Write("home/.gitconfig", "[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n")
	h.Configure("")
	return h
}

// Configure writes config.toml, with the test's shell and then the settings.
func (h *Home) Configure(settings string) {
	h.Write(h.Root+"/thole/config/config.toml", "shell = \"/bin/sh\"\n"+settings)
}

// In returns the home with another working directory, which may be relative to the present one.
func (h *Home) In(dir string) *Home {
	c := *h
	c.Dir = h.Path(dir)
	return &c
}

// With returns the home with more variables, written NAME=value.
func (h *Home) With(env ...string) *Home {
	c := *h
	c.Env = append(append([]string{}, h.Env...), env...)
	return &c
}

// For returns the home for use in a subtest.
func (h *Home) For(t T) *Home {
	c := *h
	c.T = t
	return &c
}

// AsAgent returns the home with the environment that Claude Code gives its shell.
func (h *Home) AsAgent() *Home { return h.With("CLAUDECODE=1") }

// Path makes a path absolute, from the working directory.
func (h *Home) Path(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(h.Dir, path)
}

// Write writes a file and its folders, and returns its path. One that starts with #! is executable.
func (h *Home) Write(path, content string) string {
	h.T.Helper()
	mode := os.FileMode(0o644)
	if strings.HasPrefix(content, "#!") {
		mode = 0o755
	}
	Must(h.T, os.MkdirAll(filepath.Dir(h.Path(path)), 0o755))
	// A process forked during the write would hold the file open, so that it could not be run.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	Must(h.T, os.WriteFile(h.Path(path), []byte(content), mode))
	return h.Path(path)
}

// Read returns a file's text.
func (h *Home) Read(path string) string {
	h.T.Helper()
	data, err := os.ReadFile(h.Path(path))
	Must(h.T, err)
	return string(data)
}

// Repo makes a git repository with the files in one commit, and returns the home inside it.
func (h *Home) Repo(dir string, files map[string]string) *Home {
	h.T.Helper()
	repo := h.In(dir)
	Must(h.T, os.MkdirAll(repo.Dir, 0o755))
	for name, content := range files {
		repo.Write(name, content)
	}
	repo.Git("init", "-q")
	repo.Git("add", "-A")
	repo.Git("commit", "-q", "--allow-empty", "-m", "Start")
	return repo
}

// Dialer reaches the home's daemon as a command run here would. It cannot start one.
func (h *Home) Dialer() client.Dialer {
	return client.Dialer{Home: home.At(environ.Get(h.Env, "THOLE_HOME")), Dir: h.Dir, Env: h.Env}
}

// Call calls a method of the running daemon as a command run here would.
func Call[P, R any](h *Home, method api.Method[P, R], params P) (result R, err error) {
	ctx, cancel := context.WithTimeout(context.Background(), Patience)
	defer cancel()
	conn, err := h.Dialer().Dial(ctx, api.ConnControl)
	if err != nil {
		return result, err
	}
	defer conn.Close()
	return client.Call(ctx, conn, method, params)
}

// MustCall is [Call] for a call that has to succeed.
func MustCall[P, R any](h *Home, method api.Method[P, R], params P) R {
	h.T.Helper()
	result, err := Call(h, method, params)
	Must(h.T, err)
	return result
}

func (h *Home) remove() {
	h.Dir = "/"
	if stopped := h.Run("daemon", "stop", "--force"); stopped.Code != 0 && stopped.Code != int(api.CodeUnavailable) {
		h.T.Errorf("stopping the daemon: %s", stopped.Stderr)
		if record, err := discovery.ReadRecord(h.Dialer().Home); err == nil && proc.Alive(record.PID) {
			_ = proc.Signal(record.PID, syscall.SIGTERM)
		}
	}
	crash, _ := os.ReadFile(h.Root + "/thole/data/logs/crash.log")
	if len(crash) > 0 {
		h.T.Errorf("the daemon crashed:\n%s", text.Head(string(crash), 8000))
	}
	log, _ := os.ReadFile(h.Root + "/thole/data/logs/tholed.log") // There is none if no daemon started.
	if _, stack, found := strings.Cut(string(log), rpc.PanicMessage); found {
		h.T.Errorf("the daemon recovered from a panic:\n%s", text.Head(stack, 8000))
	}
	if len(log) > 0 && h.T.Failed() {
		h.T.Logf("the daemon's log:\n%s", text.Tail(string(log), 4000))
	}
	// A process that has been told to end may still be writing its last file.
	Await(h.T, "the scratch home to be removed", func() error { return os.RemoveAll(h.Root) })
}

// Await waits until check returns nil. If that never happens, it fails the test with the last error.
func Await(t T, what string, check func() error) {
	t.Helper()
	end := time.Now().Add(Patience)
	for pause := time.Millisecond; ; pause = min(2*pause, 50*time.Millisecond) {
		err := check()
		if err == nil {
			return
		}
		if time.Now().After(end) {
			t.Fatalf("gave up waiting for %s: %v", what, err)
		}
		<-time.After(pause)
	}
}

// Until is [Await] for a condition with nothing to report.
func Until(t T, what string, holds func() bool) {
	t.Helper()
	Await(t, what, func() error {
		if holds() {
			return nil
		}
		return errors.New("it never came about")
	})
}

// Contains fails the test unless s has each of the parts.
func Contains(t T, s string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(s, part) {
			t.Errorf("%q is missing from:\n%s", part, s)
		}
	}
}

// Lacks fails the test if s has any of the parts.
func Lacks(t T, s string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(s, part) {
			t.Errorf("%q must not be in:\n%s", part, s)
		}
	}
}
