package view

import (
	"fmt"
	"strings"

	"thole/internal/api"
)

const distrustButton = "Stop trusting"

// trustProject shows the steps that trust would accept. If they change before the answer, trust is not given.
// For a project that is trusted already, it also offers to end the trust.
func trustProject(d *dialog) error {
	s, err := d.project("Project to trust", d.machines())
	if err != nil {
		return err
	}
	params := api.TrustParams{Project: s.Dir, Trusted: true}
	params.Accept, err = call(d.ctx, d.w, s.Host, api.TrustSteps, params)
	if err != nil {
		return err
	}
	buttons := []string{"Trust"}
	for _, p := range d.w.snapshot().overview.Projects {
		if p.Trusted && p.Host == s.Host && p.Project == s.Project {
			buttons = append(buttons, distrustButton)
		}
	}
	button, err := d.confirm(trustQuestion(s, params.Accept), buttons...)
	if err != nil {
		return err
	}
	if button == distrustButton {
		return d.distrust(s)
	}
	if _, err := call(d.ctx, d.w, s.Host, api.TrustSet, params); err != nil {
		return err
	}
	d.notify(api.Notice{Text: projectName(s) + " is trusted.", Brief: true})
	return nil
}

func projectName(s api.Session) string { return api.OnHost(s.Host, s.Project.Name) }

func trustQuestion(s api.Session, steps []string) api.Question {
	return api.Question{
		Title: fmt.Sprintf("Trust %s?", projectName(s)),
		Detail: lines(
			fmt.Sprintf("Agents may then run the tasks and servers of %s and its worktrees. Risky tasks still ask each time.", s.Project.Dir),
			bullets("A new session takes these steps without asking:", steps),
		),
	}
}

func distrustProject(d *dialog) error {
	s, err := d.project("Project to stop trusting", d.machines())
	if err != nil {
		return err
	}
	return d.distrust(s)
}

func (d *dialog) distrust(s api.Session) error {
	if _, err := call(d.ctx, d.w, s.Host, api.TrustSet, api.TrustParams{Project: s.Dir}); err != nil {
		return err
	}
	d.say("%s is no longer trusted.", projectName(s))
	return nil
}

func revokeConsent(d *dialog) error {
	s, err := d.project("Project whose consent to see", d.machines())
	if err != nil {
		return err
	}
	consents, err := call(d.ctx, d.w, s.Host, api.ConsentList, target(s))
	if err != nil {
		return err
	}
	scope, err := pick(d, picker{
		topic: "consent", title: "Consent to revoke in all sessions of " + projectName(s),
		empty: fmt.Sprintf("Agents in %s have no consent, so they ask first.", projectName(s)),
	}, consentOptions(consents))
	if err != nil {
		return err
	}
	if _, err := call(d.ctx, d.w, s.Host, api.ConsentRevoke, api.ConsentParams{Target: target(s), Scope: scope}); err != nil {
		return err
	}
	d.say("Agents in %s must ask again to %s.", projectName(s), scope.Allows())
	return nil
}

// consentOptions has one option for each scope, which says where the scope holds.
func consentOptions(consents []api.Consent) []option[api.Scope] {
	var scopes []api.Scope
	holders := map[api.Scope][]string{}
	for _, c := range consents {
		if holders[c.Scope] == nil {
			scopes = append(scopes, c.Scope)
		}
		holder := "always"
		if c.Session != "" {
			holder = "in " + c.Session
		}
		holders[c.Scope] = append(holders[c.Scope], holder)
	}
	var options []option[api.Scope]
	for _, scope := range scopes {
		row := api.Row{Label: string(scope), Description: strings.Join(holders[scope], ", "), Tooltip: "May " + scope.Allows(), Icon: api.IconRequest}
		options = append(options, option[api.Scope]{row, scope})
	}
	return options
}
