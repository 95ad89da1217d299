package view

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"thole/internal/api"
)

const distrustButton = "Stop trusting"

// trustProject shows the setup steps that would run without asking, and trusts the project if the user agrees. If the
// steps change before the user answers, trust is not given. For a project that is already trusted, it also offers to
// stop trusting it.
func trustProject(d *dialog) {
	s := d.project("Project to trust", d.machines())
	params := api.TrustParams{Project: s.Dir, Trusted: true}
	params.Accept = invoke(d, s.Host, api.TrustSteps, params)
	buttons := []string{trustButton}
	if d.trusts(s) {
		buttons = append(buttons, distrustButton)
	}
	if d.confirm(trustQuestion(s, params.Accept), buttons...) == distrustButton {
		d.distrust(s)
		return
	}
	invoke(d, s.Host, api.TrustSet, params)
	d.acknowledge("%s is trusted.", projectName(s))
}

func trustQuestion(s api.Session, steps []string) api.Question {
	return api.Question{Title: fmt.Sprintf("Trust %s?", projectName(s)), Detail: lines(
		fmt.Sprintf("Agents may then run the tasks and servers of %s and its worktrees. Risky tasks still ask each time.", s.Project.Dir),
		bullets("A new session takes these steps without asking:", steps),
	)}
}

func projectName(s api.Session) string { return api.OnHost(s.Host, s.Project.Name) }

func distrustProject(d *dialog) { d.distrust(d.project("Project to stop trusting", d.machines())) }

func (d *dialog) distrust(s api.Session) {
	invoke(d, s.Host, api.TrustSet, api.TrustParams{Project: s.Dir})
	d.say("%s is no longer trusted.", projectName(s))
}

// revokeConsent has the user pick a scope to revoke. Each option says whether the scope is allowed always, or in which
// sessions.
func revokeConsent(d *dialog) {
	s := d.project("Project whose consent to see", d.machines())
	holders := map[api.Scope][]string{}
	for _, c := range invoke(d, s.Host, api.ConsentList, target(s)) {
		holders[c.Scope] = append(holders[c.Scope], cmp.Or(when(c.Session != "", "in "+c.Session), "always"))
	}
	scope := pick(d, picker{
		topic: "consent", title: "Consent to revoke in all sessions of " + projectName(s),
		empty: fmt.Sprintf("Agents in %s have no consent, so they ask first.", projectName(s)),
	}, optionsFor(slices.Sorted(maps.Keys(holders)), func(scope api.Scope) api.Row {
		return api.Row{Label: string(scope), Description: strings.Join(holders[scope], ", "), Tooltip: "May " + scope.Allows(), Icon: api.IconRequest}
	}))
	invoke(d, s.Host, api.ConsentRevoke, api.ConsentParams{Target: target(s), Scope: scope})
	d.say("Agents in %s must ask again to %s.", projectName(s), scope.Allows())
}
