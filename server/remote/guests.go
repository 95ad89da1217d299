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

// leaveLimit is how long an ended link's calls may hold up the failing of requests, and the next link.
// Some, such as the making of a worktree, finish whatever becomes of their caller.
const leaveLimit = 2 * time.Second

type notice struct {
	Title string `json:"title"`
	Body  string `json:"body"`
}

// Guests are the links that the user's other machines have made to this one.
type Guests struct {
	Log *slog.Logger
	Bus *events.Bus
	// Serve hands a stream to the door that it asks for.
	Serve func(context.Context, rpc.Socket, Opening)
	// Secret is the settings' IsSecret.
	Secret func(paths ...string) bool
	// Left is called when a link has ended, and its windows have gone.
	Left func()

	mu   sync.Mutex
	list map[string]*guest
	name string
}

type guest struct {
	mux   *yamux.Session
	ended chan struct{}
}

// Name returns what the user last called this machine in linking to it, if anything.
func (g *Guests) Name() string {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.name
}

// Notify passes a desktop notification to the machines that are linked.
func (g *Guests) Notify(title, body string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if len(g.list) > 0 {
		g.Bus.Publish(api.Event{Type: eventNotice, Data: notice{title, body}})
	}
}

// Admit serves a link until it ends. conn is `thole link`, which hands over its standard input and
// output, so that no key has to pass through it.
func (g *Guests) Admit(ctx context.Context, conn *net.UnixConn) error {
	w, err := takePipes(conn)
	if err != nil {
		return fmt.Errorf("taking a link's pipes: %w", err)
	}
	mux, _ := yamux.Server(w, muxConfig(g.Log)) // Only a bad config fails.
	ctx, cancel := context.WithCancel(ctx)
	var streams sync.WaitGroup
	streams.Go(func() {
		_, _ = conn.Read(make([]byte, 1)) // It returns when `thole link` has gone, or the daemon is going.
		mux.Close()
	})
	me, id := &guest{mux: mux, ended: make(chan struct{})}, ""
	defer func() {
		cancel()
		_ = conn.CloseRead()
		leave := sync.OnceFunc(func() { g.leave(id, me) })
		late := time.AfterFunc(leaveLimit, leave)
		streams.Wait()
		if !late.Stop() {
			g.Left() // What was late may have been a window.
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
			if id = o.Link; err != nil || id == "" {
				return errors.Join(errors.New("a link began with no greeting"), err)
			}
			g.enter(o, me)
			sock.Close()
			continue
		}
		streams.Go(func() { g.serve(ctx, sock) })
	}
}

func readOpening(sock rpc.Socket) (o Opening, err error) {
	line, err := frame.Lines{}.Read(sock.In, maxAsk)
	if err == nil {
		err = json.Unmarshal(line, &o)
	}
	return o, err
}

func (g *Guests) serve(ctx context.Context, sock rpc.Socket) {
	defer rpc.Recover(g.Log, new(error))
	defer sock.Close()
	switch o, err := readOpening(sock); {
	case err != nil: // The call was given up before it began.
	case o.Kind == connFile:
		go func() { _, _ = sock.In.ReadByte() }() // Only a read learns that the file is no longer wanted.
		g.sendFile(sock, o.File)
	default:
		g.Serve(ctx, sock, o)
	}
}

// enter first ends the same machine's earlier link. That may have died without a sound, and would
// still be taken for a window.
func (g *Guests) enter(o Opening, me *guest) {
	g.mu.Lock()
	if g.list == nil {
		g.list = map[string]*guest{}
	}
	earlier := g.list[o.Link]
	g.list[o.Link], g.name = me, o.Name
	g.mu.Unlock()
	if earlier != nil {
		earlier.mux.Close()
		<-earlier.ended
	}
}

func (g *Guests) leave(id string, me *guest) {
	defer close(me.ended)
	g.mu.Lock()
	if g.list[id] == me {
		delete(g.list, id)
	}
	g.mu.Unlock()
	g.Left()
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
		// Only then does closing the file end a read.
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
		return nil, errors.Join(fmt.Errorf("%d came", len(files)), err)
	}
	return &wire{Reader: files[0], out: files[1], close: closeAll}, nil
}
