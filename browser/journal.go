package browser

import (
	"fmt"
	"slices"
	"strings"
)

// journalSize is how many entries a journal keeps.
const journalSize = 300

// A level is how severe an entry is.
type level int

const (
	levelDebug level = iota
	levelInfo
	levelWarning
	levelError
)

// An entry is a console message or a failed request.
type entry struct {
	level level
	text  string
	// uncaught is set for an exception or a rejection that the page did not handle.
	uncaught bool
	// from and loads identify the target and the document in which the stack's scripts ran.
	from  *target
	loads int

	origin string // the innermost call, as the page gave it
	number int
	count  int
	detail string
	// Only the operation that has the tab's turn may use stack and mapped.
	stack  []position
	mapped bool
}

// A journal is a tab's latest entries, oldest first.
type journal []*entry

// recordLocked adds e to the journal, or counts it as a repeat of an equal entry since the last
// navigation. It returns the entry that is kept.
func (t *tab) recordLocked(j *journal, e *entry) *entry {
	e.origin = fmt.Sprint(e.stack[:min(len(e.stack), 1)])
	if i := slices.IndexFunc(*j, func(old *entry) bool {
		return old.number > t.lastOldEntry && old.loads == e.loads && old.text == e.text && old.origin == e.origin
	}); i >= 0 {
		e = (*j)[i]
		*j = slices.Delete(*j, i, i+1)
	} else if len(*j) == journalSize {
		// Drop the oldest entry that is not an error, if there is one.
		i = max(slices.IndexFunc(*j, func(old *entry) bool { return old.level < levelError }), 0)
		*j = slices.Delete(*j, i, i+1)
	}
	t.profile.lastEntry++
	e.number = t.profile.lastEntry
	e.count++
	*j = append(*j, e)
	return e
}

func (j journal) after(number int, least level) []*entry {
	return slices.DeleteFunc(slices.Clone(j), func(e *entry) bool { return e.number <= number || e.level < least })
}

// showJournal adds as many entries to the answer as fit. It prefers errors, and then later entries.
func (t *turn) showJournal(j *journal, since *int, least level, noun string) {
	var entries []*entry
	var last int
	t.b.locked(func() {
		if since == nil {
			since = &t.lastOldEntry
		}
		entries, last = j.after(*since, least), t.profile.lastEntry
		t.caller.reported = last
	})
	lines := t.render(entries, 4)
	budget, kept := outlineBudget, 0
	keep := make([]bool, len(lines))
	for _, errorsOnly := range []bool{true, false} {
		for i, line := range slices.Backward(lines) {
			if !keep[i] && len(line) < budget && (entries[i].level == levelError) == errorsOnly {
				keep[i], budget, kept = true, budget-len(line)-1, kept+1
			}
		}
	}
	for i, line := range lines {
		if keep[i] {
			t.show(line)
		}
	}
	if len(lines) == 0 {
		t.note("No %s.", noun)
	} else if kept < len(lines) {
		t.note("%d earlier or less severe ones did not fit.", len(lines)-kept)
	}
	t.note("For later ones only: since=%d.", last)
}

// render writes each entry with up to depth calls of its stack.
func (t *turn) render(entries []*entry, depth int) []string {
	t.mapStacks(entries)
	t.b.mu.Lock()
	defer t.b.mu.Unlock()
	lines := make([]string, len(entries))
	for i, e := range entries {
		line := strings.TrimSpace(e.text + " " + e.detail)
		if e.count > 1 {
			line += fmt.Sprintf(" (%d times)", e.count)
		}
		stack := projectCalls(e.stack)
		for _, p := range stack[:min(len(stack), depth)] {
			line += "\n  at " + p.String()
		}
		lines[i] = line
	}
	return lines
}
