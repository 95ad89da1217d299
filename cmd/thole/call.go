package main

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"thole/internal/api"
	"thole/internal/client"
)

const (
	// restartLimit is how long a verb that follows the daemon waits for it to come back.
	restartLimit = 10 * time.Second
	redial       = 20 * time.Millisecond
)

// A need says what a verb does when no daemon runs.
type need bool

const (
	starting need = true  // it starts one
	running  need = false // it fails with exit code 3
)

// dial connects to the daemon. The connection stays open until the process exits, which tells the
// daemon that the answer has been printed.
func dial(cmd *cobra.Command, n need, kind api.ConnKind) (*client.Conn, error) {
	return connect(cmd, n, kind, hostFlagOf(cmd), false)
}

// isUrgent reports whether a method may connect even when the daemon is full. These methods let the user see or end
// what fills it. See [api.Hello.Urgent].
func isUrgent(method string) bool {
	switch method {
	case string(api.DaemonStatus), string(api.PaneList), string(api.PaneKill), string(api.RunCancel), string(api.ServerStop):
		return true
	}
	return false
}

func connect(cmd *cobra.Command, n need, kind api.ConnKind, host string, urgent bool) (*client.Conn, error) {
	dialer, err := client.Here()
	if err != nil {
		return nil, err
	}
	dialer.Host, dialer.Urgent = host, urgent
	if n == starting && sandboxOwner() == "" {
		return dialer.DialOrStart(cmd.Context(), kind)
	}
	conn, err := dialer.Dial(cmd.Context(), kind)
	if err != nil && sandboxOwner() != "" {
		err = sandboxError(cmd)
	}
	return conn, err
}

// call makes one call of the daemon.
func call[P, R any](cmd *cobra.Command, n need, method api.Method[P, R], params P) (R, error) {
	return stream(cmd, n, method, params, func(any) error { return nil })
}

// callAloud is like [call], for a method that streams lines of progress, which it prints.
func callAloud[P, R any](cmd *cobra.Command, n need, method api.Method[P, R], params P) (R, error) {
	return stream(cmd, n, method, params, func(line string) error {
		remark(line)
		return nil
	})
}

// stream is like [call], for a method that sends values ahead of its result.
func stream[P, R, V any](cmd *cobra.Command, n need, method api.Method[P, R], params P, each func(V) error) (result R, err error) {
	if err := applySession(cmd, &params); err != nil {
		return result, err
	}
	conn, err := connect(cmd, n, api.ConnControl, hostFlagOf(cmd), isUrgent(string(method)))
	if err != nil {
		return result, err
	}
	return client.Stream(cmd.Context(), conn, method, params, each)
}

// target returns the session that the first of args names, or the caller's if there is none.
func target(args []string) api.Target {
	if len(args) == 0 {
		return api.Target{}
	}
	ref := args[0]
	if first, _, _ := strings.Cut(ref, string(os.PathSeparator)); first == "." || first == ".." {
		if abs, err := filepath.Abs(ref); err == nil {
			ref = abs
		}
	}
	return api.Target{Session: ref}
}

// acrossRestarts calls try. If the daemon goes away during the call, it calls try again, and waits up to restartLimit
// for a new daemon.
func acrossRestarts(first need, try func(need) error) error {
	err := try(first)
	for end := time.Now(); ; <-time.After(redial) {
		switch lost := time.Now().Before(end) && errors.Is(err, client.ErrNoDaemon); {
		case errors.Is(err, client.ErrLost):
			end = time.Now().Add(restartLimit)
		case !lost:
			return err
		}
		err = try(running)
	}
}
