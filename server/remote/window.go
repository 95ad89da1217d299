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

// standIn is one window on the host for all the editors here. So the host's own rules decide what its
// agents learn and where a file is shown, and it hears only of its own panes.
func (l *link) standIn(ctx context.Context, ready func()) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	sock, done, err := l.open(ctx, Opening{Kind: api.ConnLSP})
	if err != nil {
		return err
	}
	conn := rpc.New(sock, guarded{ctx: ctx, pace: l.asks})
	var serving sync.WaitGroup
	defer serving.Wait()
	defer done()
	serving.Go(func() {
		defer cancel()
		conn.Serve(ctx, l.hs.Log, l.answerer())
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

// answerer returns all that a host can have this machine do.
func (l *link) answerer() rpc.Handler {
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

// guarded is LSP's framing, for few and small messages.
type guarded struct {
	frame.Headers
	ctx  context.Context
	pace *rate.Limiter
}

func (g guarded) Read(r *bufio.Reader, _ int) ([]byte, error) {
	if err := g.pace.Wait(g.ctx); err != nil {
		return nil, err
	}
	return g.Headers.Read(r, maxAsk)
}
