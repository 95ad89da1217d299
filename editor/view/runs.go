package view

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"thole/internal/api"
	"thole/internal/text"
)

// The runs view starts with runsPage runs, and lists maxRuns at most.
const (
	runsPage = 100
	maxRuns  = 1000
)

func watchRuns(w *window, current *locator) drawer {
	var history fetched[api.Runs]
	return func(ctx context.Context, s state) (api.View, error) {
		session, ok := current.session(ctx, s)
		if !ok {
			return api.View{Message: noSession}, nil
		}
		page, err := history.get(func() (api.Runs, error) {
			return call(ctx, w, session.Host, api.RunList, api.RunListParams{Target: target(session.Session), Limit: s.runLimit})
		}, session.Host, session.ID, s.runsVersion, s.runLimit)
		return runsView(session.Session, page.Runs, page.Next != 0 && s.runLimit < maxRuns, w.now()), err
	}
}

// runsView lists the runs of a session's project, with a row for each conversation.
func runsView(s api.Session, runs []api.Run, hasOlder bool, now time.Time) api.View {
	view := api.View{Title: api.OnHost(s.Host, s.Project.Name)}
	for _, group := range api.ByConversation(runs) {
		latest := group[0]
		row := api.Row{
			ID:    rowID("conversation", s.Host, fmt.Sprintf("%d %q %q", latest.SessionID, latest.Agent, latest.Conversation)),
			Label: cmp.Or(latest.Agent, "You"), Description: join(latest.Session, text.Count(len(group), "run")),
			Tooltip: when(latest.Conversation != "", "Conversation "+latest.Conversation), Icon: api.IconAgent,
		}
		if latest.Agent == "" {
			row.Icon = api.IconUser
		}
		for _, run := range group {
			row.Children = append(row.Children, runRow(s.Host, run, now))
		}
		view.Rows = append(view.Rows, row)
	}
	if hasOlder {
		view.Rows = append(view.Rows, api.Row{ID: "older", Label: "Show older runs", Icon: api.IconMore, Open: api.ActOlderRuns})
	}
	if len(runs) == 0 {
		view.Message = fmt.Sprintf("Nothing has been run in %s yet.", view.Title)
	}
	return view
}

func runRow(host string, run api.Run, now time.Time) api.Row {
	row := api.Row{
		ID: rowID("run", host, run.ID), Label: run.Task, Description: join(outcome(run), clock(run.Started, now)), Tooltip: lines(run.Command, run.Reason),
		Icon: api.IconCancelled, Tone: api.ToneDim, Subject: api.Subject{Host: host, Session: run.SessionID, Run: run.ID}, Open: api.ActShowRun,
	}
	switch run.Status {
	case api.RunRunning:
		row.Icon, row.Tone, row.End = api.IconBusy, api.ToneBusy, api.ActCancelRun
	case api.RunPassed:
		row.Icon, row.Tone = api.IconPassed, api.ToneOK
	case api.RunFailed:
		row.Icon, row.Tone = api.IconFailed, api.ToneFailed
	case api.RunRefused:
		row.Icon, row.Tone = api.IconRequest, api.ToneAttention
	case api.RunInterrupted:
		row.Icon, row.Tone = api.IconOffline, api.ToneAttention
	}
	if canDiagnose(run) {
		row.Actions = []api.ActionID{api.ActDiagnoseRun, api.ActRunErrors}
	}
	return row
}

func canDiagnose(run api.Run) bool {
	return run.Status == api.RunFailed || run.Status == api.RunInterrupted || run.Status == api.RunCancelled
}

// outcome writes how a run ended and how long it took, such as "failed with 2 · 1.5 s".
func outcome(run api.Run) string {
	result := string(run.Status)
	if run.Status == api.RunFailed && run.ExitCode != nil {
		result = fmt.Sprint("failed with ", *run.ExitCode)
	}
	return join(result, when(run.Status != api.RunRunning && run.Seconds >= 0.1, duration(run.Seconds)))
}

// followRun sends the command, the output as it comes, and at the end how the run ended.
func followRun(ctx context.Context, w *window, subject api.Subject, send func(api.PageChunk) error) error {
	started := false
	params := api.RunOutputParams{ID: subject.Run, Lines: pageLines, Follow: true}
	last, err := follow(ctx, w, subject.Host, api.RunOutput, params, func(part api.RunReport) error {
		command := when(!started, "$ "+text.Line(part.Command)+"\n\n")
		started = true
		return send(api.PageChunk{Append: command + part.Output, Tail: part.Unfinished})
	})
	if err != nil {
		return err
	}
	errors := when(len(last.Errors) > 0, text.Count(len(last.Errors), "error"))
	return send(api.PageChunk{Tail: "\n" + lines(join(outcome(last.Run), errors), last.Reason, last.Note) + "\n"})
}
