package view

import (
	"fmt"

	"thole/internal/api"
)

// shareLogin makes the project's new sessions start with this session's browser login, or stops sharing the login.
func shareLogin(d *dialog) {
	const share, unshare = "Share this login", "Stop sharing"
	s := d.namedSession("Session whose browser login to share")
	buttons, detail := []string{share}, "They get a copy of its cookies and storage, so their agents can act as you on every site where it is logged in."
	if now := invoke(d, s.Host, api.LoginStatus, target(s)); now.Session != "" {
		buttons, detail = append(buttons, unshare), lines(detail, "They now start with the login of "+now.Session+".")
	}
	title := fmt.Sprintf("Start new sessions of %s with the browser login of %s?", projectName(s), s.Name)
	if d.confirm(api.Question{Title: title, Detail: detail}, buttons...) == unshare {
		invoke(d, s.Host, api.LoginUnshare, target(s))
		d.say("New sessions of %s start logged out.", projectName(s))
		return
	}
	invoke(d, s.Host, api.LoginShare, target(s))
	d.say("New sessions of %s start with the login of %s.", projectName(s), s.Name)
}

func resetBrowser(d *dialog) {
	s := d.namedSession("Session whose browser to reset")
	invoke(d, s.Host, api.BrowserReset, target(s))
	d.acknowledge("The browser of %s fakes and emulates nothing.", s.Name)
}
