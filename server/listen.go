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
	"thole/internal/frame"
	"thole/internal/home"
	"thole/internal/rpc"
)

const (
	// helloLimit is how long a new connection may stay silent.
	helloLimit = 10 * time.Second
	maxHello   = 4 << 20
	// lastWords is how long a peer has to take its last answers once the daemon is stopping.
	lastWords = time.Second
	// acceptPause keeps a daemon that is out of descriptors from spinning.
	acceptPause = 50 * time.Millisecond
)

func (s *server) listen(ctx context.Context, path string) error {
	record := home.Record{Endpoint: path, Token: rand.Text(), PID: os.Getpid(), Protocol: api.Protocol}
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

// accept serves the connections of a listener until that is closed.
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
		s.tasks.Go(func() {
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
		_ = conn.SetWriteDeadline(time.Now().Add(lastWords))
	})()
	p, kind, err := s.admit(conn, sock.In, token)
	silent.Stop()
	if err == nil {
		defer s.connected.Add(-1)
		if s.connected.Add(1) > api.MaxConnections {
			err = fmt.Errorf("the daemon has %d connections, the most that it takes; end some of the programs that run thole", api.MaxConnections)
		}
	}
	var splice func(rpc.Socket)
	if err == nil && kind == api.ConnAttach && p.host != "" {
		splice, err = p.attachOnHost(ctx)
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
		splice(sock)
		return nil
	case kind == api.ConnLink:
		return s.guests.Admit(ctx, conn)
	case kind == api.ConnControl:
		ctx = receiver.AcceptFiles(ctx)
	}
	return s.serveKind(ctx, sock, p, kind)
}

// serveKind hands an admitted connection to the code for its kind.
func (s *server) serveKind(ctx context.Context, sock rpc.Socket, p *peer, kind api.ConnKind) error {
	switch kind {
	case api.ConnControl:
		s.serveControl(ctx, sock, p)
	case api.ConnAttach:
		s.serveAttach(ctx, sock, p)
	case api.ConnLSP:
		s.windows.Serve(ctx, sock, p.caller, p.dispatch)
	case api.ConnMCP:
		return s.tools.Serve(ctx, sock, p.caller, p.wide(p.caller.Dir), p.dispatch)
	}
	return nil
}

// admit checks a new connection, and finds out who is on it.
func (s *server) admit(conn *net.UnixConn, in *bufio.Reader, token string) (*peer, api.ConnKind, error) {
	process, err := home.CheckPeer(conn)
	if err != nil {
		return nil, "", err
	}
	line, err := frame.Lines{}.Read(in, maxHello)
	if err != nil {
		return nil, "", err
	}
	var hello api.Hello
	if json.Unmarshal(line, &hello) != nil || subtle.ConstantTimeCompare([]byte(hello.Token), []byte(token)) != 1 {
		return nil, "", api.Errorf(api.CodeUnauthorized, "the daemon refused the token; end process %d to have a new one written to %s", os.Getpid(), s.Home.RecordFile())
	}
	if hello.Protocol != api.Protocol {
		return nil, "", fmt.Errorf("this thole speaks protocol %d and the daemon (%s) speaks %d; use the thole that was installed with it, and restart programs that run an older one",
			hello.Protocol, api.Version, api.Protocol)
	}
	if !slices.Contains([]api.ConnKind{api.ConnControl, api.ConnLSP, api.ConnMCP, api.ConnAttach, api.ConnLink}, hello.Kind) {
		return nil, "", api.Errorf(api.CodeUsage, "the daemon does not speak %q", hello.Kind)
	}
	env := strings.FieldsFunc(string(hello.Environ), func(r rune) bool { return r == 0 })
	p, err := s.identify(hello.Kind, api.Caller{PID: process.PID, Dir: hello.Dir, Env: env})
	if err != nil {
		return nil, "", err
	}
	p.host = hello.Host
	return p, hello.Kind, mayLeave(p.caller, hello)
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
		return p.dispatch(ctx, p.caller, method, params, func(v any) error { return conn.Send(ctx, api.StreamNotification, v) })
	})
}
