package view

import (
	"errors"
	"fmt"
	"strings"

	"thole/internal/api"
)

const (
	landButton     = "Land"
	squashButton   = "Squash and land"
	landKeepButton = "Land and keep the session"
	resolveButton  = "Open the conflict"
	handOverButton = "Hand it to the agent"
)

// landActions are the further actions of a worktree's row.
var landActions = []api.ActionID{api.ActSync, api.ActLand, api.ActOpenPull}

func syncSession(d *dialog) {
	s := d.namedSession("Session to sync")
	d.progress("Syncing %s", nameOf(s))
	synced := invoke(d, s.Host, api.SessionSync, api.SyncParams{Target: target(s)})
	if synced.Outcome == api.OutcomeConflict {
		d.offerConflict(s, synced.With, synced.Conflicts)
		return
	}
	d.showSynced(s, synced)
}

// offerConflict reports a conflict before any file has changed. The user chooses between resolving the conflict and
// handing it to the agent.
func (d *dialog) offerConflict(s api.Session, with string, files []string) {
	question := api.Question{Title: fmt.Sprintf("%s conflicts with %s", nameOf(s), with), Detail: bullets("Nothing has changed. The conflict is in:", files)}
	if d.confirm(question, resolveButton, handOverButton) == handOverButton {
		d.followMessage(s, invoke(d, s.Host, api.SessionLandHandOver, api.HandOverParams{Target: target(s), Conflicts: files}))
		return
	}
	d.progress("Syncing %s", nameOf(s))
	d.showSynced(s, invoke(d, s.Host, api.SessionSync, api.SyncParams{Target: target(s), Stop: true}))
}

// showSynced reports a sync, and opens the first file that has a conflict.
func (d *dialog) showSynced(s api.Session, synced api.Synced) {
	defer d.say("%s", synced.Message) // The message says how to continue, so show it even if the file cannot be opened.
	if len(synced.Conflicts) > 0 {
		d.Subject = subjectOf(s)
		d.Subject.File = synced.Conflicts[0]
		openChange(d)
	}
}

// commitMessage asks for a message that is not blank.
func (d *dialog) commitMessage(title, suggestion string) string {
	return d.input(api.Question{Title: title, Value: suggestion, Example: "Fix the login form"}, func(line string) error {
		if line == "" {
			return errors.New("a commit needs a message")
		}
		return nil
	})
}

// messageForWork asks for the message of the uncommitted work, if there is any.
func (d *dialog) messageForWork(s api.Session, preview api.LandPreview) string {
	if len(preview.Uncommitted) == 0 {
		return ""
	}
	return d.commitMessage("Message for the uncommitted work of "+nameOf(s), "")
}

// landSession shows what would land, and lands exactly that.
func landSession(d *dialog) {
	s := d.namedSession("Session to land")
	d.progress("Checking %s", nameOf(s))
	params := api.LandParams{Target: target(s)}
	preview := invoke(d, s.Host, api.SessionLandPreview, params)
	buttons := []string{landButton, landKeepButton}
	if len(preview.Commits)+min(len(preview.Uncommitted), 1) > 1 {
		buttons = append(buttons, squashButton)
	}
	choice := d.confirm(api.Question{Title: fmt.Sprintf("Land %s in %s?", nameOf(s), preview.Into), Detail: preview.Summary}, buttons...)
	params.Keep, params.Squash, params.Fingerprint = choice == landKeepButton, choice == squashButton, preview.Fingerprint
	if params.Squash {
		params.Message = d.commitMessage("Message of the one commit", preview.Commits[0].Subject)
	} else {
		params.Message = d.messageForWork(s, preview)
	}
	d.progress("Landing %s%s", nameOf(s), when(len(preview.Checks) > 0, ", after "+strings.Join(preview.Checks, " and ")))
	landing := invoke(d, s.Host, api.SessionLand, params)
	switch {
	case landing.Outcome == api.OutcomeConflict:
		d.offerConflict(s, landing.Into, landing.Conflicts)
	case landing.FailedRun != nil:
		// A check may take minutes, so its failure is a notice, which does not take the keyboard.
		run := subjectOf(s)
		run.Run = landing.FailedRun.ID
		d.notify(api.Notice{Text: lines(landing.Message, `"Send failed check to agent" hands it over.`), Warning: true, Offers: []api.Offer{
			{Label: "Send to the agent", Action: api.ActSendFailedCheck, Subject: run}, {Label: "Show output", Action: api.ActShowRun, Subject: run},
		}})
	default:
		d.say("%s", landing.Message)
	}
}

func sendFailedCheck(d *dialog) {
	host, run := d.run("Failed check to send", "No run has failed.", canDiagnose)
	s := d.sessionOf(api.Subject{Host: host, Session: run.SessionID})
	d.followMessage(s, invoke(d, host, api.SessionLandHandOver, api.HandOverParams{Target: target(s), Run: run.ID}))
}
