package view

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"thole/internal/api"
	"thole/internal/text"
)

// A dialog is one run of an action: what the user ran it on, and the way to ask and show things.
//
// Any question or call can end an action, because the user cancels or the call fails. Actions do not return errors, so
// that they read as a plain list of steps. Instead, [stop] panics and [dialog.perform] recovers.
type dialog struct {
	api.ActParams
	ctx    context.Context
	w      *window
	stream func(any) error
}

// stopped is what [stop] panics with. It never leaves this package.
type stopped struct{ err error }

// stop ends the running action. A nil error ends it without a failure, as when the user cancels.
func stop(err error) { panic(stopped{err}) }

// perform runs an action, and returns the error that it stopped with. Any other panic goes on.
func (d *dialog) perform(action func(*dialog)) (err error) {
	defer func() {
		switch p := recover().(type) {
		case nil:
		case stopped:
			err = p.err
		default:
			panic(p)
		}
	}()
	action(d)
	return nil
}

// invoke calls a method for an action, and stops the action if the call fails.
func invoke[P, R any](d *dialog, host string, method api.Method[P, R], params P) R {
	result, err := call(d.ctx, d.w, host, method, params)
	if err != nil {
		stop(err)
	}
	return result
}

// Reply is [api.ViewReply].
func (v *Views) Reply(ctx context.Context, c api.Call, reply api.Reply) (api.None, error) {
	w, release, err := v.window(ctx, c.Caller)
	if err != nil {
		return api.None{}, err
	}
	defer release()
	w.mu.Lock()
	defer w.mu.Unlock()
	waiting, ok := w.questions[reply.Question]
	if !ok {
		return api.None{}, errors.New("that command has ended, so nothing was done; run it again")
	}
	delete(w.questions, reply.Question)
	waiting <- reply
	return api.None{}, nil
}

// do has the client take a step. If the client has gone, the action's context ends it at its next call or question.
func (d *dialog) do(step api.Step) { _ = d.stream(step) }

func (d *dialog) progress(format string, args ...any) {
	d.do(api.Step{Progress: text.Line(fmt.Sprintf(format, args...))})
}

func (d *dialog) notify(notice api.Notice) {
	notice.Text = text.Lines(notice.Text)
	d.do(api.Step{Notice: &notice})
}

func (d *dialog) say(format string, args ...any) {
	d.notify(api.Notice{Text: fmt.Sprintf(format, args...)})
}

// acknowledge confirms briefly that an action has done what was asked.
func (d *dialog) acknowledge(format string, args ...any) {
	d.notify(api.Notice{Text: fmt.Sprintf(format, args...), Brief: true})
}

func (d *dialog) warn(messages ...string) {
	if len(messages) > 0 {
		d.notify(api.Notice{Text: lines(messages...), Warning: true})
	}
}

// quit says why there is nothing to do, and ends the action.
func (d *dialog) quit(format string, args ...any) {
	d.say(format, args...)
	stop(nil)
}

// arg returns one of the words that the user typed after the command, or "".
func (d *dialog) arg(i int) string {
	if i >= len(d.Args) {
		return ""
	}
	return d.Args[i]
}

// argsFrom returns the words from the i-th on.
func (d *dialog) argsFrom(i int) []string { return d.Args[min(i, len(d.Args)):] }

// numberArg reads the first argument as NUMBER or HOST:NUMBER. noun, such as "pane", is for the error message.
func (d *dialog) numberArg(noun string) (host string, number int64) {
	host, ref := api.SplitHost(d.arg(0))
	number, err := strconv.ParseInt(ref, 10, 64)
	if err != nil {
		stop(api.Errorf(api.CodeUsage, "there is no %s %s", noun, d.arg(0)))
	}
	return host, number
}

// ask returns the user's reply. It ends the action if the user cancels.
func (d *dialog) ask(q api.Question) string {
	replies := make(chan api.Reply, 1)
	d.w.mu.Lock()
	d.w.lastQuestion++
	q.ID = d.w.lastQuestion
	d.w.questions[q.ID] = replies
	d.w.mu.Unlock()
	defer func() {
		d.w.mu.Lock()
		defer d.w.mu.Unlock()
		delete(d.w.questions, q.ID)
	}()

	q.Title, q.Detail, q.Options = text.Line(q.Title), text.Lines(q.Detail), plainRows(q.Options)
	d.do(api.Step{Ask: &q})
	var reply api.Reply
	select {
	case reply = <-replies:
	case <-d.ctx.Done():
		stop(d.ctx.Err())
	}
	if reply.Cancel {
		stop(nil)
	}
	return reply.Value
}

// input asks for a line. While check refuses the line, it asks again with the reason and keeps what was typed.
func (d *dialog) input(q api.Question, check func(string) error) string {
	q.Kind = api.AskInput
	for {
		line := strings.TrimSpace(d.ask(q))
		refusal := check(line)
		if refusal == nil {
			return line
		}
		q.Value, q.Detail = line, refusal.Error()
	}
}

// An option is a row of a picker with the value that it stands for.
type option[V any] struct {
	api.Row
	value V
}

// optionsFor makes an option of each value.
func optionsFor[V any](values []V, row func(V) api.Row) (options []option[V]) {
	for _, value := range values {
		options = append(options, option[V]{row(value), value})
	}
	return options
}

func choose[V any](d *dialog, q api.Question, options []option[V]) V {
	for i, o := range options {
		q.Options = append(q.Options, api.Row{
			ID: strconv.Itoa(i), Label: o.Label, Description: o.Description, Status: o.Status, Tooltip: o.Tooltip, Icon: o.Icon, Tone: o.Tone,
		})
	}
	id := d.ask(q)
	i := slices.IndexFunc(q.Options, func(o api.Row) bool { return o.ID == id })
	if i < 0 {
		stop(api.Errorf(api.CodeUsage, "%q is not the id of an option", id))
	}
	return options[i].value
}

// A picker describes a choice among things of one kind.
type picker struct {
	topic, title string
	// empty is what the user is told when there is nothing to choose from.
	empty string
	// takeSole takes a single option without asking.
	takeSole bool
}

func pick[V any](d *dialog, p picker, options []option[V]) V {
	if len(options) == 0 {
		d.quit("%s", p.empty)
	}
	if len(options) == 1 && p.takeSole {
		return options[0].value
	}
	return choose(d, api.Question{Kind: api.AskPick, Topic: p.topic, Title: p.title}, options)
}

// withoutTooltip returns a view's row for use in a picker, which would show the tooltip under each option.
func withoutTooltip(row api.Row) api.Row {
	row.Tooltip = ""
	return row
}

// confirm asks before something is done, and returns the label of the button that the user pressed.
func (d *dialog) confirm(q api.Question, buttons ...string) string {
	q.Kind, q.Topic = api.AskConfirm, "confirm"
	return choose(d, q, optionsFor(buttons, func(label string) api.Row { return api.Row{Label: label} }))
}

// bullets writes a heading and a list. It returns "" for an empty list.
func bullets(heading string, items []string) string {
	var list strings.Builder
	for _, item := range items {
		list.WriteString("\n• " + text.Line(item))
	}
	return when(len(items) > 0, heading+list.String())
}
