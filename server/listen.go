package server

import (
	"bufio"
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"slices"
	"strings"
	"time"

	"thole/internal/api"
	"thole/internal/discovery"
	"thole/internal/frame"
	"thole/internal/proc"
	"thole/internal/rpc"
	"thole/internal/socket"
)

const (
	// helloLimit is how long a new connection may stay silent.
	helloLimit = 10 * time.Second
	maxHello   = 4 << 20
	// flushLimit is how long a peer has to read its last answers once the daemon is stopping.
	flushLimit = time.Second
	// acceptPause keeps a daemon that is out of descriptors from spinning.
	acceptPause = 50 * time.Millisecond
)

func (s *server) listen(ctx context.Context, path string) error {
	record := discovery.Record{Endpoint: path, Token: rand.Text(), PID: os.Getpid(), Protocol: api.Protocol}
	listener, unpublish, err := s.publish(ctx, record)
	if err != nil {
		return err
	}
	s.Log.Info("listening", "pid", record.PID, "version", api.Version)
	s.Ready()
	for listener != nil {
		s.accept(ctx, listener, record.Token)
		unpublish()
		listener, unpublish = s.republish(ctx, record)
	}
	s.Log.Info("stopping")
	return nil
}

// accept serves the connections of a listener until the listener is closed.
func (s *server) accept(ctx context.Context, listener *net.UnixListener, token string) {
	for {
		conn, err := listener.AcceptUnix()
		if errors.Is(err, net.ErrClosed) {
			return
		} else if err != nil {
			s.Log.Warn("accepting a connection", "error", err)
			<-time.After(acceptPause)
			continue
		}
		s.goroutines.Go(func() {
			defer conn.Close()
			if err := s.serve(ctx, conn, token); err != nil && !errors.Is(err, io.EOF) && ctx.Err() == nil {
				s.Log.Info("a connection ended", "error", err)
			}
		})
	}
}

func (s *server) serve(ctx context.Context, conn *net.UnixConn, token string) (err error) {
	defer rpc.Recover(s.Log, &err)
	receiver := &rpc.Receiver{Conn: conn}
	defer receiver.Close()
	sock := rpc.Socket{WriteCloser: conn, In: bufio.NewReader(receiver)}
	silent := time.AfterFunc(helloLimit, func() { conn.Close() })
	defer context.AfterFunc(ctx, func() {
		_ = conn.CloseRead()
		_ = conn.SetWriteDeadline(time.Now().Add(flushLimit))
	})()
	p, hello, err := s.handshake(conn, sock.In, token)
	silent.Stop()
	if err == nil {
		defer s.openConnections.Add(-1)
		open := s.openConnections.Add(1)
		if !hello.Urgent || hello.Kind != api.ConnControl || !p.caller.IsUser() {
			err = checkRoom(open)
		}
	}
	var splice func(rpc.Socket)
	if err == nil && hello.Kind == api.ConnAttach && hello.Host != "" {
		splice, err = s.hosts.Attach(ctx, p.host, p.caller.PID)
	}
	var welcome api.Welcome
	if err != nil {
		welcome.Error = &api.Error{Code: api.CodeOf(err), Message: err.Error()}
	}
	if err = errors.Join(err, json.NewEncoder(conn).Encode(welcome)); err != nil {
		return err
	}
	switch {
	case splice != nil:
		s.makePrivate(p.caller, "thole attach")
		splice(sock)
		return nil
	case hello.Kind == api.ConnLink:
		return s.incoming.Serve(ctx, conn, s.serveLinkStream, func() { s.approvals.FailUnseen() })
	case hello.Kind == api.ConnControl:
		ctx = receiver.AcceptFiles(ctx)
	}
	return s.serveKind(ctx, sock, p, hello.Kind)
}

// checkRoom fails if this many connections would leave the daemon no room for an urgent connection, such as
// that of `thole kill`.
func checkRoom(connections int64) error {
	if connections > api.MaxConnections {
		return fmt.Errorf("the daemon has %d connections, the most that it takes; end some of the programs that run thole", api.MaxConnections)
	}
	return proc.NeedDescriptors(proc.FewestDescriptors)
}

// serveKind hands a connection that has passed the handshake to the code for its kind.
func (s *server) serveKind(ctx context.Context, sock rpc.Socket, p *peer, kind api.ConnKind) error {
	switch kind {
	case api.ConnControl:
		s.serveControl(ctx, sock, p)
	case api.ConnAttach:
		s.serveAttach(ctx, sock, p)
	case api.ConnLSP, api.ConnDashboard:
		s.windows.Serve(ctx, sock, p.caller, p.dispatch)
	case api.ConnMCP:
		return s.tools.Serve(ctx, sock, p.caller, s.namesNoProject(p.caller.Dir), p.dispatch)
	}
	return nil
}

// handshake reads and checks the first line of a new connection, and finds out who is on it.
func (s *server) handshake(conn *net.UnixConn, in *bufio.Reader, token string) (_ *peer, hello api.Hello, _ error) {
	process, err := socket.CheckPeer(conn)
	if err != nil {
		return nil, hello, err
	}
	line, err := frame.Lines{}.Read(in, maxHello)
	if err != nil {
		return nil, hello, err
	}
	if json.Unmarshal(line, &hello) != nil || subtle.ConstantTimeCompare([]byte(hello.Token), []byte(token)) != 1 {
		return nil, hello, api.Errorf(api.CodeUnauthorized, "the daemon refused the token; end process %d to have a new one written to %s", os.Getpid(), discovery.RecordFile(s.Home))
	}
	if hello.Protocol != api.Protocol {
		return nil, hello, fmt.Errorf("this thole speaks protocol %d and the daemon (%s) speaks %d; use the thole that was installed with it, and restart programs that run an older one",
			hello.Protocol, api.Version, api.Protocol)
	}
	if !slices.Contains([]api.ConnKind{api.ConnControl, api.ConnLSP, api.ConnDashboard, api.ConnMCP, api.ConnAttach, api.ConnLink}, hello.Kind) {
		return nil, hello, api.Errorf(api.CodeUsage, "the daemon does not speak %q", hello.Kind)
	}
	env := strings.FieldsFunc(string(hello.Environ), func(r rune) bool { return r == 0 })
	p, err := s.identify(hello.Kind, api.Caller{PID: process.PID, Dir: hello.Dir, Env: env, Settings: hello.Settings})
	if err != nil {
		return nil, hello, err
	}
	if !p.caller.IsUser() && (hello.Host != "" || hello.Kind == api.ConnLink) {
		return nil, hello, fmt.Errorf("only the user may reach other hosts, and this call is from %s: %s. Ask the user to do it", p.caller.Agent, p.caller.Marker)
	}
	s.refreshFrom(p.caller)
	p.host, _ = api.SplitHost(hello.Host + ":")
	_, p.place.Session, _ = strings.Cut(hello.Host, ":")
	return p, hello, nil
}

func (s *server) serveControl(ctx context.Context, sock rpc.Socket, p *peer) {
	ctx, hungUp := context.WithCancel(ctx)
	defer hungUp()
	p.hungUp = ctx.Done()
	conn := rpc.New(sock, frame.Lines{})
	conn.Serve(ctx, s.Log, func(ctx context.Context, method string, params []byte, isCall bool) (any, error) {
		if !isCall {
			return nil, nil
		}
		if method == string(api.ApprovalList) || method == string(api.ApprovalWatch) {
			s.makePrivate(p.caller, "thole approve")
		}
		return p.dispatch(ctx, p.caller, method, params, func(v any) error { return conn.Send(ctx, api.StreamNotification, v) })
	})
}
