// Package output stores what programs print, and answers queries on it as lines of plain text.
//
// A dev server never ends, so its [Log] keeps the latest output. A run's first errors matter as much as
// its last lines, so its [Recording] keeps both ends. Each gives a [Snapshot], which takes a [Query].
package output

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"thole/internal/api"
	"thole/internal/secret"
	"thole/internal/text"
)

const (
	// firstRead is how many bytes a query reads at first. Each further read is larger.
	firstRead = 8 << 10
	// redrawPause limits how often a follower gets a line that is redrawn, such as a progress bar.
	redrawPause = 50 * time.Millisecond
)

// A Snapshot is some output at one moment. A position counts bytes from the first that was ever
// written, so it stays valid when old lines are dropped.
type Snapshot struct {
	// The finished lines that are kept lie between the positions Start and End.
	Start, End int64
	// Changed is closed at the next write. It is nil if the output has ended.
	Changed <-chan struct{}

	// unfinished is a last line that has no newline yet.
	unfinished string
	// cutOff says that the output may stop in the middle of a secret value.
	cutOff bool
	// read returns what is still kept between two positions, and the position where that starts.
	read func(from, to int64) (data string, start int64, err error)
}

// OfText returns the snapshot of lines that are in memory.
func OfText(lines string) Snapshot { return ofText(lines, 0) }

func ofText(lines string, start int64) Snapshot {
	end := start + int64(len(lines))
	return Snapshot{Start: start, End: end, read: func(from, to int64) (string, int64, error) {
		from = max(from, start)
		return lines[from-start : min(to, end)-start], from, nil
	}}
}

// A Query selects lines. The zero Query selects all.
type Query struct {
	// Since asks for the first lines from that position on. Without it, the last lines are given.
	Since *int64
	// Grep, if set, must match each line. It sees the text with its secret values masked.
	Grep *regexp.Regexp
	// Lines is the most lines to give.
	Lines int
	// Bytes stops the reading once the lines have that size.
	Bytes int
	// LineBytes limits how much one line counts towards Bytes. It is for a caller who will shorten long lines.
	LineBytes int
}

// Pattern compiles a caller's grep. It returns nil for an empty one.
func Pattern(grep string, ignoreCase bool) (*regexp.Regexp, error) {
	if grep == "" {
		return nil, nil
	}
	if ignoreCase {
		grep = "(?i)" + grep
	}
	pattern, err := regexp.Compile(grep)
	if err != nil {
		return nil, api.Errorf(api.CodeUsage, `grep takes a regular expression, with \ before a sign that is meant literally: %s`, text.Shorten(err.Error(), 200))
	}
	return pattern, nil
}

// Matches reports whether Grep accepts a line.
func (q Query) Matches(line string) bool {
	return q.Grep == nil || q.Grep.MatchString(strings.TrimSuffix(line, "\n"))
}

// A Page is the answer to a [Query].
type Page struct {
	Text string
	// Positions has the position of each line of Text.
	Positions []int64
	// Cursor is the Since of the next page, so paging skips no line.
	Cursor int64
	// More says that a limit left out matching lines. They are later lines if the query has Since, and otherwise earlier ones.
	More bool
	// Unfinished is a last line that has no newline yet. Only a page that reaches the end has it.
	Unfinished string
}

