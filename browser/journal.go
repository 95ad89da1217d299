package browser

import (
	"fmt"
	"slices"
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
	// kind says where a console message came from, as in "console.log". Its text is not yet masked.
	kind, text string
	// uncaught is set for an exception or a rejection that the page did not handle.
	uncaught bool
	// from and scripts identify the target and the document in which the stack's scripts ran.
	from    *target
	scripts *loadedScripts

	origin string // the stack's calls outside dependencies, before source maps are applied
	number int
	count  int
	// failure is set for a failed request. The text then serves only to find repeats.
	failure *failure
	// Only the operation that has the tab's turn may use stack and mapped.
	stack  []position
	mapped bool
}

// A journal is a tab's latest entries, oldest first.
type journal []*entry

// recordLocked adds e to the journal, or counts it as a repeat of an equal entry since the last
// navigation. It returns the entry that is kept.
func (t *tab) recordLocked(j *journal, e *entry) *entry {
	e.origin = fmt.Sprint(projectCalls(e.stack))
	if i := slices.IndexFunc(*j, func(old *entry) bool {
		return old.number > t.lastOldEntry && old.resembles(e) && old.origin == e.origin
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
	entries = t.mapAndMerge(entries)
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

// mapAndMerge returns copies of the entries with mapped stacks. It merges entries whose stacks differ only inside
// dependencies. In a bundle, a call can be recognised as a dependency's only after mapping.
func (t *turn) mapAndMerge(entries []*entry) (merged []*entry) {
	t.mapStacks(entries)
	t.b.mu.Lock()
	defer t.b.mu.Unlock()
	for _, e := range entries {
		own := *e
		own.stack = projectCalls(e.stack)
		i := slices.IndexFunc(merged, func(other *entry) bool {
			return len(own.stack) > 0 && own.resembles(other) && slices.Equal(other.stack, own.stack)
		})
		if i >= 0 {
			merged[i].count += own.count
		} else {
			merged = append(merged, &own)
		}
	}
	return merged
}

// resembles reports whether two entries are the same message of one document.
func (e *entry) resembles(other *entry) bool {
	return e.scripts == other.scripts && e.kind == other.kind && e.text == other.text
}

// depthToTellApart returns how many calls of a mapped entry's stack must be shown to tell it from other entries with
// the same message.
func (e *entry) depthToTellApart(others []*entry) (depth int) {
	for _, other := range others {
		if !e.resembles(other) {
			continue
		}
		theirs, shared := projectCalls(other.stack), 0
		for shared < min(len(e.stack), len(theirs)) && e.stack[shared] == theirs[shared] {
			shared++
		}
		if shared < len(e.stack) {
			depth = max(depth, shared+1)
		}
	}
	return depth
}

// render formats each entry from mapAndMerge with depth calls of its stack. It shows more calls if they are needed to
// tell the entry from others with the same message.
func (t *turn) render(entries []*entry, depth int) []string {
	if len(entries) == 0 {
		return nil
	}
	t.refreshLogins() // A page often logs a token just as it stores it.
	mask := t.trafficMask()
	t.b.mu.Lock()
	defer t.b.mu.Unlock()
	lines := make([]string, len(entries))
	for i, e := range entries {
		var line string
		if e.failure != nil {
			line = e.failure.lineLocked(mask)
		} else {
			line = e.message(mask)
		}
		if e.count > 1 {
			line += fmt.Sprintf(" (%d times)", e.count)
		}
		for _, p := range e.stack[:min(len(e.stack), max(depth, e.depthToTellApart(t.console)))] {
			line += "\n  at " + p.String()
		}
		lines[i] = line
	}
	return lines
}
