package remote

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"reflect"
	"sync"

	"go.lsp.dev/protocol"
	"golang.org/x/time/rate"

	"thole/internal/api"
	"thole/internal/frame"
	"thole/internal/rpc"
)

// The limits on what a host asks of the user's windows.
const (
	maxAsk        = 64 << 10
	asksPerSecond = 5
	askBurst      = 50
	// maxShowing is how many files may wait for their turn.
	maxShowing = 32
)

// actAsWindow connects to the host as one window that represents all the editors here. The host's own rules
// then decide what its agents learn and where a file is shown. The host is told only about its own panes.
func (l *link) actAsWindow(ctx context.Context, ready func()) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	sock, done, err := l.open(ctx, Opening{Kind: api.ConnLSP})
	if err != nil {
		return err
	}
	conn := rpc.New(sock, limitedFraming{ctx: ctx, pace: l.asks})
	var serving sync.WaitGroup
	defer serving.Wait()
	defer done()
	serving.Go(func() {
		defer cancel()
		conn.Serve(ctx, l.hs.Log, l.handler())
	})
	if err := conn.Ask(ctx, protocol.MethodInitialize, json.RawMessage(`{"initializationOptions":{"plugin":true}}`), nil); err != nil {
		return err
	}
	for sent := any(nil); ; {
		changed := l.hs.ScreenChanged.Next()
		if screen, open := l.hs.Screen(l.name); open && !reflect.DeepEqual(screen, sent) {
			err := conn.Send(ctx, "thole/screen", screen)
			if err == nil && sent == nil {
				err = conn.Send(ctx, protocol.MethodInitialized, api.None{})
			}
			if err != nil {
				return err
			}
			sent = screen
			ready()
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// handler answers the requests of a host. Showing a file is the only thing that a host can ask for.
func (l *link) handler() rpc.Handler {
	var turn sync.Mutex
	waiting := make(chan struct{}, maxShowing)
	return func(ctx context.Context, method string, params []byte, isCall bool) (any, error) {
		switch {
		case !isCall || method == "thole/ping":
			return nil, nil
		case method != "thole/show":
			return nil, errors.New("the editor is on another machine, where it has none of this host's files. Use your own tools")
		}
		var shown api.Shown
		if err := l.decode(params, &shown); err != nil {
			return nil, err
		}
		select {
		case waiting <- struct{}{}:
			defer func() { <-waiting }()
		default:
			return nil, errors.New("too many files are on their way to the user's machine")
		}
		turn.Lock()
		defer turn.Unlock()
		return nil, l.show(ctx, shown)
	}
}

// limitedFraming is LSP's framing with a limit on the rate and the size of messages.
type limitedFraming struct {
	frame.Headers
	ctx  context.Context
	pace *rate.Limiter
}

func (g limitedFraming) Read(r *bufio.Reader, _ int) ([]byte, error) {
	if err := g.pace.Wait(g.ctx); err != nil {
		return nil, err
	}
	return g.Headers.Read(r, maxAsk)
}
