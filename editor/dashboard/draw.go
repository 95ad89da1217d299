package dashboard

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"thole/internal/api"
)

const (
	// Below sideBySide columns, the preview goes under the list.
	sideBySide                 = 72
	minListWidth, maxListWidth = 36, 60
	// maxOptions is how many of a dialog's options are shown at once.
	maxOptions = 10
)

// A box is a part of the screen.
type box struct{ x, y, width, height int }

// View implements [tea.Model].
func (m *model) View() tea.View {
	view := tea.View{AltScreen: true, ReportFocus: true, MouseMode: tea.MouseModeCellMotion}
	if !m.terminal.InPane { // The agents of a pane's session can read its title.
		view.WindowTitle = strings.TrimSuffix("Thole: "+printable(plain(m.status.Summary)), ": ")
	}
	if m.width > 0 {
		view.Content = strings.Join(m.draw(), "\n")
	}
	return view
}

// draw returns the screen's lines: a header, the body, a dialog or the notices, and the keys.
func (m *model) draw() []string {
	m.spots = nil
	room := max(m.height-2, 0)
	var panel []string
	if len(m.dialogs) > 0 {
		panel = m.drawDialog(m.dialogs[0], room)
	} else {
		panel = m.drawNotices(room / 2)
	}
	panel = panel[max(len(panel)-room, 0):]
	body, dialogSpots := box{0, 1, m.width, room - len(panel)}, m.spots
	lines := slices.Concat([]string{m.drawHeader()}, sized(m.drawBody(body), body.height), panel)
	if len(m.dialogs) > 0 || m.front != nil {
		m.spots = dialogSpots
	}
	lines = append(lines, m.drawHints())
	for i, line := range lines {
		lines[i] = ansi.Truncate(line, m.width, "…")
	}
	return lines
}

// sized cuts or pads lines so that there are exactly height of them.
func sized(lines []string, height int) []string {
	height = max(height, 0)
	return append(lines, make([]string, max(height-len(lines), 0))...)[:height]
}

func (m *model) drawHeader() string {
	title, end := []api.Span{{Text: " Thole", Tone: toneTitle}}, m.theme.spans(m.status.Summary)
	switch {
	case m.reader != nil:
		title = append(title, api.Span{Text: " › " + m.reader.title})
	case m.inner != nil:
		title = append(title, api.Span{Text: fmt.Sprintf(" › %s of %s  ", m.inner.params.View, m.inner.view.Title)})
		title = append(title, m.inner.view.Summary...)
	}
	return fit(m.theme.spans(title), m.width-ansi.StringWidth(end)-2) + " " + end
}

func (m *model) rule(width int) string {
	return m.theme.paint(api.ToneDim, strings.Repeat("─", max(width, 0)))
}

func (m *model) drawBody(b box) []string {
	top := m.rule(b.width)
	b.y, b.height = b.y+1, b.height-1
	switch {
	case !m.connected:
		return []string{top, " The daemon is not running. The dashboard resumes when it is back."}
	case m.reader != nil:
		return append([]string{top}, m.drawPage(m.reader, b)...)
	case b.width < sideBySide:
		upper := box{0, b.y, b.width, b.height / 2}
		lower := box{0, b.y + upper.height + 1, b.width, b.height - upper.height - 1}
		return slices.Concat([]string{top}, sized(m.drawList(upper), upper.height), []string{top}, m.drawPreview(lower))
	}
	left := box{0, b.y, min(max(b.width*2/5, minListWidth), maxListWidth), b.height}
	right := box{left.width + 2, b.y, b.width - left.width - 2, b.height}
	lines, preview := sized(m.drawList(left), b.height), sized(m.drawPreview(right), b.height)
	border := m.theme.paint(api.ToneDim, "│") + " "
	for i := range lines {
		lines[i] = fit(lines[i], left.width) + border + preview[i]
	}
	return append([]string{m.rule(left.width) + m.theme.paint(api.ToneDim, "┬") + m.rule(right.width+1)}, lines...)
}

