package editor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.lsp.dev/uri"

	"thole/internal/api"
	"thole/internal/text"
	"thole/session/language"
)

// maxProblem is the length at which editor_diagnostics cuts a message.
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
	var notes []string
	if sub.w != nil && sub.w.plugin {
		if err := sub.w.ask(ctx, methodProblems, question, &answer); err != nil {
			return api.Problems{}, err
		}
	} else if sub.w != nil {
		notes = append(notes, sub.w.name+" has no Thole plugin, so only saved text is checked.")
	}
	request := language.Request{Wait: answerLimit}
	for _, f := range answer.Files {
		if !f.Covered && f.URI.IsFile() {
			request.Paths = append(request.Paths, realPath(f.URI.FsPath()))
		}
	}
	if question.URI != "" && len(answer.Files) == 0 {
		request.Paths = []string{sub.path}
	}
	var checked language.Checked
	if len(request.Paths) > 0 || sub.w == nil || !sub.w.plugin {
		checked = ws.Languages.Check(ctx, call, request)
	}
	for _, reason := range checked.Reasons {
		notes = append(notes, "Not checked: "+reason.Error()+".")
	}
	if len(answer.Files)+len(checked.Files)+len(request.Paths) == 0 && len(checked.Reasons) > 0 {
		return api.Problems{}, errors.New(strings.Join(notes, " "))
	}
	all, err := ws.combined(ctx, s, answer, checked)
	if err != nil {
		return all, err
	}
	// Put the file's own diagnostics first. A long answer is cut, and old errors in dependent files must not push them
	// out.
	asked := shownPath(s, sub.path)
	own := slices.DeleteFunc(slices.Clone(all.Diagnostics), func(d api.FileDiagnostic) bool { return d.Path != asked })
	all.Diagnostics = append(own, slices.DeleteFunc(all.Diagnostics, func(d api.FileDiagnostic) bool { return d.Path == asked })...)
	if sub.unsaved && len(request.Paths) > 0 {
		notes = append(notes, "The window has no language server for the file, so its unsaved changes were not checked.")
	}
	if len(all.Unchecked) > 0 {
		notes = append(notes, "No language server covers the files in no_language_server, so they may have errors.")
	}
	if question.URI == "" {
		notes = append(notes, "Files that are not listed may not have been checked; give a path to check one.")
	}
	all.Note = strings.Join(notes, " ")
	return all, nil
}

// combined adds what the daemon's servers found to a window's answer. For a file that both have checked, the window's
// answer is used.
func (ws *Windows) combined(ctx context.Context, s api.Session, answer problemsAnswer, checked language.Checked) (api.Problems, error) {
	answer.Files = slices.DeleteFunc(answer.Files, func(f fileProblems) bool { return !f.Covered && f.URI.IsFile() })
	covered := map[string]bool{}
	for _, f := range answer.Files {
		if f.URI.IsFile() {
			covered[realPath(f.URI.FsPath())] = true
		}
	}
	for _, path := range slices.Concat(slices.Sorted(maps.Keys(checked.Files)), checked.Unchecked) {
		var f fileProblems
		f.URI = uri.File(path)
		_, f.Covered = checked.Files[path]
		for _, d := range checked.Files[path] {
			f.Diagnostics = append(f.Diagnostics, diagnosticReport(d))
		}
		if !covered[path] {
			answer.Files = append(answer.Files, f)
		}
	}
	all, err := ws.visibleProblems(ctx, s, answer)
	for _, path := range checked.Pending {
		all.Pending = append(all.Pending, shownPath(s, path))
	}
	return all, err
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
