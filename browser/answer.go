package browser

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"thole/internal/api"
	"thole/internal/secret"
	"thole/internal/text"
)

// forgedFence matches whatever a reader might take for one of the tags around a page's text.
var forgedFence = regexp.MustCompile(`<(\s*/?\s*(?i:` + api.PageTag + `))`)

// The sizes in bytes of an answer's parts.
const (
	outlineBudget = 7500
	changesBudget = 4000
	newsBudget    = 1200
	fullBudget    = 4 << 20
)

// An answer gathers what the page says apart from what Thole says.
type answer struct {
	page  []string
	notes []string
	jpeg  []byte
	// whole lifts the limit on the size.
	whole bool
}

// show adds lines that came from the page.
func (a *answer) show(lines ...string) { a.page = append(a.page, lines...) }

// note adds a sentence of Thole's.
func (a *answer) note(format string, args ...any) {
	a.notes = append(a.notes, fmt.Sprintf(format, args...))
}

// finish returns the answer, or err with the answer's text beneath it. It masks secret values before it
// cuts, and what is left of one that Chromium or the page script has shortened.
func (a *answer) finish(masker *secret.Masker, err error) (api.Content, error) {
	var parts []string
	if err != nil {
		parts = append(parts, text.Line(text.Shorten(masker.Shortened(err.Error()), 2500)))
	}
	notes := make([]string, len(a.notes))
	for i, note := range a.notes {
		notes[i] = text.Line(note)
	}
	if len(a.page) > 0 {
		page := forgedFence.ReplaceAllString(text.Lines(masker.Shortened(strings.Join(a.page, "\n"))), `<\$1`)
		parts = append(parts, "<"+api.PageTag+">", page, "</"+api.PageTag+">")
	}
	parts = append(parts, notes...)
	all := strings.Join(parts, "\n")
	if err != nil {
		return api.Content{}, errors.New(all)
	}
	if a.jpeg == nil {
		return api.Content{Text: all, Whole: a.whole}, nil
	}
	return api.Content{Text: all, Image: a.jpeg, MIME: "image/jpeg"}, nil
}

// fit returns as many of the first lines as the budget holds, and always one.
func fit(lines []string, budget int) []string {
	if len(lines) > 0 && len(lines[0]) > budget {
		return []string{text.Shorten(lines[0], budget)}
	}
	for i, line := range lines {
		if budget -= len(line) + 1; budget < 0 && i > 0 {
			return lines[:i]
		}
	}
	return lines
}

// quoted writes at most limit bytes of a page's text as one string.
func quoted(s string, limit int) string { return strconv.Quote(text.Shorten(s, limit)) }

// report adds the errors that the seat has not been told of, and any open dialog.
func (t *turn) report() {
	var errs, failures []*entry
	t.b.locked(func() {
		if t.seat.tab == t.tab {
			since := max(t.seat.told, t.visit)
			errs, failures = t.console.after(since, levelError), t.failures.after(since, levelError)
			t.seat.told = t.profile.lastEntry
		}
	})
	t.showNews(errs, "browser_console")
	t.showNews(failures, "browser_network_failures")
	t.b.mu.Lock()
	defer t.b.mu.Unlock()
	if d := t.dialog; d != nil {
		t.show(fmt.Sprintf("%s dialog %s", d.Type, quoted(d.Message, 500)))
		t.note("A dialog is open and the page waits for it; answer it with browser_dialog.")
	}
}

func (t *turn) showNews(entries []*entry, tool string) {
	lines := fit(t.render(entries[:min(len(entries), 5)], 1), newsBudget/2)
	t.show(lines...)
	if more := len(entries) - len(lines); more > 0 {
		t.note("%s has %d more.", tool, more)
	}
}
