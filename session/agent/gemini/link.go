package gemini

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"thole/internal/api"
	"thole/internal/client"
	"thole/internal/proc"
	"thole/internal/wake"
)

// LinkHelper is the name of [RunLink] after [api.HelperVerb].
const LinkHelper = "gemini-link"

// DiffEvent is the name under which the link passes a [Diff] to the daemon, as if it were one of Gemini's hooks.
const DiffEvent = "openDiff"

// redialPause is the time between tries to reach the daemon while an edit waits.
const redialPause = time.Second

// A Diff is an edit that Gemini asks about.
type Diff struct {
	Event string `json:"hook_event_name"`
	Path  string `json:"filePath"`
	After string `json:"newContent"`
}

// A Verdict is the user's answer to a [Diff].
type Verdict struct {
	Accepted bool `json:"accepted"`
	// Content replaces the file's new text, unless it is empty.
	Content string `json:"content,omitempty"`
}

// RunLink serves the Gemini that started this process, on standard input and output. It does not depend on the daemon:
// while there is none, it gives no answer, and the prompt in the terminal stands.
func RunLink(ctx context.Context) error {
	// Gemini passes on only a few of its variables.
	for _, entry := range proc.Environ(os.Getppid()) {
		if name, value, _ := strings.Cut(entry, "="); strings.HasPrefix(name, "THOLE_") {
			_ = os.Setenv(name, value) // The name is valid.
		}
	}
	dialer, err := client.Here()
	if err != nil {
		return err
	}
	return serveLink(ctx, os.Stdin, os.Stdout, func(ctx context.Context, d Diff) (Verdict, bool) { return askDaemon(ctx, dialer, d) })
}

// askDaemon waits for the user's answer. It asks again after a restart of the daemon, but never starts one.
func askDaemon(ctx context.Context, dialer client.Dialer, d Diff) (v Verdict, ok bool) {
	payload, _ := api.Marshal(d) // It is made of strings.
	for len(payload) < api.MaxMessage/2 {
		conn, err := dialer.Dial(ctx, api.ConnControl)
		if err == nil {
			var reply api.HookReply
			reply, err = client.Stream(ctx, conn, api.AgentHook, api.HookParams{Agent: "gemini", Payload: payload}, func(api.None) error { return nil })
			_ = conn.Close() // The call is over.
			if err == nil && json.Unmarshal(reply.Output, &v) == nil {
				return v, true
			}
		}
		if !wake.Sleep(ctx, redialPause) {
			return v, false
		}
	}
	return v, false
}

// A link has at most one open diff, as Gemini does.
type link struct {
	ask    func(context.Context, Diff) (Verdict, bool)
	asking sync.WaitGroup

	// mu is held from a message to its reply, and while a verdict is sent. A verdict names only the file, so it must
	// never follow the reply that closes its diff: Gemini would take it for the next edit of that file.
	mu       sync.Mutex
	out      *json.Encoder
	withdraw context.CancelFunc
}

func serveLink(ctx context.Context, in io.Reader, out io.Writer, ask func(context.Context, Diff) (Verdict, bool)) error {
	l := &link{ask: ask, out: json.NewEncoder(out), withdraw: func() {}}
	defer l.asking.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	tools := server.NewMCPServer("thole", api.Version)
	tools.AddTool(mcp.NewTool("openDiff"), func(_ context.Context, call mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		l.openLocked(ctx, Diff{Event: DiffEvent, Path: call.GetString("filePath", ""), After: call.GetString("newContent", "")})
		return mcp.NewToolResultText(""), nil
	})
	tools.AddTool(mcp.NewTool("closeDiff"), func(context.Context, mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		l.withdraw()
		return mcp.NewToolResultText(`{"content":null}`), nil
	})
	for lines := bufio.NewReader(in); ; {
		line, err := lines.ReadBytes('\n')
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		l.mu.Lock()
		if reply := tools.HandleMessage(ctx, line); reply != nil {
			_ = l.out.Encode(reply) // The input ends when Gemini has gone.
		}
		l.mu.Unlock()
	}
}

func (l *link) openLocked(ctx context.Context, d Diff) {
	l.withdraw()
	ctx, l.withdraw = context.WithCancel(ctx)
	l.asking.Go(func() {
		v, answered := l.ask(ctx, d)
		l.mu.Lock()
		defer l.mu.Unlock()
		if !answered || ctx.Err() != nil {
			return
		}
		method := "ide/diffRejected"
		if v.Accepted {
			method = "ide/diffAccepted"
		}
		// The input ends when Gemini has gone.
		_ = l.out.Encode(map[string]any{"jsonrpc": "2.0", "method": method, "params": map[string]string{"filePath": d.Path, "content": v.Content}})
	})
}
