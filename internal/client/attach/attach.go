// Package attach owns the terminal's end of an attachment: raw mode, the detach key, focus reports,
// and carrying on across a restart of the daemon.
package attach

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/term"

	"thole/internal/api"
	"thole/internal/client"
)

// If the daemon goes away, an attachment redials after each redialPause, for up to redialLimit.
const (
	redialLimit = 30 * time.Second
	redialPause = 20 * time.Millisecond
	// An attachment waits for an offline host without a time limit, and tries again after each offlinePause.
	offlinePause = 200 * time.Millisecond
)

// askColors asks the terminal for its colours. Some terminals never answer, so answerLimit bounds the wait.
const (
	askColors   = "\x1b]10;?\x1b\\\x1b]11;?\x1b\\"
	answerLimit = 250 * time.Millisecond
)

// A Dial opens a stream of the kind [api.ConnAttach] to a host, or to this machine if host is empty.
type Dial func(ctx context.Context, host string) (io.Reader, io.WriteCloser, error)

// Options say what to attach to, and where.
type Options struct {
	api.PaneRef
	Dial    Dial
	In, Out *os.File
	// Embedded is for an editor's terminal, which has no detach key and may be hidden.
	Embedded  bool
	DetachKey api.DetachKey
	// Calls calls [api.TerminalCalls]. It is nil if no user is at the terminal.
	Calls func(ctx context.Context, params api.CallsParams, each func(api.AttentionCalls)) error
}

type attachment struct {
	Options
	started time.Time
	stop    context.CancelFunc
	// keysEnded receives the reason why readKeys returned. It does so before stop is called.
	keysEnded chan api.EndReason
	exitCode  int
	// next is the pane that the daemon has switched the terminal to.
	next api.PaneRef
	// painted says that the terminal shows the present pane, and fullScreen that its program is on the alternate screen.
	painted    bool
	fullScreen atomic.Bool
	held       heldMark
	ledger     ledger

	alerter alerter
	// lastCalls may be read once following is done.
	following sync.WaitGroup
	lastCalls api.AttentionCalls

	// restore undoes raw mode. It is nil until the daemon has first painted.
	restore func()
	undo    []byte
	// answered gets a value when the terminal has reported its colours.
	answered chan struct{}

	// sending orders the frames to the daemon. While no daemon is connected, they collect in unsent.
	sending sync.Mutex
	daemon  io.Writer
	unsent  []byte
	offline bool
	// reported is the last frame of each kind that describes the terminal, for the next daemon.
	reported map[api.Frame][]byte
}

// An End says why an attachment ended.
type End struct {
	api.AttachEnd
	// Advice says what still needs the user, if anything does.
	Advice string
}

// Run shows the pane until it ends, the user detaches, the terminal closes or ctx ends. It leaves a
// goroutine reading In, so the program should exit afterwards.
func Run(ctx context.Context, opts Options) (end End, err error) {
	ctx, stop := signal.NotifyContext(ctx, syscall.SIGHUP, syscall.SIGTERM, syscall.SIGINT)
	defer stop()
	a := &attachment{Options: opts, stop: stop, started: time.Now(), alerter: alerter{out: opts.Out},
		keysEnded: make(chan api.EndReason, 1), answered: make(chan struct{}, 1), reported: map[api.Frame][]byte{}}
	a.ledger = a.openLedger()
	for {
		err = a.show(ctx)
		a.ledger.note(a.PaneRef, a.held.mark)
		if a.painted {
			a.alerter.leavePane(a.undo)
		}
		if !errors.Is(err, errSwitched) {
			break
		}
		a.sending.Lock()
		a.PaneRef, a.undo, a.painted, a.held = a.next, nil, false, heldMark{}
		a.sending.Unlock()
	}
	end.Reason, end.PaneRef, end.ExitCode = api.EndExited, a.PaneRef, a.exitCode
	select {
	case end.Reason = <-a.keysEnded:
	default:
		if ctx.Err() != nil {
			end.Reason = api.EndClosed
		}
	}
	stop()
	a.following.Wait()
	end.Advice = a.lastCalls.Advice
	if a.restore != nil {
		if a.Calls != nil {
			a.alerter.call("", nil)
			_, _ = a.Out.WriteString(restoreTitle) // the terminal may be gone
		}
		a.restore()
	}
	return end, err
}

// errSwitched ends the showing of one pane, so that the next one is shown.
var errSwitched = errors.New("the terminal was switched to another pane")

// show shows one pane. It reconnects whenever the daemon restarts or the link to the host drops.
func (a *attachment) show(ctx context.Context) error {
	for lost := time.Now(); ; {
		in, out, err := a.Dial(ctx, a.Host)
		offline := a.Host != "" && api.CodeOf(err) == api.CodeUnavailable && !errors.Is(err, client.ErrNoDaemon)
		if offline {
			lost = time.Now()
		} else if err == nil {
			err, lost = a.serve(ctx, in, out), time.Now()
		}
		switch {
		case ctx.Err() != nil:
			return nil //nolint:nilerr // The attachment was ended on purpose, which is what broke the stream.
		case err == nil, a.restore == nil, api.CodeOf(err) != api.CodeUnavailable, time.Since(lost) > redialLimit:
			return err
		}
		if offline {
			a.goOffline()
			time.Sleep(offlinePause)
		} else {
			time.Sleep(redialPause)
		}
	}
}

