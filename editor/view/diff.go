package view

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"thole/internal/api"
	"thole/internal/text"
	"thole/internal/text/ask"
)

// A page of diffs takes no further file once it has maxDiffPage bytes or maxDiffFiles files.
const (
	maxDiffPage  = 256 << 10
	maxDiffFiles = 50
)

// followDiff sends a session's changes as unified diffs, and sends them again whenever they change. If the subject
// names a file, it sends only that file's diff.
func followDiff(ctx context.Context, w *window, subject api.Subject, send func(api.PageChunk) error) error {
	var shown shownSessions
	defer shown.close()
	of := scope{subject.Host, subject.Session}
	shown.set(ctx, w, of)
	var page fetched[string]
	var diffs map[api.ChangedFile]string
	sent := ""
	return w.untilDone(ctx, func(s state) (bool, error) {
		session, open := s.session(subject.Host, subject.Session)
		if !open {
			return false, nil
		}
		through := s.lenses[of]
		now, err := page.get(func() (whole string, err error) {
			whole, diffs, err = diffPage(ctx, w, session.Session, through.scope, subject.File, diffs)
			return whole, err
		}, session.Branch, session.ChangesDigest, through, s.reviewVersion)
		if err != nil {
			now = err.Error() + "\n"
		}
		if now == sent || ctx.Err() != nil {
			return false, ctx.Err()
		}
		sent = now
		return false, send(api.PageChunk{Tail: now})
	})
}

// diffPage returns the page's text, and the diff of each file on the page. It reuses any diff in known that is still up
// to date.
func diffPage(ctx context.Context, w *window, s api.Session, in api.ReviewScope, only string, known map[api.ChangedFile]string) (string, map[api.ChangedFile]string, error) {
	changes, err := call(ctx, w, s.Host, api.ReviewChanges, api.ReviewParams{Target: target(s), Scope: in})
	if err != nil {
		return "", nil, err
	}
	files := slices.DeleteFunc(slices.Clone(changes.Files), func(f api.ChangedFile) bool { return only != "" && f.Path != only })
	var page strings.Builder
	diffs := map[api.ChangedFile]string{}
	for _, file := range files {
		if page.Len() > maxDiffPage || len(diffs) == maxDiffFiles {
			break
		}
		diffs[file] = known[file]
		if diffs[file] == "" {
			diffs[file] = fileDiff(ctx, w, s, in, file)
		}
		page.WriteString(diffs[file] + "\n\n")
	}
	if rest := len(files) - len(diffs) + when(only == "", changes.Omitted); rest > 0 {
		fmt.Fprintf(&page, "And %s.\n", text.Count(rest, "more file"))
	}
	return cmp.Or(page.String(), "Nothing has changed.\n"), diffs, nil
}

func fileDiff(ctx context.Context, w *window, s api.Session, in api.ReviewScope, file api.ChangedFile) string {
	// The status comes first, so that no file's name can pose as a line of a diff.
	title := file.Status + " " + text.Line(when(file.OldPath != "", file.OldPath+" → ")+file.Path)
	if file.Binary {
		return title + " (binary)"
	}
	before, err := call(ctx, w, s.Host, api.ReviewText, api.ReviewTextParams{Target: target(s), Scope: in, Path: file.Path, OldPath: file.OldPath})
	if err != nil {
		return title + ": " + err.Error()
	}
	after, err := call(ctx, w, s.Host, api.SessionFileText, api.BaseTextParams{Target: target(s), Path: file.Path})
	if err != nil {
		return title + ": " + err.Error()
	}
	edit := api.FileEdit{Path: title, Before: before.Text, After: after.Text}
	form := formOf(edit)
	edit.Before, edit.After = form.strip(edit.Before), form.strip(edit.After)
	diff := ask.Plain(api.AskText{Files: []api.FileEdit{edit}})
	if len(diff) > maxDiffPage {
		return text.Head(diff, maxDiffPage) + "\nThe rest of this diff is too long to show."
	}
	return diff
}
