// Package server is the daemon. It builds the parts (build.go), listens on the socket (listen.go), works out
// who is calling (caller.go), and dispatches each call (dispatch.go) by the route table (routes.go).
package server

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"thole/internal/desktop"
	"thole/internal/discovery"
	"thole/internal/home"
	"thole/internal/store"
)

// Options say where and how a daemon runs.
type Options struct {
	Home    home.Home
	Folders home.Folders
	// Program is the path of tholed, which is also the keeper.
	Program string
	Log     *slog.Logger
	// Crashes becomes the standard error of a keeper.
	Crashes io.Writer
	// After is [time.After]. It measures how long a call waits for the user.
	After func(time.Duration) <-chan time.Time
	// Ready is called once clients can connect.
	Ready func()
}

type server struct {
	Options
	parts
	// lacksKeychain is [desktop.LacksKeychain].
	lacksKeychain func(context.Context) bool

	claim   *discovery.Claim
	started time.Time
	// stop ends the daemon. Panes keep running.
	stop   context.CancelFunc
	routes map[string]route
	// closers are called in reverse order as the daemon ends, after its goroutines have returned.
	closers    []func() error
	goroutines sync.WaitGroup
	private    privatePanes

	lastConnection, openConnections atomic.Int64
}

// Run is the daemon. It returns when ctx ends or the user stops it. Its error is [discovery.ErrLocked] if
// another daemon is using the same home.
func Run(ctx context.Context, o Options) (err error) {
	path, err := discovery.Socket(o.Home)
	if err != nil {
		return err
	}
	claim, err := discovery.ClaimHome(o.Home, o.Folders)
	if err != nil {
		return err
	}
	defer claim.Close()

	// The user must be able to empty the trash on a full disk, and that takes a daemon.
	spare, ready := store.SpareRoom(filepath.Join(o.Folders.Data, "spare-room")), o.Ready
	started := false
	o.Ready = func() {
		started = true
		spare.Keep()
		ready()
	}
	defer spare.Keep() // Reserve the room again on the way out, for the next daemon.
	err = runClaimed(ctx, o, claim, path)
	if !started && store.IsFull(err) && spare.Free() {
		o.Log.Warn("the disk is full, so the spare room is used to start", "error", err)
		err = runClaimed(ctx, o, claim, path)
	}
	return err
}

func runClaimed(ctx context.Context, o Options, claim *discovery.Claim, path string) (err error) {
	s := &server{Options: o, claim: claim, started: time.Now(), lacksKeychain: desktop.LacksKeychain}
	ctx, s.stop = context.WithCancel(ctx)
	defer func() { err = errors.Join(err, s.close()) }()
	if err := s.build(ctx); err != nil {
		return err
	}
	return s.listen(ctx, path)
}

func (s *server) onClose(f func() error) { s.closers = append(s.closers, f) }

func (s *server) close() (err error) {
	s.stop()
	s.goroutines.Wait()
	for _, f := range slices.Backward(s.closers) {
		err = errors.Join(err, f())
	}
	return err
}
