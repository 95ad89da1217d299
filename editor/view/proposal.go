package view

import (
	"errors"
	"slices"
	"strings"

	"thole/internal/api"
	"thole/internal/text"
)

// This file shows an agent's edit or plan as a document, and takes back what the user changed in it.

const byteOrderMark = "\ufeff"

// A fileForm says whether a file has a byte order mark and CRLF line endings. An editor would drop both, so they are
// stripped before a text is shown, and restored in the user's changed text.
type fileForm struct{ marked, crlf bool }

// formOf returns the form that both versions of a file have in common. So if an edit changes the form, the change shows
// in the diff.
func formOf(f api.FileEdit) fileForm {
	form := fileForm{marked: true, crlf: strings.Contains(f.Before+f.After, "\r\n")}
	for _, version := range []string{f.Before, f.After} {
		form.marked = form.marked && (version == "" || strings.HasPrefix(version, byteOrderMark))
		form.crlf = form.crlf && strings.Count(version, "\n") == strings.Count(version, "\r\n")
	}
	form.marked = form.marked && f.Before+f.After != ""
	return form
}

func (f fileForm) strip(s string) string {
	s = strings.TrimPrefix(s, when(f.marked, byteOrderMark))
	if f.crlf {
		return strings.ReplaceAll(s, "\r\n", "\n")
	}
	return s
}

func (f fileForm) restore(s string) string {
	if f.crlf {
		s = strings.ReplaceAll(s, "\n", "\r\n")
	}
	return when(f.marked, byteOrderMark) + s
}

// proposalOf returns the documents of an edit or a plan. It returns no documents if any file of the edit has no diff to
// show.
func proposalOf(r api.Request, whole api.AskText) api.ProposalToShow {
	proposal := api.ProposalToShow{Request: r.ID, Title: r.Agent + " in " + api.OnHost(r.Host, r.Session), Editable: r.Ask.Editable}
	proposal.Title = text.Line(proposal.Title)
	if r.Ask.Kind == api.AskPlan {
		proposal.Plan, proposal.Files = true, []api.FileEdit{{Path: "plan.md", After: whole.Text}}
		return proposal
	}
	// A diff view would hide the files that have no diff. Without documents, the caller shows the page of requests,
	// which names those files.
	if slices.ContainsFunc(whole.Files, func(f api.FileEdit) bool { return f.Secret || f.Before == f.After }) {
		return proposal
	}
	for _, file := range whole.Files {
		form := formOf(file)
		after := form.strip(file.After)
		file.Before, file.After = text.Lines(form.strip(file.Before)), text.Lines(after)
		// A text that needed escapes, as for mixed line endings, is not editable. The escapes could not be told from
		// text that the user typed.
		proposal.Editable = proposal.Editable && file.After == after
		proposal.Files = append(proposal.Files, file)
	}
	return proposal
}

// changedText returns the user's changed version of a request's edit or plan, or nil if they changed nothing.
func (d *dialog) changedText(r api.Request) *string {
	changed, ok := d.Changed[r.ID]
	if !ok {
		return nil
	}
	whole := d.textOf(r)
	if !proposalOf(r, whole).Editable {
		stop(errors.New("this text cannot be changed, so nothing was approved; undo your changes, or deny the request"))
	}
	if r.Ask.Kind == api.AskEdit && len(whole.Files) > 0 {
		changed = formOf(whole.Files[0]).restore(changed)
	}
	return &changed
}
