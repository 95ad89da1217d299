package view

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"thole/internal/api"
	"thole/internal/text"
)

func (d *dialog) changes(s api.Session) (api.Changes, error) {
	changes, err := call(d.ctx, d.w, s.Host, api.SessionChanges, target(s))
	if err == nil && changes.Base == "" {
		err = d.quit("%s has no commit to compare with.", nameOf(s))
	}
	return changes, err
}

func textFiles(files []api.ChangedFile) []api.ChangedFile {
	return slices.DeleteFunc(slices.Clone(files), func(f api.ChangedFile) bool { return f.Binary })
}

// startReview shows the list of changes, and the diff of the first text file.
func startReview(d *dialog) error {
	s, err := d.namedSession("Session to review")
	if err != nil {
		return err
	}
	changes, err := d.changes(s)
	if err != nil {
		return err
	}
	files := slices.Concat([]api.ChangedFile{}, textFiles(changes.Files), changes.Files)
	d.do(api.Step{Select: &s})
	d.do(api.Step{ShowChanges: &api.ChangesToShow{Session: s, Base: changes.Base, Files: append([]api.ChangedFile{}, files[:min(1, len(files))]...), Start: true}})
	return nil
}

// openChange shows the diff of a file's row, or of the file that a comment's row is on.
func openChange(d *dialog) error {
	s, err := d.sessionOf(d.Subject)
	if err != nil {
		return err
	}
	changes, err := d.changes(s)
	if err != nil {
		return err
	}
	show := api.ChangesToShow{Session: s, Base: changes.Base, Files: []api.ChangedFile{{Path: d.Subject.File, Status: "modified"}}}
	if d.Subject.Comment != "" {
		comments, err := call(d.ctx, d.w, s.Host, api.CommentList, target(s))
		if err != nil {
			return err
		}
		i := slices.IndexFunc(comments, func(c api.Comment) bool { return c.ID == d.Subject.Comment })
		if i < 0 {
			return errors.New("that comment has been sent or deleted")
		}
		show.Comment = &comments[i]
		show.Files[0].Path, _ = filepath.Rel(s.Dir, comments[i].Path) // Both are absolute.
	}
	for _, file := range changes.Files {
		if file.Path == d.Subject.File || show.Comment != nil && isOn(s, *show.Comment, file) {
			show.Files[0] = file
		}
	}
	d.do(api.Step{ShowChanges: &show})
	return nil
}

func openAllChanges(d *dialog) error {
	s, err := d.currentSession("Session to review")
	if err != nil {
		return err
	}
	changes, err := d.changes(s)
	if err != nil {
		return err
	}
	files := textFiles(changes.Files)
	if len(files) == 0 {
		return d.quit("%s has no changed text.", nameOf(s))
	}
	d.do(api.Step{ShowChanges: &api.ChangesToShow{Session: s, Base: changes.Base, Files: files, All: true}})
	return nil
}

// review returns the comments of the session that the action was run on, or of one that the user picks among those that have any.
func (d *dialog) review(title string) (api.Session, []api.Comment, error) {
	const empty = "There are no comments. Review a session's changes, and comment on a line."
	if d.Subject.Session == 0 && d.Subject.Path == "" {
		var options []option[api.Subject]
		for _, s := range d.w.snapshot().sessions() {
			if s.Comments > 0 {
				options = append(options, option[api.Subject]{api.Row{Label: nameOf(s.Session), Description: text.Count(s.Comments, "comment")}, subjectOf(s.Session)})
			}
		}
		// A comment that was just written may be ahead of the overview.
		if current, ok := d.current(); ok && len(options) == 0 {
			options = append(options, option[api.Subject]{value: subjectOf(current.Session)})
		}
		var err error
		d.Subject, err = pick(d, picker{topic: "session", title: title, empty: empty, takeSole: true}, options)
		if err != nil {
			return api.Session{}, nil, err
		}
	}
	s, err := d.sessionOf(d.Subject)
	if err != nil {
		return s, nil, err
	}
	comments, err := call(d.ctx, d.w, s.Host, api.CommentList, target(s))
	if err == nil && len(comments) == 0 {
		err = d.quit(empty)
	}
	return s, comments, err
}

func (d *dialog) deleteComments(s api.Session, comments []api.Comment) error {
	params := api.DeleteCommentsParams{Target: target(s)}
	for _, c := range comments {
		params.IDs = append(params.IDs, c.ID)
	}
	_, err := call(d.ctx, d.w, s.Host, api.CommentDelete, params)
	return err
}

// sendReview submits a session's comments as one prompt. A clipboard is easily overwritten, so comments that
// went there stay with the session.
func sendReview(d *dialog) error {
	s, comments, err := d.review("Review to send")
	if err != nil {
		return err
	}
	params := api.TellParams{Target: target(s), Kind: api.TellReview}
	for _, c := range comments {
		params.Remarks = append(params.Remarks, c.Remark)
	}
	d.progress("Sending %s", text.Count(len(comments), "comment"))
	told, err := call(d.ctx, d.w, s.Host, api.AgentTell, params)
	if err != nil {
		return err
	}
	if told.Pane != 0 {
		if err := d.deleteComments(s, comments); err != nil {
			return err
		}
		d.notify(api.Notice{Text: fmt.Sprintf("Sent %s to the agent in %s.", text.Count(len(comments), "comment"), nameOf(s)), Brief: true})
	}
	return d.followMessage(s, told)
}

func discardReview(d *dialog) error {
	s, comments, err := d.review("Review to discard")
	if err != nil {
		return err
	}
	question := api.Question{Title: fmt.Sprintf("Discard %s?", text.Count(len(comments), "comment")), Detail: "They have not been sent.", Risky: true}
	if _, err := d.confirm(question, "Discard"); err != nil {
		return err
	}
	return d.deleteComments(s, comments)
}

func deleteComment(d *dialog) error {
	s, err := d.sessionOf(d.Subject)
	if err != nil {
		return err
	}
	return d.deleteComments(s, []api.Comment{{ID: d.Subject.Comment}})
}
