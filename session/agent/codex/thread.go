package codex

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"thole/internal/api"
	"thole/internal/wake"
)

const (
	// maxMessage limits a message from the server, which may hold all of a command's output.
	maxMessage = 64 << 20
	// resumePause is the time between tries to subscribe to a new conversation, which works only once Codex has stored it.
	resumePause = 50 * time.Millisecond
)

type object = map[string]any

type message struct {
	ID     json.RawMessage `json:"id"`
	Method string          `json:"method"`
	Params json.RawMessage `json:"params"`
	Result json.RawMessage `json:"result"`
	Error  *struct {
		Message string `json:"message"`
	} `json:"error"`
}

// A Request is one of the prompts in Codex's terminal.
type Request struct {
	Method string
	Params json.RawMessage
	// Changes are those of an edit. They are missing if the edit began before [Thread.Subscribe].
	Changes []Change
}

// A Change is what an edit does to one file.
type Change struct {
	Path string
	Kind struct {
		// Type is add, delete or update.
		Type     string
		MovePath string `json:"move_path"`
	}
	// Diff is a unified diff with no header, or the whole text of a file that is added or deleted.
	Diff string
}

// An Answerer returns the result for a request, or nil to leave the request to the terminal. Its context ends when
// the request has been answered elsewhere.
type Answerer func(context.Context, Request) any

// A Thread is a connection to the server that runs one conversation.
type Thread struct {
	id    string
	conn  *websocket.Conn
	calls int
	// early holds what the server sent while a call waited for its result.
	early []message
}

// Join connects to a server. It fails unless that server is running the conversation, since subscribing would
// otherwise load a second copy of it.
func Join(ctx context.Context, socket, id string) (*Thread, error) {
	transport := &http.Transport{DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "unix", socket)
	}}
	defer transport.CloseIdleConnections()
	conn, _, err := websocket.Dial(ctx, "ws://localhost/", &websocket.DialOptions{HTTPClient: &http.Client{Transport: transport}})
	if err != nil {
		return nil, err
	}
	conn.SetReadLimit(maxMessage)
	t := &Thread{id: id, conn: conn}
	if err := t.greet(ctx); err != nil {
		t.Close()
		return nil, err
	}
	return t, nil
}

func (t *Thread) greet(ctx context.Context) error {
	err := t.call(ctx, "initialize", object{
		"clientInfo": object{"name": "thole", "version": api.Version},
		"capabilities": object{"experimentalApi": true, "optOutNotificationMethods": []string{
			"item/agentMessage/delta", "item/commandExecution/outputDelta", "item/plan/delta", "item/reasoning/textDelta",
			"item/reasoning/summaryTextDelta", "turn/diff/updated",
		}},
	}, new(struct{}))
	if err == nil {
		err = wsjson.Write(ctx, t.conn, object{"method": "initialized"})
	}
	var loaded struct{ Data []string }
	if err == nil {
		err = t.call(ctx, "thread/loaded/list", object{}, &loaded)
	}
	if err == nil && !slices.Contains(loaded.Data, t.id) {
		return errors.New("the server does not run the conversation")
	}
	return err
}

// Close leaves the server. The prompts that wait stay in the terminal.
func (t *Thread) Close() {
	_ = t.conn.CloseNow() // It may be closed already.
}

var errRefused = errors.New("the server refused")

func (t *Thread) call(ctx context.Context, method string, params, result any) error {
	t.calls++
	if err := wsjson.Write(ctx, t.conn, object{"id": t.calls, "method": method, "params": params}); err != nil {
		return err
	}
	for {
		var m message
		switch err := wsjson.Read(ctx, t.conn, &m); {
		case err != nil:
			return err
		case m.Method != "" || string(m.ID) != strconv.Itoa(t.calls):
			t.early = append(t.early, m)
		case m.Error != nil:
			return fmt.Errorf("%w %s: %s", errRefused, method, m.Error.Message)
		default:
			return json.Unmarshal(m.Result, result)
		}
	}
}

// Subscribe asks for the conversation's requests, including those that already wait. It reports whether a turn is under way.
func (t *Thread) Subscribe(ctx context.Context) (active bool, err error) {
	for {
		var resumed struct {
			Thread struct{ Status struct{ Type string } }
		}
		t.early = nil
		err := t.call(ctx, "thread/resume", object{"threadId": t.id, "excludeTurns": true}, &resumed)
		if !errors.Is(err, errRefused) {
			return resumed.Thread.Status.Type == "active", err
		}
		if !wake.Sleep(ctx, resumePause) {
			return false, err
		}
	}
}

// Follow passes each request to answer, and returns when the turn ends. Staying subscribed would keep the conversation
// loaded in the server. The server takes the first answer to a request and ignores any other.
func (t *Thread) Follow(ctx context.Context, answer Answerer) error {
	var answering sync.WaitGroup
	defer answering.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	open, changes := map[string]context.CancelFunc{}, map[string][]Change{}
	for {
		m, err := t.next(ctx)
		if err != nil {
			return err
		}
		var p struct {
			ThreadID, ItemID string
			RequestID        json.RawMessage
			Changes          []Change
			Item             struct {
				ID      string
				Changes []Change
			}
		}
		_ = json.Unmarshal(m.Params, &p) // Each method has some of the fields.
		switch {
		case p.ThreadID != t.id:
		case m.ID != nil && open[string(m.ID)] == nil:
			waiting, withdraw := context.WithCancel(ctx)
			open[string(m.ID)] = withdraw
			request := Request{Method: m.Method, Params: m.Params, Changes: changes[p.ItemID]}
			answering.Go(func() {
				if result := answer(waiting, request); result != nil {
					_ = wsjson.Write(ctx, t.conn, object{"id": m.ID, "result": result}) // The reader notices a lost server.
				}
			})
		case m.Method == "serverRequest/resolved" && open[string(p.RequestID)] != nil:
			open[string(p.RequestID)]()
			delete(open, string(p.RequestID))
		case m.Method == "item/started":
			changes[p.Item.ID] = p.Item.Changes
		case m.Method == "item/fileChange/patchUpdated":
			changes[p.ItemID] = p.Changes
		case m.Method == "item/completed":
			delete(changes, p.Item.ID)
		case m.Method == "turn/completed" || m.Method == "thread/closed":
			return nil
		}
	}
}

func (t *Thread) next(ctx context.Context) (m message, err error) {
	if len(t.early) > 0 {
		m, t.early = t.early[0], t.early[1:]
		return m, nil
	}
	err = wsjson.Read(ctx, t.conn, &m)
	return m, err
}
