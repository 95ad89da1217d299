package bridge

import (
	"context"
	"io"

	"thole/internal/api"
	"thole/internal/client"
	"thole/internal/frame"
)

// MCP serves an agent on in and out until in ends.
func MCP(ctx context.Context, dialer client.Dialer, in io.Reader, out io.Writer) error {
	b := bridge{dialect: &mcp{}, dialer: dialer, kind: api.ConnMCP, out: out}
	return b.run(ctx, in)
}

type mcp struct {
	frame.Lines
	handshake []api.Message
}

func (d *mcp) remember(m api.Message) bool {
	switch {
	case m.Method == "initialize":
		d.handshake = []api.Message{m}
	case m.Method == "notifications/initialized" && len(d.handshake) == 1:
		d.handshake = append(d.handshake, m)
	}
	return false
}

func (d *mcp) replay() []api.Message { return d.handshake }

func (*mcp) tooLarge(api.Message) (api.Message, bool) { return api.Message{}, false }

func (*mcp) announce(error) []api.Message { return nil }

func (*mcp) refuse(m api.Message, cause error) api.Message {
	if m.Method != "tools/call" {
		return failure(m.ID, -32603, cause)
	}
	// The model is shown a tool's result, but not always a protocol error.
	content := []map[string]string{{"type": "text", "text": "Error: " + cause.Error()}}
	return api.Message{ID: m.ID, Result: encode(map[string]any{"resultType": "complete", "isError": true, "content": content})}
}
