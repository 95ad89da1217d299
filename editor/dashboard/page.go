package dashboard

import (
	"cmp"
	"regexp"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"thole/internal/api"
	"thole/internal/text"
)

// selectPause is how long a row must stay selected before its diff is loaded. Without it, the daemon would compute a
// diff for each session that the cursor passes.
const selectPause = 40 * time.Millisecond

// A pageKind says where a page's text comes from, and how it is drawn.
type pageKind int

const (
	fixedPage pageKind = iota
	// A logPage follows the end of its text.
	logPage
	diffPage
	requestPage
	// A screenPage is a pane's screen. It keeps its colours, and is cut off at the right and the top.
	screenPage
	browserPage
)

// A page is text that scrolls. It is shown as the preview or in the full-screen reader.
type page struct {
	kind    pageKind
	subject api.Subject
	title   string
	// stop ends the call that sends the text.
	stop       func()
	body, tail string

	// lines is the text, wrapped to width. It is nil after the text has changed.
	lines       []api.Span
	width       int
	top, height int
	atEnd       bool
}

func textPage(title, content string) *page {
	return &page{title: title, tail: content, stop: func() {}}
}

// pageOf returns the page of a subject, which has no text until it is loaded.
func pageOf(s api.Subject) *page {
	p := &page{subject: s, stop: func() {}}
	switch {
	case s.Request != "":
		p.kind = requestPage
	case s.Run != 0 || s.Server != "" || s.Setup:
		p.kind, p.atEnd = logPage, true
	case s.Pane != 0:
		p.kind, p.atEnd = screenPage, true
	case s.Session != 0 && s.Message == 0 && s.Share == 0 && s.Comment == "":
		p.kind, p.subject = diffPage, api.Subject{Host: s.Host, Session: s.Session, File: s.File}
	}
	return p
}

// load has the daemon send the page's text, and keep it up to date.
func (m *model) load(p *page) {
	add := func(chunk api.PageChunk) {
		p.add(chunk)
		if p == m.reader && p.kind == requestPage {
			m.hold(answerPause)
		}
	}
	done := func(_ api.None, err error) {
		if err != nil {
			p.add(api.PageChunk{Tail: err.Error()})
		}
	}
	switch p.kind {
	case fixedPage:
	case screenPage:
		p.stop = streamOn(m.link, p.subject.Host, api.PanePreview, api.PaneTarget{Pane: p.subject.Pane}, add, done)
	case browserPage:
		m.followBrowser(p, 0)
	default:
		p.stop = stream(m.link, api.ViewPage, api.PageParams{Subject: p.subject, Alone: true}, add, done)
	}
}

// followBrowser shows the outline of a session's web page, as an agent reads it.
func (m *model) followBrowser(p *page, after uint32) {
	params := api.FollowParams{Target: api.Target{SessionID: p.subject.Session}, After: after}
	p.stop = streamOn(m.link, p.subject.Host, api.BrowserFollow, params, func(any) {}, func(outline api.PageOutline, err error) {
		if err != nil {
			p.add(api.PageChunk{Tail: err.Error()})
			return
		}
		lines := append([]string{cmp.Or(outline.URL, "No page is open."), ""}, outline.Lines...)
		if outline.Failure != nil {
			lines = []string{outline.Failure.Cause, "", outline.Failure.Log}
		}
		if outline.Dialog != nil {
			lines = append(lines, outline.Dialog.Type+": "+outline.Dialog.Message)
		}
		p.add(api.PageChunk{Tail: strings.Join(lines, "\n")})
		m.followBrowser(p, outline.Version)
	})
}

func (p *page) add(chunk api.PageChunk) {
	p.body, p.tail, p.lines = p.body+chunk.Append, chunk.Tail, nil
	for extra := strings.Count(p.body, "\n") - chunk.Keep; extra > 0 && chunk.Keep > 0; extra-- {
		_, p.body, _ = strings.Cut(p.body, "\n")
	}
}

