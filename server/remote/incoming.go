package remote

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"sync"
	"syscall"
	"time"

	"github.com/hashicorp/yamux"

	"thole/internal/api"
	"thole/internal/events"
	"thole/internal/frame"
	"thole/internal/rpc"
)

// eventNotice carries a notice from a host to the user's desktop.
const eventNotice api.EventType = "desktop.notice"

// leaveLimit is how long the cleanup after a link waits for the link's calls to end. It needs a limit because the next
// link waits for the cleanup, and some calls, such as making a worktree, go on after their caller has gone.
const leaveLimit = 2 * time.Second

type notice struct {
	Title string `json:"title"`
	Body  string `json:"body"`
}

// Incoming holds the links that the user's other machines have made to this one.
type Incoming struct {
	Log *slog.Logger
	Bus *events.Bus
	// Secret reports whether a file is secret.
	Secret func(paths ...string) bool

	mu    sync.Mutex
	links map[string]*incomingLink
	name  string
}

type incomingLink struct {
	mux   *yamux.Session
	ended chan struct{}
}

// A StreamHandler serves one stream of a link.
type StreamHandler func(context.Context, rpc.Socket, Opening)

// Name returns the name that the latest link gave this machine, or "" if there has been no link.
func (in *Incoming) Name() string {
	in.mu.Lock()
	defer in.mu.Unlock()
	return in.name
}

// Notify passes a desktop notification to the machines that are linked.
func (in *Incoming) Notify(title, body string) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if len(in.links) > 0 {
		in.Bus.Publish(api.Event{Type: eventNotice, Data: notice{title, body}})
	}
}

// Serve serves a link until it ends. The peer on conn is `thole link`, which hands over its standard input and output
// so that keystrokes need not pass through it. linkEnded is called once the link's windows have gone.
func (in *Incoming) Serve(ctx context.Context, conn *net.UnixConn, handle StreamHandler, linkEnded func()) error {
	w, err := takePipes(conn)
	if err != nil {
		return fmt.Errorf("taking a link's pipes: %w", err)
	}
	mux, _ := yamux.Server(w, muxConfig(in.Log)) // Only a bad config fails.
	ctx, cancel := context.WithCancel(ctx)
	var streams sync.WaitGroup
	streams.Go(func() {
		_, _ = conn.Read(make([]byte, 1)) // It returns when `thole link` has gone, or the daemon is going.
		mux.Close()
	})
	me, id := &incomingLink{mux: mux, ended: make(chan struct{})}, ""
	defer func() {
		cancel()
		_ = conn.CloseRead()
		leave := sync.OnceFunc(func() {
			in.remove(id, me)
			linkEnded()
			close(me.ended)
		})
		late := time.AfterFunc(leaveLimit, leave)
		streams.Wait()
		if !late.Stop() {
			linkEnded() // A stream that outlasted the limit may have been a window.
		}
		leave()
	}()
	for {
		s, err := mux.AcceptStream()
		if err != nil {
			return err
		}
		sock := socketOn(s)
		if id == "" {
			o, err := readOpening(sock)
			id = o.Link
			if err != nil || id == "" {
				return errors.Join(errors.New("a link began with no greeting"), err)
			}
			in.add(o, me)
			sock.Close()
			continue
		}
		streams.Go(func() { in.serveStream(ctx, sock, handle) })
	}
}

func readOpening(sock rpc.Socket) (o Opening, err error) {
	line, err := frame.Lines{}.Read(sock.In, maxAsk)
	if err == nil {
		err = json.Unmarshal(line, &o)
	}
	return o, err
}

func (in *Incoming) serveStream(ctx context.Context, sock rpc.Socket, handle StreamHandler) {
	defer rpc.Recover(in.Log, new(error))
	defer sock.Close()
	switch o, err := readOpening(sock); {
	case err != nil: // The call was given up before it began.
	case o.Kind == connFile:
		go func() { _, _ = sock.In.ReadByte() }() // Only a read notices when the other end gives up on the file.
		in.sendFile(sock, o.File, o.Root)
	default:
		handle(ctx, sock, o)
	}
}

// add records a link, and ends the earlier link from the same machine. That one may have broken unnoticed,
// and would otherwise still count as a window.
func (in *Incoming) add(o Opening, me *incomingLink) {
	in.mu.Lock()
	if in.links == nil {
		in.links = map[string]*incomingLink{}
	}
	earlier := in.links[o.Link]
	in.links[o.Link], in.name = me, o.Name
	in.mu.Unlock()
	if earlier != nil {
		earlier.mux.Close()
		<-earlier.ended
	}
}

func (in *Incoming) remove(id string, me *incomingLink) {
	in.mu.Lock()
	if in.links[id] == me {
		delete(in.links, id)
	}
	in.mu.Unlock()
}

func takePipes(conn *net.UnixConn) (*wire, error) {
	const pipes, fdSize = 2, 4
	control := make([]byte, syscall.CmsgSpace(pipes*fdSize))
	_, n, _, _, err := conn.ReadMsgUnix(make([]byte, 1), control)
	if err != nil {
		return nil, err
	}
	messages, err := syscall.ParseSocketControlMessage(control[:n])
	var fds []int
	if len(messages) == 1 {
		fds, err = syscall.ParseUnixRights(&messages[0])
	}
	files := make([]*os.File, len(fds))
	for i, fd := range fds {
		// Closing a file interrupts a read only if the file is non-blocking.
		err = errors.Join(err, syscall.SetNonblock(fd, true))
		files[i] = os.NewFile(uintptr(fd), "link")
	}
	closeAll := func() {
		for _, f := range files {
			f.Close()
		}
	}
	if err != nil || len(files) != pipes {
		closeAll()
		return nil, errors.Join(fmt.Errorf("got %d files", len(files)), err)
	}
	return &wire{Reader: files[0], out: files[1], close: closeAll}, nil
}
