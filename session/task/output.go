package task

import (
	"context"
	"fmt"
	"strings"

	"thole/internal/api"
	"thole/internal/output"
	"thole/internal/secret"
	"thole/internal/text"
	"thole/session/task/history"
)

// Output is [api.RunOutput].
func (ts *Tasks) Output(ctx context.Context, call api.Call, p api.RunOutputParams) (api.RunReport, error) {
	r, record, err := ts.find(ctx, call, p.ID)
	if err != nil {
		return api.RunReport{}, err
	}
	if p.Lines < 0 {
		return api.RunReport{}, api.Errorf(api.CodeUsage, "lines cannot be negative")
	}
	grep, err := output.Pattern(p.Grep, false)
	if err != nil {
		return api.RunReport{}, err
	}
	q := output.Query{Lines: p.Lines, Grep: grep}
	if p.Follow {
		return ts.followOutput(ctx, call, r, record, q)
	}
	if r != nil && p.WaitSeconds > 0 {
		if err := r.await(ctx, call, waitOf(p.WaitSeconds)); err != nil {
			return api.RunReport{}, err
		}
	}
	if r != nil {
		record = r.record()
	}
	return ts.report(ctx, record, q, p.BeforeLine)
}

// report returns a run with the output that q selects. If beforeLine is positive, only earlier lines count.
func (ts *Tasks) report(ctx context.Context, record history.Record, q output.Query, beforeLine int) (api.RunReport, error) {
	printed, err := output.ReadAll(ts.history.Path(record.ID))
	if err != nil {
		return api.RunReport{}, fmt.Errorf("reading the output of run %d: %w", record.ID, err)
	}
	record, printed = maskRecord(secret.From(ctx), record, printed)
	report := api.RunReport{Run: record.Run, Errors: record.Errors}
	if record.Pruned {
		report.Note = "Its output has been pruned."
	} else if record.Status == api.RunRunning {
		report.Errors, report.Note = findLocations(printed, record.SessionDir, record.Dir), "It is still running."
	}
	if beforeLine > 0 {
		printed = firstLines(printed, beforeLine-1)
	}
	page, err := output.OfText(printed).Page(q, nil)
	report.Output = page.Text
	number, counted := 1, int64(0)
	for _, position := range page.Positions {
		number += strings.Count(printed[counted:position], "\n")
		counted = position
		report.LineNumbers = append(report.LineNumbers, number)
	}
	if page.More {
		for line := range strings.Lines(printed[:page.Positions[0]]) {
			if q.Matches(line) {
				report.Earlier++
			}
		}
		report.Note = strings.TrimSpace(fmt.Sprintf("%s Left out: %s.", report.Note, text.Count(report.Earlier, "earlier line")))
	}
	return report, err
}

func firstLines(s string, count int) string {
	end := 0
	for ; count > 0 && end < len(s); count-- {
		end += strings.IndexByte(s[end:], '\n') + 1 // Plain output always ends with a newline.
	}
	return s[:end]
}

// followOutput streams the lines that q selects, and then new ones until the run ends. r is nil if it has ended.
func (ts *Tasks) followOutput(ctx context.Context, call api.Call, r *run, record history.Record, q output.Query) (api.RunReport, error) {
	transcript := output.Transcribe(ts.history.Path(record.ID))
	snapshot := func() (output.Snapshot, error) {
		var changed <-chan struct{}
		if r != nil {
			changed = r.changed.Next()
			record = r.record()
		}
		if record.Status != api.RunRunning {
			changed = nil
		}
		return transcript.Snapshot(changed, cutOff(record.Run))
	}
	err := output.Follow(ctx, snapshot, q, func(_ output.Snapshot, page output.Page) error {
		return call.Stream(api.RunReport{Run: record.Run, Output: page.Text, Unfinished: page.Unfinished})
	})
	if err != nil {
		return api.RunReport{}, err
	}
	return ts.report(ctx, record, output.Query{}, 1) // This asks for the lines before line 1, so the report has no output.
}
