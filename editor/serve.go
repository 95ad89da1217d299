package editor

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"sync"

	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"thole/internal/api"
	"thole/internal/frame"
	"thole/internal/rpc"
	"thole/internal/text"
	"thole/internal/workers"
)

// A connection serves one window. Its notifications are handled one at a time, in order.
type connection struct {
	*Windows
	w        *window
	caller   api.Caller
	dispatch api.Dispatch
	// views says that the plugin draws the daemon's views.
	views bool
	// ready registers the window, and starts the streams of notifications to it. They last as long as the connection.
	ready func()
	// inferring serialises [connection.infer], which runs for requests as well as notifications.
	inferring sync.Mutex
}

// Serve is the LSP server for one editor. It returns when the editor disconnects.
func (ws *Windows) Serve(ctx context.Context, sock rpc.Socket, caller api.Caller, dispatch api.Dispatch) {
	w := &window{conn: rpc.New(sock, frame.Headers{}), bridge: caller.PID, name: "an editor", remote: caller.Via == api.ViaLink, files: map[uri.URI]*file{}}
	c := &connection{Windows: ws, w: w, caller: caller, dispatch: dispatch}
	if !w.remote {
		ws.recordBridge(caller.PID)
	}
	ctx, cancel := context.WithCancel(ctx)
	var feeds sync.WaitGroup
	c.ready = sync.OnceFunc(func() {
		ws.mu.Lock()
		ws.list = append(ws.list, w)
		ws.mu.Unlock()
		ws.Changed()
		feed := func(route string, params []byte, send func(any) error) {
			// A stream ends if the window falls behind, and is then started again.
			feeds.Go(func() { workers.Repeat(ctx, func() { _, _ = dispatch(ctx, caller, route, params, send) }) })
		}
		switch {
		case w.remote: // The other machine subscribes to what it needs.
		case c.views:
			feed(string(api.ViewWatch), []byte(`{"view":"status"}`), c.sender(ctx, methodStatus))
			feed(string(api.Events), nil, c.sender(ctx, methodEvent))
		case w.plugin:
			feed(string(api.ApprovalWatch), nil, c.sender(ctx, methodApprovals))
			feed(string(api.Events), nil, c.sender(ctx, methodEvent))
			feed(string(api.OverviewWatch), nil, c.sender(ctx, methodOverview))
		default:
			feed(string(api.ApprovalWatch), nil, c.announcer(ctx))
		}
		ws.Bus.Publish(api.Event{Type: api.EventWindowOpened})
	})
	w.conn.Serve(ctx, ws.Log, c.handle)
	ws.mu.Lock()
	ws.list = slices.DeleteFunc(ws.list, func(other *window) bool { return other == w })
	ws.mu.Unlock()
	ws.Changed()
	cancel()
	feeds.Wait()
}

func (c *connection) sender(ctx context.Context, notification string) func(any) error {
	return func(v any) error { return c.w.conn.Send(ctx, notification, v) }
}

func (c *connection) handle(ctx context.Context, method string, params []byte, isCall bool) (any, error) {
	var plain plainParams
	if !c.w.plugin {
		_ = json.Unmarshal(params, &plain) // A message of another shape says nothing about the screen.
	}
	if !isCall {
		defer c.infer(method, plain)
		return nil, c.handleNotification(method, params)
	}
	switch method {
	case protocol.MethodInitialize:
		return c.initialize(params)
	case protocol.MethodShutdown:
		return nil, nil
	case protocol.MethodTextDocumentCodeAction, protocol.MethodTextDocumentDocumentHighlight, protocol.MethodWorkspaceExecuteCommand:
		return c.plainCall(ctx, method, plain)
	}
	route, ok := strings.CutPrefix(method, callPrefix)
	if !ok {
		return nil, jsonrpc2.ErrMethodNotFound
	}
	return c.dispatch(ctx, c.caller, route, params, c.partialResults(ctx, params))
}

// partialResults returns a function that sends a call's stream to the editor as LSP partial results. It drops the
// values if the call has no token for them.
func (c *connection) partialResults(ctx context.Context, params []byte) func(any) error {
	var p struct {
		Token json.RawMessage `json:"partialResultToken"`
	}
	_ = json.Unmarshal(params, &p) // The dispatcher reports parameters that are not an object.
	return func(value any) error {
		if p.Token == nil {
			return nil
		}
		return c.w.conn.Send(ctx, protocol.MethodProgress, map[string]any{"token": p.Token, "value": value})
	}
}

