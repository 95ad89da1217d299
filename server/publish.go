package server

import (
	"context"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"time"

	"thole/internal/discovery"
	"thole/internal/socket"
)

const (
	// republishPause is the first pause before the runtime folder is made again, so that whatever is
	// removing it can finish. The pause doubles after each failure, up to longestRepublishPause.
	republishPause        = 100 * time.Millisecond
	longestRepublishPause = 10 * time.Second
)

// publish opens the socket and writes the discovery record, by which clients find the socket. The
// listener is closed when ctx ends, or when either file has been removed.
func (s *server) publish(ctx context.Context, record discovery.Record) (_ *net.UnixListener, unpublish func(), err error) {
	// This daemon has the lock, so these files are from a daemon that has died. Its token must not open the new socket.
	_, _ = os.Remove(discovery.RecordFile(s.Home)), os.Remove(record.Endpoint)
	listener, err := socket.Listen(record.Endpoint)
	if err != nil {
		return nil, nil, fmt.Errorf("listening: %w", err)
	}
	if err := discovery.WriteRecord(s.Home, record); err != nil {
		listener.Close()
		return nil, nil, fmt.Errorf("writing the discovery record: %w", err)
	}
	check := func(string) {
		for _, path := range []string{record.Endpoint, discovery.RecordFile(s.Home)} {
			if _, err := os.Lstat(path); os.IsNotExist(err) {
				listener.Close()
			}
		}
	}
	unwatch := func() {}
	folder, _ := filepath.EvalSymlinks(s.Home.Runtime) // If the folder has gone again, check notices.
	if stop, err := s.watcher.Dir(folder, check); err != nil {
		s.Log.Warn("a removal of the runtime folder will go unnoticed", "error", err)
	} else {
		unwatch = stop
	}
	check("")
	cancelClose := context.AfterFunc(ctx, func() { listener.Close() })
	return listener, func() {
		cancelClose()
		unwatch()
		listener.Close()
		_ = os.Remove(discovery.RecordFile(s.Home)) // Clients ignore a stale record.
	}, nil
}

// republish makes the runtime folder and its files again after they were removed. It returns no listener if ctx ends first.
func (s *server) republish(ctx context.Context, record discovery.Record) (listener *net.UnixListener, unpublish func()) {
	for pause := republishPause; ; pause = min(2*pause, longestRepublishPause) {
		select {
		case <-ctx.Done():
			return nil, nil
		case <-time.After(pause):
		}
		err := s.claim.Renew()
		if err == nil {
			err = s.panes.Republish()
		}
		if err == nil {
			listener, unpublish, err = s.publish(ctx, record)
		}
		if err == nil {
			s.Log.Warn("the runtime folder was removed, and has been made again", "folder", s.Home.Runtime)
			return listener, unpublish
		}
		s.Log.Error("making the runtime folder again", "error", err)
	}
}
