package task

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"thole/internal/api"
	"thole/internal/secret"
	"thole/internal/text"
	"thole/session/task/history"
)

const (
	// budget is the most bytes of JSON in an answer to a tool.
	budget = api.MaxAnswer

	defaultPage, maxPage = 30, 1000
	// A tool gets runLines of output with a run's result, and outputLines when it asks for output.
	runLines, outputLines = 60, 200
	maxLineForTool        = 2000
)

func oversized(answer any) bool {
	data, _ := api.Marshal(answer) // The wire types always encode.
	return len(data) > budget
}

// Runs is [api.RunList].
func (ts *Tasks) Runs(ctx context.Context, call api.Call, p api.RunListParams) (api.Runs, error) {
	if p.Limit < 0 || p.Limit > maxPage {
		return api.Runs{}, api.Errorf(api.CodeUsage, "a page has 1 to %d runs; ask for the next page to see more", maxPage)
	}
	f := history.Filter{Task: p.Task, Agent: p.Agent, Before: p.Before, Limit: cmp.Or(p.Limit, defaultPage)}
	if !call.IsUser() || p.SessionOnly {
		f.Session = call.Session.ID
	} else if !p.All {
		f.Project = call.Session.Project.Dir
	}
	if p.Failed {
		f.Status = api.RunFailed
	}
	if p.Mine {
		f.Agent, f.Conversation = cmp.Or(call.Agent, "user"), call.Conversation
	}
	if p.Task != "" { // A task that is gone is still known to the history, by the name that it had.
		if t, err := ts.read(call).Find(p.Task); err == nil {
			f.Task = t.Name
		}
	}
	return ts.page(ctx, call, f)
}

func (ts *Tasks) page(ctx context.Context, call api.Call, f history.Filter) (api.Runs, error) {
	size := f.Limit
	f.Limit++
	records, err := ts.history.List(ctx, f)
	page := api.Runs{Runs: []api.Run{}}
	masker := secret.From(ctx)
	for i, record := range records {
		page.Runs = append(page.Runs, shown(call, maskRun(masker, record.Run)))
		if i == size || i > 0 && call.Via == api.ViaMCP && oversized(page) {
			return api.Runs{Runs: page.Runs[:i], Next: records[i-1].ID}, nil
		}
	}
	return page, err
}

// shown leaves out what a tool's caller knows already, or has no room for.
func shown(call api.Call, r api.Run) api.Run {
	if call.Via == api.ViaMCP {
		r.SessionID, r.Session, r.Command, r.Reason = 0, "", text.Shorten(r.Command, 300), text.Shorten(r.Reason, 400)
		if r.Commit = text.Head(r.Commit, 12); r.Dir == call.Session.Dir {
			r.Dir = ""
		}
	}
	return r
}

// find returns a run that the caller may see.
func (ts *Tasks) find(ctx context.Context, call api.Call, id api.RunID) (history.Record, error) {
	records, err := ts.history.List(ctx, history.Filter{ID: cmp.Or(id, -1)})
	if err != nil {
		return history.Record{}, err
	}
	if len(records) == 0 || !call.Sees(records[0].SessionID) {
		return history.Record{}, fmt.Errorf("there is no run %d; list the history to see the ids", id)
	}
	return records[0], nil
}

// Output is [api.RunOutput].
func (ts *Tasks) Output(ctx context.Context, call api.Call, p api.RunOutputParams) (api.RunReport, error) {
	r := ts.running(p.ID)
	record, err := ts.find(ctx, call, p.ID)
	if err != nil {
		return api.RunReport{}, err
	}
	if p.Follow {
		return ts.followOutput(ctx, call, p)
	}
	if r != nil && p.WaitSeconds > 0 {
		if err := r.await(ctx, call, waitOf(p.WaitSeconds)); err != nil {
			return api.RunReport{}, err
		}
	}
	if r != nil {
		record = r.record()
	}
	return ts.report(ctx, call, record, p, outputLines)
}

// report gives a run with its output: all that p selects, but to a tool only the last toolLines.
func (ts *Tasks) report(ctx context.Context, call api.Call, record history.Record, p api.RunOutputParams, toolLines int) (api.RunReport, error) {
	pattern, err := regexp.Compile(p.Grep)
	if err != nil || p.Lines < 0 {
		return api.RunReport{}, api.Errorf(api.CodeUsage, "lines must be positive, and grep a regular expression: %v", cmp.Or[any](err, p.Lines))
	}
	output, err := ts.history.Text(record.ID)
	if err != nil {
		return api.RunReport{}, fmt.Errorf("reading the output of run %d: %w", record.ID, err)
	}
	record, output = maskRecord(secret.From(ctx), record, output)
	report := api.RunReport{Run: shown(call, record.Run), Errors: record.Errors}
	var status string
	switch {
	case record.Pruned:
		status = "Its output has been pruned."
	case record.Status == api.RunRunning:
		report.Errors = findLocations(output, record.SessionDir, record.Dir)
		if status = "It is still running."; call.Via == api.ViaMCP {
			status += fmt.Sprintf(" Call run_output with id %d and wait_seconds to wait for it, or run_cancel to end it.", record.ID)
		}
	}
	var lines []string
	var numbers []int
	number := 0
	for line := range strings.Lines(output) {
		if number++; (p.BeforeLine <= 0 || number < p.BeforeLine) && (p.Grep == "" || pattern.MatchString(line[:len(line)-1])) {
			lines, numbers = append(lines, line), append(numbers, number)
		}
	}
	keep := cmp.Or(p.Lines, len(lines))
	if call.Via == api.ViaMCP {
		keep = min(cmp.Or(p.Lines, toolLines), budget/2)
		for i, line := range slices.Backward(lines[max(len(lines)-keep, 0):]) {
			if len(line) > maxLineForTool {
				lines[max(len(lines)-keep, 0)+i] = text.Head(line, maxLineForTool/2) + " […] " + text.Tail(line, maxLineForTool/2)
			}
		}
	}
	for keep = min(keep, len(lines)); ; keep = keep * 9 / 10 {
		first := len(lines) - keep
		if report.Output, report.Note = strings.Join(lines[first:], ""), status; first > 0 && keep > 0 {
			report.Note = strings.TrimSpace(fmt.Sprintf("%s Left out: %s.", status, text.Count(first, "earlier line")))
			if call.Via == api.ViaMCP {
				report.Note += fmt.Sprintf(" Call run_output with id %d and grep, or before_line %d.", record.ID, numbers[first])
			}
		}
		if call.Via != api.ViaMCP || keep == 0 || !oversized(report) {
			return report, nil
		}
	}
}
