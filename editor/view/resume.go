package view

import (
	"slices"

	"thole/internal/api"
	"thole/internal/text"
)

// markResumable shows on a session's row that it had agents before a reboot or a close, and adds a row that resumes them.
func markResumable(row *api.Row, s api.Session) {
	if s.Resumable == "" {
		return
	}
	row.Description = join(row.Description, "had "+s.Resumable)
	row.Actions = append(slices.Clone(row.Actions), api.ActResumeSession)
	row.Children = append(row.Children, api.Row{
		ID: rowID("resume", s.Host, s.ID), Label: "Resume " + s.Resumable, Icon: api.IconAgent, Subject: subjectOf(s), Open: api.ActResumeSession,
	})
}

func resumeSession(d *dialog) {
	s := d.namedSession("Session to resume")
	d.progress("Resuming %s", nameOf(s))
	resumed := invoke(d, s.Host, api.SessionResume, target(s))
	defer d.warn(resumed.Failures...) // The failures matter even if a pane cannot be shown.
	if i := slices.IndexFunc(resumed.Panes, func(p api.Pane) bool { return p.Kind == api.PaneAgent }); i >= 0 {
		d.showPane(s, resumed.Panes[i].ID, false)
	}
	if len(resumed.Panes) > 0 {
		d.acknowledge("Started %s in %s.", text.Count(len(resumed.Panes), "pane"), nameOf(s))
	} else if len(resumed.Failures) == 0 {
		d.say("%s has nothing to resume.", nameOf(s))
	}
}
