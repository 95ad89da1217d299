package view

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strconv"

	"thole/internal/api"
	"thole/internal/text"
)

const (
	// quickRunSeconds is how long a task may run without a pane being opened for it.
	quickRunSeconds = 1.0
	// longestWaitSeconds is the longest that one call waits for a run to end.
	longestWaitSeconds = 120
)

// runTask shows the output of a task that ends at once. Any other gets its pane, where it can ask the user
// things, and a notice when it has ended.
func runTask(d *dialog) error {
	s, err := d.session("Session to run a task in")
	if err != nil {
		return err
	}
	name, err := d.task(s)
	if err != nil {
		return err
	}
	d.do(api.Step{Select: &s})
	d.progress("Running %s", name)
	run, err := call(d.ctx, d.w, s.Host, api.TaskRun, api.TaskRunParams{Target: target(s), Name: name, Args: d.argsFrom(1), WaitSeconds: new(quickRunSeconds)})
	if err != nil {
		return err
	}
	if run.Status != api.RunRunning {
		d.showRunPage(s.Host, run.Run)
	} else if err := d.showPane(s, run.Pane, false); err != nil {
		return err
	}
	sawPane := run.Status == api.RunRunning
	for run.Status == api.RunRunning {
		run, err = call(d.ctx, d.w, s.Host, api.RunOutput, api.RunOutputParams{ID: run.ID, Lines: 1, WaitSeconds: longestWaitSeconds})
		if err != nil {
			return err
		}
	}
	d.listErrors(s.Host, run, false)
	errors := when(len(run.Errors) > 0, ", with "+text.Count(len(run.Errors), "error"))
	d.notify(api.Notice{
		Text: fmt.Sprintf("%s %s%s.", run.Task, run.Status, errors), Warning: run.Status == api.RunFailed, Brief: !sawPane,
		Offers: when(sawPane, []api.Offer{{Label: "Show output", Action: api.ActShowRun, Subject: api.Subject{Host: s.Host, Run: run.ID}}}),
	})
	return nil
}

// task returns the task that the user named or picks.
func (d *dialog) task(s api.Session) (string, error) {
	if d.arg(0) != "" {
		return d.arg(0), nil
	}
	list, err := call(d.ctx, d.w, s.Host, api.TaskList, api.TaskListParams{Target: target(s)})
	if err != nil {
		return "", err
	}
	for _, problem := range list.Problems {
		d.warn(problem.String())
	}
	var options []option[string]
	for _, task := range list.Tasks {
		options = append(options, option[string]{api.Row{Label: task.Name, Description: task.Source, Tooltip: task.Description}, task.Name})
	}
	empty := nameOf(s) + " has no tasks. They come from package.json, Makefile, justfile, Taskfile, tasks.json and thole.toml."
	return pick(d, picker{topic: "task", title: "Task to run in " + nameOf(s), empty: empty}, options)
}

// run returns the run that the user named, ran the action on, or picks among those that fit.
func (d *dialog) run(p picker, fits func(api.Run) bool) (host string, _ api.RunReport, err error) {
	subject := d.Subject
	if d.arg(0) != "" {
		named, ref := api.SplitHost(d.arg(0))
		id, err := strconv.ParseInt(ref, 10, 64)
		if err != nil {
			return "", api.RunReport{}, api.Errorf(api.CodeUsage, "there is no run %s", d.arg(0))
		}
		subject = api.Subject{Host: cmp.Or(named, subject.Host), Run: api.RunID(id)}
	}
	if subject.Run == 0 {
		subject, err = d.pickRun(p, fits)
	}
	if err != nil {
		return "", api.RunReport{}, err
	}
	report, err := call(d.ctx, d.w, subject.Host, api.RunOutput, api.RunOutputParams{ID: subject.Run, Lines: 1})
	return subject.Host, report, err
}

func (d *dialog) pickRun(p picker, fits func(api.Run) bool) (api.Subject, error) {
	s, err := d.currentSession("Session of the run")
	if err != nil {
		return api.Subject{}, err
	}
	page, err := call(d.ctx, d.w, s.Host, api.RunList, api.RunListParams{Target: target(s), Limit: d.w.snapshot().runLimit})
	if err != nil {
		return api.Subject{}, err
	}
	var options []option[api.Subject]
	for _, run := range page.Runs {
		if fits(run) {
			row := runRow(s.Host, run, d.w.now())
			row.Description, row.Tooltip = join(row.Description, cmp.Or(run.Agent, "You")+" in "+run.Session), ""
			options = append(options, option[api.Subject]{row, row.Subject})
		}
	}
	p.topic = "run"
	return pick(d, p, options)
}

func anyRun(api.Run) bool { return true }

func showRun(d *dialog) error {
	host, run, err := d.run(picker{title: "Run to show", empty: "No task has been run yet."}, anyRun)
	if err != nil {
		return err
	}
	d.showRunPage(host, run.Run)
	d.listErrors(host, run, false)
	return nil
}

func (d *dialog) showRunPage(host string, run api.Run) {
	row := runRow(host, run, d.w.now())
	d.do(api.Step{ShowPage: &api.PageToShow{ID: row.ID, Title: text.Line(run.Task + ", " + row.ID), Subject: row.Subject}})
}

func showRunErrors(d *dialog) error {
	host, run, err := d.run(picker{title: "Run whose errors to list", empty: "No run has failed."}, canDiagnose)
	if err != nil {
		return err
	}
	if len(run.Errors) == 0 {
		return d.quit("No error with a file and a line was found in its output.")
	}
	d.listErrors(host, run, true)
	return nil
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

func diagnoseRun(d *dialog) error {
	host, run, err := d.run(picker{title: "Run to diagnose", empty: "No run has failed."}, canDiagnose)
	if err != nil {
		return err
	}
	diagnosis, err := call(d.ctx, d.w, host, api.RunDiagnose, api.RunParams{ID: run.ID})
	if err != nil {
		return err
	}
	s, open := d.w.snapshot().session(host, run.SessionID)
	if !open {
		s.Session = api.Session{Host: host, ID: run.SessionID, Name: run.Session}
	}
	return d.followMessage(s.Session, api.Told{Pane: diagnosis.Pane, Text: diagnosis.Prompt})
}

func cancelRun(d *dialog) error {
	host, run, err := d.run(picker{title: "Run to cancel", empty: "No task is running."}, func(r api.Run) bool { return r.Status == api.RunRunning })
	if err != nil {
		return err
	}
	_, err = call(d.ctx, d.w, host, api.RunCancel, api.RunParams{ID: run.ID})
	return err
}

func showOlderRuns(d *dialog) error {
	d.w.update(func(s *state) { s.runLimit = min(2*s.runLimit, maxRuns) })
	return nil
}
