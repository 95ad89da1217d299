package dashboard

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	tea "charm.land/bubbletea/v2"

	"thole/internal/api"
)

// A binding is what some keys do.
type binding struct {
	// keys has their names, separated by spaces.
	keys string
	// hint is for the last line of the screen, and help for the list of keys. Either may be empty.
	hint, help string
	do         func()
}

func press(bindings []binding, key string) bool {
	i := slices.IndexFunc(bindings, func(b binding) bool { return slices.Contains(strings.Fields(b.keys), key) })
	if i >= 0 {
		bindings[i].do()
	}
	return i >= 0
}

// input passes a key, a paste or the mouse to whatever is in front.
func (m *model) input(msg tea.Msg) {
	var key string
	typed := true
	switch msg := msg.(type) {
	case tea.MouseMsg:
		m.mouse(msg.Mouse())
		return
	case tea.KeyPressMsg:
		key, typed = msg.String(), msg.Text != ""
	}
	m.dropBriefNotices()
	m.quitting = m.quitting && (key == "q" || key == "ctrl+c")
	switch {
	case len(m.dialogs) > 0:
		m.dialogInput(m.dialogs[0], msg, key)
	case m.front != nil:
		if !press(m.waitingKeys(), key) && typed {
			m.front.early = append(m.front.early, msg)
		}
	case m.reader != nil:
		m.readerInput(key)
	case !m.admits():
	case !m.connected:
		press(m.offlineKeys(), key)
	case m.filtering:
		if !press(m.filterKeys(), key) && m.list().filter.edit(msg) {
			m.list().refilter()
		}
	default:
		press(slices.Concat(m.offerKeys(), m.listKeys()), key)
	}
}

func (m *model) dropBriefNotices() {
	m.notices = slices.DeleteFunc(m.notices, func(n api.Notice) bool { return n.Brief })
}

func (m *model) readerInput(key string) {
	if press(m.readerKeys(), key) || !m.admits() || press(slices.Concat(m.answerKeys(), m.offerKeys()), key) {
		return
	}
	// The user seems to be typing text for something else, and its next letter could answer the request.
	if m.reader.kind == requestPage {
		m.hold(answerPause)
	}
}

// moveKeys returns the keys that move through a list or a page.
func (m *model) moveKeys(move func(by int), pageHeight int) []binding {
	by := func(lines int) func() { return func() { move(lines) } }
	return []binding{
		{keys: "up k", do: by(-1)}, {keys: "down j", do: by(1)},
		{keys: "pgup ctrl+b", do: by(-pageHeight)}, {keys: "pgdown ctrl+f", do: by(pageHeight)},
		{keys: "home g", do: by(-math.MaxInt32)}, {keys: "end G", do: by(math.MaxInt32)},
	}
}

func (m *model) listKeys() []binding {
	l := m.list()
	row := l.selected()
	on := func(action api.ActionID) func() { return func() { m.act(action, m.subject()) } }
	view := func(name api.ViewName) func() { return func() { m.openInner(name, m.subject()) } }
	hint := func(shown bool, label string) string { return map[bool]string{true: label}[shown] }
	outer, hasRows := m.inner == nil, len(l.view.Rows) > 0
	return append([]binding{
		{"enter", hint(hasRows, "open"), "Go into the pane, or open the row. " + cmp.Or(m.terminal.DetachKey, api.DefaultDetachKey).String() + " comes back from a pane.", m.open},
		{"a", hint(m.requestFor(api.Subject{}).Request != "", "answer"), "Show a request. Then y approves or answers, Y always, d denies.", on(api.ActReviewRequest)},
		{"n", hint(m.status.Count > 0, "next"), "Go to the next that needs you.", func() { m.act(api.ActNext, api.Subject{}) }},
		{"c", hint(outer, "new session"), "Make a new session.", on(api.ActNewSession)},
		{"s", hint(outer && !hasRows, "start agent"), "Start an agent.", on(api.ActStartAgent)},
		{"t", hint(outer && !hasRows, "shell"), "Start a shell.", on(api.ActNewPane)},
		{"d", hint(outer && hasRows, "diff"), "Review the session's changes.", on(api.ActReview)},
		{"m", hint(hasRows, "message"), "Send the agent a message.", on(api.ActSendPrompt)},
		{"S", "", "Sync the session.", on(api.ActSync)},
		{"L", hint(hasRows, "land"), "Land the session.", on(api.ActLand)},
		{"x", "", "Close the session, or end, stop or remove what is selected.", func() {
			if row.End != "" {
				m.act(row.End, row.Subject)
			}
		}},
		{"r", "", "Restore a closed session.", func() { m.act(api.ActRestoreSession, row.Subject) }},
		{"R", "", "Show the project's runs.", view(api.ViewRuns)},
		{"f", "", "Show the session's shared files.", view(api.ViewShares)},
		{": space", "actions", "List every action, those of the row first.", m.showMenu},
		{"/", hint(outer && hasRows, "filter"), "Filter the rows.", func() { m.filtering = true }},
		{"left h", "", "Fold the row.", func() { l.fold(true) }},
		{"right l", "", "Unfold the row.", func() { l.fold(false) }},
		{"K ctrl+u", "", "Scroll the preview up.", func() { m.scrollPreview(-m.height / 2) }},
		{"J ctrl+d", "", "Scroll the preview down.", func() { m.scrollPreview(m.height / 2) }},
		{"o", "", "Read the latest notices again.", m.showHistory},
		{"esc", hint(!outer, "back"), "Clear the notices or the filter, or go back.", m.back},
		{"q ctrl+c", "", "Quit. Every pane keeps running.", m.quit},
		{"?", "keys", "", m.showHelp},
	}, m.moveKeys(l.move, m.height-4)...)
}

