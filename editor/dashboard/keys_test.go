package dashboard

import (
	"bufio"
	"bytes"
	"fmt"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"thole/internal/api"
)

// A rig is a dashboard whose daemon is the test.
type rig struct {
	*model
	sent bytes.Buffer
}

func (r *rig) Write(data []byte) (int, error) { return r.sent.Write(data) }
func (r *rig) Close() error                   { return nil }

func requestRow(id string, session api.SessionID) api.Row {
	return api.Row{ID: id, Subject: api.Subject{Session: session, Request: id}, Actions: []api.ActionID{api.ActApprove, api.ActAlways, api.ActDeny}}
}

func sessionRow(name string, id api.SessionID, state string) api.Row {
	agent := api.Row{
		ID: name + " agent", Label: "claude", Status: []api.Span{{Text: state}},
		Subject: api.Subject{Session: id, Pane: api.PaneID(id)}, Open: api.ActOpenPane, End: api.ActEndPane,
	}
	return api.Row{ID: name, Label: name, Subject: api.Subject{Session: id}, End: api.ActCloseSession, Children: []api.Row{agent}}
}

func project(sessions ...api.Row) api.View {
	return api.View{Rows: []api.Row{{ID: "shop", Label: "shop", Children: sessions}}}
}

// newRig has two sessions with a request each, and the first session's agent is selected.
func newRig(t *testing.T) *rig {
	r := &rig{}
	r.model = newModel(t.Context(), Options{}, &link{out: r, calls: map[string]pending{}})
	r.sessions.setView(project(sessionRow("cart", 1, "asks"), sessionRow("search", 2, "working")))
	r.setStatus(api.View{Rows: []api.Row{requestRow("old", 2), requestRow("new", 1)}})
	r.Update(tea.WindowSizeMsg{Width: 80, Height: 24})
	r.gate.closed = false
	return r
}

var namedKeys = map[string]tea.KeyPressMsg{
	"enter": {Code: tea.KeyEnter}, "esc": {Code: tea.KeyEscape}, "left": {Code: tea.KeyLeft}, "down": {Code: tea.KeyDown},
	"home": {Code: tea.KeyHome}, "backspace": {Code: tea.KeyBackspace}, "delete": {Code: tea.KeyDelete}, "pgdown": {Code: tea.KeyPgDown},
	"space": {Code: tea.KeySpace, Text: " "}, "ctrl+w": {Code: 'w', Mod: tea.ModCtrl}, "ctrl+u": {Code: 'u', Mod: tea.ModCtrl},
}

func keyOf(word string) tea.Msg {
	if pasted, isPaste := strings.CutPrefix(word, "paste:"); isPaste {
		return tea.PasteMsg{Content: pasted}
	}
	if key, named := namedKeys[word]; named {
		return key
	}
	return tea.KeyPressMsg{Code: []rune(word)[0], Text: word}
}

// play takes keys, and in capitals what the daemon and the clock do.
func (r *rig) play(script string) {
	options := []api.Row{{ID: "one", Label: "One"}, {ID: "two", Label: "Two"}}
	ask := func(q api.Question) { r.take(r.runs[len(r.runs)-1], api.Step{Ask: &q}) }
	events := map[string]func(){
		"PAUSE": func() { r.gate.closed = false },
		"SHOWN": func() {
			r.take(r.front, api.Step{ShowPage: &api.PageToShow{Subject: r.front.Subject}})
		},
		"TEXT":     func() { r.reader.add(api.PageChunk{Tail: "rm -r build"}) },
		"REPLACED": func() { r.setStatus(api.View{Rows: []api.Row{requestRow("other", 1)}}) },
		"OFFER": func() {
			r.notify(api.Notice{Offers: []api.Offer{{Action: api.ActApprove, Subject: api.Subject{Request: "new"}}}})
		},
		"LOST":    func() { r.setConnected(false) },
		"EXITED":  func() { r.comeBack(api.AttachEnd{Reason: api.EndExited}) },
		"INPUT":   func() { ask(api.Question{Kind: api.AskInput}) },
		"PICK":    func() { ask(api.Question{Kind: api.AskPick, Options: options}) },
		"MANY":    func() { ask(api.Question{Kind: api.AskPickMany, Options: options}) },
		"CONFIRM": func() { ask(api.Question{Kind: api.AskConfirm, Options: options}) },
		"RISKY":   func() { ask(api.Question{Kind: api.AskConfirm, Options: options, Risky: true}) },
	}
	for word := range strings.FieldsSeq(script) {
		if event := events[word]; event != nil {
			r.Update(step(event))
		} else {
			r.Update(keyOf(word))
		}
		r.View()
	}
}

