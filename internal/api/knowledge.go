package api

import (
	"slices"
	"strings"
)

// The methods that give an agent what the editor knows.
const (
	EditorRead        Method[ReadParams, BufferText]   = "editor/read"
	EditorDiagnostics Method[ProblemsParams, Problems] = "editor/diagnostics"
	EditorLookup      Method[LookupParams, Lookup]     = "editor/lookup"
)

// ReadParams are the parameters of [EditorRead].
type ReadParams struct {
	Target
	Path      string `json:"path,omitempty" doc:"Default: the user's current file"`
	StartLine int    `json:"start_line,omitzero" doc:""`
	EndLine   int    `json:"end_line,omitzero" doc:""`
	// MaxBytes, if set, stops the reading at the first line that reaches that size.
	MaxBytes int `json:"max_bytes,omitzero"`
}

// Validate implements [Validator].
func (p ReadParams) Validate() error {
	if p.StartLine < 0 || p.EndLine < 0 || p.EndLine != 0 && p.EndLine < p.StartLine {
		return Errorf(CodeUsage, "lines count from 1, and end_line is not before start_line")
	}
	return nil
}

// BufferText is some lines of an open buffer.
type BufferText struct {
	Path      string `json:"path"`
	Unsaved   bool   `json:"unsaved"`
	StartLine int    `json:"start_line"`
	EndLine   int    `json:"end_line"`
	// Lines is the number of lines in the whole buffer.
	Lines   int    `json:"lines"`
	Text    string `json:"text"`
	Omitted string `json:"omitted,omitempty"`
}

// ProblemsParams are the parameters of [EditorDiagnostics].
type ProblemsParams struct {
	Target
	Path string `json:"path,omitempty" doc:"Default: the whole session"`
}

// Problems are the diagnostics of some files, the most severe first.
type Problems struct {
	Diagnostics []FileDiagnostic `json:"diagnostics"`
	// Clean lists the files that a language server covers and finds nothing in.
	Clean []string `json:"clean,omitempty"`
	// Unchecked lists the files that no language server covers.
	Unchecked []string `json:"no_language_server,omitempty"`
	// Pending lists the files whose language server has not finished.
	Pending []string `json:"still_checking,omitempty"`
	Note    string   `json:"note,omitempty"`
}

// A FileDiagnostic is a [Diagnostic] with its file.
type FileDiagnostic struct {
	Path string `json:"path"`
	Diagnostic
	Source string `json:"source,omitempty"`
}

// The kinds of lookup.
const (
	LookupDefinition      = "definition"
	LookupReferences      = "references"
	LookupHover           = "hover"
	LookupImplementations = "implementations"
	LookupOutline         = "outline"
	LookupSymbols         = "symbols"
)

// LookupKinds lists the kinds of lookup.
func LookupKinds() []string {
	return []string{LookupDefinition, LookupReferences, LookupHover, LookupImplementations, LookupOutline, LookupSymbols}
}

// LookupParams are the parameters of [EditorLookup].
type LookupParams struct {
	Target
	Kind   string `json:"kind" doc:"" enum:"definition references hover implementations outline symbols"`
	Symbol string `json:"symbol,omitempty" doc:"A name, such as Cart.total, in place of a position. For symbols, the search"`
	Path   string `json:"path,omitempty" doc:"Default, with line and column: the user's cursor"`
	Line   int    `json:"line,omitzero" doc:""`
	Column int    `json:"column,omitzero" doc:"From 1, in characters"`
}

// Validate implements [Validator].
func (p LookupParams) Validate() error {
	switch {
	case !slices.Contains(LookupKinds(), p.Kind):
		return Errorf(CodeUsage, "kind is one of %s, not %q", strings.Join(LookupKinds(), ", "), p.Kind)
	case p.Kind == LookupSymbols && p.Symbol == "":
		return Errorf(CodeUsage, "give the name to search for as symbol")
	case len(p.Symbol) > 1000:
		return Errorf(CodeUsage, "symbol is a name of at most 1000 bytes")
	case p.Line < 0 || p.Column < 0 || p.Line == 0 && p.Column != 0:
		return Errorf(CodeUsage, "line and column count from 1, and a column needs its line")
	}
	return nil
}

// Lookup is a language server's answer about one place.
type Lookup struct {
	// At is the place that was asked about.
	At        CodePlace   `json:"at,omitzero"`
	Locations []CodePlace `json:"locations,omitempty"`
	// Total counts all the locations. Locations may hold only the first few.
	Total int    `json:"-"`
	Hover string `json:"hover,omitempty"`
	Note  string `json:"note,omitempty"`
}

// A CodePlace is a place in a file, with its line's text if the caller may see that.
type CodePlace struct {
	Path   string `json:"path"`
	Line   int    `json:"line"`
	Column int    `json:"column"`
	Text   string `json:"text,omitempty"`
	// The rest describe a symbol in an outline or a search.
	Name    string `json:"name,omitempty"`
	Kind    string `json:"kind,omitempty"`
	EndLine int    `json:"end_line,omitzero"`
}
