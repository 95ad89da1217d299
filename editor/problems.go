package editor

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"go.lsp.dev/uri"

	"thole/internal/api"
	"thole/internal/text"
)

// maxProblem is the length of the longest message that editor_diagnostics gives whole.
const maxProblem = 1000

// Diagnostics is [api.EditorDiagnostics].
func (ws *Windows) Diagnostics(ctx context.Context, call api.Call, p api.ProblemsParams) (api.Problems, error) {
	s := call.Session
	sub, err := ws.subjectAt(s, cmp.Or(p.Path, s.Dir))
	if err != nil {
		return api.Problems{}, err
	}
	var question problemsQuestion
	if sub.path != s.Dir {
		if why := ws.withheld(ctx, s, sub.place); why != "" {
			return api.Problems{}, fmt.Errorf("the editor gives no diagnostics of %s: %s. Use your own tools", p.Path, why)
		}
		if _, err := sub.content(); err != nil {
			return api.Problems{}, err
		}
		question.URI = sub.uri
	}
	var answer problemsAnswer
	if err := sub.w.ask(ctx, methodProblems, question, &answer); err != nil {
		return api.Problems{}, err
	}
	all, err := ws.visibleProblems(ctx, s, answer)
	if err != nil {
		return all, err
	}
	if question.URI != "" && len(all.Diagnostics)+len(all.Clean)+len(all.Unchecked) == 0 {
		all.Unchecked = []string{shownPath(s, sub.path)} // An empty answer would look clean.
	}
	var notes []string
	if len(all.Unchecked) > 0 {
		notes = append(notes, "No language server covers the files in no_language_server, so they may have errors.")
	}
	if question.URI == "" {
		notes = append(notes, "Files that are not listed may not have been checked; give a path to check one.")
	}
	all.Note = strings.Join(notes, " ")
	return all, nil
}

// visibleProblems returns the part of an editor's answer that the session's agent may know.
func (ws *Windows) visibleProblems(ctx context.Context, s api.Session, answer problemsAnswer) (api.Problems, error) {
	uris := make([]uri.URI, len(answer.Files))
	for i, f := range answer.Files {
		uris[i] = f.URI
	}
	readable, err := ws.readable(ctx, s, uris)
	all := api.Problems{Diagnostics: []api.FileDiagnostic{}}
	for _, f := range answer.Files {
		at, ok := readable[f.URI]
		if !ok {
			continue
		}
		path := shownPath(s, at.path)
		if !f.Covered {
			all.Unchecked = append(all.Unchecked, path)
		} else if len(f.Diagnostics) == 0 {
			all.Clean = append(all.Clean, path)
		}
		for _, d := range f.Diagnostics {
			all.Diagnostics = append(all.Diagnostics, api.FileDiagnostic{Path: path, Source: text.Shorten(d.Source, api.MaxName),
				Diagnostic: api.Diagnostic{Line: d.Line + 1, Severity: d.severity(), Message: text.Shorten(d.Message, maxProblem)}})
		}
	}
	order := severities()
	slices.SortStableFunc(all.Diagnostics, func(a, b api.FileDiagnostic) int {
		return cmp.Or(slices.Index(order, a.Severity)-slices.Index(order, b.Severity), cmp.Compare(a.Path, b.Path), a.Line-b.Line)
	})
	return all, err
}
