package dashboard

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"
	"go.lsp.dev/uri"

	"thole/internal/api"
	"thole/internal/client"
	"thole/internal/text"
)

const (
	// maxHistory is how many notices can be read again.
	maxHistory = 100
	// maxShared is how many bytes of a shared file are shown.
	maxShared = 1 << 20
	// cancelledCode is LSP's error code for a cancelled call. Calls fail with it when the daemon stops.
	cancelledCode = -32800
)

// A run is an action that is under way.
type run struct {
	api.ActParams
	progress string
	cancel   func()
	dialog   *dialog
	// early has the text that was typed while the action worked out its next question.
	early []tea.Msg
}

// subject returns the subject of the selected row, or else the subject of the list.
func (m *model) subject() api.Subject {
	return cmp.Or(m.list().selected().Subject, m.list().params.Subject)
}

// act runs an action. An action that would answer a request only shows the request. The user answers with a second key,
// on the request's page.
func (m *model) act(action api.ActionID, subject api.Subject) {
	if strings.HasPrefix(string(action), "request.") {
		action, subject = api.ActRequestDetails, m.requestFor(subject)
	}
	m.start(api.ActParams{Action: action, Subject: subject})
}

func (m *model) start(params api.ActParams) {
	params.Current, params.Folders = m.subject(), m.folders()
	r := &run{ActParams: params}
	m.runs, m.front, m.notices = append(m.runs, r), r, nil
	r.cancel = stream(m.link, api.ViewAct, params, func(s api.Step) { m.take(r, s) }, func(_ api.None, err error) {
		m.end(r)
		m.fail(err)
	})
}

func (m *model) end(r *run) {
	r.cancel()
	m.runs = slices.DeleteFunc(m.runs, func(other *run) bool { return other == r })
	if slices.Contains(m.dialogs, r.dialog) {
		m.dismiss(r.dialog)
		m.hold(answerPause)
	}
	if m.front == r {
		m.front = nil
	}
}

// take carries out one step of an action.
func (m *model) take(r *run, s api.Step) {
	r.progress = s.Progress
	switch {
	case s.Ask != nil:
		m.askFor(r, *s.Ask)
	case s.Notice != nil:
		m.notify(*s.Notice)
	case s.Copy != "":
		m.do(tea.SetClipboard(s.Copy))
		m.remember(s.Copy) // Some terminals let no program set the clipboard.
	case s.ShowPane != nil:
		m.showPane(r, *s.ShowPane)
	case s.ShowSession != nil:
		m.showSession(r, *s.ShowSession)
	case s.ShowBrowser != nil:
		p := pageOf(sessionSubject(*s.ShowBrowser))
		p.kind = browserPage
		m.read("Browser of "+s.ShowBrowser.Name, p)
	case s.ShowProposal != nil:
		m.showRequest(s.ShowProposal.Request)
	case s.ShowPage != nil && s.ShowPage.Subject.Request != "":
		m.showRequest(cmp.Or(r.Subject.Request, s.ShowPage.Subject.Request))
	case s.ShowPage != nil:
		m.read(s.ShowPage.Title, pageOf(s.ShowPage.Subject))
	case s.ShowChanges != nil:
		m.showChanges(*s.ShowChanges)
	case s.ShowShare != nil:
		m.showShare(*s.ShowShare)
	case s.ShowErrors != nil && s.ShowErrors.Reveal:
		var lines []string
		for _, location := range s.ShowErrors.Errors {
			lines = append(lines, text.Line(location.String()))
		}
		m.read(s.ShowErrors.Title, textPage("", strings.Join(lines, "\n")))
	}
}

func sessionSubject(s api.Session) api.Subject { return api.Subject{Host: s.Host, Session: s.ID} }

func (m *model) askFor(r *run, q api.Question) {
	expected := m.front == r && len(m.dialogs) == 0
	r.dialog = m.ask(q, func(reply api.Reply) {
		m.front = r
		call(m.link, api.ViewReply, reply, func(_ api.None, err error) { m.fail(err) })
	})
	switch {
	case !expected:
		m.hold(answerPause)
	case q.Kind == api.AskConfirm:
		m.hold(confirmPause)
	case r.dialog.takesText():
		for _, msg := range r.early {
			m.dialogInput(r.dialog, msg, "")
		}
	}
	r.early = nil
}

// showPane attaches to a pane. A new session's pane is only selected, so that the user can go on to make another
// session.
func (m *model) showPane(r *run, show api.PaneToShow) {
	pane := api.PaneRef{Host: show.Session.Host, Pane: show.Pane.ID}
	if m.front != r {
		offer := api.Offer{Label: "Go there", Action: api.ActOpenPane, Subject: api.Subject{Host: pane.Host, Pane: pane.Pane}}
		m.notify(api.Notice{Text: show.Pane.Title + " in " + show.Session.Name, Offers: []api.Offer{offer}})
		return
	}
	m.front = nil
	m.sessions.want(isPane(pane))
	if !show.NewSession || r.Action == api.ActNext {
		m.attach(pane)
	}
}

