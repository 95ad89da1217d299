package view

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"thole/internal/api"
)

// markStanding shows where a session stands. A side bar is narrow, so the row gets one word and two counts.
// The tooltip has the rest, and each conflict gets a row of its own.
func markStanding(row *api.Row, s api.SessionOverview) {
	st := s.Standing
	if st == nil {
		return
	}
	row.Tooltip = lines(append([]string{row.Tooltip}, sentences(st.Phrases())...)...)
	counts := when(st.Ahead > 0, fmt.Sprintf("↑%d", st.Ahead)) + when(st.Behind > 0, fmt.Sprintf("↓%d", st.Behind))
	var word []api.Span
	switch {
	case st.Paused != nil:
		word = spans(st.Paused.Operation+" paused", api.ToneFailed)
		if st.Paused.Branch != "" && s.Branch != st.Paused.Branch { // HEAD is detached during a rebase.
			row.Description = when(st.Paused.Branch != s.Name, st.Paused.Branch)
			row.Tooltip = strings.Replace(row.Tooltip, "On "+s.Branch, "On "+st.Paused.Branch, 1)
		}
		if len(st.Paused.Files) > 0 {
			row.Children = append(row.Children, conflictRow(s.Session, "paused", "to resolve", st.Paused.Files))
		}
	case len(st.Conflicts) > 0:
		word = spans("conflict", api.ToneFailed)
	case st.Merged:
		word, counts = spans("merged", api.ToneOK), ""
	}
	for _, c := range st.Conflicts {
		row.Children = append(row.Children, conflictRow(s.Session, fmt.Sprint(c.SessionID), "with "+c.Party(), c.Files))
	}
	if word != nil {
		totals := ""
		for _, span := range row.Status {
			totals += span.Text
		}
		row.Status, row.Description = word, join(when(!st.Merged, totals), row.Description)
	}
	marks := counts + when(st.Dirty, "*") + when(st.Unknown != "", "?")
	if marks != "" {
		row.Status = append(row.Status, spans(when(len(row.Status) > 0, " ")+marks, api.ToneDim)...)
	}
}

// fitStatus keeps a long status from pushing the session's name out of a side bar of 35 columns. Failures get room
// first, and the counts of changed lines get it last. What does not fit moves to the end of the description, which
// editors cut off first.
func fitStatus(row *api.Row) {
	// shared is the width of the name and the status together. least is the width that the status always gets.
	const shared, least = 29, 14
	room := max(shared-utf8.RuneCountInString(row.Label), least) + 1
	var parts [][]api.Span
	for i, span := range row.Status {
		if i > 0 && span.Tone == api.ToneRemoved && row.Status[i-1].Tone == api.ToneAdded {
			parts[len(parts)-1] = append(parts[len(parts)-1], span)
		} else {
			parts = append(parts, []api.Span{span})
		}
	}
	kept := make([]bool, len(parts))
	var moved []string
	for _, tones := range [][]api.Tone{{api.ToneFailed}, {api.ToneOK, api.ToneDim, api.ToneBusy}, {api.ToneAdded, api.ToneRemoved}} {
		for i, part := range parts {
			if !slices.Contains(tones, part[0].Tone) {
				continue
			}
			words := ""
			for _, span := range part {
				words += span.Text
			}
			words = strings.TrimSpace(words)
			if width := utf8.RuneCountInString(words) + 1; width <= room || !slices.Contains(kept, true) {
				kept[i], room = true, room-width
			} else {
				moved = append(moved, words)
			}
		}
	}
	if moved == nil {
		return
	}
	row.Status, row.Description = nil, join(row.Description, join(moved...))
	for i, part := range parts {
		if kept[i] {
			row.Status = append(row.Status, part...)
		}
	}
	row.Status[0].Text = strings.TrimSpace(row.Status[0].Text)
}

func conflictRow(s api.Session, key, label string, files []string) api.Row {
	const mostListed = 20
	listed := slices.Clone(files[:min(len(files), mostListed)])
	if more := len(files) - len(listed); more > 0 {
		listed = append(listed, fmt.Sprintf("and %d more", more))
	}
	return api.Row{
		ID: rowID("conflict", s.Host, fmt.Sprint(s.ID, " ", key)), Label: label, Description: strings.Join(listed, ", "),
		Tooltip: lines(append([]string{"Conflicts " + label + ":"}, listed...)...), Icon: api.IconFailed, Tone: api.ToneFailed,
		Subject: subjectOf(s), Open: api.ActReview,
	}
}

// sentences capitalises the first byte of each phrase. That is safe, because every phrase starts with one of Thole's
// own words or with a number.
func sentences(phrases []string) []string {
	for i, phrase := range phrases {
		phrases[i] = strings.ToUpper(phrase[:1]) + phrase[1:]
	}
	return phrases
}
