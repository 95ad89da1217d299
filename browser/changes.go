package browser

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"thole/internal/api"
	"thole/internal/text"
)

const (
	// maxRemoved is the most removed lines that an answer shows.
	maxRemoved = 8
	// maxSpelledOut is the most removed lines that an answer shows in full. If there are more, it lists only their
	// elements' refs.
	maxSpelledOut = 2
	// maxUnindented is the most new lines that read well without the outline's structure.
	maxUnindented = 8
)

var refPattern = regexp.MustCompile(` \[e(\d+)\]`)

// showChanges adds to the answer how the page differs from what the caller last saw. If the page is new or mostly
// changed, it adds the whole outline. In a browser_steps call, only the last step shows the changes. If that call is
// quiet, the next call shows them.
func (t *turn) showChanges() error {
	if step := api.StepOf(t.ctx); step.Followed || step.Quiet {
		return nil
	}
	return t.showChangesNow()
}

// showAfterFailedStep shows the changes that the earlier steps of a browser_steps call made. The last step would have
// shown them, but it will not run.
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
		heading, _ := t.briefHeading(o)
		t.showLines(heading, o.lines, 0, outlineBudget)
		return nil
	}
	added, removed := difference(last.lines, o.lines)
	heading, isNew := t.briefHeading(o)
	size := func(lines []string) int { return len(strings.Join(lines, "\n")) }
	mostlyChanged := len(removed) > 0 && 2*len(added) >= len(o.lines)
	if mostlyChanged && (len(added) > maxUnindented || size(added)+size(removed) > len(heading)+size(o.lines)) {
		t.showLines(heading, o.lines, 0, outlineBudget)
		return nil
	}
	if isNew {
		t.show(heading)
	} else if len(added)+len(removed) == 0 {
		t.note("Nothing has changed in the outline so far.")
	}
	shown := fit(added, changesBudget)
	t.show(shown...)
	t.show(removed[:min(len(removed), maxRemoved)]...)
	if len(added) > len(shown) || len(removed) > maxRemoved {
		t.note("Not shown: %d more new or changed lines and %d that have gone; see browser_snapshot.", len(added)-len(shown), max(len(removed)-maxRemoved, 0))
	}
	return nil
}

// briefHeading returns the outline's heading. It leaves out the origin if the caller's last heading had the same
// origin. It also reports whether the heading is new to the caller, and records the heading as seen.
func (t *turn) briefHeading(o *outline) (heading string, isNew bool) {
	t.b.mu.Lock()
	defer t.b.mu.Unlock()
	heading, isNew = o.heading, o.heading != t.caller.heading
	if o.origin != "" && o.origin == t.caller.origin {
		heading = strings.Replace(heading, `" `+o.origin+"/", `" /`, 1)
	}
	t.caller.heading, t.caller.origin = o.heading, o.origin
	return heading, isNew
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
	goneRefs, arrivedRefs := refsOf(gone...), refsOf(arrived...)
	for _, line := range arrived {
		mark := "+ "
		if goneRefs[refIn(line)] {
			mark = "~ "
		}
		added = append(added, mark+line)
	}
	return added, removedLines(slices.DeleteFunc(gone, func(line string) bool { return arrivedRefs[refIn(line)] }), arrivedRefs)
}

// removedLines marks the lines as gone. If there are more than maxSpelledOut, it replaces the lines that have refs with
// one list of those refs, because the caller has seen the elements before.
func removedLines(gone []string, remaining map[int]bool) (removed []string) {
	all := map[int]bool{}
	for _, line := range gone {
		refs := refsOf(line)
		maps.DeleteFunc(refs, func(ref int, _ bool) bool { return remaining[ref] })
		if len(gone) > maxSpelledOut && len(refs) > 0 {
			maps.Copy(all, refs)
		} else {
			removed = append(removed, "- "+text.Shorten(line, 120))
		}
	}
	var ranges []string
	for _, ref := range slices.Sorted(maps.Keys(all)) {
		if !all[ref-1] {
			ranges = append(ranges, fmt.Sprint("e", ref))
		} else if !all[ref+1] {
			ranges[len(ranges)-1] += fmt.Sprint("-e", ref)
		}
	}
	if len(ranges) == 0 {
		return removed
	}
	return slices.Insert(removed, 0, "- "+text.Shorten(strings.Join(ranges, " "), 600))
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

// refsOf returns the numbers of all refs in the lines.
func refsOf(lines ...string) map[int]bool {
	refs := map[int]bool{}
	for _, line := range lines {
		outside, _ := splitQuoted(line)
		for _, m := range refPattern.FindAllStringSubmatch(outside, -1) {
			number, _ := strconv.Atoi(m[1]) // Only Thole writes a space outside quotes.
			refs[number] = true
		}
	}
	return refs
}

// refIn returns the number of a line's first ref, or 0.
func refIn(line string) int {
	outside, _ := splitQuoted(line)
	_, rest, _ := strings.Cut(outside, " [e")
	digits, _, _ := strings.Cut(rest, "]")
	number, _ := strconv.Atoi(digits)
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
