package mcp

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	mcpgo "github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
	"go.lsp.dev/uri"

	"thole/internal/api"
)

const (
	rootsQuestion = "roots"
	rootsLimit    = 5 * time.Second
)

// askForRoots returns a result that asks the client for its roots (its workspace folders), if they are needed to find
// the agent's session. The client then repeats the call with the roots, and the first folder becomes the agent's
// directory.
func (c *connection) askForRoots(ctx context.Context, request mcpgo.CallToolRequest) *mcpgo.CallToolResult {
	c.mu.Lock()
	defer c.mu.Unlock()
	capabilities := &c.capabilities
	if info := server.RequestProtocolInfoFromContext(ctx); info != nil && info.ClientCapabilities != nil {
		capabilities = info.ClientCapabilities
	}
	if !c.wantsRoots || capabilities.Roots == nil {
		return nil
	}
	answer := server.RootsResponse(request.Params.InputResponses, rootsQuestion)
	if answer == nil {
		return server.NewInputRequestBuilder("").Roots(rootsQuestion).ToolResult()
	}
	c.wantsRoots = false
	for _, root := range answer.Roots {
		if u, err := uri.Parse(root.URI); err == nil && u.IsFile() {
			c.caller.Dir = u.FsPath()
			break
		}
	}
	return nil
}

// ListRoots is called by the library to ask a client that uses an older protocol. A client that gives
// no answer has no roots.
func (c *connection) ListRoots(ctx context.Context, _ mcpgo.ListRootsRequest) (*mcpgo.ListRootsResult, error) {
	answer := make(chan api.Message, 1)
	c.mu.Lock()
	c.asked++
	id := fmt.Sprintf(`"roots-%d"`, c.asked)
	c.questions[id] = answer
	c.mu.Unlock()
	if err := c.write(api.Message{JSONRPC: "2.0", ID: json.RawMessage(id), Method: string(mcpgo.MethodListRoots)}); err != nil {
		return nil, err
	}
	roots := &mcpgo.ListRootsResult{Roots: []mcpgo.Root{}}
	select {
	case m := <-answer:
		_ = json.Unmarshal(m.Result, roots)
	case <-time.After(rootsLimit):
	case <-ctx.Done():
	}
	return roots, ctx.Err()
}

func (c *connection) answered(m api.Message) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if answer, ok := c.questions[string(m.ID)]; ok {
		answer <- m
		delete(c.questions, string(m.ID))
	}
}
