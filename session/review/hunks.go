package review

import (
	"bytes"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/sergi/go-diff/diffmatchpatch"
)

const byteOrderMark = "\uFEFF"

// A span is the lines from start up to end, counted from 0. An empty span is the gap before start.
type span struct{ start, end int }

// overlaps reports whether two spans share a line, or one is a gap inside the other, or both are the same gap.
func (s span) overlaps(o span) bool { return s == o || s.start < o.end && o.start < s.end }

func (s span) holds(o span) bool { return s.start <= o.start && o.end <= s.end }

// A hunk is a run of lines that differ between two texts.
type hunk struct{ old, new span }

// linesOf splits a text into lines that keep their endings. It drops a byte order mark.
func linesOf(data []byte) []string {
	return slices.Collect(strings.Lines(strings.TrimPrefix(string(data), byteOrderMark)))
}

// withLF returns a line with LF in place of CRLF.
func withLF(line string) string { return strings.Replace(line, "\r\n", "\n", 1) }

// isCoarse reports whether the two sides of a hunk share a line. That happens when [compare] runs out of its one second
// and returns the rest of the text as one hunk. An editor would show several hunks there.
func (h hunk) isCoarse(before, after []string) bool {
	removed := map[string]bool{}
	for _, line := range before[h.old.start:h.old.end] {
		removed[withLF(line)] = true
	}
	return slices.ContainsFunc(after[h.new.start:h.new.end], func(line string) bool { return removed[withLF(line)] })
}

// compare returns the hunks between two texts. Like an editor's diff, it takes CRLF and LF for the same.
func compare(before, after []string) (hunks []hunk) {
	// The library compares characters, so each distinct line gets one, from beyond the surrogates.
	characters := map[string]rune{}
	encode := func(lines []string) []rune {
		encoded := make([]rune, len(lines))
		for i, line := range lines {
			key := withLF(line)
			if characters[key] == 0 {
				characters[key] = 0x10000 + rune(len(characters))
			}
			encoded[i] = characters[key]
		}
		return encoded
	}
	x, y, inHunk := 0, 0, false
	for _, run := range diffmatchpatch.New().DiffMainRunes(encode(before), encode(after), false) {
		length := utf8.RuneCountInString(run.Text)
		if length == 0 {
			continue
		}
		if run.Type != diffmatchpatch.DiffEqual && !inHunk {
			hunks = append(hunks, hunk{span{x, x}, span{y, y}})
		}
		inHunk = run.Type != diffmatchpatch.DiffEqual
		if run.Type != diffmatchpatch.DiffInsert {
			x += length
		}
		if run.Type != diffmatchpatch.DiffDelete {
			y += length
		}
		if inHunk {
			last := &hunks[len(hunks)-1]
			last.old.end, last.new.end = x, y
		}
	}
	return hunks
}

// NewLine returns where a line of an old text is in the new one, counting from 0. A line that was replaced is
// within its replacement.
func NewLine(before, after string, line int) int {
	shift := 0
	for _, h := range compare(linesOf([]byte(before)), linesOf([]byte(after))) {
		if line < h.old.start {
			break
		}
		if line < h.old.end {
			return max(h.new.start, h.new.end-(h.old.end-line))
		}
		shift = h.new.end - h.old.end
	}
	return line + shift
}

// A splice replaces some lines.
type splice struct {
	at   span
	with []string
}

// spliced applies splices, which are in order, to a text. The new lines get the text's line endings, unless it mixes them.
func spliced(data []byte, splices []splice) []byte {
	feeds, returns := bytes.Count(data, []byte("\n")), bytes.Count(data, []byte("\r\n"))
	ending := "\n"
	if returns > 0 && returns == feeds {
		ending = "\r\n"
	}
	lines, next := linesOf(data), 0
	var result []string
	for _, s := range splices {
		result = append(result, lines[next:s.at.start]...)
		for _, line := range s.with {
			if feeds > 0 && (returns == 0 || returns == feeds) && strings.HasSuffix(line, "\n") {
				line = bare(line) + ending
			}
			result = append(result, line)
		}
		next = s.at.end
	}
	result = append(result, lines[next:]...)
	var out []byte
	if bytes.HasPrefix(data, []byte(byteOrderMark)) {
		out = []byte(byteOrderMark)
	}
	for i, line := range result {
		out = append(out, line...)
		if i < len(result)-1 && !strings.HasSuffix(line, "\n") {
			out = append(out, ending...)
		}
	}
	return out
}

