package shellenv

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"time"

	"thole/internal/environ"
	"thole/internal/files"
)

const (
	// After a failed reading, the delay before the next starts at firstRetry and doubles up to lastRetry.
	firstRetry = time.Second
	lastRetry  = 10 * time.Minute
	// patience is how long a caller waits for a new reading when there is an earlier one to use.
	patience = 5 * time.Second
)

// A Login is the user's shell and its environment. The shell is read when it is first needed. It is read again
// only if that failed, or if the user's variables have changed in a way that the profile may care about.
type Login struct {
	// Shell returns the path of the user's shell.
	Shell func() string
	ctx   context.Context
	log   *slog.Logger

	mu      sync.Mutex
	desktop desktop
	last    *reading
	// running is closed when the reading that is under way ends. It is nil if there is none.
	running      chan struct{}
	runningSince time.Time
	// due is when the next reading should start. It is zero if none is needed.
	due        time.Time
	retryDelay time.Duration
}

// A reading is the result of one look at the login shell.
type reading struct {
	// given is what the shell inherited, and env is what it made of that.
	given, env []string
	// err is set if the interactive shell failed. empty is set if a plain login shell then failed too.
	err   error
	empty bool
	took  time.Duration
}

// New returns the Login for shell, or for the account's shell if shell is empty. The shell inherits only base,
// as changed by [Login.Refresh]. When ctx ends, so does any shell that is being read.
func New(ctx context.Context, log *slog.Logger, shell string, base []string) *Login {
	return &Login{ctx: ctx, log: log, desktop: desktop{env: base}, due: time.Now(), Shell: sync.OnceValue(func() string {
		if shell == "" {
			shell = accountShell(ctx)
		}
		if !filepath.IsAbs(shell) {
			return "/bin/sh"
		}
		return shell
	})}
}

// Close waits for any shell that is being read. Call it once the context has ended.
func (l *Login) Close() error {
	l.mu.Lock()
	running := l.running
	l.mu.Unlock()
	if running != nil {
		<-running
	}
	return nil
}

// Env returns a copy of the login shell's environment, with the user's present variables.
func (l *Login) Env() []string {
	r := l.read()
	env, present := slices.Clone(r.env), l.Desktop()
	for _, name := range environ.Refreshed() {
		value := environ.Get(present, name)
		own := environ.Get(env, name)
		if !r.sets(name) || value != "" && isGone(name, own) {
			env = with(env, name, value)
		}
	}
	if !files.IsDir(environ.Get(env, "TMPDIR")) {
		env = Without(env, "TMPDIR")
	}
	if environ.Get(env, "LANG")+environ.Get(env, "LC_CTYPE")+environ.Get(env, "LC_ALL") == "" {
		env = with(env, "LANG", utf8Locale(runtime.GOOS))
	}
	return env
}

// utf8Locale returns a UTF-8 locale that every installation of the system has.
func utf8Locale(system string) string {
	if system == "darwin" {
		return "en_US.UTF-8"
	}
	return "C.UTF-8"
}

// Problem says why the login shell's environment is missing or incomplete, or is nil.
func (l *Login) Problem() error { return l.read().err }

// Desktop returns the user's present variables, without what the profile makes of them.
func (l *Login) Desktop() []string {
	l.mu.Lock()
	d := l.desktop
	l.mu.Unlock()
	return d.present()
}

// WouldRefresh reports whether [Login.Refresh] has anything to do.
func (l *Login) WouldRefresh(client []string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return len(l.desktop.changes(client)) > 0 || l.last != nil && l.last.empty
}

// Refresh takes the variables of [environ.Refreshed] from the environment of one of the user's own clients.
func (l *Login) Refresh(client []string) {
	client = slices.DeleteFunc(slices.Clone(client), isAbandonedSocket)
	l.mu.Lock()
	defer l.mu.Unlock()
	changed := l.desktop.changes(client)
	l.desktop = l.desktop.with(client, changed)
	// A profile may set a variable only where it is missing, as many do to start an ssh agent. And the user
	// may just have mended a profile that failed.
	if l.last != nil && (l.last.empty || slices.ContainsFunc(changed, l.last.sets)) {
		l.due = time.Now()
	}
}

// sets reports whether the profile set or removed a variable.
func (r *reading) sets(name string) bool {
	return environ.Get(r.env, name) != environ.Get(r.given, name)
}

// read returns the latest reading, and first starts a new one if that is due.
func (l *Login) read() *reading {
	l.mu.Lock()
	if l.running == nil && !l.due.IsZero() && !time.Now().Before(l.due) {
		l.running, l.runningSince, l.due = make(chan struct{}), time.Now(), time.Time{}
		go l.readAgain()
	}
	last, running, since := l.last, l.running, l.runningSince
	l.mu.Unlock()
	// A profile that hangs must not hold up every call.
	if running == nil || last != nil && last.took > patience {
		return last
	}
	var giveUp <-chan time.Time
	if last != nil {
		giveUp = time.After(patience - time.Since(since))
	}
	select {
	case <-running:
	case <-giveUp:
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.last
}

// readAgain reads the shell, stores the result, and decides when the next reading is due. A failure does not replace a
// reading that succeeded.
func (l *Login) readAgain() {
	r := l.readShell()
	present := l.Desktop()
	l.mu.Lock()
	defer l.mu.Unlock()
	if r.err != nil {
		l.retryDelay = min(max(2*l.retryDelay, firstRetry), lastRetry)
		l.due = time.Now().Add(l.retryDelay)
	}
	for _, name := range environ.Refreshed() {
		if r.sets(name) && environ.Get(present, name) != environ.Get(r.given, name) {
			l.due = time.Now() // A client changed it while the shell ran.
		}
	}
	if r.err != nil && l.last != nil && l.last.err == nil {
		kept := *l.last
		kept.took = r.took
		r = &kept
	}
	l.last = r
	close(l.running)
	l.running = nil
}

func (l *Login) readShell() *reading {
	began := time.Now()
	r := &reading{given: append(l.Desktop(), "SHELL="+l.Shell(), "PATH="+environ.SystemPath), empty: true}
	r.env = r.given
	// Many people set PATH only for interactive shells, but some profiles hang in an interactive shell.
	for _, flags := range [][]string{{"-l", "-i"}, {"-l"}} {
		env, err := readEnv(l.ctx, l.Shell(), flags, r.given)
		if err == nil {
			r.env, r.empty = env, false
			break
		}
		r.err = err
		l.log.Warn("the login shell gave no environment", "shell", l.Shell(), "flags", flags, "error", err)
	}
	r.took = time.Since(began)
	return r
}

// isGone reports whether a variable names a file or folder that no longer exists.
func isGone(name, value string) bool {
	if !filepath.IsAbs(value) || !slices.Contains([]string{"TMPDIR", "XDG_RUNTIME_DIR", "XAUTHORITY", "SSH_AUTH_SOCK"}, name) {
		return false
	}
	_, err := os.Stat(value)
	return errors.Is(err, os.ErrNotExist)
}
