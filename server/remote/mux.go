package remote

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"io"
	"log/slog"
	"time"

	"github.com/hashicorp/yamux"

	"thole/internal/api"
	"thole/internal/rpc"
)

// Each end pings the other, and gives the link up once an answer has taken silenceLimit.
const (
	pingPause    = 10 * time.Second
	silenceLimit = 20 * time.Second
)

// The kinds of stream that exist only on a link.
const (
	// connGreeting opens a link. The host closes the stream once it is ready for others.
	connGreeting api.ConnKind = "greeting"
	// connFile is answered with a line of JSON, a fileHeader, and the file's bytes.
	connFile api.ConnKind = "file"
)

// An Opening is the first line on a stream. Unlike a Hello it has no answer, which saves a round trip.
type Opening struct {
	Kind api.ConnKind `json:"speak"`
	Place
	// PID is the process id of `thole attach`, by which the user's editors identify their terminals.
	PID  int    `json:"pid,omitzero"`
	File string `json:"file,omitempty"`
	// Root is the folder from which File takes its assets along.
	Root string `json:"root,omitempty"`
	// Name is what the user calls the host, and Link distinguishes this link from those of other machines.
	Name string `json:"name,omitempty"`
	Link string `json:"link,omitempty"`
}

// A Place tells a host where a call acts, since the caller has no working directory there.
type Place struct {
	// Session is the session that the user named, if any.
	Session string `json:"session,omitempty"`
	// Project is otherwise the folder of the caller's project, with ~ for the home folder.
	Project string `json:"project,omitempty"`
}

// muxConfig keeps the library's flow-control window of 256 KiB, so a busy stream can queue no more than that ahead of a keystroke.
func muxConfig(log *slog.Logger) *yamux.Config {
	config := yamux.DefaultConfig()
	config.KeepAliveInterval, config.ConnectionWriteTimeout = pingPause, silenceLimit
	config.LogOutput, config.Logger = nil, slog.NewLogLogger(log.Handler(), slog.LevelDebug)
	return config
}

// A wire is the two pipes of an ssh session.
type wire struct {
	io.Reader
	out   io.Writer
	close func()
	frame []byte
}

// Write joins the header of a data frame to its body. The library writes them apart, and ssh would
// send two packets for each key.
func (w *wire) Write(p []byte) (n int, err error) {
	const headerSize, typeAt, typeData, lengthAt = 12, 1, 0, 8
	switch {
	case len(w.frame) > 0:
		w.frame = append(w.frame, p...)
		_, err = w.out.Write(w.frame)
		w.frame = w.frame[:0]
	case len(p) == headerSize && p[typeAt] == typeData && [4]byte(p[lengthAt:]) != [4]byte{}:
		w.frame = append(w.frame, p...)
	default:
		return w.out.Write(p)
	}
	return len(p), err
}

func (w *wire) Close() error {
	w.close()
	return nil
}

// A stream wakes its reader when it is closed, as a socket does. The library's Close alone would leave a reader waiting for the other end.
type stream struct{ *yamux.Stream }

func (s stream) Close() error {
	_ = s.SetDeadline(time.Now()) // It cannot fail.
	return s.Stream.Close()
}

// Read also interrupts a blocked write once the other end has closed, because that end will never read again.
func (s stream) Read(p []byte) (int, error) {
	n, err := s.Stream.Read(p)
	if err != nil {
		_ = s.SetWriteDeadline(time.Now()) // It cannot fail.
	}
	return n, err
}

func socketOn(s *yamux.Stream) rpc.Socket {
	return rpc.Socket{WriteCloser: stream{s}, In: bufio.NewReader(stream{s})}
}

// open starts a stream with its opening and any further lines, in one packet. It is closed by done, or when ctx ends.
func (l *link) open(ctx context.Context, o Opening, lines ...any) (sock rpc.Socket, done func(), err error) {
	var start []byte
	for _, v := range append([]any{o}, lines...) {
		line, err := json.Marshal(v)
		if err != nil {
			return sock, nil, err
		}
		start = append(append(start, line...), '\n')
	}
	// While the link is stalled, the library's open, write and close all block whatever the deadline. So none
	// of them runs on the caller's goroutine.
	ctx, done = context.WithCancel(ctx)
	opened := make(chan rpc.Socket, 1)
	go func() {
		defer close(opened)
		s, err := l.mux.OpenStream()
		if err != nil {
			return
		}
		sock := socketOn(s)
		context.AfterFunc(ctx, func() { sock.Close() })
		if ctx.Err() != nil {
			return // A call that has been given up must not take effect.
		}
		if _, err := sock.Write(start); err == nil {
			opened <- sock
		}
	}()
	select {
	case sock, ok := <-opened:
		if ok {
			return sock, done, nil
		}
	case <-ctx.Done():
	}
	defer done()
	return sock, nil, cmp.Or(ctx.Err(), l.lost())
}
