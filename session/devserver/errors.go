package devserver

import (
	"regexp"
	"slices"
	"strings"

	"thole/internal/api"
	"thole/internal/output"
	"thole/internal/secret"
	"thole/internal/text"
)

// errorWindow is how much of the end of a log is searched for errors.
const errorWindow = 64 << 10

var (
	errorLine = regexp.MustCompile(`(?i:(?:^|[\s\[])[\w.]*(?:error|exception|panic|fatal)(?:[:\]\[]| \[| TS\d| in )|failed to compile|module not found|"level":"error")|\bERROR\b|^\S+\.\w+:\d+:\d+: `)
	// harmlessLine matches warnings, summaries and the lines of source code that tools print around an error.
	harmlessLine = regexp.MustCompile(`(?i)\bwarn(?:ing)?[:\]]|\b(?:found \d+|0|no) errors?\b|error: (?:null|nil|<nil>|none|undefined|false)|^\s*(?:at |>? ?\d+ +[|│])`)
)

// Errors returns the error lines that the session's servers have printed, each with its server's name before it. It
// reads each log from the position in cursors, which may be nil, and also returns the cursors for the next call.
func (s *Servers) Errors(session api.Session, cursors map[string]int64, masker func(api.Session) *secret.Masker) (lines []string, next map[string]int64) {
	next = map[string]int64{}
	for _, srv := range s.group(session).all() {
		log := srv.log.Snapshot()
		next[srv.name] = log.End
		if cursors[srv.name] >= log.End {
			continue
		}
		since := max(cursors[srv.name], log.Start, log.End-errorWindow)
		page, err := log.Page(output.Query{Since: &since}, masker(session))
		if err != nil {
			continue // The log has been rotated or removed meanwhile.
		}
		next[srv.name] = page.Cursor
		for line := range strings.Lines(page.Text) {
			line = text.Shorten(strings.TrimSpace(line), maxMessage)
			if reportsError(line) {
				lines = append(lines, srv.name+": "+line)
			}
		}
	}
	return lines, next
}

// causeIn returns the line of a failed server's output that most likely explains the failure. That is the first error,
// or else the last line.
func causeIn(output string) string {
	lines := strings.Split(output, "\n")
	lines = slices.DeleteFunc(lines, func(line string) bool { return strings.TrimSpace(line) == "" || strings.HasPrefix(line, "[thole] ") })
	if len(lines) == 0 {
		return "it printed nothing"
	}
	i := slices.IndexFunc(lines, reportsError)
	if i < 0 {
		i = len(lines) - 1
	}
	return text.Shorten(strings.TrimSpace(lines[i]), 160)
}

func reportsError(line string) bool {
	return errorLine.MatchString(line) && !harmlessLine.MatchString(line)
}
