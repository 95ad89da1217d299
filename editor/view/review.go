package view

import (
	"fmt"
	"path/filepath"
	"slices"

	"thole/internal/api"
	"thole/internal/text"
)

func (d *dialog) changes(s api.Session) api.Changes {
	changes := invoke(d, s.Host, api.ReviewChanges, api.ReviewParams{Target: target(s), Scope: d.lens(s).scope})
	if changes.Base == "" {
		d.quit("%s has no commit to compare with.", nameOf(s))
	}
	return changes
}

func textFiles(files []api.ChangedFile) []api.ChangedFile {
	return slices.DeleteFunc(slices.Clone(files), func(f api.ChangedFile) bool { return f.Binary })
}

// toShow is the step that shows some of a session's changes, in the scope that the window has chosen.
func (d *dialog) toShow(s api.Session, changes api.Changes, files []api.ChangedFile) *api.ChangesToShow {
	through := d.lens(s)
	return &api.ChangesToShow{Session: s, Base: changes.Base, Scope: through.scope, ScopeName: through.label, Files: files}
}

// startReview shows the list of changes, and the diff of the first text file, or else of the first file.
func startReview(d *dialog) {
	d.beginReview(d.namedSession("Session to review"))
}

func (d *dialog) beginReview(s api.Session) {
	changes := d.changes(s)
	files := slices.Concat(textFiles(changes.Files), changes.Files)
	show := d.toShow(s, changes, append([]api.ChangedFile{}, files[:min(1, len(files))]...))
	show.Start = true
	d.do(api.Step{Select: &s})
	d.do(api.Step{ShowChanges: show})
}

// openChange shows the diff of a file's row, or of the file that a comment's row is on.
func openChange(d *dialog) {
	s := d.sessionOf(d.Subject)
	changes := d.changes(s)
	show := d.toShow(s, changes, []api.ChangedFile{{Path: d.Subject.File, Status: "modified"}})
	if d.Subject.Comment != "" {
		comments := invoke(d, s.Host, api.CommentList, target(s))
		show.Comment = new(find(comments, "that comment has been sent or deleted", func(c api.Comment) bool { return c.ID == d.Subject.Comment }))
		show.Files[0].Path, _ = filepath.Rel(s.Dir, show.Comment.Path) // Both are absolute.
		if show.Comment.Base && show.Comment.Scope != show.Scope {
			show.Scope, show.ScopeName = show.Comment.Scope, when(show.Comment.Scope != "", "as commented on")
		}
	}
	for _, file := range changes.Files {
		if file.Path == d.Subject.File || show.Comment != nil && isOn(s, *show.Comment, file) {
			show.Files[0] = file
		}
	}
	d.do(api.Step{ShowChanges: show})
}

func openAllChanges(d *dialog) {
	s := d.currentSession("Session to review")
	changes := d.changes(s)
	files := textFiles(changes.Files)
	if len(files) == 0 {
		d.quit("%s has no changed text.", nameOf(s))
	}
	show := d.toShow(s, changes, files)
	show.All = true
	d.do(api.Step{ShowChanges: show})
}

// review returns the session that the action was run on, and its comments. If the action was run on no session, the
// user picks one of the sessions that have comments.
func (d *dialog) review(title string) (api.Session, []api.Comment) {
	const empty = "There are no comments. Review a session's changes, and comment on a line."
	if !d.hasSession() {
		commented := slices.DeleteFunc(d.w.snapshot().sessions(), func(s api.SessionOverview) bool { return s.Comments == 0 })
		// A comment that was just written may not be in the overview yet.
		if current, ok := d.current(); ok && len(commented) == 0 {
			commented = append(commented, current)
		}
		options := optionsFor(commented, func(s api.SessionOverview) api.Row {
			return api.Row{Label: nameOf(s.Session), Description: text.Count(s.Comments, "comment")}
		})
		d.Subject = subjectOf(pick(d, picker{topic: "session", title: title, empty: empty, takeSole: true}, options).Session)
	}
	s := d.sessionOf(d.Subject)
	comments := invoke(d, s.Host, api.CommentList, target(s))
	if len(comments) == 0 {
		d.quit(empty)
	}
	return s, comments
}

// deleteComments deletes the listed comments. It keeps any comment that was edited since it was listed, because its new
// text has not been sent or discarded.
func (d *dialog) deleteComments(s api.Session, listed []api.Comment) {
	invoke(d, s.Host, api.CommentDelete, api.DeleteCommentsParams{Target: target(s), IfUnedited: listed})
}

// sendReview submits a session's comments as one prompt. If no agent can take the prompt, it goes to the clipboard. The
// session then keeps the comments, because a clipboard is easily overwritten.
func sendReview(d *dialog) {
	s, comments := d.review("Review to send")
	params := api.TellParams{Target: target(s), Kind: api.TellReview}
	for _, c := range comments {
		params.Remarks = append(params.Remarks, c.Remark)
	}
	d.progress("Sending %s", text.Count(len(comments), "comment"))
	told := invoke(d, s.Host, api.AgentTell, params)
	if told.Pane != 0 {
		d.deleteComments(s, comments)
	}
	if told.Pane != 0 && told.Message == 0 {
		d.acknowledge("Sent %s to the agent in %s.", text.Count(len(comments), "comment"), nameOf(s))
	}
	d.followMessage(s, told)
}

func discardReview(d *dialog) {
	s, comments := d.review("Review to discard")
	title := fmt.Sprintf("Discard %s?", text.Count(len(comments), "comment"))
	d.confirm(api.Question{Title: title, Detail: "They have not been sent.", Risky: true}, "Discard")
	d.deleteComments(s, comments)
}

func deleteComment(d *dialog) {
	s := d.sessionOf(d.Subject)
	invoke(d, s.Host, api.CommentDelete, api.DeleteCommentsParams{Target: target(s), IDs: []string{d.Subject.Comment}})
}
