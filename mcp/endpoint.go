// Package mcp owns the tools that agents call. Each tool names a route, and the route table decides who may
// call it. This package only cuts each result to the size of an answer, and says how to get the rest.
package mcp

import (
	"context"
	"encoding/base64"
	"errors"
	"log/slog"

	mcpgo "github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"thole/internal/api"
	"thole/internal/rpc"
	"thole/internal/text"
	"thole/session/agent"
)

const instructions = `Thole connects you to the user's editor. When the user says "this", "here", "under my cursor" or ` +
	`"the selection", call session_info first. Every tool acts on your own session. Some wait for the user to approve ` +
	`them in the editor; if one is denied, do not work around it.`

// An Endpoint serves the tools to any number of agents.
type Endpoint struct {
	log    *slog.Logger
	server *server.MCPServer
	listed func(api.Caller)
}

// New returns the endpoint with every tool. It calls listed after it has sent an agent the list of tools.
func New(log *slog.Logger, listed func(api.Caller)) *Endpoint {
	e := &Endpoint{log: log, listed: listed, server: server.NewMCPServer("thole", api.Version,
		server.WithToolCapabilities(false), server.WithInstructions(instructions))}
	for _, t := range Tools() {
		e.server.AddTool(t.declaration(), func(ctx context.Context, request mcpgo.CallToolRequest) (*mcpgo.CallToolResult, error) {
			result, err := e.call(ctx, t, request)
			if errors.Is(err, context.Canceled) {
				// A client that cancels gets no answer, so a client sees this error only when the daemon stops.
				err = errors.New("the daemon stopped during the call; check whether it took effect, then call again")
			}
			if err != nil {
				// Not every agent passes on isError, so the text starts with "Error:" too. The text is cut because it
				// may quote an argument of any size.
				result = mcpgo.NewToolResultError(text.Elide(fitPage("Error: "+err.Error()), api.MaxAnswer))
			}
			return result, nil
		})
	}
	return e
}

func (e *Endpoint) call(ctx context.Context, t Tool, request mcpgo.CallToolRequest) (_ *mcpgo.CallToolResult, err error) {
	defer rpc.Recover(e.log, &err)
	c := server.ClientSessionFromContext(ctx).(*connection)
	params, err := t.params(request.Params.RawArguments)
	if err != nil {
		return nil, err
	}
	if question := c.askForRoots(ctx, request); question != nil {
		return question, nil
	}
	caller, progress := c.identify(ctx, request), c.progress(request)
	run := func(ctx context.Context, t Tool, params []byte) (api.Content, error) {
		params, cut := t.prepare(params)
		result, err := c.dispatch(ctx, caller, t.Method, params, progress)
		content, ok := result.(api.Content)
		if err == nil && !ok {
			content.Whole = true // fit cuts the text, so fitPage must not cut it again.
			content.Text, err = fit(result, cut)
		}
		return content, err
	}
	var content api.Content
	var images []api.Content
	if t.Name == stepsName {
		content, images, err = runSteps(ctx, params, run)
	} else {
		content, err = run(ctx, t, params)
	}
	if err != nil {
		return nil, err
	}
	if !content.Whole {
		content.Text = fitPage(content.Text)
	}
	result := mcpgo.NewToolResultText(content.Text)
	for _, each := range append(images, content) {
		if each.Image != nil {
			result.Content = append(result.Content, mcpgo.NewImageContent(base64.StdEncoding.EncodeToString(each.Image), each.MIME))
		}
	}
	return result, nil
}

// identify returns the caller, with the agent's name and conversation that the MCP client reports.
func (c *connection) identify(ctx context.Context, request mcpgo.CallToolRequest) api.Caller {
	c.mu.Lock()
	caller, client := c.caller, c.client.Name
	c.mu.Unlock()
	if info := server.RequestProtocolInfoFromContext(ctx); info != nil && info.ClientInfo != nil {
		client = info.ClientInfo.Name
	}
	// A known agent may give a client name that Thole does not know. In that case, keep the agent that was
	// already recognised from the calling process.
	if named := agent.OfClient(client); named.Name != caller.Agent && (named.ID != "" || !caller.IsAgent()) {
		caller.Agent, caller.Conversation = named.Name, ""
	}
	if meta := request.Params.Meta; meta != nil {
		if thread, ok := meta.AdditionalFields["threadId"].(string); ok {
			caller.Conversation = thread
		}
	}
	return caller
}

// progress returns a stream that shows strings as progress, if the client has asked for any.
func (c *connection) progress(request mcpgo.CallToolRequest) func(any) error {
	steps := 0
	return func(v any) error {
		message, ok := v.(string)
		if meta := request.Params.Meta; ok && meta != nil && meta.ProgressToken != nil {
			steps++
			return c.write(map[string]any{"jsonrpc": "2.0", "method": "notifications/progress",
				"params": map[string]any{"progressToken": meta.ProgressToken, "progress": steps, "message": message}})
		}
		return nil
	}
}
