package task

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"

	"thole/internal/api"
	"thole/internal/proc"
	"thole/internal/rpc"
)

// openInput returns the standard input for a task on pipes. The caller must close the file. If the client passed its
// own standard input, the task gets that file, so input that the task does not read stays with the client.
func (r *run) openInput(ctx context.Context, wanted bool) (*os.File, error) {
	if !wanted {
		return os.Open(os.DevNull)
	}
	if own := rpc.TakeFile(ctx); own != nil {
		return own, nil
	}
	if err := os.WriteFile(filepath.Join(r.follower.dir, relayFile), nil, 0o600); err != nil {
		return nil, err
	}
	path := filepath.Join(r.follower.dir, "pipe0")
	if err := makePipe(path); err != nil {
		return nil, err
	}
	// The pipe is opened for reading too, so that the daemon can tell how much the task has left unread.
	relay, err := openPipe(path, unix.O_RDWR|unix.O_NONBLOCK)
	if err != nil {
		return nil, err
	}
	r.relay = relay
	return openPipe(path, unix.O_RDONLY)
}

// Input is [api.RunInput].
func (ts *Tasks) Input(ctx context.Context, call api.Call, p api.RunInputParams) (api.RunInputResult, error) {
	var result api.RunInputResult
	r := ts.running(p.ID)
	switch {
	case r == nil || r.follower == nil || r.follower.Key != p.Key:
		return result, fmt.Errorf("run %d takes no input from this caller; type in its pane", p.ID)
	case p.Suspend != nil:
		return result, r.suspend(*p.Suspend)
	case r.pipes != nil && r.relay == nil:
		return result, fmt.Errorf("run %d already has its input", p.ID)
	case r.pipes != nil && p.End:
		return result, errors.Join(r.relay.Close(), os.RemoveAll(filepath.Join(r.follower.dir, relayFile)))
	case r.pipes != nil:
		return r.feed(ctx, p.Data)
	case p.Resize != nil:
		return result, ts.opts.Panes.Resize(r.record().Pane, *p.Resize)
	}
	return result, ts.opts.Panes.Type(call.Caller, r.record().Pane, p.Data)
}

// suspend stops or continues the task's process group.
func (r *run) suspend(stop bool) error {
	pane, err := r.ts.opts.Panes.Get(r.record().Pane)
	if err != nil || pane.ExitCode != nil {
		return err
	}
	if stop { // A process group whose parent is in another Unix session would ignore SIGTSTP.
		return proc.Signal(-pane.PID, unix.SIGSTOP)
	}
	return proc.Signal(-pane.PID, unix.SIGCONT)
}

// feed writes to a task's standard input, and returns once the task has read it all or has ended.
func (r *run) feed(ctx context.Context, data []byte) (api.RunInputResult, error) {
	r.feeding.Lock()
	defer r.feeding.Unlock()
	written, _ := r.relay.Write(data) // It fails when the run ends.
	// The system does not signal that a pipe has become empty, so the pipe is polled.
	for pause, ended := 50*time.Microsecond, false; ; pause = min(2*pause, 50*time.Millisecond) {
		unread := unreadIn(r.relay)
		if unread == 0 || ended {
			return api.RunInputResult{Unread: len(data) - written + unread}, nil
		}
		select {
		case <-time.After(pause):
		case <-r.inputEnded:
			ended = true
		case <-ctx.Done():
			return api.RunInputResult{}, ctx.Err()
		}
	}
}

// closeRelay interrupts any call of feed, waits for it to return, and closes the task's input.
func (r *run) closeRelay() {
	close(r.inputEnded)
	_ = r.relay.SetWriteDeadline(time.Now()) // The caller may have closed it.
	r.feeding.Lock()
	defer r.feeding.Unlock()
	r.relay.Close()
}

func unreadIn(pipe *os.File) (n int) {
	raw, _ := pipe.SyscallConn()       // It fails only for a nil file.
	_ = raw.Control(func(fd uintptr) { // A closed file holds nothing.
		n, _ = unix.IoctlGetInt(int(fd), ioctlUnread)
	})
	return n
}
