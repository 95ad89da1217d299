package mcp

import (
	"cmp"
	"fmt"
	"slices"

	"thole/internal/api"
	"thole/internal/text"
)

const (
	// resultLines is how many lines of output task_run returns. outputLines is the default for run_output.
	resultLines, outputLines = 60, 200
	// runLineBytes is the length to which a line of output is shortened.
	runLineBytes = 2000
	maxNeeds     = 30
)

func taskTools() []Tool {
	return []Tool{
		fittedTool("task_list", api.TaskList, Reads, nil, cutTasks,
			"The project's own commands (build, test, lint…) from package.json, Makefile, justfile, Taskfile and the like. Prefer them to guessing one."),
		fittedTool("task_info", api.TaskInfo, Reads, nil, cutTaskDetail, "What a task runs, whether it asks the user first, and its recent runs."),
		fittedTool("task_run", api.TaskRun, Destroys|Reaches, limitRun, cutReport,
			"Run a task where the user can watch it. Answers with the exit code, file:line errors and the end of the output, "+
				"or with the id of a run that goes on."),
		fittedTool("run_list", api.RunList, Reads, nil, cutRuns, "This session's runs, the user's included, newest first."),
		fittedTool("run_output", api.RunOutput, Reads, limitOutput, cutReport, "A run's status, errors and output."),
		fittedTool("run_cancel", api.RunCancel, Destroys, nil, cutRun, "End a run and all its processes."),
	}
}

func limitRun(p *api.TaskRunParams) { p.Lines = resultLines }

func limitOutput(p *api.RunOutputParams) { p.Lines = min(cmp.Or(p.Lines, outputLines), maxLines) }

func cutTasks(_ api.TaskListParams, all api.Tasks, room int) api.Tasks {
	kept := api.Tasks{Tasks: leading(all.Tasks, room), Problems: leading(all.Problems, room/4)}
	if left := len(all.Tasks) - len(kept.Tasks); left > 0 {
		kept.Omitted = fmt.Sprintf("%d of %d tasks; pass a query to find them.", left, len(all.Tasks))
	}
	if left := len(all.Problems) - len(kept.Problems); left > 0 {
		kept.Omitted = sentences(kept.Omitted, text.Count(left, "more problem")+"; `thole task list` has them all.")
	}
	return kept
}

func cutTaskDetail(_ api.TaskParams, d api.TaskDetail, room int) api.TaskDetail {
	d.Command, d.Script = text.Shorten(d.Command, room/10), text.Shorten(d.Script, room*3/10)
	d.Parameters, d.Unrunnable = text.Shorten(d.Parameters, room/10), text.Shorten(d.Unrunnable, 300)
	d.Runs = leading(briefRuns(d.Runs), room/2)
	if kept := leading(d.Needs[:min(len(d.Needs), maxNeeds)], room/2); len(kept) < len(d.Needs) {
		d.Needs = append(slices.Clip(kept), fmt.Sprintf("… and %d more", len(d.Needs)-len(kept)))
	}
	return d
}

// cutRuns keeps at least one run, so that paging always advances.
func cutRuns(_ api.RunListParams, page api.Runs, room int) api.Runs {
	page.Runs = briefRuns(page.Runs)
	if count := max(len(leading(page.Runs, room)), 1); count < len(page.Runs) {
		page.Runs, page.Next = page.Runs[:count], page.Runs[count-1].ID
	}
	return page
}

func cutRun(_ api.RunParams, r api.Run, _ int) api.Run { return briefRun(r) }

// cutReport keeps the end of the output.
func cutReport[P any](_ P, r api.RunReport, room int) api.RunReport {
	var count int
	r.Run, r.Errors = briefRun(r.Run), leading(r.Errors, api.MaxAnswer*2/3)
	r.Output, count = keepLines(r.Output, room, runLineBytes, true)
	dropped := len(r.LineNumbers) - count
	if r.Status == api.RunRunning {
		r.Note = fmt.Sprintf("It is still running. Call run_output with id %d and wait_seconds to wait for it, or run_cancel to end it.", r.ID)
	} else if count > 0 {
		r.Note = ""
	}
	if left := r.Earlier + dropped; left > 0 {
		r.Note = sentences(r.Note, fmt.Sprintf("Left out: %s. Call run_output with id %d and grep, or before_line %d.",
			text.Count(left, "earlier line"), r.ID, r.LineNumbers[dropped]))
	}
	return r
}

// briefRun leaves out what an agent knows already, and shortens the fields that may be long.
func briefRun(r api.Run) api.Run {
	r.SessionID, r.Session = 0, ""
	r.Command, r.Reason, r.Commit = text.Shorten(r.Command, 300), text.Shorten(r.Reason, 400), text.Head(r.Commit, 12)
	if r.Dir == r.SessionDir {
		r.Dir = ""
	}
	return r
}

func briefRuns(runs []api.Run) []api.Run {
	brief := make([]api.Run, len(runs))
	for i, r := range runs {
		brief[i] = briefRun(r)
	}
	return brief
}
