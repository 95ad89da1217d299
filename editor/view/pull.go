package view

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"thole/internal/api"
)

// markPull gives a worktree's row the actions that land its work, and a child for its pull request.
func markPull(row *api.Row, s api.SessionOverview) {
	if s.Kind == api.KindWorktree {
		row.Actions = slices.Concat(row.Actions, landActions)
	}
	pull := s.Pull
	if pull == nil {
		return
	}
	child := api.Row{
		ID: rowID("pull", s.Host, s.ID), Label: pull.Summary(), Description: pull.Title, Icon: api.IconWorktree, Subject: subjectOf(s.Session),
		Tooltip: lines(pull.Title, pull.URL), Open: api.ActShowPull, Actions: []api.ActionID{api.ActShowPull, api.ActPullFeedback},
	}
	word, tone := fmt.Sprint("#", pull.Number), api.ToneDim
	switch {
	case pull.State == api.PullStateMerged:
		word, row.Collapsed = word+" merged", false
		child.Description, child.Open = "close the session", api.ActCloseSession
	case !pull.Active():
		word += " closed"
	case pull.Failed > 0:
		word, tone, child.Tone, row.Collapsed = word+" failed", api.ToneFailed, api.ToneFailed, false
	case pull.Pending > 0:
		word, tone = word+" running", api.ToneBusy
	case pull.Passed > 0:
		word += " passed"
	}
	if pull.Error != "" {
		child.Status, child.Tooltip = spans("out of date", api.ToneDim), lines(child.Tooltip, pull.Error)
	}
	row.Status = slices.Concat(row.Status, spans(when(len(row.Status) > 0, " ")+word, tone))
	row.Tooltip = lines(row.Tooltip, "Pull request "+pull.Summary())
	row.Children = append(row.Children, child)
}

func openPull(d *dialog) {
	s := d.namedSession("Session to open a pull request for")
	d.progress("Checking %s", nameOf(s))
	// Ignore an error, because the preview only fills in the confirmation. Work that cannot land here can still be
	// pushed, and a failed push reports its own error.
	preview, _ := call(d.ctx, d.w, s.Host, api.SessionLandPreview, api.LandParams{Target: target(s)})
	var subjects []string
	for _, commit := range preview.Commits {
		subjects = append(subjects, commit.Subject)
	}
	d.confirm(api.Question{
		Title:  fmt.Sprintf("Push %s and open a pull request?", nameOf(s)),
		Detail: lines(bullets("Commits:", subjects), bullets("To be committed:", preview.Uncommitted), bullets("Secret files, left out:", preview.Secrets)),
	}, "Push")
	params := api.PullOpenParams{Target: target(s), Message: d.messageForWork(s, preview)}
	d.progress("Pushing %s", nameOf(s))
	opened := invoke(d, s.Host, api.PullOpen, params)
	d.notify(api.Notice{Text: opened.Message, Warning: opened.Pull == nil})
}

func showPull(d *dialog) {
	s := d.namedSession("Session whose pull request to show")
	d.progress("Asking about the pull request of %s", nameOf(s))
	pull := invoke(d, s.Host, api.PullStatus, target(s))
	offer := api.Offer{Label: "Send feedback to the agent", Action: api.ActPullFeedback, Subject: subjectOf(s)}
	if !pull.Active() {
		offer.Label, offer.Action = "Close the session", api.ActCloseSession
	}
	d.notify(api.Notice{Text: lines(pull.Summary(), pull.URL), Offers: []api.Offer{offer}})
}

func sendPullFeedback(d *dialog) {
	s := d.namedSession("Session whose agent gets the feedback")
	d.progress("Reading the pull request of %s", nameOf(s))
	d.followMessage(s, invoke(d, s.Host, api.PullFeedback, target(s)))
}

// startFromForge returns the action that starts a session from an issue, or else from a pull request.
func startFromForge(issue bool) func(*dialog) {
	return func(d *dialog) {
		var params api.PullStartParams
		noun, number := "pull request", &params.PR
		if issue {
			noun, number = "issue", &params.Issue
		}
		read := func(line string) (err error) {
			*number, err = strconv.Atoi(strings.TrimPrefix(line, "#"))
			if err != nil || *number < 1 {
				return errors.New("write its number, such as 12")
			}
			return nil
		}
		if read(d.arg(0)) != nil {
			d.input(api.Question{Title: "Number of the " + noun, Value: d.arg(0), Example: "12"}, read)
		}
		machines := d.machines()
		if d.hasProject() {
			machines = []string{d.Subject.Host}
		}
		agent, host := d.agent(agentChoice{title: "Agent to start in it", machines: machines, optional: true})
		from := d.project("Project of the "+noun, []string{host})
		d.offerTrust(from, false)
		d.Args = nil // Keep a later step from taking the number as its argument.
		params.NewSessionParams = api.NewSessionParams{Target: target(from), Name: params.DefaultName(), Launch: d.launch(agent)}
		d.progress("Making %s", params.Name)
		made := invoke(d, host, api.PullStart, params)
		defer d.reportNotes(made) // The notes matter even if the session cannot be shown.
		if pane := cmp.Or(made.AgentPane, made.SetupPane); pane != 0 {
			d.showPane(made.Session, pane, true)
		} else {
			d.showSession(made.Session, true)
		}
	}
}
