package view

import (
	"context"
	"fmt"
	"slices"
	"time"

	"thole/internal/api"
	"thole/internal/text"
)

// echoTime is how long a pane's state may still be "asks" after its request has been answered.
const echoTime = 5 * time.Second

// watchStatus returns the drawer of the status view. A pane gets no notice if its request left the queue within the
// last echoTime.
func watchStatus(w *window, _ *locator) drawer {
	var listed, left []api.Request
	var leftAt time.Time
	return func(_ context.Context, s state) (api.View, error) {
		left = when(w.now().Sub(leftAt) < echoTime, left)
		for _, r := range listed {
			if !hasRequest(s.requests, r.ID) {
				left, leftAt = append(left, r), w.now()
			}
		}
		listed = s.requests
		view := statusView(s)
		for i, tab := range s.callsWithoutRequest() {
			if askedInRequest(left, tab) {
				view.Rows[len(s.requests)+i].Notice = nil
			}
		}
		return view, nil
	}
}

// statusView lists the waiting requests, and then the panes that need the user.
func statusView(s state) api.View {
	view := api.View{Summary: summary(s), Count: needCount(s)}
	for _, r := range s.requests {
		view.Rows = append(view.Rows, requestRow(r))
	}
	for _, tab := range s.callsWithoutRequest() {
		subject, label := attentionSubject(tab), describeTab(s, tab)
		view.Rows = append(view.Rows, api.Row{
			ID: rowID("pane", tab.Host, fmt.Sprint(tab.SessionID, " ", tab.Pane, " ", subject.External, " ", tab.Reason)), Label: label,
			Description: tab.Question, Status: spans(reasonWord(tab.Reason), api.ToneAttention),
			Icon: api.IconAttention, Tone: api.ToneAttention, Subject: subject, Open: api.ActOpenPane,
			Notice: &api.Notice{Text: needSentence(label, tab.Need), Offers: []api.Offer{{Label: "Go there", Action: api.ActOpenPane, Subject: subject}}},
		})
	}
	comments := 0
	for _, session := range s.sessions() {
		comments += session.Comments
	}
	view.Review = sendOffer(comments)
	if len(s.overview.Projects) == 0 {
		view.Message = "No session is open."
	}
	return view
}

// sendOffer is the label of the action that sends a review. It is empty if there are no comments.
func sendOffer(comments int) string {
	return when(comments > 0, "Send "+text.Count(comments, "comment"))
}

// needCount counts what waits for the user: requests, and panes that call for attention.
func needCount(s state) int { return len(s.requests) + len(s.callsWithoutRequest()) }

func needPhrase(count int) string {
	if count == 1 {
		return "1 needs you"
	}
	return fmt.Sprintf("%d need you", count)
}

func summary(s state) []api.Span {
	needy, busy := needCount(s), s.overview.Busy
	return slices.Concat(
		spans(when(needy > 0, needPhrase(needy)), api.ToneAttention),
		spans(when(needy > 0 && busy > 0, " · "), api.ToneDim),
		spans(when(busy > 0, fmt.Sprintf("%d working", busy)), api.ToneBusy),
	)
}

func attentionSubject(tab api.TabRef) api.Subject {
	return api.Subject{Host: tab.Host, Session: tab.SessionID, Pane: tab.Pane, External: when(tab.Pane == 0, tab.Title)}
}

func describeTab(s state, tab api.TabRef) string {
	session, _ := s.session(tab.Host, tab.SessionID) // The overview has the session of each of its tabs.
	return tab.Title + " in " + nameOf(session.Session)
}

// goToNext goes to the first pane that needs the user. If the previously visited pane still waits for the same
// thing, it goes to the pane after that one instead. If no pane needs the user, it shows the waiting requests.
func goToNext(d *dialog) {
	s := d.w.snapshot()
	waiting := s.overview.Attention
	if len(waiting) == 0 && len(s.requests) > 0 {
		showRequestDetails(d)
		return
	}
	if len(waiting) == 0 {
		d.quit("Nobody needs you.")
	}
	d.w.mu.Lock()
	last := slices.IndexFunc(waiting, func(tab api.TabRef) bool {
		return attentionSubject(tab) == attentionSubject(d.w.visited) && tab.Since.Equal(d.w.visited.Since)
	})
	d.w.visited = waiting[(last+1)%len(waiting)]
	d.Subject = attentionSubject(d.w.visited)
	d.w.mu.Unlock()
	goToPane(d, true)
}