func (c *connection) handleNotification(method string, params []byte) error {
	switch method {
	case protocol.MethodInitialized:
		c.ready()
		c.announceFolders()
	case protocol.MethodWorkspaceDidChangeWorkspaceFolders:
		defer c.announceFolders()
		return decoded(params, c.changeFolders)
	case protocol.MethodTextDocumentDidOpen:
		return decoded(params, c.didOpen)
	case protocol.MethodTextDocumentDidChange:
		return decoded(params, c.didChange)
	case protocol.MethodTextDocumentDidClose:
		return decoded(params, c.didClose)
	case methodScreen:
		return decoded(params, c.setScreen)
	case methodCursor:
		return decoded(params, c.setCursor)
	case methodDiagnostics:
		return decoded(params, c.setDiagnostics)
	}
	return nil
}

func decoded[P any](params []byte, use func(P)) error {
	var p P
	// Unlike the JSON-RPC library's decoder, this one accepts a buffer's text that is not valid UTF-8.
	err := protocol.Unmarshal(params, &p)
	if err == nil {
		use(p)
	}
	return err
}

func (c *connection) initialize(params []byte) (any, error) {
	var p struct {
		ClientInfo       struct{ Name string }
		RootURI          uri.URI
		WorkspaceFolders []struct{ URI uri.URI }
		// This field can have any shape. An editor without the plugin sends whatever its user has configured, and Lua
		// encodes an empty table as [].
		InitializationOptions json.RawMessage
	}
	if err := json.Unmarshal(params, &p); err != nil {
		return nil, jsonrpc2.NewError(jsonrpc2.InvalidParams, err.Error())
	}
	var options initializationOptions
	_ = json.Unmarshal(p.InitializationOptions, &options)
	var change protocol.DidChangeWorkspaceFoldersParams
	for _, folder := range p.WorkspaceFolders {
		change.Event.Added = append(change.Event.Added, protocol.WorkspaceFolder{URI: folder.URI})
	}
	if len(p.WorkspaceFolders) == 0 {
		change.Event.Added = []protocol.WorkspaceFolder{{URI: p.RootURI}}
	}
	c.changeFolders(change)

	c.views = options.Plugin && options.Views
	c.mu.Lock()
	c.w.plugin, c.w.noFiles, c.w.workspace = options.Plugin, options.NoFiles, text.Shorten(options.Workspace, api.MaxName)
	if p.ClientInfo.Name != "" {
		c.w.name = text.Shorten(p.ClientInfo.Name, api.MaxName)
	}
	c.mu.Unlock()

	documents := &protocol.TextDocumentSyncOptions{OpenClose: new(true), Change: new(protocol.TextDocumentSyncKindIncremental)}
	capabilities := protocol.ServerCapabilities{
		TextDocumentSync: documents,
		Workspace: &protocol.WorkspaceOptions{WorkspaceFolders: &protocol.WorkspaceFoldersServerCapabilities{
			Supported: new(true), ChangeNotifications: protocol.Boolean(true),
		}},
	}
	if !options.Plugin {
		offerPlain(&capabilities, documents)
	}
	result, err := protocol.Marshal(protocol.InitializeResult{
		ServerInfo: protocol.ServerInfo{Name: "thole", Version: protocol.NewOptional(api.Version)}, Capabilities: capabilities,
	})
	return json.RawMessage(result), err
}

func (c *connection) changeFolders(p protocol.DidChangeWorkspaceFoldersParams) {
	folders := slices.Clone(c.w.folders)
	for _, removed := range p.Event.Removed {
		given := newPlace(removed.URI).given
		folders = slices.DeleteFunc(folders, func(f *place) bool { return f.given == given })
	}
	for _, added := range p.Event.Added {
		if added.URI.IsFile() {
			folders = append(folders, newPlace(added.URI))
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.w.folders = folders
}

func (c *connection) announceFolders() {
	c.mu.Lock()
	folders := c.w.folders
	c.mu.Unlock()
	for _, folder := range folders {
		if session := c.ownerOf(folder); session != 0 {
			c.Opened(session)
		}
	}
}