// bare returns a line without its ending.
func bare(line string) string { return strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r") }

// revert returns the new text without some of its hunks.
func revert(before, after []byte, hunks []hunk) []byte {
	lines := linesOf(before)
	var splices []splice
	for _, h := range hunks {
		splices = append(splices, splice{h.new, lines[h.old.start:h.old.end]})
	}
	return spliced(after, splices)
}

// A winner is the side whose lines stay where two changes conflict.
type winner bool

const (
	toWins   winner = true
	ontoWins winner = false
)

// carry makes the change between from and to in a third text, onto. If that text has changed the same lines, clean is false.
func carry(from, to, onto []byte, conflicts winner) (result []byte, clean bool) {
	source, target := linesOf(from), linesOf(to)
	wanted, others := compare(source, target), compare(source, linesOf(onto))
	var splices []splice
	// The shifts are how far the lines of to and onto are from those of from, after the hunks taken so far.
	wantedShift, otherShift, clean := 0, 0, true
	for len(wanted) > 0 {
		region := wanted[0].old
		if len(others) > 0 && (others[0].old.start < region.start || others[0].old.start == region.start && others[0].old.end < region.end) {
			region = others[0].old
		}
		inTarget, inOnto := region.start+wantedShift, region.start+otherShift
		isWanted, isOther := false, false
		for {
			if len(wanted) > 0 && wanted[0].old.overlaps(region) {
				region.end, wantedShift = max(region.end, wanted[0].old.end), wanted[0].new.end-wanted[0].old.end
				wanted, isWanted = wanted[1:], true
			} else if len(others) > 0 && others[0].old.overlaps(region) {
				region.end, otherShift = max(region.end, others[0].old.end), others[0].new.end-others[0].old.end
				others, isOther = others[1:], true
			} else {
				break
			}
		}
		clean = clean && (!isWanted || !isOther)
		if isWanted && (!isOther || conflicts == toWins) {
			splices = append(splices, splice{span{inOnto, region.end + otherShift}, target[inTarget : region.end+wantedShift]})
		}
	}
	return spliced(onto, splices), clean
}

// accept adds some hunks between before and after to the reviewed text, and no other change that after has.
func accept(reviewed, before, after []byte, hunks []hunk) []byte {
	seen, old, now := linesOf(reviewed), linesOf(before), linesOf(after)
	var splices []splice
	for _, pending := range compare(seen, now) {
		rest := slices.Clone(seen[pending.old.start:pending.old.end])
		var kept []string
		for _, h := range hunks {
			if !h.new.overlaps(pending.new) && !h.new.holds(pending.new) && !pending.new.holds(h.new) {
				continue
			}
			kept = append(kept, now[max(h.new.start, pending.new.start):min(h.new.end, pending.new.end)]...)
			if h.new.holds(pending.new) && h.new.overlaps(pending.new) {
				rest = nil
			}
			for _, removed := range old[h.old.start:h.old.end] {
				if i := slices.IndexFunc(rest, func(line string) bool { return bare(line) == bare(removed) }); i >= 0 {
					rest = slices.Delete(rest, i, i+1)
				}
			}
		}
		splices = append(splices, splice{pending.old, append(rest, kept...)})
	}
	return spliced(reviewed, splices)
}

// touched returns the hunks on some lines of one side. A hunk that has no line on that side counts for the lines
// next to it, unless another hunk is on them.
func touched(hunks []hunk, lines span, oldSide bool) []hunk {
	var on, beside []hunk
	for _, h := range hunks {
		side := h.new
		if oldSide {
			side = h.old
		}
		if side.overlaps(lines) {
			on = append(on, h)
		} else if side.start == side.end && lines.holds(side) {
			beside = append(beside, h)
		}
	}
	if len(on) > 0 {
		return on
	}
	return beside[:min(1, len(beside))]
}
