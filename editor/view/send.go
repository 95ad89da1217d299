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

func send(kind api.TellKind) func(*dialog) {
	return func(d *dialog) { d.tell(kind, d.Remarks) }
}

// sendPrompt asks for a message, and submits it once the session's agent is ready.
func sendPrompt(d *dialog) {
	s := d.session("Session whose agent gets it")
	prompt := d.input(api.Question{Title: "Message for the agent in " + nameOf(s), Example: "What should it do?"}, func(line string) error {
		return when(line == "", errors.New("type a message, or cancel"))
	})
	d.Stay = true
	d.followMessage(s, invoke(d, s.Host, api.AgentTell, api.TellParams{Target: target(s), Kind: api.TellPrompt, Remarks: []api.Remark{{Text: prompt}}}))
}

func sendProblems(d *dialog) {
	if len(d.Remarks) != 1 {
		stop(api.Errorf(api.CodeUsage, "remarks must name the one file whose problems to send"))
	}
	remarks := problemRemarks(d.Remarks[0], d.Diagnostics)
	if len(remarks) == 0 && d.Remarks[0].StartLine > 0 {
		d.quit("These lines have no problems.")
	} else if len(remarks) == 0 {
		d.quit("This file has no problems.")
	}
	d.tell(api.TellDiagnostics, remarks)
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

// tell types a message to an agent, and goes to the agent's pane so that the user can finish the sentence.
func (d *dialog) tell(kind api.TellKind, remarks []api.Remark) {
	s := d.recipient(remarks)
	d.followMessage(s, invoke(d, s.Host, api.AgentTell, api.TellParams{Target: target(s), Kind: kind, Remarks: remarks}))
}

// recipient returns the session whose agent gets a message: the one that the action was run on, else the one that
// holds the file. For a file outside every session and the window's folders, the user picks one.
func (d *dialog) recipient(remarks []api.Remark) api.Session {
	const title = "Session whose agent gets it"
	if d.Subject.Session != 0 || len(remarks) == 0 || remarks[0].Path == "" {
		return d.session(title)
	}
	file := api.Subject{Path: remarks[0].Path}
	_, held := d.w.locate(d.ctx, d.w.snapshot(), file)
	if held || slices.ContainsFunc(d.Folders, func(folder string) bool { return paths.Within(folder, file.Path) }) {
		return d.sessionOf(file)
	}
	s := d.session(title)
	if s.Host != "" {
		stop(errors.New("this file is on this machine, and that session's agents are on " + s.Host))
	}
	return s
}

// followMessage goes to the agent that got a message. A message that no agent could take goes to the clipboard.
// While a message waits, the keyboard stays where it is, since the user's next Enter could answer a question.
func (d *dialog) followMessage(s api.Session, told api.Told) {
	switch {
	case told.Pane == 0:
		d.do(api.Step{Copy: told.Text})
		d.say("Copied to the clipboard, as no agent in a pane of %s can take it now.", nameOf(s))
	case told.Message != 0:
		subject := subjectOf(s)
		subject.Message = told.Message
		d.notify(api.Notice{
			Text:   fmt.Sprintf("The message waits in %s: %s.", nameOf(s), told.Waits.Explain()),
			Offers: []api.Offer{{Label: "Edit", Action: api.ActEditMessage, Subject: subject}, {Label: "Remove", Action: api.ActRemoveMessage, Subject: subject}},
		})
	case d.Stay:
		d.acknowledge("Typed to the agent: %s", told.Text)
	default:
		d.showPane(s, told.Pane, false)
	}
}
