package view

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"thole/internal/api"
	"thole/internal/text"
)

const noSession = "No session is selected."

func watchChanges(w *window, current *locator) drawer {
	var changes fetched[api.Changes]
	var comments fetched[[]api.Comment]
	return func(ctx context.Context, s state) (api.View, error) {
		session, ok := current.session(ctx, s)
		current.shown.set(ctx, w, when(ok, []scope{{session.Host, session.ID}})...)
		if !ok {
			return api.View{Message: noSession}, nil
		}
		of := scope{session.Host, session.ID}
		through := s.lenses[of]
		files, err := changes.get(func() (api.Changes, error) {
			return call(ctx, w, session.Host, api.ReviewChanges, api.ReviewParams{Target: target(session.Session), Scope: through.scope})
		}, session.Host, session.ID, session.Branch, session.ChangesDigest, through, s.reviewVersion)
		w.mu.Lock()
		w.state.listing = listing{of, through.scope, files.Files}
		w.mu.Unlock()
		unsent, _ := comments.get(func() ([]api.Comment, error) { // If this fails, show the files without comments.
			return call(ctx, w, session.Host, api.CommentList, target(session.Session))
		}, session.Host, session.ID, s.commentsVersion, session.ChangesDigest)
		view := changesView(session.Session, files, unsent)
		if through.scope != "" {
			view.Title = join(view.Title, through.label)
			view.Message = when(view.Message != "", "No changes are left to show here.")
		}
		return view, err
	}
}

var changeLooks = map[string]struct {
	icon api.Icon
	tone api.Tone
}{
	"added": {api.IconAdded, api.ToneAdded}, "untracked": {api.IconAdded, api.ToneAdded}, "deleted": {api.IconDeleted, api.ToneRemoved},
	"modified": {api.IconModified, api.ToneChanged}, "renamed": {api.IconRenamed, api.ToneChanged},
}

// changesView lists the files that differ from the session's base, each with its comments. Comments on other files come last.
func changesView(s api.Session, changes api.Changes, comments []api.Comment) api.View {
	view := api.View{Title: nameOf(s), Summary: lineCounts(changes.Added, changes.Removed), Count: len(comments), Review: sendOffer(len(comments))}
	comments = slices.Clone(comments)
	for _, file := range changes.Files {
		folder, look := filepath.Dir(file.Path), changeLooks[file.Status]
		row := api.Row{
			ID: rowID("file", s.Host, fmt.Sprint(s.ID, " ", file.Path)), Label: filepath.Base(file.Path), Description: when(folder != ".", folder),
			Status: lineCounts(file.Added, file.Removed), Tooltip: lines(file.Path, file.Status+when(file.OldPath != "", " from "+file.OldPath)),
			Icon: look.icon, Tone: look.tone, Subject: subjectOf(s), Open: api.ActOpenChange,
			Actions: []api.ActionID{api.ActKeepFile, api.ActUndoFile},
		}
		row.Subject.File, row.Subject.Stamp = file.Path, file.Stamp
		if file.Binary {
			row.Status = spans("binary", api.ToneDim)
		}
		if file.Reviewed {
			row.Description = join(row.Description, "kept")
		}
		comments = slices.DeleteFunc(comments, func(c api.Comment) bool {
			if isOn(s, c, file) {
				row.Children = append(row.Children, commentRow(s, c, fmt.Sprint("line ", c.StartLine)))
			}
			return isOn(s, c, file)
		})
		view.Rows = append(view.Rows, row)
	}
	for _, c := range comments {
		view.Rows = append(view.Rows, commentRow(s, c, fmt.Sprint(filepath.Base(c.Path), ":", c.StartLine)))
	}
	if changes.Omitted > 0 {
		view.Rows = append(view.Rows, api.Row{ID: "omitted", Label: text.Count(changes.Omitted, "more file") + " not listed", Icon: api.IconMore})
	}
	if len(view.Rows) == 0 {
		view.Message = "Nothing has changed."
	}
	return view
}

func isOn(s api.Session, c api.Comment, file api.ChangedFile) bool {
	return c.Path == filepath.Join(s.Dir, file.Path) || file.OldPath != "" && c.Path == filepath.Join(s.Dir, file.OldPath)
}

func commentRow(s api.Session, c api.Comment, place string) api.Row {
	row := api.Row{
		ID: rowID("comment", s.Host, c.ID), Label: c.Text, Description: join(place, when(c.Gone, "text is gone")), Tooltip: c.Text, Icon: api.IconComment, Tone: api.ToneAttention,
		Subject: subjectOf(s), Open: api.ActOpenChange, End: api.ActDeleteComment,
	}
	row.Subject.Comment = c.ID
	return row
}
