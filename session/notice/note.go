package notice

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"thole/internal/text"
)

const (
	// maxNamed is how many files or hunks one line names, and maxLines how many lines of actions a note has.
	maxNamed = 12
	maxLines = 6
	// maxQuote is the length of the longest line of code, or path, that is quoted.
	maxQuote = 200
)

// write returns the text of a note. changed are the files that the user saved during the last turn, or that have
// changed since it ended. shared says that another agent may have changed them. Paths and code are masked and quoted,
// so that the model does not take them for instructions.
func write(actions []action, changed []string, shared bool, mask func(string) string) string {
	quote := func(s string) string { return strconv.Quote(text.Elide(mask(s), maxQuote)) }
	explained := map[string]bool{}
	var lines, hunks []string
	for i, a := range actions {
		if a.Hunk == nil {
			for _, path := range a.Files {
				explained[path] = true
			}
			lines = append(lines, fmt.Sprintf("The user restored checkpoint %s, which changed %s.", a.Checkpoint, list(a.Files, quote)))
			continue
		}
		explained[a.Hunk.Path] = true
		hunks = append(hunks, a.Hunk.describe(quote))
		if i+1 < len(actions) && actions[i+1].Hunk != nil && actions[i+1].Redone == a.Redone {
			continue
		}
		format := "The user undid your changes in %s. Do not make them again unless asked."
		if a.Redone {
			format = "The user put back your undone changes in %s."
		}
		lines, hunks = append(lines, fmt.Sprintf(format, list(hunks, strings.Clone))), nil
	}
	if extra := len(lines) - maxLines; extra > 0 {
		lines = append([]string{fmt.Sprintf("(%s left out.)", text.Count(extra, "earlier step"))}, lines[extra:]...)
	}
	byHand := slices.DeleteFunc(slices.Clone(changed), func(path string) bool { return explained[path] })
	if len(byHand) > 0 {
		format := "The user changed %s by hand, unless a background job did."
		if shared {
			format = "The user or another agent changed %s."
		}
		lines = append(lines, fmt.Sprintf(format, list(byHand, quote)))
	}
	return "Thole: since your last turn,\n- " + strings.Join(lines, "\n- ") + "\nRead these files again before you edit them."
}

func (h Hunk) describe(quote func(string) string) string {
	place := quote(h.Path)
	if h.Line > 0 {
		place += fmt.Sprint(" at line ", h.Line)
	}
	if code := strings.TrimSpace(h.Text); code != "" {
		place += " (" + quote(code) + ")"
	}
	return place
}

func list(items []string, show func(string) string) string {
	var shown []string
	for _, item := range items[:min(len(items), maxNamed)] {
		shown = append(shown, show(item))
	}
	if more := len(items) - maxNamed; more > 0 {
		shown = append(shown, fmt.Sprintf("and %d more", more))
	}
	return strings.Join(shown, ", ")
}
