package view

import (
	"fmt"
	"strings"
	"time"

	"thole/internal/api"
)

// clock writes a moment in local time, with the day unless that is today.
func clock(t, now time.Time) string {
	t = t.In(now.Location())
	if t.Format(time.DateOnly) == now.Format(time.DateOnly) {
		return t.Format("15:04")
	}
	return t.Format("Jan 2 15:04")
}

func duration(seconds float64) string {
	if seconds < 60 {
		return fmt.Sprintf("%.1f s", seconds)
	}
	return fmt.Sprintf("%.0f min", seconds/60)
}

// lineCounts writes "+3 −1", and leaves out a count of zero.
func lineCounts(added, removed int) []api.Span {
	counts := spans(when(added > 0, fmt.Sprintf("+%d", added)), api.ToneAdded)
	return append(counts, spans(when(removed > 0, fmt.Sprintf("%s−%d", when(added > 0, " "), removed)), api.ToneRemoved)...)
}

// nameOf writes a session's name as the command line takes it: NAME, or HOST:NAME.
func nameOf(s api.Session) string { return api.OnHost(s.Host, s.Name) }

// rowID returns an id that is unique across machines. The key must be unique among the host's rows of that kind.
func rowID(kind, host string, key any) string { return kind + " " + api.OnHost(host, fmt.Sprint(key)) }

func lastLine(s string) string { return s[strings.LastIndexByte(s, '\n')+1:] }
