package client

import (
	"context"
	"encoding/json"
	"errors"

	"thole/internal/api"
	"thole/internal/frame"
)

// ErrLost is the error when the daemon goes away before it has answered.
var ErrLost = api.Errorf(api.CodeUnavailable, "the daemon went away during the call; check whether it took effect, then try again")

// cancelledCode is how JSON-RPC marks a call that the daemon gave up as it ended.
const cancelledCode = -32800

// Call calls a method on a control connection, which carries one call at a time.
func Call[P, R any](ctx context.Context, c *Conn, method api.Method[P, R], params P) (R, error) {
	return Stream(ctx, c, method, params, func(json.RawMessage) error { return nil })
}

// Stream is [Call] for a method that sends values ahead of its result. If the callback fails or ctx ends, the
// connection cannot be used again.
func Stream[P, R, V any](ctx context.Context, c *Conn, method api.Method[P, R], params P, each func(V) error) (result R, err error) {
	defer context.AfterFunc(ctx, func() { c.Close() })()
	data, err := api.Marshal(params)
	if err != nil {
		return result, err
	}
	err = c.WriteLine(api.Message{JSONRPC: "2.0", ID: json.RawMessage("1"), Method: string(method), Params: data})
	if errors.Is(err, frame.ErrTooLarge) {
		return result, err
	}
	for err == nil {
		var reply struct {
			Method string     `json:"method"`
			Params V          `json:"params"`
			Result R          `json:"result"`
			Error  *api.Error `json:"error"`
		}
		err = c.ReadLine(&reply)
		switch {
		case err != nil:
		case reply.Method == api.StreamNotification:
			if err := each(reply.Params); err != nil {
				return result, err
			}
		case reply.Error == nil:
			return reply.Result, nil
		case reply.Error.Code == cancelledCode:
			return result, ErrLost
		default:
			return result, reply.Error
		}
	}
	if ctx.Err() != nil {
		return result, ctx.Err()
	}
	return result, ErrLost
}
