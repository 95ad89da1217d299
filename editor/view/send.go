package view

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"thole/internal/api"
	"thole/internal/paths"
	"thole/internal/text"
)

const (
	// maxProblems is the most problems in one message. An agent can ask for the rest.
	maxProblems      = 20
	maxProblemLength = 300
	// warningSeverity is LSP's number for a warning. Only an error's is lower.
	warningSeverity = 2
)

func send(kind api.TellKind) func(*dialog) error {
	return func(d *dialog) error { return d.tell(kind, d.Remarks) }
}

func sendProblems(d *dialog) error {
	if len(d.Remarks) != 1 {
		return api.Errorf(api.CodeUsage, "remarks must name the one file whose problems to send")
	}
	remarks := problemRemarks(d.Remarks[0], d.Diagnostics)
	if len(remarks) == 0 && d.Remarks[0].StartLine > 0 {
		return d.quit("These lines have no problems.")
	}
	if len(remarks) == 0 {
		return d.quit("This file has no problems.")
	}
	return d.tell(api.TellDiagnostics, remarks)
}

// problemRemarks returns the problems within a place, the gravest first. Hints and information are sent
// only if the place has no error or warning.
func problemRemarks(place api.Remark, all []api.FileProblem) []api.Remark {
	problems := slices.DeleteFunc(slices.Clone(all), func(p api.FileProblem) bool {
		return place.StartLine > 0 && (p.StartLine > place.EndLine || p.EndLine < place.StartLine)
	})
	slices.SortStableFunc(problems, func(a, b api.FileProblem) int { return cmp.Or(a.Severity-b.Severity, a.StartLine-b.StartLine) })
	if firstHint := slices.IndexFunc(problems, func(p api.FileProblem) bool { return p.Severity > warningSeverity }); firstHint > 0 {
		problems = problems[:firstHint]
	}
	var remarks []api.Remark
	for i, p := range problems {
		if i == maxProblems {
			return append(remarks, api.Remark{Path: place.Path, Text: fmt.Sprintf("and %d more", len(problems)-i)})
		}
		remarks = append(remarks, api.Remark{
			Path: place.Path, Base: place.Base, StartLine: p.StartLine, EndLine: p.EndLine, Text: text.Shorten(p.Message, maxProblemLength),
		})
	}
	return remarks
}

// tell types a message to an agent, and goes there for the user to finish the sentence.
func (d *dialog) tell(kind api.TellKind, remarks []api.Remark) error {
	s, err := d.recipient(remarks)
	if err != nil {
		return err
	}
	told, err := call(d.ctx, d.w, s.Host, api.AgentTell, api.TellParams{Target: target(s), Kind: kind, Remarks: remarks})
	if err != nil {
		return err
	}
	return d.followMessage(s, told)
}

// recipient returns the session whose agent gets a message: the one that the action was run on, else the one that
// holds the file. For a file outside every session and the window's folders, it is the current session.
func (d *dialog) recipient(remarks []api.Remark) (api.Session, error) {
	if d.Subject.Session != 0 || len(remarks) == 0 || remarks[0].Path == "" {
		return d.session("Session whose agent gets it")
	}
	file := api.Subject{Path: remarks[0].Path}
	_, held := d.w.locate(d.ctx, d.w.snapshot(), file)
	if held || slices.ContainsFunc(d.Folders, func(folder string) bool { return paths.Within(folder, file.Path) }) {
		return d.sessionOf(file)
	}
	s, err := d.session("Session whose agent gets it")
	if err == nil && s.Host != "" {
		err = errors.New("this file is on this machine, and that session's agents are on " + s.Host)
	}
	return s, err
}

// followMessage goes to the agent that got a message. A message that no agent could take goes to the clipboard.
func (d *dialog) followMessage(s api.Session, told api.Told) error {
	if told.Pane != 0 {
		return d.showPane(s, told.Pane, false)
	}
	d.do(api.Step{Copy: told.Text})
	d.say("Copied to the clipboard, as no agent in a pane of %s can take it now.", nameOf(s))
	return nil
}
