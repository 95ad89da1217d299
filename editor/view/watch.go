package view

import (
	"context"
	"reflect"
	"slices"
	"strings"

	"thole/internal/api"
	"thole/internal/text"
)

// A drawer makes one view from a window's state. It may keep the lists that it has fetched.
type drawer func(context.Context, state) (api.View, error)

// views has the function that prepares each view for one watch.
var views = map[api.ViewName]func(*window, *locator) drawer{
	api.ViewStatus:   watchStatus,
	api.ViewSessions: watchSessions,
	api.ViewChanges:  watchChanges,
	api.ViewRuns:     watchRuns,
	api.ViewShares:   watchShares,
}

// Watch is [api.ViewWatch]. A list that cannot be fetched is shown as a message, and the watch goes on.
func (v *Views) Watch(ctx context.Context, c api.Call, p api.ViewParams) (api.None, error) {
	prepare, ok := views[p.View]
	if !ok {
		return api.None{}, api.Errorf(api.CodeUsage, "there is no view %q", p.View)
	}
	w, release, err := v.window(ctx, c.Caller)
	if err != nil {
		return api.None{}, err
	}
	defer release()
	current := &locator{w: w, subject: p.Subject, folders: p.Folders}
	defer current.shown.close()
	draw := prepare(w, current)
	var sent *api.View
	return api.None{}, w.untilDone(ctx, func(s state) (bool, error) {
		view, err := draw(ctx, s)
		if ctx.Err() != nil {
			return true, ctx.Err()
		}
		if err != nil {
			view = api.View{Title: view.Title, Message: err.Error()}
		}
		view.Title, view.Message, view.Rows = text.Line(view.Title), text.Line(view.Message), plainRows(view.Rows)
		if sent != nil && looksTheSame(*sent, view) {
			return false, nil
		}
		sent = &view
		return false, c.Stream(view)
	})
}

// plainRows escapes the control characters in rows, so that untrusted text cannot pose as another row.
func plainRows(rows []api.Row) []api.Row {
	plain := make([]api.Row, len(rows))
	for i, row := range rows {
		row.Label, row.Description, row.Tooltip = text.Line(row.Label), text.Line(row.Description), text.Lines(row.Tooltip)
		row.Status = slices.Clone(row.Status)
		for j := range row.Status {
			row.Status[j].Text = text.Line(row.Status[j].Text)
		}
		if row.Notice != nil {
			row.Notice = new(*row.Notice)
			row.Notice.Text = text.Line(row.Notice.Text)
		}
		row.Children = plainRows(row.Children)
		plain[i] = row
	}
	return plain
}

// looksTheSame reports whether two views are equal, ignoring the titles of busy panes. Agents animate those titles, and
// an editor can lose a click during each redraw.
func looksTheSame(a, b api.View) bool {
	a.Rows, b.Rows = withoutBusyTitles(a.Rows), withoutBusyTitles(b.Rows)
	return reflect.DeepEqual(a, b)
}

func withoutBusyTitles(rows []api.Row) []api.Row {
	rows = slices.Clone(rows)
	for i, row := range rows {
		if row.Subject.Pane != 0 && row.Icon == api.IconBusy {
			rows[i].Label, rows[i].Tooltip = "", ""
		}
		rows[i].Children = withoutBusyTitles(row.Children)
	}
	return rows
}

// A fetched caches the result of a fetch. The result is fetched again only when the key changes.
type fetched[V any] struct {
	key   []any
	value V
	err   error
}

func (f *fetched[V]) get(fetch func() (V, error), key ...any) (V, error) {
	if f.key == nil || !reflect.DeepEqual(f.key, key) {
		f.key = key
		f.value, f.err = fetch()
	}
	return f.value, f.err
}

// A locator finds a watch's session, and looks again only when sessions have opened or closed.
type locator struct {
	w       *window
	subject api.Subject
	folders []string
	found   fetched[api.Session]
	shown   shownSessions
}

func (l *locator) session(ctx context.Context, s state) (api.SessionOverview, bool) {
	var open []api.Subject
	for _, session := range s.sessions() {
		open = append(open, subjectOf(session.Session))
	}
	found, _ := l.found.get(func() (api.Session, error) {
		session, _ := l.w.current(ctx, s, l.subject, l.folders)
		return session.Session, nil
	}, open)
	return s.session(found.Host, found.ID)
}

// join puts the parts that are not empty on one line.
func join(parts ...string) string { return joinWith(" · ", parts) }

// lines puts each part that is not empty on a line of its own.
func lines(parts ...string) string { return joinWith("\n", parts) }

func joinWith(separator string, parts []string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), separator)
}

// when returns value if the condition holds, and else the zero value.
func when[V any](condition bool, value V) V {
	if !condition {
		var zero V
		return zero
	}
	return value
}

func spans(text string, tone api.Tone) []api.Span {
	return when(text != "", []api.Span{{Text: text, Tone: tone}})
}
