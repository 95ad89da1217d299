package client

import (
	"context"
	"errors"
	"net"
	"syscall"
	"time"

	"thole/internal/api"
	"thole/internal/discovery"
)

// Restart replaces the daemon with one that this process starts. The new daemon and its new keeper therefore have
// this process's nice value and limits.
func (d Dialer) Restart(ctx context.Context) error {
	d.Urgent = true
	program, err := DaemonProgram()
	if err != nil {
		return err
	}
	// Editors and agents start a daemon as soon as they lose theirs, so take the start lock first to hold
	// them back.
	turn, err := d.takeTurn(ctx)
	if err != nil {
		return err
	}
	defer turn.Close()
	// A daemon of an earlier release has its keeper start the next one, which then has to be replaced too.
	for range 2 {
		if err := d.endForRestart(ctx, program); err != nil {
			return err
		}
		conn, started, err := d.startInTurn(ctx, api.ConnControl)
		if err != nil {
			return err
		}
		conn.Close()
		if started {
			break
		}
	}
	return nil
}

// endForRestart ends the daemon, if one runs.
func (d Dialer) endForRestart(ctx context.Context, program string) error {
	conn, err := d.dial(ctx, api.ConnControl)
	if old, ok := errors.AsType[oldDaemon](err); ok {
		return old.end()
	} else if errors.Is(err, ErrNoDaemon) {
		return nil
	} else if err != nil {
		return err
	}
	defer conn.Close()
	if _, err := Call(ctx, conn, api.DaemonRestart, api.RestartParams{Program: program, ByCaller: true}); err != nil && !errors.Is(err, ErrLost) {
		return err
	}
	return d.AwaitExit(ctx, conn.DaemonPID)
}

// Crashed reports whether the daemon crashed, after a call has lost its connection. A daemon that crashes leaves
// its record behind, and a socket that nobody listens on.
func (d Dialer) Crashed() bool {
	for end := time.Now().Add(time.Second); time.Now().Before(end); <-time.After(10 * time.Millisecond) {
		record, err := discovery.ReadRecord(d.Home)
		if err != nil {
			return false
		}
		conn, err := net.Dial("unix", record.Endpoint)
		if err != nil {
			return errors.Is(err, syscall.ECONNREFUSED)
		}
		conn.Close() // The daemon is still ending, or this is the next one.
	}
	return false
}