// did lists the actions and the replies that the daemon was sent.
func (r *rig) did() string {
	var all []string
	in := bufio.NewReader(&r.sent)
	for m, err := read(in); err == nil; m, err = read(in) {
		switch m.Method {
		case "thole/view/act":
			p := decode[api.ActParams](m.Params)
			all = append(all, strings.TrimSpace(fmt.Sprint(p.Action, " ", p.Subject.Session, " ", p.Subject.Request)))
		case "thole/view/reply":
			reply := decode[api.Reply](m.Params)
			all = append(all, map[bool]string{true: "cancel", false: "=" + reply.Value}[reply.Cancel])
		}
	}
	return strings.Join(all, ", ")
}

func TestKeys(t *testing.T) {
	const shown = "request.details 1 new"
	for _, c := range []struct{ name, script, want string }{
		{"enter goes into the pane", "enter", "pane.open 1"},
		{"a key acts on the selected session", "j L", "session.land 2"},
		{"sync", "S", "session.sync 1"},
		{"start an agent", "s", "agent.start 1"},
		{"x ends a pane", "x", "pane.end 1"},
		{"x closes a session", "left x", "session.close 1"},
		{"next goes by need and not by the selection", "n", "attention.next 0"},
		{"a filter selects its match", "/ w o r k enter enter", "pane.open 2"},
		{"a filter's letters are no commands", "/ L x a y", ""},

		{"a shows the selected session's request", "a", shown},
		{"a shows the oldest request from elsewhere", "g a", "request.details 2 old"},
		{"approve", "a SHOWN TEXT PAUSE y", shown + ", request.approve 1 new"},
		{"always", "a SHOWN TEXT PAUSE Y", shown + ", request.always 1 new"},
		{"deny", "a SHOWN TEXT PAUSE d", shown + ", request.deny 1 new"},
		{"y alone approves nothing", "y Y", ""},
		{"nor does one typed ahead", "a y SHOWN TEXT PAUSE", shown},
		{"nor one without a pause", "a SHOWN TEXT y", shown},
		{"nor one before the text", "a SHOWN PAUSE y", shown},
		{"nor one inside a word", "a SHOWN TEXT PAUSE s a y", shown},
		{"nor a pasted one", "a SHOWN TEXT PAUSE paste:y", shown},
		{"nor one for a request that has gone", "a SHOWN TEXT PAUSE REPLACED y PAUSE y", shown},
		{"nor one after the daemon has gone", "a SHOWN TEXT PAUSE LOST PAUSE y", shown},
		{"a notice's button only shows the request", "OFFER 1", "request.details 0 new"},
		{"keys for a pane that has ended do nothing", "EXITED L a enter", ""},

		{"text typed ahead reaches its question", "c f i INPUT x enter", "session.new 1, =fix"},
		{"a picker filters", "c PICK t w enter", "session.new 1, =two"},
		{"a picker without a match takes no enter", "c PICK z enter", "session.new 1"},
		{"several are ticked", "c MANY space down space enter", "session.new 1, =one,two"},
		{"escape cancels", "c INPUT esc", "session.new 1, cancel"},
		{"a confirmation takes enter after a pause", "L CONFIRM PAUSE enter", "session.land 1, =one"},
		{"but not before", "L enter CONFIRM enter", "session.land 1"},
		{"and not at the end of a word", "L CONFIRM PAUSE o enter", "session.land 1"},
		{"a risky one starts on cancel", "left x RISKY PAUSE enter", "session.close 1, cancel"},
	} {
		r := newRig(t)
		r.play(c.script)
		if got := r.did(); got != c.want {
			t.Errorf("%s: %q did %q, want %q", c.name, c.script, got, c.want)
		}
	}
}

func TestAnEmptyListNamesTheKeysThatStartSomething(t *testing.T) {
	r := newRig(t)
	r.setStatus(api.View{})
	r.sessions.setView(api.View{})
	const want = "c new session  s start agent  t shell  : actions  ? keys"
	if got := strings.TrimSpace(ansi.Strip(r.drawHints())); got != want {
		t.Errorf("the last line is %q, want %q", got, want)
	}
}

func TestAFailedPaneIsToldInWords(t *testing.T) {
	r := newRig(t)
	r.comeBack(api.AttachEnd{Reason: api.EndExited, PaneRef: api.PaneRef{Pane: 6}, ExitCode: 3})
	if screen := ansi.Strip(r.View().Content); !strings.Contains(screen, "Pane 6 has ended with code 3.") {
		t.Errorf("the screen is:\n%s", screen)
	}
}

