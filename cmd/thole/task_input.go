package main

import (
	"io"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"thole/internal/api"
	"thole/internal/client"
)

// inputBytes is the most input that is sent in one call.
const inputBytes = 64 << 10

// relayTerminal passes keys and changes of size to a run on a terminal.
func relayTerminal(cmd *cobra.Command, run api.RunChunk) (restore func(), err error) {
	fd := int(os.Stdin.Fd())
	before, err := term.MakeRaw(fd)
	if err != nil {
		return func() {}, err
	}
	restore = func() { _ = term.Restore(fd, before) } // The terminal may be gone.
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGWINCH, syscall.SIGTERM, syscall.SIGINT)
	go func() {
		sizes := inputSender{cmd: cmd, run: run}
		for s := range signals {
			if s != syscall.SIGWINCH {
				restore()
				os.Exit(128 + int(s.(syscall.Signal)))
			}
			_ = sizes.sendAcrossRestarts(api.RunInputParams{Resize: runSize()}, returnLimit) // The run may have ended.
		}
	}()
	go func() {
		keys := inputSender{cmd: cmd, run: run}
		for buffer := make([]byte, inputBytes); ; {
			n, err := os.Stdin.Read(buffer)
			if err != nil {
				return
			}
			// Keys are kept across a restart. After a long outage they are dropped, because they might answer a question that the user has not seen.
			_ = keys.sendAcrossRestarts(api.RunInputParams{Data: buffer[:n]}, restartLimit)
		}
	}()
	return restore, nil
}

// relaySuspend makes Ctrl-Z stop the task too, which would otherwise go on reading the shell's terminal.
func relaySuspend(cmd *cobra.Command, run api.RunChunk) {
	stops, continues := make(chan os.Signal, 1), make(chan os.Signal, 1)
	signal.Notify(stops, syscall.SIGTSTP)
	go func() {
		sender := inputSender{cmd: cmd, run: run}
		for range stops {
			// The run may have ended, and this process stops either way.
			_ = sender.sendAcrossRestarts(api.RunInputParams{Suspend: new(true)}, successorLimit)
			signal.Notify(continues, syscall.SIGCONT)
			_ = syscall.Kill(os.Getpid(), syscall.SIGSTOP)
			<-continues
			signal.Stop(continues)
			_ = sender.sendAcrossRestarts(api.RunInputParams{Suspend: new(false)}, returnLimit)
		}
	}()
}

// relayInput passes standard input to a run that could not be given the file itself, such as a run on a host. If the
// input can be peeked at, relayInput consumes only as much as the task has read. The returned function waits until
// those bytes have been consumed.
func relayInput(cmd *cobra.Command, run api.RunChunk) (end func()) {
	var sending sync.Mutex
	go func() {
		sender := inputSender{cmd: cmd, run: run}
		for buffer := make([]byte, inputBytes); ; {
			n, taken := peekInput(buffer)
			if n == 0 {
				_ = sender.sendAcrossRestarts(api.RunInputParams{End: true}, returnLimit) // The run may have ended.
				return
			}
			sending.Lock()
			result, err := sender.send(api.RunInputParams{Data: buffer[:n]})
			if err == nil && !taken {
				_, err = io.ReadFull(os.Stdin, buffer[:min(max(n-result.Unread, 0), n)])
			}
			sending.Unlock()
			if api.CodeOf(err) == api.CodeUnavailable {
				// It is unknown how many of the bytes reached the task, so neither sending more nor ending the input is
				// safe. Cancel the run.
				_ = whileAway(returnLimit, func() error {
					_, err := call(cmd, running, api.RunCancel, api.RunParams{ID: run.ID})
					return err
				})
			}
			if err != nil || result.Unread > 0 {
				return
			}
		}
	}()
	return sending.Lock
}

// peekInput waits for standard input and copies some of it into buffer. n is 0 at the end of the input.
// taken reports whether the bytes had to be consumed in order to be read.
func peekInput(buffer []byte) (n int, taken bool) {
	info, err := os.Stdin.Stat()
	switch {
	case err != nil:
		return 0, false
	case info.Mode().IsRegular():
		if position, err := os.Stdin.Seek(0, io.SeekCurrent); err == nil {
			n, _ = os.Stdin.ReadAt(buffer, position) // An error ends the input.
			return n, false
		}
	case info.Mode()&os.ModeNamedPipe != 0:
		if n, ok := peekPipe(buffer); ok {
			return n, false
		}
	}
	n, _ = os.Stdin.Read(buffer)
	return n, true
}

// An inputSender calls [api.RunInput] on a connection of its own, made when it is needed.
type inputSender struct {
	cmd  *cobra.Command
	run  api.RunChunk
	conn *client.Conn
}

func (s *inputSender) send(p api.RunInputParams) (result api.RunInputResult, err error) {
	if s.conn == nil {
		s.conn, err = dial(s.cmd, running, api.ConnControl)
		if err != nil {
			return result, err
		}
	}
	p.ID, p.Key = s.run.ID, s.run.Key
	result, err = client.Call(s.cmd.Context(), s.conn, api.RunInput, p)
	if err != nil {
		s.conn.Close()
		s.conn = nil
	}
	return result, err
}

func (s *inputSender) sendAcrossRestarts(p api.RunInputParams, limit time.Duration) error {
	return whileAway(limit, func() error {
		_, err := s.send(p)
		return err
	})
}

// whileAway repeats try, for at most limit, while the daemon or the host cannot be reached.
func whileAway(limit time.Duration, try func() error) error {
	for start := time.Now(); ; <-time.After(redial) {
		err := try()
		if api.CodeOf(err) != api.CodeUnavailable || time.Since(start) > limit {
			return err
		}
	}
}