// showSession goes into the pane that `thole attach SESSION` would show, or into a new shell if there is none.
func (m *model) showSession(r *run, show api.SessionToShow) {
	subject := sessionSubject(show.Session)
	if m.front != r {
		return
	}
	m.closeInner()
	m.sessions.want(isSession(subject))
	if show.NewSession {
		return
	}
	if !slices.ContainsFunc(show.Tabs, func(tab api.Tab) bool {
		return tab.ID != 0 && (tab.Kind == string(api.PaneAgent) || tab.Kind == string(api.PaneShell))
	}) {
		m.act(api.ActNewPane, subject)
		return
	}
	streamOn(m.link, subject.Host, api.PaneOfSession, api.Target{SessionID: subject.Session}, func(any) {}, func(pane api.Pane, err error) {
		m.fail(err)
		if err == nil {
			m.act(api.ActOpenPane, api.Subject{Host: subject.Host, Pane: pane.ID})
		}
	})
}

func (m *model) showChanges(show api.ChangesToShow) {
	subject, title := sessionSubject(show.Session), show.Session.Name
	if show.Start {
		m.closeReader()
		m.openInner(api.ViewChanges, subject)
		return
	}
	if !show.All && len(show.Files) > 0 {
		subject.File, title = show.Files[0].Path, show.Files[0].Path+" in "+title
	}
	m.read(title, pageOf(subject))
}

// announceShare shows a notice about a file that an agent has shared. If the user has asked for the file, it opens the
// file instead.
func (m *model) announceShare(shown api.Shown) {
	// A file that the user has asked for on another host arrives this way too.
	if m.front != nil && m.front.Action == api.ActOpenShare {
		m.showShare(shown)
		return
	}
	sentence := fmt.Sprintf("%s in %s shared %s", cmp.Or(shown.Agent, "Someone"), api.OnHost(shown.Host, shown.Session), uri.URI(shown.URI).FsPath())
	m.notify(api.Notice{Text: strings.TrimSuffix(sentence+": "+shown.Note, ": ")})
}

// showShare shows a shared text file. For any other kind of file, it copies the path to the clipboard.
func (m *model) showShare(shown api.Shown) {
	path := uri.URI(shown.URI).FsPath()
	if shown.Kind != string(api.ShareText) {
		m.do(tea.SetClipboard(path))
		m.notify(api.Notice{Text: "A terminal cannot show this file. Its path is on the clipboard: " + path})
		return
	}
	content, err := readStart(path)
	if err != nil {
		m.fail(err)
		return
	}
	lines := strings.Split(strings.ReplaceAll(content, "\r\n", "\n"), "\n")
	before := textPage("", strings.Join(lines[:max(min(shown.Line, len(lines)), 1)-1], "\n"))
	p := textPage("", strings.Join(lines, "\n"))
	p.top = len(before.layOut(m.width)) - 1
	m.read(cmp.Or(shown.Note, path), p)
}

func readStart(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, maxShared))
	if len(content) == maxShared {
		content = append(content, "\nThe rest is in "+path...)
	}
	return string(content), err
}

// editorOnly are the actions that need a cursor in a file.
var editorOnly = []api.ActionID{api.ActSendReference, api.ActSendProblems, api.ActKeepHunk, api.ActUndoHunk}

// showMenu lists the selected row's actions, and then all others.
func (m *model) showMenu() {
	row, subject := m.list().selected(), m.subject()
	own := slices.Concat([]api.ActionID{row.Open}, row.Actions, []api.ActionID{row.End})
	others := slices.SortedFunc(maps.Keys(m.Titles), func(a, b api.ActionID) int { return strings.Compare(m.Titles[a], m.Titles[b]) })
	q := api.Question{Kind: api.AskPick, Title: "Action"}
	for _, action := range slices.Concat(own, others) {
		option := api.Row{ID: string(action), Label: m.Titles[action]}
		if slices.Contains(own, action) {
			option.Description = row.Label
		}
		if option.Label != "" && !slices.Contains(editorOnly, action) && !hasRow(q.Options, func(r api.Row) bool { return r.ID == option.ID }) {
			q.Options = append(q.Options, option)
		}
	}
	m.ask(q, func(reply api.Reply) {
		action := api.ActionID(reply.Value)
		if !slices.Contains(own, action) {
			subject = api.Subject{}
		}
		if !reply.Cancel {
			m.act(action, subject)
		}
	})
}

func (m *model) notify(notice api.Notice) {
	m.notices = append(m.notices[max(len(m.notices)-2, 0):], notice)
	m.remember(notice.Text)
}

func (m *model) remember(message string) {
	m.history = append(m.history[max(len(m.history)-maxHistory+1, 0):], message)
}

func (m *model) warn(message string) { m.notify(api.Notice{Text: message, Warning: true}) }

func (m *model) fail(err error) {
	if api.CodeOf(err) == cancelledCode {
		err = client.ErrLost
	}
	if err != nil {
		m.warn(err.Error())
	}
}

// offers returns the buttons of the last notice that has any.
func (m *model) offers() []api.Offer {
	for _, notice := range slices.Backward(m.notices) {
		if len(notice.Offers) > 0 {
			return notice.Offers
		}
	}
	return nil
}
