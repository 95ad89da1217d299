// Package bridge owns `thole mcp` and `thole lsp`: it carries messages between a program's standard
// streams and the daemon, and brings a restarted daemon up to date so that the program need not notice the restart.
package bridge

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"io"
	"sync"
	"time"

	"thole/internal/api"
	"thole/internal/client"
	"thole/internal/frame"
)

// redial is how often a bridge looks for a daemon while there is none.
const redial = 200 * time.Millisecond

// replayID marks the repeated `initialize`, whose answer is dropped because the program already has one.
const replayID = `"thole-replay"`

// A dialect is what differs between MCP and LSP.
type dialect interface {
	frame.Framing
	// remember notes a message that a later daemon will need, and reports whether it ends the connection.
	remember(m api.Message) (last bool)
	// tooLarge returns what to send instead of a notification that the daemon would refuse.
	tooLarge(m api.Message) (api.Message, bool)
	// replay returns the messages that bring a new daemon up to date.
	replay() []api.Message
	// refuse returns the error response for a call that cannot reach the daemon.
	refuse(m api.Message, cause error) api.Message
	// announce returns what to tell the program when the daemon is back (cause is nil) or has gone.
	announce(cause error) []api.Message
}

type bridge struct {
	dialect
	dialer client.Dialer
	kind   api.ConnKind
	tasks  sync.WaitGroup

	sending sync.Mutex // also guards the messages that the dialect remembers
	link    *link      // nil while there is no daemon
	wasDown bool

	printing sync.Mutex
	out      io.Writer
}

// A link is one connection to a daemon.
type link struct {
	*client.Conn

	mu      sync.Mutex
	waiting map[string]api.Message
}

// take forgets a call, and reports whether it was still unanswered.
func (l *link) take(id []byte) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	_, ok := l.waiting[string(id)]
	delete(l.waiting, string(id))
	return ok
}

func (b *bridge) run(ctx context.Context, in io.Reader) error {
	ctx, cancel := context.WithCancel(ctx)
	defer func() {
		cancel()
		b.sending.Lock()
		if b.link != nil {
			// The daemon cancels the calls that are still waiting, and answers the others before it hangs up.
			_ = b.link.CloseWrite()
		}
		b.sending.Unlock()
		b.tasks.Wait()
	}()
	r := bufio.NewReaderSize(in, 64<<10)
	for {
		data, err := b.Read(r, client.MaxReply)
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		var m api.Message
		if err := json.Unmarshal(data, &m); err != nil {
			b.print(failure(json.RawMessage("null"), -32700, err))
		} else if last := b.forward(ctx, m, data); last {
			return nil
		}
	}
}

func (b *bridge) forward(ctx context.Context, m api.Message, data []byte) (last bool) {
	b.sending.Lock()
	defer b.sending.Unlock()
	if len(data) > api.MaxMessage {
		if m.IsCall() {
			b.print(b.refuse(m, frame.TooLarge(api.MaxMessage)))
			return false
		}
		substitute, ok := b.tooLarge(m)
		if !ok {
			return false
		}
		m, data = substitute, encode(substitute)
	}
	if !m.IsCall() {
		if b.link != nil {
			_, _ = b.link.Write(b.Wrap(data)) // If the daemon has gone, the replay makes up for it.
		}
	} else if err := b.callLocked(ctx, m, data); err != nil {
		b.print(b.refuse(m, err))
		return false
	}
	return b.remember(m)
}

// callLocked sends a call, starting a daemon if there is none.
func (b *bridge) callLocked(ctx context.Context, m api.Message, data []byte) error {
	// A daemon may have gone without the reader having seen it yet, hence the second try.
	for range 2 {
		if b.link == nil {
			conn, err := b.dialer.DialOrStart(ctx, b.kind)
			if err != nil {
				return err
			}
			b.adoptLocked(ctx, conn)
		}
		l := b.link
		l.mu.Lock()
		l.waiting[string(m.ID)] = api.Message{ID: m.ID, Method: m.Method}
		l.mu.Unlock()
		if _, err := l.Write(b.Wrap(data)); err == nil {
			return nil
		}
		l.take(m.ID)
		b.dropLocked(l)
	}
	return client.ErrLost
}

func (b *bridge) adoptLocked(ctx context.Context, conn *client.Conn) {
	l := &link{Conn: conn, waiting: map[string]api.Message{}}
	b.link = l
	b.tasks.Go(func() {
		b.receive(l)
		b.sending.Lock()
		if ctx.Err() == nil {
			b.dropLocked(l)
		}
		b.sending.Unlock()
		l.Close()
		for _, m := range l.waiting {
			if ctx.Err() == nil {
				b.print(b.refuse(m, client.ErrLost))
			}
		}
		b.awaitDaemon(ctx)
	})
	for _, m := range b.replay() {
		if m.IsCall() {
			m.ID = json.RawMessage(replayID)
		}
		_, _ = l.Write(b.Wrap(encode(m))) // The reader sees a failure too.
	}
	if b.wasDown {
		b.print(b.announce(nil)...)
	}
}

func (b *bridge) dropLocked(l *link) {
	if b.link == l {
		b.link, b.wasDown = nil, true
		b.print(b.announce(client.ErrNoDaemon)...)
	}
}

// receive passes on what the daemon sends until it goes.
func (b *bridge) receive(l *link) {
	for {
		data, err := b.Read(l.In, client.MaxReply)
		if err != nil {
			return
		}
		id, isResponse := responseID(data)
		if isResponse && string(id) == replayID {
			continue
		}
		if isResponse {
			l.take(id)
		}
		b.write(data)
	}
}

// awaitDaemon connects to the next daemon that someone else starts.
func (b *bridge) awaitDaemon(ctx context.Context) {
	for joined := false; !joined; {
		select {
		case <-ctx.Done():
			return
		case <-time.After(redial):
		}
		b.sending.Lock()
		if b.link == nil && ctx.Err() == nil {
			if conn, err := b.dialer.Dial(ctx, b.kind); err == nil {
				b.adoptLocked(ctx, conn)
			}
		}
		joined = b.link != nil
		b.sending.Unlock()
	}
}

func (b *bridge) print(messages ...api.Message) {
	for _, m := range messages {
		b.write(encode(m))
	}
}

func (b *bridge) write(data []byte) {
	b.printing.Lock()
	defer b.printing.Unlock()
	_, _ = b.out.Write(b.Wrap(data)) // A program that has gone closes our input too.
}
