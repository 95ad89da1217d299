package main

import (
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"thole/internal/api"
	"thole/internal/client"
)

const (
	// successorLimit is how long `task run` waits for something else to start the next daemon, before it starts one.
	successorLimit = 2 * time.Second
	// returnLimit is how long `task run` tries to reconnect to the run. A host waits equally long for the caller to return.
	returnLimit = time.Minute
)

// A followedRun is a run whose output this process prints.
type followedRun struct {
	cmd     *cobra.Command
	streams api.Follow
	// at identifies the run, once it has started, and says how much of its output has been printed.
	at api.RunFollowParams
	// heard says that the daemon has sent something since the connection was last lost.
	heard bool
	// endInput stops relaying input, and restores the terminal.
	endInput func()
}

func runTaskRun(cmd *cobra.Command, args []string) error {
	if err := useSessionsHost(cmd); err != nil {
		return err
	}
	r := &followedRun{cmd: cmd, streams: describeStreams(), endInput: func() {}}
	defer func() { r.endInput() }()
	conn, err := dial(cmd, starting, api.ConnControl)
	if err != nil {
		return err
	}
	if r.streams.Input && r.streams.Terminal == nil {
		conn.Pass(os.Stdin)
	}
	report, err := client.Stream(cmd.Context(), conn, api.TaskRun, api.TaskRunParams{Target: sessionOf(cmd), Name: args[0], Args: args[1:], Follow: &r.streams}, r.show)
	id := idOn(hostOf(cmd), r.at.ID)
	if r.at.ID != 0 && api.CodeOf(err) == api.CodeUnavailable {
		report, err = r.resume()
		if err != nil {
			return api.Errorf(api.CodeUnavailable, "the daemon went away (%v); `thole history show %s` tells what became of the run", err, id)
		}
	}
	switch {
	case err != nil:
		return err
	case report.ExitCode == nil || report.Status != api.RunPassed && *report.ExitCode == 0:
		return fmt.Errorf("run %s was %s: %s", id, report.Status, report.Reason)
	}
	return exitCode(*report.ExitCode)
}

func (r *followedRun) show(c api.RunChunk) (err error) {
	r.heard = true
	switch {
	case c.Stdout != nil:
		_, err = os.Stdout.Write(c.Stdout)
		r.at.Stdout = c.Next
	case c.Stderr != nil:
		_, err = os.Stderr.Write(c.Stderr)
		r.at.Stderr = c.Next
	case c.ID != 0 && r.at.ID == 0:
		r.at.ID, r.at.Key = c.ID, c.Key
		if r.streams.Terminal != nil {
			r.endInput, err = relayTerminal(r.cmd, c)
		} else if r.streams.Input && !c.HasInput {
			r.endInput = relayInput(r.cmd, c)
		} else if r.streams.Input && isTerminal(os.Stdin) {
			relaySuspend(r.cmd, c)
		}
	}
	return err
}

// resume follows the run to its end, reconnecting whenever the daemon restarts or the link to a host drops.
func (r *followedRun) resume() (api.RunReport, error) {
	for lost := time.Now(); ; <-time.After(redial) {
		var report api.RunReport
		r.heard = false
		conn, err := dial(r.cmd, need(time.Since(lost) > successorLimit), api.ConnControl)
		if err == nil {
			report, err = client.Stream(r.cmd.Context(), conn, api.RunFollow, r.at, r.show)
		}
		if conn != nil && err != nil {
			conn.Close()
		}
		if r.heard {
			lost = time.Now()
		}
		cannotStart := conn == nil && time.Since(lost) > restartLimit && !errors.Is(err, client.ErrNoDaemon)
		if api.CodeOf(err) != api.CodeUnavailable || cannotStart || time.Since(lost) > returnLimit {
			return report, err
		}
	}
}

// describeStreams asks for a terminal only if all three standard streams are terminals, and this process is in the foreground.
func describeStreams() api.Follow {
	// Stat fails for a closed stream, and SameFile is then false.
	in, _ := os.Stdin.Stat()
	out, _ := os.Stdout.Stat()
	errs, _ := os.Stderr.Stat()
	null, _ := os.Stat(os.DevNull)
	foreground, err := unix.IoctlGetInt(int(os.Stdin.Fd()), unix.TIOCGPGRP)
	inBackground := err == nil && foreground != unix.Getpgrp()
	follow := api.Follow{Merged: os.SameFile(out, errs), Input: !inBackground && !os.SameFile(in, null)}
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
