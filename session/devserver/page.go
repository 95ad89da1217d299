package devserver

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"thole/internal/api"
	"thole/internal/secret"
	"thole/internal/text"
)

const (
	defaultLines = 100
	// firstWindow is how many bytes of a log are read at first. It grows until the page is full.
	firstWindow = 32 << 10
	// toolBudget is how many bytes of JSON a listing or a log may fill in a tool's answer.
	toolBudget = 8 << 10
	// toolLine is where a tool's answer cuts a line. One of that length fits however it is escaped.
	toolLine = 1000
	// fullBudget lets the whole of a log through, and keeps a message within [api.MaxMessage].
	fullBudget = 3 * segmentSize
)

// A query selects lines of a log.
type query struct {
	// since is nil for the last lines.
	since *int64
	// floor is a position before which nothing is given.
	floor    int64
	lines    int
	grep     *regexp.Regexp
	budget   int
	lineSize int
	// masker hides secret values before lines are matched or cut.
	masker *secret.Masker
}

func newQuery(door api.Interface, p api.ServerLogParams) (q query, err error) {
	q = query{since: p.Since, lines: cmp.Or(p.Lines, defaultLines), budget: fullBudget, lineSize: fullBudget}
	if p.Since != nil && p.Lines == 0 {
		q.lines = fullBudget
	}
	if door == api.ViaMCP {
		q.budget, q.lineSize = toolBudget, toolLine
	}
	if p.Lines < 0 || p.Since != nil && *p.Since < 0 {
		return q, api.Errorf(api.CodeUsage, "lines and since cannot be negative")
	}
	if p.Grep != "" {
		if q.grep, err = regexp.Compile("(?i)" + p.Grep); err != nil {
			return q, api.Errorf(api.CodeUsage, `grep takes a regular expression, with \ before a sign that is meant literally: %s`, text.Shorten(err.Error(), 200))
		}
	}
	return q, nil
}

// page answers a query. With since, its cursor is where the page ends, so paging skips no line.
func (l *log) page(e extent, q query) (api.ServerLog, error) {
	if q.since != nil && *q.since > e.end {
		return api.ServerLog{}, api.Errorf(api.CodeUsage, "since=%d is past the end of this server's log; pass the cursor of an earlier answer, or leave it out", *q.since)
	}
	var page api.ServerLog
	lines, whole, full := []string(nil), false, false
	for size := int64(firstWindow); !whole && !full; size *= 16 {
		window, end, all, err := l.window(e, q, size)
		if err != nil {
			return page, fmt.Errorf("reading the log: %w", err)
		}
		var rest string
		lines, rest = q.pick(window)
		whole, full, page.Cursor = all, rest != "", end-int64(len(rest))
	}
	var omitted []string
	if q.since == nil {
		slices.Reverse(lines)
		if page.Cursor = e.end; full {
			omitted = append(omitted, "earlier lines; narrow them with grep, or read from the start with since=0")
		}
	} else if *q.since < e.start {
		omitted = append(omitted, "older output is no longer kept")
	}
	if page.Cursor < e.end {
		omitted = append(omitted, fmt.Sprintf("%d later bytes; go on with since=%d, or leave since out for the newest", e.end-page.Cursor, page.Cursor))
	} else if unfinished := q.masker.Part(e.unfinished, false, true); q.matches(unfinished) {
		page.Unfinished = text.Shorten(unfinished, toolLine/5)
	}
	page.Text, page.Omitted = strings.Join(lines, ""), strings.Join(omitted, "; ")
	return page, nil
}

// window returns the whole lines among the first size bytes that q looks at, the position where they
// end, and whether they are all that there is to look at.
func (l *log) window(e extent, q query, size int64) (lines string, end int64, all bool, err error) {
	from := max(q.floor, e.end-size)
	if q.since != nil {
		from = max(*q.since, e.start)
	}
	data, start, err := l.readBlanked(e, from, from+size, q.masker)
	end = start + int64(len(data))
	switch {
	case q.since == nil && from > max(q.floor, e.start):
		_, data, _ = bytes.Cut(data, []byte{'\n'})
	case q.since != nil && from+size < e.end:
		data = data[:bytes.LastIndexByte(data, '\n')+1]
		end = start + int64(len(data))
	default:
		all = true
	}
	return string(data), end, all, err
}

// readBlanked is [log.read] with secret values blanked, also one that begins before from or ends after to.
func (l *log) readBlanked(e extent, from, to int64, masker *secret.Masker) (data []byte, start int64, err error) {
	if masker == nil {
		return l.read(e, from, to)
	}
	data, start, err = l.read(e, from-secret.Reach, to+secret.Reach)
	masker.Blank(data)
	first := min(max(from-start, 0), int64(len(data)))
	return data[first:min(max(to-start, first), int64(len(data)))], start + first, err
}

// pick returns the lines that q selects, in the order in which it looks, and the text that it had no room for.
func (q query) pick(rest string) (lines []string, _ string) {
	for rest != "" {
		line, others := cutLine(rest, q.since == nil)
		line = secret.MaskBlanks(line)
		if q.matches(line) {
			line = text.Shorten(line, q.lineSize)
			if q.budget -= jsonSize(line); q.budget < 0 || len(lines) == q.lines {
				break
			}
			lines = append(lines, line+"\n")
		}
		rest = others
	}
	return lines, rest
}

func (q query) matches(line string) bool { return q.grep == nil || q.grep.MatchString(line) }

// cutLine takes the first or the last line off s.
func cutLine(s string, last bool) (line, others string) {
	if !last {
		line, others, _ = strings.Cut(s, "\n")
		return line, others
	}
	s = strings.TrimSuffix(s, "\n")
	i := strings.LastIndexByte(s, '\n') + 1
	return s[i:], s[:i]
}

func jsonSize(v any) int {
	encoded, _ := json.Marshal(v) // Text and wire types always encode.
	return len(encoded)
}
