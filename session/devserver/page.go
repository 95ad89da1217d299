package devserver

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"thole/internal/api"
	"thole/internal/text"
)

const (
	defaultLines = 100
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
}

func newQuery(door api.Door, p api.ServerLogParams) (q query, err error) {
	q = query{since: p.Since, lines: cmp.Or(p.Lines, defaultLines), budget: fullBudget, lineSize: fullBudget}
	if p.Since != nil && p.Lines == 0 {
		q.lines = fullBudget
	}
	if door == api.DoorMCP {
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
	from := q.floor
	if q.since != nil {
		from = *q.since
	}
	data, start, err := l.read(e, from, e.end)
	if err != nil {
		return api.ServerLog{}, fmt.Errorf("reading the log: %w", err)
	}
	page := api.ServerLog{Cursor: e.end}
	var lines, omitted []string
	if q.since != nil && start > from {
		omitted = append(omitted, "older output is no longer kept")
	}
	for rest := string(data); rest != ""; {
		line, others := cutLine(rest, q.since == nil)
		if q.matches(line) {
			line = text.Shorten(line, q.lineSize)
			if q.budget -= jsonSize(line); q.budget < 0 || len(lines) == q.lines {
				page.Cursor, omitted = q.stopAt(e, rest, omitted)
				break
			}
			lines = append(lines, line+"\n")
		}
		rest = others
	}
	if q.since == nil {
		slices.Reverse(lines)
	}
	if page.Cursor == e.end && q.matches(e.unfinished) {
		page.Unfinished = text.Shorten(e.unfinished, toolLine/5)
	}
	page.Text, page.Omitted = strings.Join(lines, ""), strings.Join(omitted, "; ")
	return page, nil
}

// stopAt returns the cursor of a page that has no room for rest, and adds the way to get that.
func (q query) stopAt(e extent, rest string, omitted []string) (int64, []string) {
	if q.since == nil {
		return e.end, append(omitted, "earlier lines; narrow them with grep, or read from the start with since=0")
	}
	cursor := e.end - int64(len(rest))
	return cursor, append(omitted, fmt.Sprintf("%s; go on with since=%d, or leave since out for the newest",
		text.Count(strings.Count(rest, "\n"), "later line"), cursor))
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