// goOffline shows on the top row that the host is offline, and drops keys until the next paint. If they were sent
// minutes later, they might answer a question that the user has not seen.
func (a *attachment) goOffline() {
	a.sending.Lock()
	defer a.sending.Unlock()
	if !a.offline {
		_, _ = fmt.Fprintf(&a.alerter, "\x18\x1b7\x1b[H\x1b[0;7m %s is offline; this resumes by itself, and keys are dropped until then \x1b8", a.Host)
	}
	a.offline = true
}

func (a *attachment) serve(ctx context.Context, in io.Reader, out io.WriteCloser) error {
	defer a.connect(nil)
	defer out.Close()
	defer context.AfterFunc(ctx, func() { out.Close() })()
	again := a.painted
	open := api.Attach{PaneTarget: api.PaneTarget{Pane: a.Pane}, Size: a.size(), Again: again, Seen: !a.Embedded && !again,
		Plain: !a.Embedded, Held: a.held.mark}
	if !again {
		open.Held = new(a.ledger.mark(a.PaneRef))
	}
	a.held = heldMark{mark: a.held.mark} // The last daemon may have left a piece unfinished.
	if api.WriteFrame(out, api.FrameOpen, open) != nil {
		return errLost
	}
	connected := false
	var screen io.Writer = a.Out
	if a.Calls != nil {
		screen = &a.alerter
	} else if a.Embedded {
		screen = &paced{out: a.Out}
	}
	return receive(in, func(kind api.Frame, payload []byte) (err error) {
		switch kind {
		case api.FrameHeld:
			a.held.expect(payload)
		case api.FrameOutput:
			err = a.held.show(screen, payload)
			a.painted = a.painted || a.held.next == nil
		case api.FrameUndo:
			a.undo = append(a.undo[:0], payload...)
			a.fullScreen.Store(bytes.Contains(payload, []byte("?1049l")))
			if a.restore == nil {
				err = a.takeTerminal(ctx)
			}
			if !connected {
				connected = true
				a.connect(out)
			}
		case api.FrameSwitch:
			err = a.switchTo(payload)
		case api.FrameExit:
			err = json.Unmarshal(payload, &a.exitCode)
		}
		return err
	})
}

// switchTo notes the next pane. A host can name only its own panes.
func (a *attachment) switchTo(payload []byte) error {
	a.next = api.PaneRef{}
	if err := json.Unmarshal(payload, &a.next); err != nil {
		return err
	}
	if a.Host != "" && a.next.Host != "" {
		return fmt.Errorf("a pane on %s cannot switch this terminal to another host; attach from here", a.Host)
	}
	a.next.Host = cmp.Or(a.Host, a.next.Host)
	return errSwitched
}

// takeTerminal switches to raw mode. It is called only once the daemon has agreed, so that Ctrl-C still works while an approval is awaited.
func (a *attachment) takeTerminal(ctx context.Context) error {
	fd := int(a.In.Fd())
	a.restore = func() {}
	if term.IsTerminal(fd) {
		cooked, err := term.MakeRaw(fd)
		if err != nil {
			return err
		}
		_, _ = a.Out.WriteString(askColors) // the next write reports a closed terminal
		timeout := time.After(answerLimit)
		a.restore = func() {
			select { // Without this wait, the terminal's answer to askColors would be typed into the user's shell
			case <-a.answered:
			case <-timeout:
			}
			_ = term.Restore(fd, cooked)
		}
	}
	resized := make(chan os.Signal, 1)
	signal.Notify(resized, syscall.SIGWINCH)
	go func() {
		defer signal.Stop(resized)
		for {
			a.report(api.FrameResize, a.size())
			select {
			case <-resized:
			case <-ctx.Done():
				return
			}
		}
	}()
	go func() {
		a.keysEnded <- a.readKeys()
		a.stop()
	}()
	if a.Calls != nil {
		_, _ = io.WriteString(&a.alerter, saveTitle) // the next write reports a closed terminal
		a.following.Go(func() { a.lastCalls = a.followCalls(ctx) })
	}
	return nil
}

func (a *attachment) size() (size api.Size) {
	size.Cols, size.Rows, _ = term.GetSize(int(a.Out.Fd()))
	return size
}

// connect directs frames to a daemon. If daemon is nil, they are held back until the next connect.
func (a *attachment) connect(daemon io.Writer) {
	a.sending.Lock()
	defer a.sending.Unlock()
	a.daemon = daemon
	if daemon != nil {
		if a.offline {
			a.offline, a.unsent = false, nil
		}
		for kind, payload := range a.reported {
			a.unsent = api.AppendFrames(a.unsent, kind, payload)
		}
		a.flushLocked()
	}
}

func (a *attachment) sendKeys(keys []byte) {
	a.sending.Lock()
	defer a.sending.Unlock()
	a.unsent = api.AppendFrames(a.unsent, api.FrameInput, keys)
	a.flushLocked()
}

func (a *attachment) report(kind api.Frame, v any) {
	a.sending.Lock()
	defer a.sending.Unlock()
	a.reported[kind], _ = json.Marshal(v) // plain structs and booleans
	if a.daemon != nil {
		a.unsent = api.AppendFrames(a.unsent, kind, a.reported[kind])
		a.flushLocked()
	}
}

func (a *attachment) flushLocked() {
	if a.daemon != nil && len(a.unsent) > 0 {
		if _, err := a.daemon.Write(a.unsent); err == nil {
			a.unsent = a.unsent[:0]
		}
	}
}
