package client

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"thole/internal/api"
	"thole/internal/discovery"
	"thole/internal/environ"
	"thole/internal/home"
)

const (
	startLimit = 30 * time.Second
	lockRetry  = 5 * time.Millisecond
)

// start brings up a daemon and connects to it. A lock makes sure that only one client at a time tries.
func (d Dialer) start(ctx context.Context, kind api.ConnKind) (*Conn, error) {
	turn, err := d.takeTurn(ctx)
	if err != nil {
		return nil, err
	}
	defer turn.Close()
	conn, _, err := d.startInTurn(ctx, kind)
	return conn, err
}

var errTooSlow = api.Errorf(api.CodeUnavailable, "the daemon did not start within %v; see `thole doctor`", startLimit)

// takeTurn keeps other clients from starting a daemon, until the result is closed.
func (d Dialer) takeTurn(ctx context.Context) (io.Closer, error) {
	ctx, cancel := context.WithTimeout(ctx, startLimit)
	defer cancel()
	if err := d.Home.MakeRuntime(); err != nil {
		return nil, err
	}
	turn := discovery.StartLock(d.Home)
	if _, err := turn.TryLockContext(ctx, lockRetry); err != nil {
		return nil, errors.Join(errTooSlow, err)
	}
	return turn, nil
}

// startInTurn connects to the daemon, and reports whether it had to start one.
func (d Dialer) startInTurn(ctx context.Context, kind api.ConnKind) (_ *Conn, started bool, _ error) {
	ctx, cancel := context.WithTimeout(ctx, startLimit)
	defer cancel()
	for {
		conn, err := d.dial(ctx, kind)
		if _, old := errors.AsType[oldDaemon](err); !errors.Is(err, ErrNoDaemon) && (!old || started) {
			return conn, started, err
		}
		if started {
			return nil, started, api.Errorf(api.CodeUnavailable, "the daemon ended as soon as it had started; run tholed by hand to see why")
		}
		err = d.spawn(ctx)
		if err == nil {
			started = true
			continue
		}
		if !errors.Is(err, discovery.ErrLocked) {
			return nil, started, err
		}
		// Another daemon is just starting, or just ending.
		select {
		case <-ctx.Done():
			return nil, started, errTooSlow
		case <-time.After(4 * lockRetry):
		}
	}
}

// spawn runs tholed, and returns once the daemon listens. The daemon signals that by closing its output.
func (d Dialer) spawn(ctx context.Context) error {
	program, err := DaemonProgram()
	if err != nil {
		return err
	}
	// The daemon must not keep this process's inherited files open, such as a pipe that a script waits on.
	for fd := 3; fd < 256; fd++ {
		syscall.CloseOnExec(fd)
	}
	// The shell leaves the daemon an orphan, out of reach of an agent that ends its own descendants.
	cmd := exec.CommandContext(ctx, "/bin/sh", "-c", `"$0" --detach &`, program)
	cmd.Dir = "/"
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Env = append(environ.Desktop(d.Home.Root), environ.Inherit("XDG_CONFIG_HOME", "XDG_DATA_HOME")...)
	cmd.Env = append(cmd.Env, "PATH="+strings.TrimPrefix(os.Getenv("PATH")+":"+environ.SystemPath, ":"))
	cmd.WaitDelay = startLimit
	out, err := cmd.CombinedOutput()
	said := strings.TrimPrefix(strings.TrimSpace(string(out)), "tholed: ")
	switch {
	case said == discovery.ErrLocked.Error():
		return discovery.ErrLocked
	case said != "":
		return api.Errorf(api.CodeUnavailable, "the daemon cannot start: %s", said)
	case err != nil:
		return api.Errorf(api.CodeUnavailable, "starting the daemon: %v", err)
	}
	return nil
}

// DaemonProgram returns the path of the tholed that belongs to this program.
func DaemonProgram() (string, error) {
	program, err := home.Beside("tholed")
	if err == nil {
		_, err = os.Stat(program)
	}
	if err != nil {
		return "", api.Errorf(api.CodeUnavailable, "tholed must be installed beside thole: %v", err)
	}
	return program, nil
}

// AwaitExit returns once the daemon with this process id has released its lock.
func (d Dialer) AwaitExit(ctx context.Context, pid int) error {
	ctx, cancel := context.WithTimeout(ctx, startLimit)
	defer cancel()
	lock := discovery.DaemonLock(d.Home)
	defer lock.Close()
	for {
		if record, err := discovery.ReadRecord(d.Home); err == nil && record.PID != pid {
			return nil // Its successor is already there.
		}
		if free, err := lock.TryRLock(); free || err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("the daemon (process %d) has not ended: %w", pid, ctx.Err())
		case <-time.After(lockRetry):
		}
	}
}
