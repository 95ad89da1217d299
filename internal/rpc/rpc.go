// Package rpc owns the daemon's end of a JSON-RPC connection: notifications in order, calls side by
// side, cancellation, and a limit on size.
package rpc

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"runtime/debug"
	"slices"
	"strings"
	"sync"

	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/protocol"

	"thole/internal/api"
	"thole/internal/frame"
	"thole/internal/order"
)

// A Socket is an accepted connection. In holds what has already been read ahead from it.
type Socket struct {
	io.WriteCloser
	In *bufio.Reader
}

// A Handler answers one message. Notifications and `initialize` are handled one at a time, in the
// order of the wire. Other calls run side by side.
type Handler func(ctx context.Context, method string, params []byte, isCall bool) (any, error)

// A Conn is a JSON-RPC connection. Nothing is read from it until [Conn.Serve] is called.
type Conn struct {
	jsonrpc2.Conn
	stream *stream
}

// New prepares a connection on sock.
func New(sock Socket, framing frame.Framing) *Conn {
	s := &stream{sock: sock, framing: framing}
	return &Conn{Conn: jsonrpc2.NewConn(s), stream: s}
}

// Send sends a notification. It blocks while the peer is not reading.
func (c *Conn) Send(ctx context.Context, method string, params any) error {
	data, err := api.Marshal(params)
	if err != nil {
		return err
	}
	return c.Notify(ctx, method, jsonrpc2.RawMessage(data))
}

// Ask calls the peer. Unlike the library's call, it returns when ctx ends even if the peer has
// stopped reading.
func (c *Conn) Ask(ctx context.Context, method string, params, result any) error {
	data, err := api.Marshal(params)
	if err != nil {
		return err
	}
	var answer jsonrpc2.RawMessage
	done := make(chan error, 1)
	go func() {
		_, err := c.Call(ctx, method, jsonrpc2.RawMessage(data), &answer)
		done <- err
	}()
	select {
	case err = <-done:
	case <-ctx.Done():
		return ctx.Err()
	}
	if err != nil || result == nil || len(answer) == 0 {
		return err
	}
	return json.Unmarshal(answer, result)
}

// Serve answers messages until the peer goes, which cancels the calls that are under way.
func (c *Conn) Serve(ctx context.Context, log *slog.Logger, handle Handler) {
	ctx, c.stream.lost = context.WithCancel(ctx)
	defer c.stream.lost()
	run := func(ctx context.Context, r *jsonrpc2.Request) (_ any, err error) {
		defer Recover(log, &err)
		// The library reuses the request, so the handler gets copies that it may keep.
		result, err := handle(ctx, strings.Clone(r.Method()), slices.Clone(r.Params()), r.IsCall())
		if err != nil {
			return nil, err
		}
		data, err := api.Marshal(result)
		return jsonrpc2.RawMessage(data), err
	}
	var queue order.Queue
	var running sync.Map // from a call's id to its context.CancelFunc
	// The library reuses its context too. A context derived from the library's can crash the process later,
	// so calls derive theirs from ctx.
	c.Go(ctx, func(recycled context.Context, r *jsonrpc2.Request) (any, error) {
		if r.IsCall() {
			ctx, cancel := context.WithCancel(queue.Add(ctx))
			defer cancel()
			defer order.Leave(ctx)
			id := r.ID()
			running.Store(id, cancel)
			defer running.Delete(id)
			if r.Method() != protocol.MethodInitialize {
				jsonrpc2.Async(recycled)
			}
			result, err := run(ctx, r)
			return result, wireError(err)
		}
		if r.Method() == protocol.MethodCancelRequest {
			if cancel, ok := running.Load(cancelledID(r.Params())); ok {
				cancel.(context.CancelFunc)()
			}
		} else if _, err := run(ctx, r); err != nil {
			// Returning the error would close the connection.
			log.Warn("dropped a notification", "method", r.Method(), "error", err)
		}
		return nil, nil
	})
	<-c.Done()
}

func cancelledID(params []byte) jsonrpc2.ID {
	var p protocol.CancelParams
	_ = protocol.Unmarshal(params, &p) // Malformed parameters cancel nothing.
	switch id := p.ID.(type) {
	case protocol.Integer:
		return jsonrpc2.NewNumberID(int64(id))
	case protocol.String:
		return jsonrpc2.NewStringID(string(id))
	}
	return jsonrpc2.ID{}
}

// PanicMessage starts the log's line for a panic that [Recover] caught.
const PanicMessage = "a call panicked"

// Recover turns a panic into the error of the one call that it happened in. It must be deferred.
func Recover(log *slog.Logger, err *error) {
	if p := recover(); p != nil {
		log.Error(PanicMessage, "panic", p, "stack", string(debug.Stack()))
		*err = fmt.Errorf("a fault in Thole stopped this call (%v); the daemon's log has the details", p)
	}
}

func wireError(err error) error {
	if _, ok := errors.AsType[*jsonrpc2.Error](err); ok || err == nil {
		return err
	}
	if errors.Is(err, context.Canceled) {
		return protocol.ErrRequestCancelled
	}
	return jsonrpc2.NewError(jsonrpc2.Code(api.CodeOf(err)), err.Error())
}

type stream struct {
	sock    Socket
	framing frame.Framing
	lost    context.CancelFunc

	writing sync.Mutex
}

func (s *stream) Read(ctx context.Context) (jsonrpc2.Message, int64, error) {
	var message jsonrpc2.Message
	data, err := s.framing.Read(s.sock.In, api.MaxMessage)
	if err == nil {
		message, err = jsonrpc2.DecodeMessage(data)
	}
	if err != nil {
		if data != nil || errors.Is(err, frame.ErrTooLarge) {
			// The connection ends either way; this only tells the peer why.
			_, _ = s.Write(ctx, jsonrpc2.NewResponse(jsonrpc2.ID{}, nil, wireError(err)))
		}
		s.lost()
	}
	return message, int64(len(data)), err
}

func (s *stream) Write(_ context.Context, message jsonrpc2.Message) (int64, error) {
	data := s.framing.Wrap(jsonrpc2.AppendMessage(nil, message))
	s.writing.Lock()
	defer s.writing.Unlock()
	n, err := s.sock.Write(data)
	return int64(n), err
}

func (s *stream) Close() error { return s.sock.Close() }
