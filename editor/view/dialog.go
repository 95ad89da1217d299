package view

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"thole/internal/api"
	"thole/internal/text"
)

// errEnded ends an action early without a failure: the user has cancelled, or has been told that there is nothing to do.
var errEnded = errors.New("the action has ended")

// A dialog is one run of an action: what the user ran it on, and the way to ask and show things.
type dialog struct {
	api.ActParams
	ctx    context.Context
	w      *window
	stream func(any) error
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

func (d *dialog) warn(messages ...string) {
	if len(messages) > 0 {
		d.notify(api.Notice{Text: lines(messages...), Warning: true})
	}
}

// quit says why there is nothing to do, and returns the error that ends the action.
func (d *dialog) quit(format string, args ...any) error {
	d.say(format, args...)
	return errEnded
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

func (d *dialog) ask(q api.Question) (string, error) {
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
	select {
	case reply := <-replies:
		return reply.Value, when(reply.Cancel, errEnded)
	case <-d.ctx.Done():
		return "", d.ctx.Err()
	}
}

// input asks for a line. While check refuses the line, it asks again with the reason and keeps what was typed.
func (d *dialog) input(q api.Question, check func(string) error) (string, error) {
	q.Kind = api.AskInput
	for {
		line, err := d.ask(q)
		line = strings.TrimSpace(line)
		if err != nil || check == nil {
			return line, err
		}
		refusal := check(line)
		if refusal == nil {
			return line, nil
		}
		q.Value, q.Detail = line, refusal.Error()
	}
}

// An option is a row of a picker with the value that it stands for.
type option[V any] struct {
	api.Row
	value V
}

func choose[V any](d *dialog, q api.Question, options []option[V]) (V, error) {
	var none V
	for i, o := range options {
		q.Options = append(q.Options, api.Row{
			ID: strconv.Itoa(i), Label: o.Label, Description: o.Description, Status: o.Status, Tooltip: o.Tooltip, Icon: o.Icon, Tone: o.Tone,
		})
	}
	id, err := d.ask(q)
	if err != nil {
		return none, err
	}
	i, err := strconv.Atoi(id)
	if err != nil || i < 0 || i >= len(options) {
		return none, api.Errorf(api.CodeUsage, "%q is not the id of an option", id)
	}
	return options[i].value, nil
}

// A picker describes a choice among things of one kind.
type picker struct {
	topic, title string
	// empty is what the user is told when there is nothing to choose from.
	empty string
	// takeSole takes a single option without asking.
	takeSole bool
}

func pick[V any](d *dialog, p picker, options []option[V]) (V, error) {
	if len(options) == 0 {
		var none V
		return none, d.quit("%s", p.empty)
	}
	if len(options) == 1 && p.takeSole {
		return options[0].value, nil
	}
	return choose(d, api.Question{Kind: api.AskPick, Topic: p.topic, Title: p.title}, options)
}

// confirm asks before something is done, and returns the label of the button that the user pressed.
func (d *dialog) confirm(q api.Question, buttons ...string) (string, error) {
	q.Kind, q.Topic = api.AskConfirm, "confirm"
	var options []option[string]
	for _, label := range buttons {
		options = append(options, option[string]{api.Row{Label: label}, label})
	}
	return choose(d, q, options)
}

// bullets writes a heading and a list. It returns "" for an empty list.
func bullets(heading string, items []string) string {
	var list strings.Builder
	for _, item := range items {
		list.WriteString("\n• " + text.Line(item))
	}
	return when(len(items) > 0, heading+list.String())
}
