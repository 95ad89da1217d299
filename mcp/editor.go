package mcp

import "thole/internal/api"

func editorTools() []Tool {
	return []Tool{
		tool("editor_read", api.EditorRead, Reads, "The live text of a file that is open in the user's editor, with unsaved changes."),
		tool("editor_diagnostics", api.EditorDiagnostics, Reads, "Errors and warnings from the user's language servers, also in unsaved text."),
		tool("editor_lookup", api.EditorLookup, Reads, "A symbol's definition, references, or type and docs, from the user's language servers."),
	}
}