// followSelection previews the selected row.
func (m *model) followSelection() {
	if !m.connected || m.attached.Pane != 0 {
		return
	}
	row := m.list().selected()
	p := pageOf(row.Subject)
	if row.Open == api.ActOpenBrowser {
		p.kind = browserPage
	}
	switch {
	case p.kind == fixedPage:
		if m.preview == nil || m.preview.kind != fixedPage || m.preview.tail != row.Tooltip {
			m.setPreview(textPage("", row.Tooltip))
		}
	case m.preview != nil && m.preview.kind == p.kind && m.preview.subject == p.subject:
	case p.kind == diffPage:
		m.setPreview(p)
		m.after(selectPause, func() {
			if m.preview == p {
				m.load(p)
			}
		})
	default:
		m.setPreview(p)
		m.load(p)
	}
}

func (m *model) setPreview(p *page) {
	if m.preview != nil {
		m.preview.stop()
	}
	m.preview = p
}

// read fills the screen with a page.
func (m *model) read(title string, p *page) {
	m.closeReader()
	m.reader, m.front, p.title = p, nil, title
	m.load(p)
}

func (m *model) closeReader() {
	if m.reader != nil {
		m.reader.stop()
	}
	m.reader = nil
}

func (p *page) scroll(by int) {
	last := max(len(p.lines)-p.height, 0)
	p.top = max(min(p.top+by, last), 0)
	p.atEnd = p.top == last && (p.kind == logPage || p.kind == screenPage)
}

// visible returns the lines that fit in a box.
func (p *page) visible(width, height int) []api.Span {
	if p.lines == nil || p.width != width {
		p.lines, p.width = p.layOut(width), width
	}
	p.height = max(height, 0)
	last := max(len(p.lines)-p.height, 0)
	if p.atEnd || p.top > last {
		p.top = last
	}
	return p.lines[p.top:min(p.top+p.height, len(p.lines))]
}

func (p *page) layOut(width int) []api.Span {
	const foldMark, requestMargin = "↪ ", "  │ "
	whole := strings.TrimRight(p.body+p.tail, "\n")
	isEdit := p.kind == requestPage && strings.Contains(whole, "\n"+requestMargin+"@@ ")
	var lines []api.Span
	for line := range strings.SplitSeq(whole, "\n") {
		if p.kind == screenPage {
			lines = append(lines, api.Span{Text: ansi.Truncate(onlyColors(line), width, "") + ansi.ResetStyle})
			continue
		}
		line = printable(line)
		var tone api.Tone
		if p.kind == diffPage || isEdit {
			tone = diffTone(strings.TrimPrefix(line, requestMargin))
		}
		if len(line) <= width {
			lines = append(lines, api.Span{Text: line, Tone: tone})
			continue
		}
		first := ansi.Truncate(line, width, "")
		lines = append(lines, api.Span{Text: first, Tone: tone})
		for part := range strings.Lines(ansi.Hardwrap(line[len(first):], max(width-2, 2), true)) {
			lines = append(lines, api.Span{Text: foldMark + strings.TrimSuffix(part, "\n"), Tone: tone})
		}
	}
	return lines
}

func diffTone(line string) api.Tone {
	switch {
	case strings.HasPrefix(line, "+"):
		return api.ToneAdded
	case strings.HasPrefix(line, "-"):
		return api.ToneRemoved
	case strings.HasPrefix(line, "@@"), strings.HasPrefix(line, `\`):
		return api.ToneDim
	case strings.HasPrefix(line, " "):
		return ""
	}
	return toneTitle
}

// printable escapes all control characters in a line, and writes its tabs as spaces.
func printable(line string) string { return text.Line(strings.ReplaceAll(line, "\t", "    ")) }

var colorSequence = regexp.MustCompile(`\x1b\[[0-9;:]*m`)

// onlyColors is [printable] for a line that keeps its colours.
func onlyColors(line string) string {
	var safe strings.Builder
	done := 0
	for _, at := range colorSequence.FindAllStringIndex(line, -1) {
		safe.WriteString(printable(line[done:at[0]]) + line[at[0]:at[1]])
		done = at[1]
	}
	return safe.String() + printable(line[done:])
}
