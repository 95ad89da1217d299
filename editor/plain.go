package editor

import (
	"context"
	"encoding/json"
	"slices"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"thole/internal/api"
)

// This file serves an editor that has no plugin, with what LSP alone allows.

const (
	commandApprove = "thole.approve"
	commandDeny    = "thole.deny"
	commandAnswer  = "thole.answer"
	maxActionTitle = 300
)

// offerPlain adds the capabilities for an editor with no plugin: requests that reveal the cursor, and commands for
// approving.
func offerPlain(c *protocol.ServerCapabilities, documents *protocol.TextDocumentSyncOptions) {
	documents.Save = protocol.Boolean(true)
	c.CodeActionProvider = protocol.Boolean(true)
	c.DocumentHighlightProvider = protocol.Boolean(true)
	c.ExecuteCommandProvider = protocol.ExecuteCommandOptions{Commands: []string{commandApprove, commandDeny, commandAnswer}}
}

// plainParams has the fields of those standard messages that reveal something about the screen.
type plainParams struct {
	TextDocument   struct{ URI uri.URI }
	Position       *protocol.Position
	Range          *protocol.Range
	ContentChanges []struct{ Range *protocol.Range }
	Command        string
	Arguments      []json.RawMessage
}

// infer derives from a standard message what a plugin would have reported.
func (c *connection) infer(method string, p plainParams) {
	u := p.TextDocument.URI
	if !u.IsFile() {
		return
	}
	c.inferring.Lock()
	defer c.inferring.Unlock()
	screen := screenReport{Active: true, Focus: api.FocusCode, Files: slices.Clone(c.w.screen.Files)}
	i := slices.IndexFunc(screen.Files, func(f fileReport) bool { return f.URI == u })
	cursor := &cursorReport{URI: u}
	switch {
	case method == protocol.MethodTextDocumentDidOpen && i < 0:
		screen.Files = append(screen.Files, fileReport{URI: u})
		if _, shared := c.w.shared.LoadAndDelete(u); shared {
			cursor = nil
		}
	case i < 0:
		return
	case method == protocol.MethodTextDocumentDidClose:
		screen.Files, cursor = slices.Delete(screen.Files, i, i+1), nil
	case method == protocol.MethodTextDocumentDidSave:
		screen.Files[i].Unsaved, cursor = false, nil
	case method == protocol.MethodTextDocumentDidChange:
		screen.Files[i].Unsaved = true
		if n := len(p.ContentChanges); n > 0 && p.ContentChanges[n-1].Range != nil {
			cursor.Position = p.ContentChanges[n-1].Range.Start
		} else {
			cursor = nil
		}
	case p.Position != nil:
		cursor.Position = *p.Position
	case p.Range != nil:
		cursor.Position = p.Range.Start
		// Helix's cursor is a selection of one character.
		if r := *p.Range; r.End.Line != r.Start.Line || r.End.Character > r.Start.Character+1 {
			cursor.Selections = []protocol.Range{r}
		}
	default:
		return
	}
	c.setScreen(screen)
	if cursor != nil {
		c.setCursor(*cursor)
	}
}

// plainCall answers a standard request.
func (c *connection) plainCall(ctx context.Context, method string, p plainParams) (any, error) {
	if method == protocol.MethodWorkspaceExecuteCommand {
		return nil, c.answerCommand(ctx, p)
	}
	c.infer(method, p)
	if method != protocol.MethodTextDocumentCodeAction {
		return nil, nil
	}
	return c.codeActions(ctx)
}

// showPlain does the work of thole/show with a standard LSP request.
func (w *window) showPlain(ctx context.Context, shown api.Shown) error {
	// external asks the editor to open the file in the system's default application. That might run a file of an
	// unknown kind, so it is never done for such a file from a remote host.
	external := shown.Kind != "text" && (shown.Kind != "other" || shown.Host == "")
	params := map[string]any{"uri": shown.URI, "takeFocus": false, "external": external}
	if shown.Line > 0 {
		at := protocol.Position{Line: uint32(shown.Line - 1)}
		params["selection"] = protocol.Range{Start: at, End: at}
	}
	w.shared.Store(uri.URI(shown.URI), true)
	return w.conn.Ask(ctx, protocol.MethodWindowShowDocument, params, nil)
}
