package dashboard

import (
	"bufio"
	"context"
	"encoding/json"
	"io"
	"os"
	"slices"
	"strconv"
	"sync"
	"time"

	tea "charm.land/bubbletea/v2"

	"thole/internal/api"
	"thole/internal/client"
	"thole/internal/client/bridge"
	"thole/internal/frame"
	"thole/internal/wake"
)

// batchPause lets the messages of a burst collect, so that the screen is drawn once for all of them.
const batchPause = 4 * time.Millisecond

// A link is the dashboard's connection to the daemon. It speaks the editor protocol through the same bridge as `thole
// lsp`, so it survives restarts of the daemon.
type link struct {
	out io.WriteCloser
	// calls has the calls that are under way, by id. Only the model's loop uses calls and lastID, so they need no lock.
	calls  map[string]pending
	lastID int

	// The inbox lets the link go on reading while a pane has the terminal and the model's loop stands still.
	mu      sync.Mutex
	inbox   []api.Message
	arrived wake.Signal
}

type pending struct {
	each func(json.RawMessage)
	done func(api.Message)
}

// connect returns once the daemon has accepted the dashboard as a window.
func connect(ctx context.Context, dialer client.Dialer) (*link, error) {
	// Unlike an io.Pipe, an os.Pipe has a buffer. So writes do not block, and keys still work, while the bridge starts
	// a daemon.
	bridgeIn, out, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	in, bridgeOut := io.Pipe()
	go func() {
		defer bridgeIn.Close()
		bridgeOut.CloseWithError(bridge.LSP(ctx, dialer, api.ConnDashboard, bridgeIn, bridgeOut))
	}()
	l, reader := &link{out: out, calls: map[string]pending{}}, bufio.NewReader(in)
	l.write(api.Message{ID: encode(0), Method: "initialize", Params: json.RawMessage(
		`{"clientInfo": {"name": "Thole's dashboard"}, "initializationOptions": {"plugin": true, "views": true, "no_files": true}}`)})
	answer, err := read(reader)
	for err == nil && answer.ID == nil {
		answer, err = read(reader)
	}
	if err == nil && answer.Error != nil {
		err = answer.Error
	}
	if err != nil {
		l.close()
		in.Close()
		return nil, err
	}
	l.notify("initialized", api.None{})
	go l.listen(reader)
	return l, nil
}

func (l *link) close() { l.out.Close() }

func read(in *bufio.Reader) (m api.Message, err error) {
	data, err := frame.Headers{}.Read(in, client.MaxReply)
	if err == nil {
		err = json.Unmarshal(data, &m)
	}
	return m, err
}

func encode(value any) json.RawMessage {
	data, _ := api.Marshal(value) // The wire types always encode.
	return data
}

func (l *link) write(m api.Message) {
	m.JSONRPC = "2.0"
	_, _ = l.out.Write(frame.Headers{}.Wrap(encode(m))) // It fails only once the dashboard is ending.
}

func (l *link) notify(method string, params any) {
	l.write(api.Message{Method: method, Params: encode(params)})
}

// listen fills the inbox. It answers the daemon's questions itself, with null: the dashboard has no files.
func (l *link) listen(in *bufio.Reader) {
	for {
		m, err := read(in)
		if err != nil {
			return
		}
		if m.IsCall() {
			l.write(api.Message{ID: m.ID, Result: encode(nil)})
		}
		if m.Method == "thole/event" {
			continue
		}
		l.mu.Lock()
		if m.Method == "thole/status" {
			l.inbox = slices.DeleteFunc(l.inbox, func(old api.Message) bool { return old.Method == m.Method })
		}
		l.inbox = append(l.inbox, m)
		l.mu.Unlock()
		l.arrived.Notify()
	}
}

// deliver hands the inbox to the model's loop, until ctx ends.
func (l *link) deliver(ctx context.Context, send func(tea.Msg)) {
	for {
		select {
		case <-l.arrived.Pending():
		case <-ctx.Done():
			return
		}
		l.mu.Lock()
		batch := l.inbox
		l.inbox = nil
		l.mu.Unlock()
		send(batch)
		time.Sleep(batchPause)
	}
}

// route passes a streamed value or a result to its call, unless the call was cancelled.
func (l *link) route(m api.Message) {
	if m.Method == "$/progress" {
		progress := decode[struct{ Token, Value json.RawMessage }](m.Params)
		if c, ok := l.calls[string(progress.Token)]; ok {
			c.each(progress.Value)
		}
	} else if c, ok := l.calls[string(m.ID)]; ok && m.Method == "" {
		delete(l.calls, string(m.ID))
		c.done(m)
	}
}

// stream calls a method. The model's loop later calls each with every streamed value, and done with the result. After
// cancel, neither is called.
func stream[P, R, V any](l *link, method api.Method[P, R], params P, each func(V), done func(R, error)) (cancel func()) {
	return streamOn(l, "", method, params, each, done)
}

// streamOn is [stream] on a host.
func streamOn[P, R, V any](l *link, host string, method api.Method[P, R], params P, each func(V), done func(R, error)) (cancel func()) {
	l.lastID++
	id := strconv.Itoa(l.lastID)
	l.calls[id] = pending{
		each: func(value json.RawMessage) { each(decode[V](value)) },
		done: func(m api.Message) {
			var err error
			if m.Error != nil {
				err = m.Error
			}
			done(decode[R](m.Result), err)
		},
	}
	fields := decode[map[string]json.RawMessage](encode(params))
	fields["partialResultToken"] = json.RawMessage(id)
	if host != "" {
		fields["host"] = encode(host)
	}
	l.write(api.Message{ID: json.RawMessage(id), Method: "thole/" + string(method), Params: encode(fields)})
	return func() {
		if _, ok := l.calls[id]; ok {
			delete(l.calls, id)
			l.notify("$/cancelRequest", map[string]json.RawMessage{"id": json.RawMessage(id)})
		}
	}
}

// call is [stream] for a method that streams nothing.
func call[P, R any](l *link, method api.Method[P, R], params P, done func(R, error)) {
	stream(l, method, params, func(any) {}, done)
}