func TestAFilterSelectsAMatchThatComesLater(t *testing.T) {
	r := newRig(t)
	r.play("/ w e b")
	r.sessions.setView(project(sessionRow("cart", 1, ""), sessionRow("web", 4, "")))
	if got := r.sessions.selected().ID; got != "web" {
		t.Errorf("the selection is %q", got)
	}
}

func TestTheSelectionStaysOnItsRow(t *testing.T) {
	r := newRig(t)
	r.play("G")
	r.sessions.setView(project(sessionRow("api", 3, ""), sessionRow("cart", 1, ""), sessionRow("search", 2, "")))
	if got := r.sessions.selected().ID; got != "search agent" {
		t.Errorf("after a row came above it, the selection is %q", got)
	}
	r.sessions.setView(project(sessionRow("api", 3, ""), sessionRow("cart", 1, ""), sessionRow("web", 4, "")))
	if got := r.sessions.selected().ID; got != "cart agent" {
		t.Errorf("after its row went, the selection is %q", got)
	}
}

func TestTheSelectionComesBackAfterARestart(t *testing.T) {
	r := newRig(t)
	whole := r.sessions.view
	r.play("G LOST")
	r.setConnected(true)
	r.sessions.setView(project(sessionRow("cart", 1, "")))
	r.sessions.setView(whole)
	if got := r.sessions.selected().ID; got != "search agent" {
		t.Errorf("the selection is %q", got)
	}
}

func TestOpeningASessionWithOnlyAServerStartsAShell(t *testing.T) {
	r := newRig(t)
	r.play("left enter")
	r.take(r.front, api.Step{ShowSession: &api.SessionToShow{Session: api.Session{ID: 1}, Tabs: []api.Tab{{ID: 7, Kind: string(api.PaneServer)}}}})
	if got := r.did(); got != "session.open 1, pane.new 1" {
		t.Errorf("it did %q", got)
	}
}

func TestEditingALine(t *testing.T) {
	for script, want := range map[string]string{
		"a c left b": "abc", "é 界 backspace": "é", "backspace delete left a": "a", "a b home delete": "b",
		"a space b c space ctrl+w": "a ", "a b left ctrl+u": "b", "a left paste:x\r\ny\n": "x ya",
	} {
		var f field
		for word := range strings.SplitSeq(script, " ") {
			f.edit(keyOf(word))
		}
		if f.value() != want {
			t.Errorf("%q gave %q, want %q", script, f.value(), want)
		}
	}
	if got := ansi.Strip((&field{before: []rune("hunter2"), secret: true}).draw(newTheme(true), 20)); got != "******* " {
		t.Errorf("a secret is drawn as %q", got)
	}
}

func TestItStartsOnARowOfTheWorkingDirectorysProject(t *testing.T) {
	asking, here := sessionRow("cart", 1, "asks"), api.Row{ID: "blog", Subject: api.Subject{Session: 2}, Current: true}
	asking.Children[0].Tone = api.ToneAttention
	drafting, waiting := sessionRow("draft", 3, "working"), sessionRow("post", 4, "asks")
	waiting.Children[0].Tone = api.ToneAttention
	for want, blog := range map[string][]api.Row{
		"blog": {here}, "draft agent": {here, drafting}, "post agent": {here, drafting, waiting}, "cart agent": {drafting},
	} {
		m := newModel(t.Context(), Options{}, &link{out: &rig{}, calls: map[string]pending{}})
		m.sessions.setView(api.View{Rows: append(project(asking).Rows, api.Row{ID: "project", Children: blog})})
		if got := m.sessions.selected().ID; got != want {
			t.Errorf("it starts on %q, want %q", got, want)
		}
	}
}

func TestANewRequestIsNotHiddenByTheAnswerToTheLast(t *testing.T) {
	r := newRig(t)
	r.notify(api.Notice{Text: "Approved", Brief: true})
	r.setStatus(api.View{Rows: []api.Row{requestRow("old", 2)}})
	if !strings.Contains(r.View().Content, "Approved") {
		t.Errorf("the notice went although nothing new came")
	}
	next := requestRow("next", 1)
	next.Notice = &api.Notice{Text: "claude asks to push"}
	r.setStatus(api.View{Rows: []api.Row{next}})
	if screen := r.View().Content; strings.Contains(screen, "Approved") || !strings.Contains(screen, "claude asks to push") {
		t.Errorf("the screen is:\n%s", screen)
	}
}
