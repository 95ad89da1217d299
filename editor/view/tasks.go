package view

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"

	"thole/internal/api"
	"thole/internal/text"
)

const (
	// quickRunSeconds is how long a task may run without a pane being opened for it.
	quickRunSeconds = 1.0
	// longestWaitSeconds is the longest that one call waits for a run to end.
	longestWaitSeconds = 120
)

// runTask shows the output of a task that ends at once. For a slower task it shows the pane, where the task can
// ask for input, and then a notice when the task has ended.
func runTask(d *dialog) {
	s := d.session("Session to run a task in")
	name := d.task(s)
	d.do(api.Step{Select: &s})
	d.progress("Running %s", name)
	run := invoke(d, s.Host, api.TaskRun, api.TaskRunParams{Target: target(s), Name: name, Args: d.argsFrom(1), WaitSeconds: new(quickRunSeconds)})
	slow := run.Status == api.RunRunning
	if slow {
		d.showPane(s, run.Pane, false)
	} else {
		d.showRunPage(s.Host, run.Run)
	}
	for run.Status == api.RunRunning {
		run = invoke(d, s.Host, api.RunOutput, api.RunOutputParams{ID: run.ID, Lines: 1, WaitSeconds: longestWaitSeconds})
	}
	d.listErrors(s.Host, run, false)
	errors := when(len(run.Errors) > 0, ", with "+text.Count(len(run.Errors), "error"))
	d.notify(api.Notice{
		Text: fmt.Sprintf("%s %s%s.", run.Task, run.Status, errors), Warning: run.Status == api.RunFailed, Brief: !slow,
		Offers: when(slow, []api.Offer{{Label: "Show output", Action: api.ActShowRun, Subject: api.Subject{Host: s.Host, Run: run.ID}}}),
	})
}

// task returns the task that the user named or picks.
func (d *dialog) task(s api.Session) string {
	if d.arg(0) != "" {
		return d.arg(0)
	}
	list := invoke(d, s.Host, api.TaskList, api.TaskListParams{Target: target(s)})
	for _, problem := range list.Problems {
		d.warn(problem.String())
	}
	empty := nameOf(s) + " has no tasks. They come from package.json, Makefile, justfile, Taskfile, tasks.json and thole.toml."
	return pick(d, picker{topic: "task", title: "Task to run in " + nameOf(s), empty: empty}, optionsFor(list.Tasks, func(task api.Task) api.Row {
		return api.Row{Label: task.Name, Description: task.Source, Tooltip: task.Description}
	})).Name
}

// run returns the run that the user named, ran the action on, or picks among those that fit.
func (d *dialog) run(title, empty string, fits func(api.Run) bool) (host string, _ api.RunReport) {
	host, id := d.Subject.Host, d.Subject.Run
	if d.arg(0) != "" {
		named, number := d.numberArg("run")
		host, id = cmp.Or(named, host), api.RunID(number)
	}
	if id == 0 {
		s := d.currentSession("Session of the run")
		page := invoke(d, s.Host, api.RunList, api.RunListParams{Target: target(s), Limit: d.w.snapshot().runLimit})
		options := optionsFor(slices.DeleteFunc(page.Runs, func(run api.Run) bool { return !fits(run) }), func(run api.Run) api.Row {
			row := runRow(s.Host, run, d.w.now())
			row.Description = join(row.Description, cmp.Or(run.Agent, "You")+" in "+run.Session)
			return withoutTooltip(row)
		})
		host, id = s.Host, pick(d, picker{topic: "run", title: title, empty: empty}, options).ID
	}
	return host, invoke(d, host, api.RunOutput, api.RunOutputParams{ID: id, Lines: 1})
}

func showRun(d *dialog) {
	host, run := d.run("Run to show", "No task has been run yet.", func(api.Run) bool { return true })
	d.showRunPage(host, run.Run)
	d.listErrors(host, run, false)
}

func (d *dialog) showRunPage(host string, run api.Run) {
	row := runRow(host, run, d.w.now())
	d.do(api.Step{ShowPage: &api.PageToShow{ID: row.ID, Title: text.Line(run.Task + ", " + row.ID), Subject: row.Subject}})
}

func showRunErrors(d *dialog) {
	host, run := d.run("Run whose errors to list", "No run has failed.", canDiagnose)
	if len(run.Errors) == 0 {
		d.quit("No error with a file and a line was found in its output.")
	}
	d.listErrors(host, run, true)
}

// listErrors puts a run's errors in the editor's list. Another host's paths mean nothing here, so they stay text.
func (d *dialog) listErrors(host string, run api.RunReport, reveal bool) {
	s, _ := d.w.snapshot().session(host, run.SessionID)
	list := api.ErrorsToShow{Title: text.Line(run.Task + ", " + rowID("run", host, run.ID)), Run: run.Run, Errors: []api.Location{}, Reveal: reveal}
	for _, at := range run.Errors {
		if host != "" {
			at = api.Location{Message: api.OnHost(host, at.String())}
		} else if !filepath.IsAbs(at.File) {
			at.File = filepath.Join(cmp.Or(s.Dir, run.Dir), at.File)
		}
		at.Message = text.Line(at.Message)
		list.Errors = append(list.Errors, at)
	}
	d.do(api.Step{ShowErrors: &list})
}

func diagnoseRun(d *dialog) {
	host, run := d.run("Run to diagnose", "No run has failed.", canDiagnose)
	diagnosis := invoke(d, host, api.RunDiagnose, api.RunParams{ID: run.ID})
	s, open := d.w.snapshot().session(host, run.SessionID)
	if !open {
		s.Session = api.Session{Host: host, ID: run.SessionID, Name: run.Session}
	}
	d.followMessage(s.Session, api.Told{Pane: diagnosis.Pane, Text: diagnosis.Prompt, Message: diagnosis.Message, Waits: diagnosis.Waits})
}

func cancelRun(d *dialog) {
	host, run := d.run("Run to cancel", "No task is running.", func(r api.Run) bool { return r.Status == api.RunRunning })
	invoke(d, host, api.RunCancel, api.RunParams{ID: run.ID})
}

func showOlderRuns(d *dialog) { d.w.update(func(s *state) { s.runLimit = min(2*s.runLimit, maxRuns) }) }
