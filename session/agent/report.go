package agent

import (
	"cmp"
	"context"
	"os"
	"slices"
	"time"

	"thole/internal/api"
	"thole/internal/environ"
	"thole/internal/proc"
	"thole/terminal"
)

// Report is [api.AgentReport]. A report that names no agent is about the caller.
func (r *Roster) Report(ctx context.Context, call api.Call, report api.Report) (api.None, error) {
	ctx = context.WithoutCancel(ctx) // The report counts even if its hook gives up waiting.
	a := byName(call.Agent)
	if report.Agent != "" {
		a = OfClient(report.Agent)
	}
	lineage := Trace(call.PID, r.Panes)
	reporter, nested := r.findAgent(a, lineage, hookRunner(call.PID))
	// A nested agent's turns are only steps in the outer agent's turn. An orphan is a hook whose agent has ended.
	orphan := reporter.Shared && reporter.Process.PID <= 1
	if nested || orphan {
		return api.None{}, nil
	}
	stated := cmp.Or(report.Dir, environ.Get(call.Env, a.StartDir))
	reporter.Conversation, reporter.Dir = report.Conversation, cmp.Or(stated, call.Dir)
	assigned := r.assignedDir(Identify(call.Caller, lineage), a, report.Conversation, stated, call.Dir)
	if folder, _, _ := r.Sessions.FolderOf(reporter.Dir); assigned != "" && folder != assigned {
		reporter.Dir = assigned
	}
	return api.None{}, r.applyReport(ctx, a, reporter, call.PID, assigned, report)
}

// ReportFor sets the state of a running agent, for a change that none of its hooks reports. It does nothing if the
// agent has ended.
func (r *Roster) ReportFor(ctx context.Context, instance Instance, report api.Report) error {
	p, known := r.find(instance.presence.is)
	if !known {
		return nil
	}
	return r.applyReport(context.WithoutCancel(ctx), byName(p.Name), p, p.Process.PID, instance.Session.Dir, report)
}

// applyReport records a report, and passes the new state on to the agent's pane and to the user. pid is the process
// that the report comes from, and assigned is the folder of the agent's session, if that is known.
func (r *Roster) applyReport(ctx context.Context, a Agent, reporter presence, pid int, assigned string, report api.Report) error {
	p, changed, err := r.record(ctx, a, reporter, assigned, report)
	if err != nil || report.Event == api.NotifyEnd {
		return err
	}
	pane, _ := r.Panes.Get(p.Pane) // An agent outside Thole's panes has none.
	session := cmp.Or(p.Session, pane.SessionID)
	if report.Event == api.NotifyAnswered {
		r.noteAnswer(a, pane, report)
		return nil
	}
	question := r.noteDetails(a, p, session, report)
	own, open := r.Sessions.Get(session)
	if open && r.Reported != nil {
		r.Reported(ctx, own, a.Name, report.Event, readPayload(report.Payload).Prompt)
	}
	if !changed {
		return nil
	}

	params := api.NotifyParams{Event: p.Event, Message: map[api.NotifyEvent]string{
		api.NotifyDone: a.Name + " has finished", api.NotifyNeedsInput: a.Name + " needs your input",
	}[p.Event]}
	if params.Message != "" && !slices.ContainsFunc(pane.Clients, func(c api.PaneClient) bool { return c.Focused }) {
		r.Alert(cmp.Or(pane.SessionID, p.Session), params.Message)
	}
	if open && p.Pane == 0 && params.Message != "" {
		r.Bus.Publish(api.Event{Type: api.EventAttention, Session: session, Data: api.Attention{Session: own.Name, Agent: a.Name, Reason: p.need().Reason}})
	}
	// In a pane, the user's keystrokes show the end of a turn sooner than this hook does.
	if p.Pane == 0 || report.Event == api.NotifyQuiet && pane.State != api.PaneBusy {
		return nil
	}
	_, err = r.Panes.Notify(api.Caller{Agent: a.Name, Pane: p.Pane, PID: pid}, params, question)
	return err
}

// noteDetails keeps the question, the last message and the usage that come with a report, and returns the question.
func (r *Roster) noteDetails(a Agent, p presence, session api.SessionID, report api.Report) (question terminal.Question) {
	said := readPayload(report.Payload)
	if report.Event == api.NotifyNeedsInput {
		asked := cmp.Or(report.Question, said.question())
		question = terminal.Question{
			Line: r.line(session, asked), ID: questionID(asked),
			Queued: a.ID == "claude" && asked != "", Reported: said.hasSteps() || a.ID == "opencode",
		}
	}
	last := r.line(session, cmp.Or(report.Progress.LastMessage, said.LastMessage, said.Response))
	r.update(p, func(p *presence) {
		p.Question = question.Line
		p.Progress.LastMessage = cmp.Or(last, p.Progress.LastMessage)
		p.Progress.Usage = cmp.Or(report.Progress.Usage, said.Usage, p.Progress.Usage)
	})
	if said.Transcript != "" && report.Event != api.NotifyWorking {
		r.followUsage(p, said.Transcript)
	}
	return question
}

