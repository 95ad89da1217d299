package dashboard

import (
	"slices"
	"strings"

	"thole/internal/api"
)

// A list is a view's tree, or a dialog's options, with the user's place in it.
type list struct {
	params api.ViewParams
	view   api.View
	loaded bool
	// stop ends the watch.
	stop   func()
	filter field
	// folds has what the user has folded or unfolded, by the row's id.
	folds map[string]bool
	// wanted has tests for the row to select as soon as the view contains it, in order of preference.
	wanted []func(api.Row) bool

	lines       []line
	cursor, top int
}

// A line is a row that is neither folded away nor filtered out.
type line struct {
	api.Row
	depth  int
	folded bool
}

func newList(params api.ViewParams) *list {
	return &list{params: params, stop: func() {}, folds: map[string]bool{}}
}

func (l *list) selected() api.Row {
	if len(l.lines) == 0 {
		return api.Row{}
	}
	return l.lines[l.cursor].Row
}

func (l *list) setView(view api.View) {
	l.view, l.loaded = view, true
	l.layOut()
}

// layOut works out the lines. The cursor stays on its row, or else goes to the nearest row above that is still there.
func (l *list) layOut() {
	above := l.lines[:min(l.cursor+1, len(l.lines))]
	l.lines, l.cursor = l.flatten(l.view.Rows, 0, l.words()), 0
	for _, old := range slices.Backward(above) {
		if l.selectFirst(func(r api.Row) bool { return r.ID == old.ID }) {
			break
		}
	}
	if slices.ContainsFunc(l.wanted, l.selectFirst) {
		l.wanted = nil
	}
}

func (l *list) words() []string { return strings.Fields(strings.ToLower(l.filter.value())) }

// flatten turns a tree of rows into lines, filtered by words. A row matches if every word occurs in the row or in one
// of its ancestors. The matching rows and their ancestors are kept.
func (l *list) flatten(rows []api.Row, depth int, words []string) (lines []line) {
	for _, row := range rows {
		missing := missingFrom(row, words)
		folded, chosen := l.folds[row.ID]
		folded = len(row.Children) > 0 && len(missing) == 0 && (folded || !chosen && row.Collapsed)
		var children []line
		if !folded {
			children = l.flatten(row.Children, depth+1, missing)
		}
		if len(missing) == 0 || len(children) > 0 {
			lines = append(append(lines, line{row, depth, folded}), children...)
		}
	}
	return lines
}

// missingFrom returns the words that do not occur in a row.
func missingFrom(row api.Row, words []string) []string {
	if len(words) == 0 {
		return nil
	}
	all := strings.ToLower(row.Label + " " + row.Description + " " + plain(row.Status))
	return slices.DeleteFunc(slices.Clone(words), func(word string) bool { return strings.Contains(all, word) })
}

// refilter applies a changed filter. It selects the first row that contains the filter's last word, now or when such a
// row appears.
func (l *list) refilter() {
	l.wanted = nil
	if words := l.words(); len(words) > 0 {
		l.wanted = append(l.wanted, func(r api.Row) bool { return len(missingFrom(r, words[len(words)-1:])) == 0 })
	}
	l.layOut()
}

func (l *list) selectFirst(matches func(api.Row) bool) bool {
	i := slices.IndexFunc(l.lines, func(candidate line) bool { return matches(candidate.Row) })
	if i >= 0 {
		l.cursor = i
	}
	return i >= 0
}

// want selects the first matching row, now or when it appears. If no row matches now, it clears the filter, which may
// be hiding the row.
func (l *list) want(matches func(api.Row) bool) {
	if !l.selectFirst(matches) {
		l.filter.set("")
	}
	l.wanted = []func(api.Row) bool{matches}
	l.layOut()
}

// firstChoices returns the tests for the row to select at start-up. They choose a row in the working directory's
// project, if that project is listed, because keys act on the selected row.
func (l *list) firstChoices() []func(api.Row) bool {
	isCurrent := func(r api.Row) bool { return r.Current }
	isNearPane := func(r api.Row) bool {
		if r.Subject.Pane == 0 {
			return false
		}
		project := slices.IndexFunc(l.view.Rows, func(p api.Row) bool { return hasRow(p.Children, isCurrent) })
		return project < 0 || slices.ContainsFunc(l.view.Rows[project].Children, isSession(r.Subject))
	}
	return []func(api.Row) bool{func(r api.Row) bool { return r.Tone == api.ToneAttention && isNearPane(r) }, isNearPane, isCurrent}
}

func (l *list) move(by int) {
	l.cursor, l.wanted = max(min(l.cursor+by, len(l.lines)-1), 0), nil
}

// fold folds or unfolds the selected row. Folding a row that has nothing to fold goes to its parent.
func (l *list) fold(folded bool) {
	if len(l.lines) == 0 {
		return
	}
	at := l.lines[l.cursor]
	if len(at.Children) > 0 && at.folded != folded {
		l.folds[at.ID] = folded
		l.layOut()
		return
	}
	for folded && at.depth > 0 && l.lines[l.cursor].depth >= at.depth {
		l.cursor--
	}
}

// visible scrolls the cursor into a window of some height, and returns the lines in that window.
func (l *list) visible(height int) []line {
	height = max(height, 1)
	l.top = max(min(l.top, l.cursor, len(l.lines)-height), l.cursor-height+1, 0)
	return l.lines[l.top:min(l.top+height, len(l.lines))]
}

func hasRow(rows []api.Row, matches func(api.Row) bool) bool {
	return slices.ContainsFunc(rows, func(r api.Row) bool { return matches(r) || hasRow(r.Children, matches) })
}

// isSession returns a test that matches every row of a subject's session. In a list, the first match is the session's
// own row.
func isSession(s api.Subject) func(api.Row) bool {
	return func(r api.Row) bool { return r.Subject.Host == s.Host && r.Subject.Session == s.Session }
}

func isPane(pane api.PaneRef) func(api.Row) bool {
	return func(r api.Row) bool { return r.Subject.Host == pane.Host && r.Subject.Pane == pane.Pane }
}
