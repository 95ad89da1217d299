package api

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
	Path string `json:"path,omitempty" doc:"Default: every file that the editor has checked"`
}

// Problems are the diagnostics of some files, the most severe first.
type Problems struct {
	Diagnostics []FileDiagnostic `json:"diagnostics"`
	// Clean lists the files that a language server covers and finds nothing in.
	Clean []string `json:"clean,omitempty"`
	// Unchecked lists the files that no language server covers.
	Unchecked []string `json:"no_language_server,omitempty"`
	Note      string   `json:"note,omitempty"`
}

// A FileDiagnostic is a [Diagnostic] with its file.
type FileDiagnostic struct {
	Path string `json:"path"`
	Diagnostic
	Source string `json:"source,omitempty"`
}

// LookupParams are the parameters of [EditorLookup].
type LookupParams struct {
	Target
	Kind   string `json:"kind" doc:"" enum:"definition references hover"`
	Path   string `json:"path,omitempty" doc:"Default, with line and column: the user's cursor"`
	Line   int    `json:"line,omitzero" doc:""`
	Column int    `json:"column,omitzero" doc:"From 1, in characters"`
}

// Validate implements [Validator].
func (p LookupParams) Validate() error {
	switch {
	case p.Kind != "definition" && p.Kind != "references" && p.Kind != "hover":
		return Errorf(CodeUsage, "kind is definition, references or hover, not %q", p.Kind)
	case p.Line < 0 || p.Column < 0 || p.Line == 0 && p.Column != 0:
		return Errorf(CodeUsage, "line and column count from 1, and a column needs its line")
	}
	return nil
}

// Lookup is a language server's answer about one place.
type Lookup struct {
	// At is the place that was asked about.
	At        CodePlace   `json:"at"`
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
}
