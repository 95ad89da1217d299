package dashboard

import (
	"slices"

	"thole/internal/api"
)

// requestFor returns the request that the subject names. If it names none, the result is the oldest request of the
// subject's session, or else the oldest of all.
func (m *model) requestFor(subject api.Subject) api.Subject {
	if subject.Request != "" {
		return subject
	}
	for _, matches := range []func(api.Row) bool{isSession(subject), func(api.Row) bool { return true }} {
		for _, row := range m.status.Rows {
			if row.Subject.Request != "" && matches(row) {
				return row.Subject
			}
		}
	}
	return api.Subject{}
}

// showRequest fills the screen with a request. That page is the only place where a request can be answered.
func (m *model) showRequest(id string) {
	m.read("Request", pageOf(api.Subject{Request: id}))
	m.hold(answerPause)
}

// shownRequest returns the row of the request that fills the screen. It returns nil if no request is shown, or the
// request no longer waits.
func (m *model) shownRequest() *api.Row {
	if m.reader == nil || m.reader.kind != requestPage {
		return nil
	}
	i := slices.IndexFunc(m.status.Rows, func(r api.Row) bool { return r.Subject.Request == m.reader.subject.Request })
	if i < 0 {
		return nil
	}
	return &m.status.Rows[i]
}

// answerKeys returns a key for each answer that the shown request accepts. There are no keys until the request's text
// has arrived.
func (m *model) answerKeys() (keys []binding) {
	request := m.shownRequest()
	if request == nil || m.reader.tail == "" {
		return nil
	}
	for _, answer := range []struct {
		key, label string
		action     api.ActionID
	}{
		{"y", "approve", api.ActApprove}, {"y", "answer", api.ActAnswer}, {"Y", "always", api.ActAlways},
		{"d", "deny", api.ActDeny}, {"t", "its terminal", api.ActRequestTerminal},
	} {
		if slices.Contains(request.Actions, answer.action) {
			keys = append(keys, binding{keys: answer.key, hint: answer.label, do: func() {
				m.closeReader()
				m.start(api.ActParams{Action: answer.action, Subject: request.Subject, Shown: []string{request.Subject.Request}})
			}})
		}
	}
	return keys
}
