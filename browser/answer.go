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

// forgedTag matches page text that a reader could mistake for the opening or closing tag.
var forgedTag = regexp.MustCompile(`<(\s*/?\s*(?i:` + api.PageTag + `))`)

// The sizes in bytes of an answer's parts.
const (
	outlineBudget = 7500
	changesBudget = 4000
	errorsBudget  = 1200
	fullBudget    = 4 << 20
)

// An answer collects an operation's result. It keeps the page's text separate from Thole's notes.
type answer struct {
	page  []string
	notes []string
	jpeg  []byte
	// whole exempts the answer from the usual limit on its size.
	whole bool
}

// show adds lines that came from the page.
func (a *answer) show(lines ...string) { a.page = append(a.page, lines...) }

// note adds a sentence written by Thole.
func (a *answer) note(format string, args ...any) {
	a.notes = append(a.notes, fmt.Sprintf(format, args...))
}

// finish returns the answer, or an error made of err followed by the answer's text. It masks secret
// values before shortening anything. It also masks the remains of a value that Chromium or the page
// script has cut short.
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
		page := forgedTag.ReplaceAllString(text.Lines(masker.Shortened(strings.Join(a.page, "\n"))), `<\$1`)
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

// fit returns as many leading lines as fit in the budget, and always at least one.
func fit(lines []string, budget int) []string {
	if len(lines) > 0 && len(lines[0]) > budget {
		return []string{text.Shorten(lines[0], budget)}
	}
	for i, line := range lines {
		budget -= len(line) + 1
		if budget < 0 && i > 0 {
			return lines[:i]
		}
	}
	return lines
}

// quoted shortens a page's text to limit bytes and quotes it.
func quoted(s string, limit int) string { return strconv.Quote(text.Shorten(s, limit)) }

// report adds to the answer the errors that the caller has not seen, and any open dialog.
func (t *turn) report() {
	var errs, failures []*entry
	t.b.locked(func() {
		if t.caller.tab == t.tab {
			since := max(t.caller.reported, t.lastOldEntry)
			errs, failures = t.console.after(since, levelError), t.failures.after(since, levelError)
			t.caller.reported = t.profile.lastEntry
		}
	})
	t.showErrors(errs, "browser_console")
	t.showErrors(failures, "browser_network_failures")
	t.b.mu.Lock()
	defer t.b.mu.Unlock()
	if t.auth.challenger != "" && !t.auth.told && !t.caller.isUser {
		t.auth.told = true
		t.note("%s; %s.", t.profile.challengeLocked(t.auth.challenger), passwordAdvice)
	}
	if d := t.dialog; d != nil {
		t.show(fmt.Sprintf("%s dialog %s", d.Type, quoted(d.Message, 500)))
		if !api.StepOf(t.ctx).Followed {
			t.note("A dialog is open and the page waits for it; answer it with browser_dialog.")
		}
	}
}

func (t *turn) showErrors(entries []*entry, tool string) {
	first := min(len(entries), 5)
	merged := t.mapAndMerge(entries[:first])
	lines := fit(t.render(merged, 1), errorsBudget/2)
	t.show(lines...)
	if more := len(entries) - first + len(merged) - len(lines); more > 0 {
		t.note("%s has %d more.", tool, more)
	}
}