func (m *model) readerKeys() []binding {
	// A page's last line shows how many lines follow, in place of text. So scroll by one line less than the height.
	return append(m.moveKeys(m.reader.scroll, max(m.reader.height-1, 1)), binding{keys: "esc q ctrl+c", hint: "back", do: func() {
		m.closeReader()
		m.gate.closed = false
	}})
}

func (m *model) filterKeys() []binding {
	l := m.list()
	return []binding{
		{keys: "up", do: func() { l.move(-1) }}, {keys: "down", do: func() { l.move(1) }},
		{keys: "enter", hint: "keep", do: func() { m.filtering = false }},
		{keys: "esc ctrl+c", hint: "clear", do: m.clearFilter},
	}
}

// waitingKeys are the only keys that work while the action in front is busy.
func (m *model) waitingKeys() []binding {
	return []binding{
		{keys: "esc", hint: "go on meanwhile", do: func() { m.front = nil }},
		{keys: "ctrl+c", hint: "cancel", do: func() { m.end(m.front) }},
	}
}

func (m *model) offlineKeys() []binding {
	return []binding{{keys: "enter", hint: "start the daemon", do: m.resume}, {keys: "q ctrl+c", hint: "quit", do: m.quit}}
}

func (m *model) offerKeys() (keys []binding) {
	for i, offer := range m.offers() {
		keys = append(keys, binding{keys: strconv.Itoa(i + 1), hint: offer.Label, do: func() { m.act(offer.Action, offer.Subject) }})
	}
	return keys
}

// hints returns the keys that work now.
func (m *model) hints() []binding {
	switch {
	case len(m.dialogs) > 0:
		return m.dialogHints(m.dialogs[0])
	case m.front != nil && m.front.progress != "":
		return m.waitingKeys()
	case m.front != nil, m.gate.closed && m.reader == nil:
		return nil
	case m.gate.closed:
		return m.readerKeys()
	case m.reader != nil:
		return slices.Concat(m.answerKeys(), m.offerKeys(), m.readerKeys())
	case !m.connected:
		return m.offlineKeys()
	case m.filtering:
		return m.filterKeys()
	}
	return slices.Concat(m.offerKeys(), m.listKeys())
}

func (m *model) dialogHints(d *dialog) (hints []binding) {
	add := func(shown bool, key, label string) {
		if shown {
			hints = append(hints, binding{keys: key, hint: label, do: func() { m.dialogInput(d, nil, key) }})
		}
	}
	add(!m.gate.closed && d.Kind == api.AskPickMany, "space", "tick")
	add(!m.gate.closed && d.isInput(), "enter", "accept")
	add(!m.gate.closed && !d.isInput(), "enter", "choose")
	add(len(d.detail.lines) > d.detail.height, "pgdown", "read on")
	add(true, "esc", "cancel")
	return hints
}

// open handles Enter on the selected row.
func (m *model) open() {
	l := m.list()
	row := l.selected()
	switch {
	case row.Open != "":
		m.act(row.Open, m.subject())
	case row.Subject.Session != 0:
		m.act(api.ActOpenSession, row.Subject)
	case row.Subject.Closed != 0:
		m.act(api.ActRestoreSession, row.Subject)
	case len(row.Children) > 0:
		l.fold(!l.lines[l.cursor].folded)
	}
}

func (m *model) back() {
	switch {
	case len(m.notices) > 0:
		m.notices = nil
	case m.list().filter.value() != "":
		m.clearFilter()
	default:
		m.closeInner()
	}
}

func (m *model) clearFilter() {
	m.filtering = false
	m.list().filter.set("")
	m.list().refilter()
}

func (m *model) scrollPreview(by int) {
	if m.preview != nil {
		m.preview.scroll(by)
	}
}

func (m *model) quit() {
	if len(m.runs) > 0 && !m.quitting {
		m.quitting = true
		m.notify(api.Notice{Text: "Quitting cancels what is under way. Press the key again to quit.", Warning: true, Brief: true})
		return
	}
	m.do(tea.Quit)
}

func (m *model) showHelp() {
	var help strings.Builder
	for _, b := range m.listKeys() {
		if b.help != "" {
			fmt.Fprintf(&help, " %-9s %s\n", b.keys, b.help)
		}
	}
	fmt.Fprintf(&help, " %-9s %s\n", "j k g G", "Move, as do the arrows. A click selects, and a second one opens.")
	m.read("Keys", textPage("", help.String()))
}

func (m *model) showHistory() {
	p := textPage("", cmp.Or(strings.Join(m.history, "\n\n"), "There has been no notice."))
	p.atEnd, m.notices = true, nil
	m.read("Notices", p)
}

// A spot is an area of the screen that responds to the mouse.
type spot struct {
	x, y, width, height int
	click, menu         func()
	scroll              func(by int)
}

func (m *model) mouse(at tea.Mouse) {
	const wheelLines = 3
	for _, s := range slices.Backward(m.spots) {
		switch {
		case at.X < s.x || at.X >= s.x+s.width || at.Y < s.y || at.Y >= s.y+s.height:
			continue
		case at.Button == tea.MouseWheelUp && s.scroll != nil:
			s.scroll(-wheelLines)
		case at.Button == tea.MouseWheelDown && s.scroll != nil:
			s.scroll(wheelLines)
		case at.Button == tea.MouseLeft && s.click != nil && m.admits():
			s.click()
		case at.Button == tea.MouseRight && s.menu != nil && m.admits():
			s.menu()
		default:
			continue
		}
		return
	}
}
