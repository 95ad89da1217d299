package remote

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"sync"
	"time"

	"thole/internal/api"
	"thole/internal/frame"
	"thole/internal/rpc"
	"thole/internal/text"
	"thole/internal/wake"
)

const (
	// listLimit is how long a listing waits for a host.
	listLimit = 5 * time.Second
	// maxErrorSize is the size in bytes of the longest error that is passed on.
	maxErrorSize = 16 << 10
)

// A violation is the error when a host sends something that it may not. If a feed gets this error, the link is ended.
type violation struct{ error }

func (l *link) violation(format string, args ...any) error {
	return violation{fmt.Errorf("%s sent %s", l.name, fmt.Sprintf(format, args...))}
}

// linkTo returns the link to a host. Just after the daemon's start it waits for the first attempt to connect.
func (hs *Hosts) linkTo(ctx context.Context, name string) (*link, error) {
	h := hs.find(name)
	if h == nil {
		return nil, unknown(name)
	}
	select {
	case <-h.tried:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	return h.online()
}

// awaitFirstAttempts returns the hosts, after giving those that were just started a moment to connect.
func (hs *Hosts) awaitFirstAttempts(ctx context.Context) []*host {
	hs.mu.Lock()
	list := slices.Clone(hs.list)
	hs.mu.Unlock()
	for _, h := range list {
		h.awaitFirstAttempt(ctx)
	}
	return list
}

func (h *host) awaitFirstAttempt(ctx context.Context) {
	select {
	case <-h.tried:
	case <-time.After(time.Until(h.started.Add(listLimit))):
	case <-ctx.Done():
	}
}

// Call runs a method on a host as the user, and decodes the answer into result.
// Every Host field of the result is set to the host's name.
func (hs *Hosts) Call(ctx context.Context, name string, at Place, method string, params []byte, stream func(any) error, result any) error {
	var each func(json.RawMessage) error
	if stream != nil {
		each = func(v json.RawMessage) error { return stream(v) }
	}
	h := hs.find(name)
	if h != nil && isListing(method) {
		return h.list(ctx, func(ctx context.Context, l *link) error { return l.call(ctx, at, method, params, each, result) })
	}
	l, err := hs.linkTo(ctx, name)
	if err != nil {
		return err
	}
	return l.call(ctx, at, method, params, each, result)
}

// isListing reports whether a method only reads from a host, so that it is safe to give up on. Any other call waits for
// as long as the link lasts.
func isListing(method string) bool {
	return slices.Contains([]string{"list", "closed", "changes", "info", "status", "capture"}, path.Base(method))
}

// list runs a listing on one host. It gives up within listLimit if the host stops answering pings. As long as the host
// answers them, the listing may take longer.
func (h *host) list(ctx context.Context, call func(context.Context, *link) error) error {
	h.awaitFirstAttempt(ctx)
	l, err := h.online()
	if err != nil {
		return err
	}
	silent := api.Errorf(api.CodeUnavailable, "%s does not answer", h.name)
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go func() {
		const pause = time.Second
		for wake.Sleep(ctx, pause) {
			late := time.AfterFunc(listLimit-pause, func() { cancel(silent) })
			_, _ = l.mux.Ping() // If the link has ended, the call fails by itself.
			late.Stop()
		}
	}()
	err = call(ctx, l)
	if err != nil && errors.Is(context.Cause(ctx), silent) {
		h.markSlow(l)
		return silent
	}
	return err
}

func (l *link) call(ctx context.Context, at Place, method string, params []byte, each func(json.RawMessage) error, result any) error {
	sock, done, err := l.open(ctx, Opening{Kind: api.ConnControl, Place: at},
		api.Message{JSONRPC: "2.0", ID: json.RawMessage("1"), Method: method, Params: params})
	if err != nil {
		return err
	}
	defer done()
	for {
		var m api.Message
		line, err := frame.Lines{}.Read(sock.In, api.MaxMessage)
		switch {
		case errors.Is(err, frame.ErrTooLarge):
			return l.violation("a message of more than %d MiB", api.MaxMessage>>20)
		case err != nil || json.Unmarshal(line, &m) != nil: // When a link breaks, its last line may be incomplete.
			return cmp.Or(ctx.Err(), l.lost())
		case m.Method == api.StreamNotification && each != nil:
			if err := each(m.Params); err != nil {
				return err
			}
		case m.Method != "":
			return l.violation("%.64q in place of an answer", m.Method)
		case m.Error == nil:
			return l.decode(m.Result, result)
		case m.Error.Code < api.CodeFailed || m.Error.Code > api.CodeUnauthorized: // The host's daemon is stopping.
			return l.lost()
		default:
			return api.Errorf(m.Error.Code, "%s: %s", l.name, text.Lines(text.Shorten(m.Error.Message, maxErrorSize)))
		}
	}
}

// An Answer is one host's result, or the reason why there is none.
type Answer struct {
	Result any
	Err    error
}

// CallAll runs a method that has no parameters on every host at once. Each result is decoded into a value from newResult.
func (hs *Hosts) CallAll(ctx context.Context, method string, newResult func() any) []Answer {
	hosts := hs.awaitFirstAttempts(ctx)
	answers := make([]Answer, len(hosts))
	var calls sync.WaitGroup
	for i, h := range hosts {
		calls.Go(func() {
			result := newResult()
			l, err := h.online()
			if err == nil {
				ctx, cancel := context.WithTimeout(ctx, listLimit)
				defer cancel()
				err = l.call(ctx, Place{}, method, nil, nil, result)
			}
			if errors.Is(err, context.DeadlineExceeded) {
				h.markSlow(l)
				err = fmt.Errorf("%s does not answer", h.name)
			}
			answers[i] = Answer{result, err}
		})
	}
	calls.Wait()
	return answers
}

// Attach returns a function that copies between a terminal's connection and a host's daemon until either ends.
func (hs *Hosts) Attach(ctx context.Context, name string, pid int) (splice func(rpc.Socket), err error) {
	l, err := hs.linkTo(ctx, name)
	if err != nil {
		return nil, err
	}
	return func(terminal rpc.Socket) {
		l.attached.Store(terminal.In, pid)
		defer l.attached.Delete(terminal.In)
		remote, done, err := l.open(ctx, Opening{Kind: api.ConnAttach, PID: pid})
		if err != nil {
			return // The client treats this like a daemon that has gone.
		}
		var keys sync.WaitGroup
		keys.Go(func() {
			defer done()
			copyFrames(remote, terminal.In)
		})
		copyFrames(terminal, remote.In)
		terminal.Close()
		done()
		keys.Wait()
	}, nil
}

// copyFrames copies until either side ends, and does not split a frame that arrived whole.
func copyFrames(to io.Writer, from io.Reader) {
	// Hiding WriteTo and ReadFrom makes CopyBuffer use the buffer.
	_, _ = io.CopyBuffer(struct{ io.Writer }{to}, struct{ io.Reader }{from}, make([]byte, api.FrameHeader+api.MaxFrame))
}
