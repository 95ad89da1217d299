package view

import (
	"slices"

	"thole/internal/api"
	"thole/internal/text"
)

// A lens is the part of a session's changes that a window reviews, such as one turn. label names that part for the
// user.
type lens struct {
	scope api.ReviewScope
	label string
}

// A listing is the list of changes that a window drew last.
type listing struct {
	of    scope
	scope api.ReviewScope
	files []api.ChangedFile
}

// An extent is how much a keep or an undo acts on.
type extent int

const (
	oneHunk extent = iota
	oneFile
	everything
)

func (d *dialog) lens(s api.Session) lens { return d.w.snapshot().lenses[scope{s.Host, s.ID}] }

// chosen returns the changes that a keep or an undo acts on, as the user saw them: the diff that has the cursor, a row
// of the list, or the whole list.
func (d *dialog) chosen(e extent) (api.Session, api.DecideParams) {
	if e != everything && d.Diff != nil && d.Subject.File == "" {
		s, diff := d.sessionOf(d.Subject), *d.Diff
		if e == oneFile {
			diff.StartLine, diff.EndLine = 0, 0
		}
		return s, api.DecideParams{Target: target(s), Scope: diff.Scope, Diff: &diff}
	}
	if e != everything && d.Subject.File == "" {
		d.quit("Go to a diff of the review first.")
	}
	s, drawn := d.currentSession("Session to review"), d.w.snapshot().listing
	if drawn.of != (scope{s.Host, s.ID}) || drawn.scope != d.lens(s).scope {
		d.quit("Review the changes of %s first.", nameOf(s))
	}
	files := drawn.files
	if e != everything {
		files = []api.ChangedFile{find(files, "that file has no changes now", func(f api.ChangedFile) bool { return f.Path == d.Subject.File })}
		files[0].Stamp = d.Subject.Stamp
	}
	if len(files) == 0 {
		d.quit("The review shows no changes.")
	}
	return s, api.DecideParams{Target: target(s), Scope: drawn.scope, Files: slices.Clone(files)}
}

func counted(decided api.Decided) string {
	if decided.Hunks > 0 {
		return text.Count(decided.Hunks, "hunk")
	}
	return text.Count(decided.Files, "file")
}

func keepChanges(e extent) func(*dialog) {
	return func(d *dialog) {
		s, params := d.chosen(e)
		d.acknowledge("Kept %s.", counted(invoke(d, s.Host, api.ReviewKeep, params)))
	}
}

func undoChanges(e extent) func(*dialog) {
	return func(d *dialog) {
		s, params := d.chosen(e)
		if e == everything {
			title := "Undo the changes in " + text.Count(len(params.Files), "file") + "?"
			d.confirm(api.Question{Title: title, Detail: "You can bring them back with Redo.", Risky: true}, "Undo")
		}
		undone := invoke(d, s.Host, api.ReviewUndo, params)
		d.notify(api.Notice{Text: "Undid " + counted(undone) + ".", Offers: []api.Offer{{Label: "Redo", Action: api.ActRedo, Subject: subjectOf(s)}}})
	}
}

func redoChanges(d *dialog) {
	s := d.currentSession("Session to review")
	d.acknowledge("Brought back the changes in %s.", counted(invoke(d, s.Host, api.ReviewRedo, target(s))))
}