func (m *model) drawList(b box) (lines []string) {
	l := m.list()
	if m.filtering {
		lines = append(lines, " / "+l.filter.draw(m.theme, b.width-4))
	} else if l.filter.value() != "" {
		lines = append(lines, " / "+printable(l.filter.value()))
	}
	if len(l.lines) == 0 && l.loaded {
		for _, line := range wrap(cmp.Or(l.view.Message, "Nothing matches."), b.width-2) {
			lines = append(lines, " "+m.theme.paint(api.ToneDim, line))
		}
	}
	m.spots = append(m.spots, spot{x: b.x, y: b.y, width: b.width, height: b.height, scroll: l.move})
	for i, row := range l.visible(b.height - len(lines)) {
		by := l.top + i - l.cursor
		whole := spot{x: b.x, y: b.y + len(lines), width: b.width, height: 1, click: func() { l.move(by) }, menu: func() {
			l.move(by)
			m.showMenu()
		}}
		if by == 0 {
			whole.click = m.open
		}
		m.spots = append(m.spots, whole)
		arrow := " "
		if len(row.Children) > 0 {
			arrow = map[bool]string{true: "▸", false: "▾"}[row.folded]
			m.spots = append(m.spots, spot{x: b.x + 2*row.depth, y: whole.y, width: 2, height: 1, click: func() {
				l.move(by)
				l.fold(!row.folded)
			}})
		}
		lines = append(lines, m.drawRow(row.Row, strings.Repeat("  ", row.depth)+arrow+" ", by == 0, b.width))
	}
	return lines
}

// drawRow puts a row's status at the right edge. If the row is too long, the description is cut first.
func (m *model) drawRow(row api.Row, indent string, selected bool, width int) string {
	mark, known := marks[row.Icon]
	if !known {
		mark = "○"
	}
	if mark != "" {
		mark += " "
	}
	label := api.Span{Text: row.Label}
	if row.Icon == api.IconProject || row.Icon == api.IconHost {
		label.Tone = toneTitle
	}
	status := m.theme.spans(row.Status)
	room := width - ansi.StringWidth(status) - 2
	start := m.theme.spans([]api.Span{{Text: indent, Tone: api.ToneDim}, {Text: mark, Tone: row.Tone}, label})
	nameWidth := min(ansi.StringWidth(start), room)
	if room-nameWidth > len(" word…") {
		start += m.theme.spans([]api.Span{{Text: " " + row.Description, Tone: api.ToneDim}})
	}
	line := fit(start, room) + " " + status + " "
	if selected {
		line = ansi.Strip(line)
		name := ansi.Truncate(line, nameWidth, "")
		return m.theme.paint(toneSelected, m.theme.paint(toneTitle, name)) + m.theme.paint(toneSelected, line[len(name):])
	}
	return line
}

// drawPreview draws the selected row's full text, and below it the row's pane, diff or log.
func (m *model) drawPreview(b box) (lines []string) {
	row, p := m.list().selected(), m.preview
	if p == nil || row.ID == "" {
		return nil
	}
	if p.kind != requestPage && p.subject.File == "" { // Those pages have a title of their own.
		lines = []string{m.theme.spans(slices.Concat([]api.Span{{Text: row.Label + "  ", Tone: toneTitle}}, row.Status))}
		notes := wrap(row.Description, b.width)
		if p.kind == diffPage || p.kind == logPage {
			notes = strings.FieldsFunc(row.Tooltip, func(r rune) bool { return r == '\n' })
		}
		for _, note := range notes[:min(len(notes), max(b.height/4, 0))] {
			lines = append(lines, m.theme.paint(api.ToneDim, printable(note)))
		}
		lines = append(lines, "")
	}
	m.spots = append(m.spots, spot{x: b.x, y: b.y, width: b.width, height: b.height, click: m.open})
	return append(lines, m.drawPage(p, box{b.x, b.y + len(lines), b.width, b.height - len(lines)})...)
}

// drawPage draws the visible part of a page. If more lines follow, the last line says how many.
func (m *model) drawPage(p *page, b box) (lines []string) {
	m.spots = append(m.spots, spot{x: b.x, y: b.y, width: b.width, height: b.height, scroll: p.scroll})
	for _, line := range p.visible(b.width, b.height) {
		lines = append(lines, m.theme.paint(line.Tone, line.Text))
	}
	if below := len(p.lines) - p.top - len(lines); below > 0 && len(lines) > 1 {
		tone := api.ToneDim
		if p.kind == requestPage {
			tone = api.ToneAttention
		}
		lines[len(lines)-1] = m.theme.paint(tone, fmt.Sprintf("↓ %d more lines", below+1))
	}
	return lines
}

