package view

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"thole/internal/api"
	"thole/internal/text"
)

var obstacleWords = map[api.Obstacle]string{
	api.ObstacleAsks: "waits for your answer", api.ObstacleBusy: "waits for the agent", api.ObstacleDraft: "waits for an empty prompt",
	api.ObstacleNoAgent: "waits for an agent", api.ObstacleEditing: "being edited", api.ObstacleSending: "sending", api.ObstacleUnconfirmed: "not confirmed",
}

// messageRow is the row of a message that waits for one of a session's agents.
func messageRow(s api.Session, m api.AgentMessage) api.Row {
	tone := api.ToneDim
	if m.Waits == api.ObstacleUnconfirmed || m.Waits == api.ObstacleDraft {
		tone = api.ToneAttention
	}
	row := api.Row{
		ID: rowID("message", s.Host, m.ID), Label: m.Title, Description: when(!strings.Contains(m.Text, "\n"), text.Shorten(m.Text, 80)),
		Status: spans(obstacleWords[m.Waits], tone), Tooltip: lines("Not sent yet: "+m.Waits.Explain()+".", m.Text), Icon: api.IconComment,
		Subject: subjectOf(s), Open: api.ActEditMessage, End: api.ActRemoveMessage, Actions: []api.ActionID{api.ActEditMessage, api.ActSendMessage},
	}
	row.Subject.Message = m.ID
	return row
}

// message makes the action's subject a waiting message: the one that the action was run on, or else one that the user picks.
func (d *dialog) message(title string) api.MessageParams {
	if d.Subject.Message == 0 {
		var options []option[api.Subject]
		for _, s := range d.w.snapshot().sessions() {
			for _, m := range s.Messages {
				row := withoutTooltip(messageRow(s.Session, m))
				row.Description = join(nameOf(s.Session), row.Description)
				options = append(options, option[api.Subject]{row, row.Subject})
			}
		}
		d.Subject = pick(d, picker{topic: "message", title: title, empty: "No message is waiting."}, options)
	}
	return api.MessageParams{ID: d.Subject.Message}
}

// holdMessage returns a waiting message, and keeps it from being sent until ctx ends.
func (d *dialog) holdMessage(ctx context.Context, p api.MessageParams) api.AgentMessage {
	held, ended := make(chan api.AgentMessage, 1), make(chan error, 1)
	go func() {
		_, err := follow(ctx, d.w, d.Subject.Host, api.MessageHold, p, func(m api.AgentMessage) error {
			held <- m
			return nil
		})
		ended <- err
	}()
	select {
	case m := <-held:
		return m
	case err := <-ended:
		stop(err)
		return api.AgentMessage{}
	}
}

// editMessage changes one line of a message, because the editors' input boxes have one line.
func editMessage(d *dialog) {
	ctx, release := context.WithCancel(d.ctx)
	defer release()
	m := d.holdMessage(ctx, d.message("Message to edit"))
	all := strings.Split(m.Text, "\n")
	var options []option[int]
	for i, line := range all {
		if strings.TrimSpace(line) != "" {
			options = append(options, option[int]{api.Row{Label: strings.TrimSpace(line)}, i})
		}
	}
	i := pick(d, picker{topic: "line", title: "Line to change", empty: "The message is empty.", takeSole: true}, options)
	old := strings.TrimLeft(all[i], " \t")
	edit := api.EditMessageParams{ID: m.ID}
	d.input(api.Question{Title: "Message to submit when the agent is ready", Value: old}, func(line string) error {
		var replacement []string
		if line != "" {
			replacement = []string{strings.TrimSuffix(all[i], old) + line}
		}
		edit.Text = strings.Join(slices.Concat(all[:i], replacement, all[i+1:]), "\n")
		return edit.Validate()
	})
	invoke(d, d.Subject.Host, api.MessageEdit, edit)
	d.acknowledge("Changed the message.")
}

func sendMessage(d *dialog) {
	p := d.message("Message to send now")
	s := d.sessionOf(d.Subject)
	if d.waiting(p).Waits == api.ObstacleDraft {
		d.confirm(api.Question{Title: "Send the message now?", Detail: "Any text in the agent's prompt is submitted with it.", Risky: true}, "Send")
	}
	d.followMessage(s, invoke(d, s.Host, api.MessageSend, p))
}

func removeMessage(d *dialog) {
	p := d.message("Message to remove")
	m := d.waiting(p)
	d.confirm(api.Question{Title: fmt.Sprintf("Remove the message %q?", m.Title), Detail: text.Shorten(m.Text, 500), Risky: true}, "Remove")
	invoke(d, d.Subject.Host, api.MessageRemove, p)
}

func (d *dialog) waiting(p api.MessageParams) api.AgentMessage {
	all := invoke(d, d.Subject.Host, api.MessageList, api.None{})
	return find(all, "that message has been sent or removed", func(m api.AgentMessage) bool { return m.ID == p.ID })
}
