package main

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"sync"
	"syscall"

	"github.com/spf13/cobra"
	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"thole/internal/api"
	"thole/internal/client"
)

func runTaskRun(cmd *cobra.Command, args []string) error {
	follow := describeStreams()
	var id api.RunID
	restore := func() {}
	defer func() { restore() }()
	report, err := stream(cmd, starting, api.TaskRun, api.TaskRunParams{Name: args[0], Args: args[1:], Follow: &follow}, func(c api.RunChunk) (err error) {
		switch {
		case c.Stdout != nil:
			_, err = os.Stdout.Write(c.Stdout)
		case c.Stderr != nil:
			_, err = os.Stderr.Write(c.Stderr)
		case c.ID != 0:
			id = c.ID
			restore, err = feedRun(cmd, follow, c)
		}
		return err
	})
	switch {
	case errors.Is(err, client.ErrLost) && id != 0:
		return api.Errorf(api.CodeUnavailable, "the daemon went away; `thole history show %s` tells what became of the run", idOn(hostOf(cmd), id))
	case err != nil:
		return err
	case report.ExitCode == nil || report.Status != api.RunPassed && *report.ExitCode == 0:
		return fmt.Errorf("run %s was %s: %s", idOn(hostOf(cmd), id), report.Status, report.Reason)
	}
	return exitCode(*report.ExitCode)
}

// describeStreams asks for a terminal only if all three streams are one, with this process in front.
func describeStreams() api.Follow {
	// A stream that is closed has no description, and is the same as nothing.
	in, _ := os.Stdin.Stat()
	out, _ := os.Stdout.Stat()
	errs, _ := os.Stderr.Stat()
	null, _ := os.Stat(os.DevNull)
	front, err := unix.IoctlGetInt(int(os.Stdin.Fd()), unix.TIOCGPGRP)
	behind := err == nil && front != unix.Getpgrp()
	follow := api.Follow{Merged: os.SameFile(out, errs), Input: !behind && !os.SameFile(in, null)}
	if follow.Input && isTerminal(os.Stdin) && isTerminal(os.Stdout) && isTerminal(os.Stderr) {
		follow.Terminal = runSize()
	}
	return follow
}

func runSize() *api.Size {
	cols, rows, err := term.GetSize(int(os.Stdout.Fd()))
	if err != nil || cols < 2 || rows < 2 {
		cols, rows = 80, 24
	}
	return &api.Size{Cols: min(cols, api.MaxCols), Rows: min(rows, api.MaxRows)}
}

// feedRun passes standard input, and a terminal's changes of size, to a run that has started.
func feedRun(cmd *cobra.Command, follow api.Follow, run api.RunChunk) (restore func(), err error) {
	restore = func() {}
	if follow.Terminal != nil {
		fd := int(os.Stdin.Fd())
		before, err := term.MakeRaw(fd)
		if err != nil {
			return restore, err
		}
		restore = func() { _ = term.Restore(fd, before) } // The terminal may be gone.
		signals := make(chan os.Signal, 1)
		signal.Notify(signals, syscall.SIGWINCH, syscall.SIGTERM, syscall.SIGINT)
		go func(send func(api.RunInputParams) error, restore func()) {
			for s := range signals {
				if s != syscall.SIGWINCH {
					restore()
					os.Exit(128 + int(s.(syscall.Signal)))
				}
				_ = send(api.RunInputParams{Resize: runSize()}) // The run may have ended.
			}
		}(runInput(cmd, run), restore)
	}
	if follow.Input {
		go func(send func(api.RunInputParams) error) {
			for buffer := make([]byte, 64<<10); ; {
				n, err := os.Stdin.Read(buffer)
				if send(api.RunInputParams{Data: buffer[:n], End: err != nil}) != nil || err != nil {
					return
				}
			}
		}(runInput(cmd, run))
	}
	return restore, nil
}

// runInput returns a sender with a connection of its own, made when it is first needed.
func runInput(cmd *cobra.Command, run api.RunChunk) func(api.RunInputParams) error {
	connect := sync.OnceValues(func() (*client.Conn, error) { return dial(cmd, running, api.SpeakControl) })
	return func(p api.RunInputParams) error {
		conn, err := connect()
		if err == nil {
			p.ID, p.Key = run.ID, run.Key
			_, err = client.Call(cmd.Context(), conn, api.RunInput, p)
		}
		return err
	}
}