// drawNotices shows the notices and the actions' progress. If there is neither, it shows the oldest call for attention.
func (m *model) drawNotices(most int) []string {
	var lines []string
	for _, notice := range m.notices {
		tone := map[bool]api.Tone{true: api.ToneAttention}[notice.Warning]
		for _, line := range wrap(notice.Text, m.width-2) {
			lines = append(lines, " "+m.theme.paint(tone, line))
		}
	}
	if len(lines) > most {
		lines = append(lines[:max(most-1, 0)], m.theme.paint(api.ToneDim, " … o shows the rest"))
	}
	for _, r := range m.runs {
		if r.progress != "" {
			lines = append(lines, " "+m.theme.paint(api.ToneBusy, "◐ "+printable(r.progress)+"…"))
		}
	}
	if len(m.status.Rows) > 0 && m.reader == nil && len(lines) == 0 {
		first := m.status.Rows[0]
		lines = append(lines, " "+m.theme.paint(api.ToneAttention, "● ")+printable(cmp.Or(first.Notice, &api.Notice{Text: first.Label}).Text))
	}
	return append([]string{m.rule(m.width)}, lines...)
}

// drawDialog draws a dialog at the bottom of the screen, in at most room lines.
func (m *model) drawDialog(d *dialog, room int) []string {
	l, width := d.options, m.width-2
	var controls []string
	if d.takesText() {
		controls = append(controls, " > "+l.filter.draw(m.theme, width-2))
	} else {
		controls = append(controls, "")
	}
	firstOption, shown := len(controls), min(len(l.view.Rows), maxOptions, max(room/2, 1))
	options := l.visible(shown)
	for i, option := range options {
		indent := " "
		if d.Kind == api.AskPickMany {
			indent = map[bool]string{true: " [x] ", false: " [ ] "}[slices.Contains(d.ticked, option.ID)]
		}
		option.Description = cmp.Or(option.Description, option.Tooltip)
		controls = append(controls, m.drawRow(option.Row, indent, l.top+i == l.cursor, m.width))
	}
	controls = sized(controls, firstOption+shown)

	title := wrap(d.Title, width)
	detail := strings.Join(slices.Concat(title, wrap(d.Detail, width)), "\n")
	if detail != d.detail.tail {
		d.detail.add(api.PageChunk{Tail: detail})
	}
	lines := []string{m.rule(m.width)}
	for i, line := range d.detail.visible(width, room-len(controls)-1) {
		lines = append(lines, " "+m.theme.paint(map[bool]api.Tone{true: toneTitle}[d.detail.top+i < len(title)], line.Text))
	}

	y := m.height - 1 - len(controls)
	m.spots = append(m.spots, spot{width: m.width, height: y, scroll: d.detail.scroll}, spot{y: y, width: m.width, height: len(controls), scroll: l.move})
	for i := range options {
		key := map[bool]string{true: "space", false: "enter"}[d.Kind == api.AskPickMany]
		m.spots = append(m.spots, spot{y: y + firstOption + i, width: m.width, height: 1, click: func() {
			l.move(l.top + i - l.cursor)
			m.dialogInput(d, nil, key)
		}})
	}
	return append(lines, controls...)
}

// drawHints draws as many key hints as fit on one line. The last hint is always drawn.
func (m *model) drawHints() string {
	hints := slices.DeleteFunc(m.hints(), func(b binding) bool { return b.hint == "" })
	drawn := func(b binding) string {
		key, _, _ := strings.Cut(b.keys, " ")
		return m.theme.spans([]api.Span{{Text: " " + key, Tone: toneTitle}, {Text: " " + b.hint + " ", Tone: api.ToneDim}})
	}
	line := ""
	for i, b := range hints {
		x, width := ansi.StringWidth(line), ansi.StringWidth(drawn(b))
		if i == len(hints)-1 || x+width+ansi.StringWidth(drawn(hints[len(hints)-1])) <= m.width {
			m.spots = append(m.spots, spot{x: x, y: m.height - 1, width: width, height: 1, click: b.do})
			line += drawn(b)
		}
	}
	return line
}
