package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"strconv"
	"sync"

	mcpgo "github.com/mark3labs/mcp-go/mcp"

	"thole/internal/api"
	"thole/internal/frame"
	"thole/internal/order"
	"thole/internal/rpc"
)

// A connection is the MCP connection of one agent. It replaces the library's stdio server, which keeps its one session
// in a global variable.
type connection struct {
	sock     rpc.Socket
	dispatch api.Dispatch
	id       string

	writing sync.Mutex

	mu           sync.Mutex
	caller       api.Caller
	client       mcpgo.Implementation
	capabilities mcpgo.ClientCapabilities
	running      map[string]context.CancelFunc
	// wantsRoots says that the agent's directory names no project, and that the client has not yet been asked for its
	// roots.
	wantsRoots bool
	questions  map[string]chan api.Message
	asked      int
}

// Serve answers an agent until it disconnects, which cancels its calls. wantsRoots says that the caller's
// directory names no project, so the client is asked for its roots.
func (e *Endpoint) Serve(ctx context.Context, sock rpc.Socket, caller api.Caller, wantsRoots bool, dispatch api.Dispatch) error {
	c := &connection{sock: sock, dispatch: dispatch, caller: caller, wantsRoots: wantsRoots, id: strconv.FormatInt(caller.Connection, 10),
		running: map[string]context.CancelFunc{}, questions: map[string]chan api.Message{}}
	var calls sync.WaitGroup
	defer calls.Wait()
	var queue order.Queue
	// Calls that come one after another share a goroutine, which saves growing a new stack for each.
	next := make(chan func())
	defer close(next)
	calls.Go(func() {
		for call := range next {
			call()
		}
	})
	ctx, cancel := context.WithCancel(e.server.WithContext(ctx, c))
	defer cancel()
	for {
		data, err := frame.Lines{}.Read(sock.In, api.MaxMessage)
		if errors.Is(err, frame.ErrTooLarge) {
			// The connection ends either way; this only tells the peer why.
			_ = c.write(mcpgo.NewJSONRPCError(mcpgo.NewRequestId(nil), mcpgo.INVALID_REQUEST, err.Error(), nil))
		}
		if err != nil {
			return err
		}
		var m api.Message
		_ = json.Unmarshal(data, &m) // The library replies to invalid JSON with an error.
		switch {
		case m.Method == "tools/call" && m.IsCall():
			// Register the call now, so that it can be cancelled even before its goroutine runs.
			ctx, cancel := context.WithCancel(queue.Add(ctx))
			c.begin(string(m.ID), cancel)
			call := func() {
				defer cancel()
				defer order.Leave(ctx)
				if reply := e.server.HandleMessage(ctx, data); c.finish(string(m.ID)) {
					_ = c.write(reply) // The reader notices a peer that has gone.
				}
			}
			select {
			case next <- call:
			default:
				calls.Go(call)
			}
		case m.Method == string(mcpgo.MethodNotificationCancelled):
			c.cancel(m.Params)
		case m.Method == "" && m.ID != nil:
			c.answered(m)
		case m.Method == "subscriptions/listen": // It lasts as long as the connection.
			calls.Go(func() { _ = c.write(e.server.HandleMessage(ctx, data)) })
		default:
			_ = c.write(e.server.HandleMessage(ctx, data))
			if m.Method == string(mcpgo.MethodToolsList) {
				e.listed(caller)
			}
		}
	}
}

func (c *connection) begin(id string, cancel context.CancelFunc) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.running[id] = cancel
}

// finish reports whether the client still wants a call's answer.
func (c *connection) finish(id string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	_, wanted := c.running[id]
	delete(c.running, id)
	return wanted
}

func (c *connection) cancel(params []byte) {
	var p struct{ RequestID json.RawMessage }
	_ = json.Unmarshal(params, &p) // Parameters that do not decode name no call.
	c.mu.Lock()
	defer c.mu.Unlock()
	if cancel, ok := c.running[string(p.RequestID)]; ok {
		cancel()
		delete(c.running, string(p.RequestID))
	}
}

func (c *connection) write(message any) error {
	if message == nil {
		return nil
	}
	data, err := api.Marshal(message)
	if err != nil {
		return err
	}
	c.writing.Lock()
	defer c.writing.Unlock()
	_, err = c.sock.Write(frame.Lines{}.Wrap(data))
	return err
}

// The methods below make a connection one of the library's sessions.

func (c *connection) SessionID() string { return c.id }

func (*connection) Initialize() {}

// Initialized is always true: under the newest protocol there is no handshake.
func (*connection) Initialized() bool { return true }

// NotificationChannel is nil: the tools never change, and a call writes its progress directly, so that the progress
// arrives before the result.
func (*connection) NotificationChannel() chan<- mcpgo.JSONRPCNotification { return nil }

func (c *connection) GetClientInfo() mcpgo.Implementation {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.client
}

func (c *connection) SetClientInfo(info mcpgo.Implementation) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.client = info
}

func (c *connection) GetClientCapabilities() mcpgo.ClientCapabilities {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.capabilities
}

func (c *connection) SetClientCapabilities(capabilities mcpgo.ClientCapabilities) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.capabilities = capabilities
}
