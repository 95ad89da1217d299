package dashboard

import (
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"thole/internal/api"
)

// A dialog is a question on the screen.
type dialog struct {
	api.Question
	// options lists the choices. Its filter is the dialog's input line, even if the question has no options.
	options *list
	// detail has the title and the text to read before answering.
	detail *page
	ticked []string
	reply  func(api.Reply)
}

const cancelID = "cancel"

func (m *model) ask(q api.Question, reply func(api.Reply)) *dialog {
	d := &dialog{Question: q, options: newList(api.ViewParams{}), detail: textPage("", ""), reply: reply}
	if q.Kind == api.AskConfirm {
		q.Options = append(q.Options, api.Row{ID: cancelID, Label: "Cancel"})
	}
	d.options.setView(api.View{Rows: q.Options})
	if d.isInput() {
		d.options.filter = field{before: []rune(q.Value), example: q.Example, secret: q.Kind == api.AskSecret}
	} else if q.Value != "" {
		d.options.selectFirst(func(row api.Row) bool { return row.ID == q.Value })
	}
	if q.Risky {
		d.options.move(len(q.Options))
	}
	m.dialogs = append(m.dialogs, d)
	return d
}

// isInput reports whether the answer is typed. A terminal has no file chooser, so a path is typed too.
func (d *dialog) isInput() bool {
	return d.Kind != api.AskPick && d.Kind != api.AskPickMany && d.Kind != api.AskConfirm
}

func (d *dialog) takesText() bool { return d.isInput() || d.Kind == api.AskPick }

func (m *model) dialogInput(d *dialog, msg tea.Msg, key string) {
	switch {
	case key == "esc" || key == "ctrl+c":
		m.finish(d, api.Reply{Cancel: true})
	case key == "up" || key == "ctrl+p" || key == "shift+tab" || key == "k" && !d.takesText():
		d.options.move(-1)
	case key == "down" || key == "ctrl+n" || key == "tab" || key == "j" && !d.takesText():
		d.options.move(1)
	case key == "pgup":
		d.detail.scroll(-d.detail.height)
	case key == "pgdown":
		d.detail.scroll(d.detail.height)
	case !m.admits():
	case key == "enter":
		m.submit(d)
	case key == "space" && d.Kind == api.AskPickMany:
		d.tick()
	case !d.takesText():
		// The user seems to be typing text for something else. Keep the final Enter from answering the dialog.
		m.hold(confirmPause)
	case d.options.filter.edit(msg):
		d.options.refilter()
	}
}

func (d *dialog) tick() {
	id := d.options.selected().ID
	if i := slices.Index(d.ticked, id); i >= 0 {
		d.ticked = slices.Delete(d.ticked, i, i+1)
	} else {
		d.ticked = append(d.ticked, id)
	}
}

func (m *model) submit(d *dialog) {
	id := d.options.selected().ID
	switch {
	case d.isInput():
		m.finish(d, api.Reply{Value: d.options.filter.value()})
	case len(d.ticked) > 0:
		m.finish(d, api.Reply{Value: strings.Join(d.ticked, ",")})
	case id != "":
		m.finish(d, api.Reply{Value: id, Cancel: id == cancelID})
	}
}

func (m *model) finish(d *dialog, reply api.Reply) {
	m.dismiss(d)
	reply.Question = d.ID
	d.reply(reply)
}

// dismiss closes a dialog. Keys that were meant for the closed dialog do not reach the next dialog.
func (m *model) dismiss(d *dialog) {
	m.dialogs = slices.DeleteFunc(m.dialogs, func(other *dialog) bool { return other == d })
	m.gate.closed = false
	if len(m.dialogs) > 0 {
		m.hold(answerPause)
	}
}
