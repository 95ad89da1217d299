package browser

import (
	"slices"
	"strings"

	"thole/internal/api"
	"thole/internal/text"
)

// maxRemoved is the most removed lines that an answer shows.
const maxRemoved = 8

// showChanges adds to the answer how the page differs from what the caller last saw. If the page is new
// or mostly changed, it adds the whole outline. A step leaves this to the last step of its call.
func (t *turn) showChanges() error {
	if api.StepOf(t.ctx).Followed {
		return nil
	}
	return t.showChangesNow()
}

// showAfterFailedStep shows the changes that the steps of a call have left out so far, since no later step will.
func (t *turn) showAfterFailedStep() {
	if api.StepOf(t.ctx).Preceded && !t.showedChanges && t.ctx.Err() == nil && read(t.b, func() error { return t.checkNeedLocked(needPage) }) == nil {
		_ = t.showChangesNow() // The step's own error is the one to report.
	}
}

func (t *turn) showChangesNow() error {
	t.showedChanges = true
	o, err := t.outline(element{}, "")
	if err != nil {
		return err
	}
	last := t.remember(o)
	if last == nil || last.worlds[0] != o.worlds[0] {
		t.showLines(o.heading, o.lines, 0, outlineBudget)
		return nil
	}
	added, removed := difference(last.lines, o.lines)
	// The origin cannot change within a document, so leave it out.
	heading := strings.Replace(o.heading, `" `+t.origin()+"/", `" /`, 1)
	if len(removed) > 0 && len(added)+len(removed) >= len(o.lines) {
		t.showLines(heading, o.lines, 0, outlineBudget)
		return nil
	}
	if o.heading != last.heading {
		t.show(heading)
	} else if len(added)+len(removed) == 0 {
		t.note("Nothing has changed on the page so far.")
	}
	shown := fit(added, changesBudget)
	t.show(shown...)
	t.show(removed[:min(len(removed), maxRemoved)]...)
	if len(added) > len(shown) || len(removed) > maxRemoved {
		t.note("Not shown: %d more new or changed lines and %d that have gone; see browser_snapshot.", len(added)-len(shown), max(len(removed)-maxRemoved, 0))
	}
	return nil
}

// difference returns the lines that are new (+), changed (~) or removed (-). If lines have only moved,
// it returns the range that contains them.
func difference(before, after []string) (added, removed []string) {
	same := func(i, j int) bool { return strings.TrimLeft(before[i], " ") == strings.TrimLeft(after[j], " ") }
	for len(before) > 0 && len(after) > 0 && same(0, 0) {
		before, after = before[1:], after[1:]
	}
	for len(before) > 0 && len(after) > 0 && same(len(before)-1, len(after)-1) {
		before, after = before[:len(before)-1], after[:len(after)-1]
	}
	arrived, gone := missingFrom(before, after), missingFrom(after, before)
	if len(arrived)+len(gone) == 0 {
		for _, line := range after {
			added = append(added, "~ "+strings.TrimLeft(line, " "))
		}
		return added, nil
	}
	goneRefs, arrivedRefs := refsOf(gone), refsOf(arrived)
	for _, line := range arrived {
		mark := "+ "
		if goneRefs[refIn(line)] {
			mark = "~ "
		}
		added = append(added, mark+line)
	}
	for _, line := range slices.DeleteFunc(gone, func(line string) bool { return arrivedRefs[refIn(line)] }) {
		removed = append(removed, "- "+text.Shorten(line, 120))
	}
	return added, removed
}

// missingFrom returns the lines that occur more often in lines than in other, without their indentation.
func missingFrom(other, lines []string) (missing []string) {
	count := make(map[string]int, len(other))
	for _, line := range other {
		count[strings.TrimLeft(line, " ")]++
	}
	for _, line := range lines {
		line = strings.TrimLeft(line, " ")
		count[line]--
		if count[line] < 0 {
			missing = append(missing, line)
		}
	}
	return missing
}

func refsOf(lines []string) map[string]bool {
	refs := map[string]bool{}
	for _, line := range lines {
		refs[refIn(line)] = true
	}
	delete(refs, "")
	return refs
}

// refIn returns the number of a line's first ref, or "".
func refIn(line string) string {
	outside, _ := splitQuoted(line)
	_, rest, _ := strings.Cut(outside, " [e")
	number, _, _ := strings.Cut(rest, "]")
	return number
}

// splitQuoted splits an outline's line into the text outside quotes, which is Thole's, and the page's
// text inside them.
func splitQuoted(line string) (outside, inside string) {
	var parts [2][]byte
	within := 0
	for i := 0; i < len(line); i++ {
		c := line[i]
		if c == '"' {
			within ^= 1
			continue
		}
		if c == '\\' && within == 1 && i+1 < len(line) {
			i++
			c = line[i]
			if c == 'n' || c == 't' || c == 'r' {
				c = ' '
			}
		}
		parts[within] = append(parts[within], c)
	}
	return string(parts[0]), string(parts[1])
}