// noteAnswer closes a pane's question if the report is about that question.
func (r *Roster) noteAnswer(a Agent, pane terminal.Pane, report api.Report) {
	if pane.Reason != api.ReasonAsks {
		return
	}
	// Claude Code and Codex report the end of every tool, also of one that ran beside the tool that asks.
	if a.ID != "claude" && a.ID != "codex" {
		r.Panes.Answered(pane.ID, 0)
	} else if asked := cmp.Or(report.Question, readPayload(report.Payload).question()); asked != "" {
		r.Panes.Answered(pane.ID, questionID(asked))
	}
}

// findAgent returns the nearest agent among the caller's ancestors, if that is the same kind of agent as a. Otherwise
// it treats the fallback process as the agent. nested says that another agent ran this one.
func (r *Roster) findAgent(a Agent, l Lineage, fallback proc.Process) (p presence, nested bool) {
	p = presence{Agent: a.ID, Name: a.Name, Process: fallback, Pane: l.Pane.ID, Shared: l.Pane.ID == 0}
	outer := l.Runs
	if len(outer) > 0 && outer[0].ID == a.ID {
		p.Process, p.Shared, outer = outer[0].Process, l.Shared && len(outer) == 1, outer[1:]
	}
	// Outside Thole's panes, a distant ancestor may be an agent that only opened the editor. In that case an outer
	// agent counts only if it is on the roster.
	return p, slices.ContainsFunc(outer, func(run Run) bool {
		_, known := r.find(func(o presence) bool { return o.Process.PID == run.Process.PID })
		return known || p.Pane != 0
	})
}

func (p presence) is(o presence) bool {
	if p.Shared && o.Shared {
		return p.Name == o.Name && p.Conversation == o.Conversation && (p.Conversation != "" || p.Process.PID == o.Process.PID)
	}
	return p.Name == o.Name && p.Process.PID == o.Process.PID
}

// record applies a report to the presence that findAgent described, and reports whether that set the agent's
// state. assigned is the folder of the agent's session, if that is known.
func (r *Roster) record(ctx context.Context, a Agent, reporter presence, assigned string, report api.Report) (p presence, changed bool, err error) {
	r.changing.Lock()
	defer r.changing.Unlock()
	was, known := r.find(reporter.is)
	if report.Event == api.NotifyEnd {
		if known && was.Shared && was.Pane == 0 {
			r.dropLocked(was)
		}
		return was, false, nil
	}
	begins := report.Event == api.NotifyStart || report.Event == api.NotifyWorking
	p = was
	if !known {
		p = reporter
	}
	if p.Shared && p.Pane == 0 && begins {
		if pane, front, ok := r.paneOfShared(a, p.Dir); ok {
			r.dropLocked(was)
			p.ID, p.Pane, p.Process = 0, pane, front
		}
	}
	if p.Session == 0 && (begins || !known) {
		// The agent in a pane still has a state when its directory has gone.
		session, err := r.Sessions.ForDir(ctx, cmp.Or(assigned, p.Dir))
		p.Session = session.ID
		if err != nil && p.Pane == 0 {
			return p, false, err
		}
	}
	if !known && p.Shared && p.Pane == 0 {
		// A shared process seldom reports that a conversation is over, so a new conversation replaces the process's
		// idle ones.
		for _, resting := range r.all(func(o presence) bool {
			return o.Shared && o.Pane == 0 && o.Name == p.Name && o.Session == p.Session && o.Process.PID == p.Process.PID && !o.inTurn()
		}) {
			r.dropLocked(resting)
		}
	}
	changed = p.apply(report)
	if p != was {
		p = r.saveLocked(p)
	}
	return p, changed, nil
}

// apply updates the presence from a report, and reports whether that set the agent's state.
func (p *presence) apply(report api.Report) (changed bool) {
	if report.Conversation != "" && report.Conversation != p.Conversation {
		p.Conversation, p.Begun, p.Progress = report.Conversation, false, api.Progress{}
	}
	p.Begun = p.Begun || report.Resumed || report.Event == api.NotifyWorking || report.Event == api.NotifyDone
	switch event := report.Event; {
	case event == api.NotifyAnswered && p.Event == api.NotifyNeedsInput:
		p.Event = api.NotifyWorking
	case event == api.NotifyQuiet && p.inTurn():
		p.Event = api.NotifyIdle
	case event == api.NotifyStart || event == api.NotifyAnswered || event == api.NotifyQuiet:
		return false
	default:
		p.Event = event
	}
	p.Seen, p.Since = false, 0
	if p.need().Reason != "" {
		p.Since = time.Now().UnixNano()
	}
	return true
}

// paneOfShared finds the pane whose prompt has begun a turn in a shared server. That is a busy pane in which the
// same agent runs in the same directory, and which has not reported a turn.
func (r *Roster) paneOfShared(a Agent, dir string) (api.PaneID, proc.Process, bool) {
	folder, err := os.Stat(dir)
	if err != nil || a.SharedServer == "" {
		return 0, proc.Process{}, false
	}
	for _, pane := range r.byKeyboard(0) {
		run, ok := r.inFront(pane)
		if !ok || run.ID != a.ID || pane.State != api.PaneBusy {
			continue
		}
		_, taken := r.find(func(p presence) bool { return p.Pane == pane.ID && (p.inTurn() || !p.Shared) })
		if its, err := os.Stat(proc.Dir(run.Process.PID)); err == nil && os.SameFile(its, folder) && !taken {
			return pane.ID, run.Process, true
		}
	}
	return 0, proc.Process{}, false
}