// Page answers a query. The masker, which may be nil, hides secret values before lines are matched.
func (s Snapshot) Page(q Query, masker *secret.Masker) (Page, error) {
	page := Page{Cursor: s.End}
	var lines []string
	size := 0
	err := s.eachLine(q.Since, masker, func(position int64, line string) bool {
		if !q.Matches(line) {
			return true
		}
		page.More = q.Lines > 0 && len(lines) == q.Lines || q.Bytes > 0 && size >= q.Bytes
		if page.More {
			if q.Since != nil {
				page.Cursor = position
			}
			return false
		}
		lines, page.Positions = append(lines, line), append(page.Positions, position)
		if q.LineBytes > 0 {
			line = text.Head(line, q.LineBytes)
		}
		size += len(line)
		return true
	})
	if q.Since == nil {
		slices.Reverse(lines)
		slices.Reverse(page.Positions)
	}
	page.Text = strings.Join(lines, "")
	if err == nil && page.Cursor == s.End && s.unfinished != "" {
		var last string
		last, _, err = s.readBlanked(s.End, s.End+int64(len(s.unfinished)), masker)
		last = secret.MaskBlanks(last)
		if q.Matches(last) {
			page.Unfinished = last
		}
	}
	if err != nil {
		return Page{}, fmt.Errorf("reading the output: %w", err)
	}
	return page, nil
}

// eachLine calls visit with each line until visit returns false. It goes forwards from since, or backwards from the
// last line if since is nil.
func (s Snapshot) eachLine(since *int64, masker *secret.Masker, visit func(position int64, line string) bool) error {
	// The lines between from and to have not been visited yet.
	from, to := s.Start, s.End
	if since != nil {
		from = max(from, *since)
	}
	for size := int64(firstRead); from < to; size *= 4 {
		first, last := max(from, to-size), to
		if since != nil {
			first, last = from, min(to, from+size)
		}
		data, start, err := s.readBlanked(first, last, masker)
		if err != nil {
			return err
		}
		if start > first { // Old lines have been dropped since the snapshot was taken.
			from = start
		}
		// A line that this read has cut in two is left for the next read.
		if start > from {
			_, data, _ = strings.Cut(data, "\n")
		} else if last < to {
			data = data[:strings.LastIndexByte(data, '\n')+1]
		}
		for data != "" {
			var line string
			position := from
			if since != nil {
				line, data = cutFirstLine(data)
				from += int64(len(line))
			} else {
				line, data = cutLastLine(data)
				to -= int64(len(line))
				position = to
			}
			if !visit(position, secret.MaskBlanks(line)) {
				return nil
			}
		}
	}
	return nil
}

func cutFirstLine(s string) (line, rest string) {
	if i := strings.IndexByte(s, '\n'); i >= 0 {
		return s[:i+1], s[i+1:]
	}
	return s, ""
}

func cutLastLine(s string) (line, rest string) {
	i := strings.LastIndexByte(s[:len(s)-1], '\n') + 1
	return s[i:], s[:i]
}

// readBlanked reads between two positions, and treats the unfinished line as if it followed End. It blanks secret
// values, including one that begins before from or ends after to.
func (s Snapshot) readBlanked(from, to int64, masker *secret.Masker) (data string, start int64, err error) {
	var margin int64
	if masker != nil {
		margin = secret.Reach
	}
	data, start, err = s.read(from-margin, to+margin)
	if to+margin > s.End {
		data += s.unfinished
	}
	data = blank(masker, data, s.cutOff || to > s.End)
	first := min(max(from-start, 0), int64(len(data)))
	return data[first:min(max(to-start, first), int64(len(data)))], start + first, err
}

// Follow sends the page that q selects, and then a page with what is new after each write, until the
// output ends. It masks the secret values of the call that ctx belongs to.
func Follow(ctx context.Context, snapshot func() (Snapshot, error), q Query, send func(Snapshot, Page) error) error {
	for {
		s, err := snapshot()
		if err != nil {
			return err
		}
		masker := secret.From(ctx)
		var page Page
		for more := true; more; more = page.Cursor < s.End {
			page, err = s.Page(q, masker)
			if err == nil {
				err = send(s, page)
			}
			if err != nil {
				return err
			}
			q.Since, q.Lines = new(page.Cursor), 0
		}
		if s.Changed == nil {
			return nil
		}
		if page.Text == "" && page.Unfinished != "" {
			time.Sleep(redrawPause)
		}
		select {
		case <-s.Changed:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}
