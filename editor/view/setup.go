package view

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"thole/internal/api"
	"thole/internal/text"
)

const (
	trustButton  = "Trust"
	notNowButton = "Not now"
)

// markSetup shows on a session's row that its setup has failed or was skipped. It adds a child row that shows the
// failure or runs the setup.
func markSetup(row *api.Row, s api.Session) {
	child := api.Row{ID: rowID("setup", s.Host, s.ID), Icon: api.IconSetup, Subject: subjectOf(s), Actions: []api.ActionID{api.ActSetUp}}
	switch s.Setup {
	case api.SetupFailed:
		row.Status, row.Collapsed = spans("setup failed", api.ToneFailed), false
		child.Label, child.Tone, child.Open = "Show why the setup failed", api.ToneFailed, api.ActSetupLog
	case api.SetupSkipped:
		row.Description = join(row.Description, "not set up")
		child.Label, child.Open = "Run the setup", api.ActSetUp
	default:
		return
	}
	row.Actions = append(slices.Clone(row.Actions), api.ActSetUp)
	row.Children = append(row.Children, child)
}

// trusts reports whether a session's project is known to be trusted.
func (d *dialog) trusts(s api.Session) bool {
	return slices.ContainsFunc(d.w.snapshot().overview.Projects, func(p api.ProjectOverview) bool {
		return p.Trusted && p.Host == s.Host && p.Project == s.Project
	})
}

// offerTrust asks whether to trust a project, because an untrusted project's sessions are not set up. If the setup only
// copies files, it asks only if evenToCopy is set.
func (d *dialog) offerTrust(s api.Session, evenToCopy bool) {
	if d.trusts(s) {
		return
	}
	params := api.TrustParams{Project: s.Dir, Trusted: true}
	params.Accept = invoke(d, s.Host, api.TrustSteps, params)
	if !evenToCopy && !slices.ContainsFunc(params.Accept, func(step string) bool { return !strings.HasPrefix(step, "copy ") }) {
		return
	}
	buttons := []string{trustButton}
	if !evenToCopy {
		buttons = append(buttons, notNowButton)
	}
	if d.confirm(trustQuestion(s, params.Accept), buttons...) == trustButton {
		invoke(d, s.Host, api.TrustSet, params)
	}
}

// reportNotes shows the notes of a new session. It replaces the note that tells the user to run a command for trust
// with a notice that has a button.
func (d *dialog) reportNotes(made api.NewSession) {
	if !made.Untrusted {
		d.warn(made.Notes...)
		return
	}
	d.warn(slices.DeleteFunc(slices.Clone(made.Notes), func(note string) bool { return strings.HasPrefix(note, api.NotSetUp) })...)
	d.notify(api.Notice{
		Text: nameOf(made.Session) + " is not set up, because " + projectName(made.Session) + " is not trusted. Run the session's setup to trust it.", Warning: true,
		Offers: []api.Offer{{Label: "Trust and set up", Action: api.ActSetUp, Subject: subjectOf(made.Session)}},
	})
}

func setUpSession(d *dialog) {
	s := d.namedSession("Session to set up")
	d.offerTrust(s, true)
	d.progress("Setting up %s", nameOf(s))
	made := invoke(d, s.Host, api.SessionSetup, api.SetupParams{Target: target(s)})
	defer d.warn(made.Notes...) // The notes matter even if the pane cannot be shown.
	if made.SetupPane == 0 {
		d.acknowledge("%s is set up.", nameOf(s))
		return
	}
	d.showPane(s, made.SetupPane, false)
}

func showSetupLog(d *dialog) {
	s := d.session("Session whose setup failed")
	subject := subjectOf(s)
	subject.Setup = true
	d.do(api.Step{ShowPage: &api.PageToShow{ID: rowID("setup", s.Host, s.ID), Title: text.Line("setup of " + nameOf(s)), Subject: subject}})
	d.notify(api.Notice{
		Text:   "Mend the cause, then run the setup of " + nameOf(s) + " again.",
		Offers: []api.Offer{{Label: "Run setup again", Action: api.ActSetUp, Subject: subjectOf(s)}},
	})
}

func sendSetupLog(ctx context.Context, w *window, subject api.Subject, send func(api.PageChunk) error) error {
	s, _ := w.snapshot().session(subject.Host, subject.Session)
	log, err := call(ctx, w, subject.Host, api.SessionSetupLog, api.Target{Session: s.Dir, SessionID: subject.Session})
	if err != nil {
		return err
	}
	return send(api.PageChunk{Append: lines(log.Output, "The setup "+cmp.Or(log.Reason, "has not failed")+".") + "\n"})
}
