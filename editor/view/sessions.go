package view

import (
	"cmp"
	"fmt"
	"path/filepath"

	"thole/internal/api"
)

const (
	closeButton       = "Close"
	closeAnywayButton = "Close anyway"
	keepButton        = "Keep the worktree"

	newNameTitle = "Name of the new session"
)

func sessionNames(s state) []string {
	var names []string
	for _, session := range s.sessions() {
		names = append(names, nameOf(session.Session))
	}
	return names
}

// sessionName returns the name that the user typed after the command, or else asks for one.
func (d *dialog) sessionName(title, present string) string {
	if d.arg(0) == "" {
		return d.input(api.Question{Title: title, Value: present, Example: "fix-login"}, api.CheckName)
	}
	if err := api.CheckName(d.arg(0)); err != nil {
		stop(err)
	}
	return d.arg(0)
}

// newSession asks for the name, the agent, the machine, the project, the base and the first prompt. It skips the
// questions whose answers it already has. Every check of the name comes before the prompt, so that the user never
// writes a prompt for a session whose name is refused.
func newSession(d *dialog) {
	name := d.sessionName(newNameTitle, "")
	machines := d.machines()
	if d.hasProject() {
		machines = []string{d.Subject.Host}
	}
	agent, host := d.agent(agentChoice{title: "Agent to start in it", machines: machines, optional: true})
	from := d.project("Project of the new session", []string{host})
	name, base := d.base(from, name)
	d.offerTrust(from, false)
	params := api.NewSessionParams{Target: target(from), Name: name, From: base.From, Branch: base.Branch, Launch: d.launch(agent)}
	d.progress("Making %s", name)
	made := invoke(d, host, api.SessionNew, params)
	defer d.reportNotes(made) // The notes matter even if the session cannot be shown.
	if pane := cmp.Or(made.AgentPane, made.SetupPane); pane != 0 {
		d.showPane(made.Session, pane, true)
	} else {
		d.showSession(made.Session, true)
	}
	d.acknowledge("Made %s from %s.", nameOf(made.Session), made.Base)
}

// base has the user pick the branch that a new session starts from. If the project refuses the name, base first asks
// for another name. It returns the accepted name and the choice.
func (d *dialog) base(from api.Session, name string) (string, api.BaseChoice) {
	var choices []api.BaseChoice
	check := func(name string) (err error) {
		choices, err = call(d.ctx, d.w, from.Host, api.SessionBases, api.BasesParams{Target: target(from), Name: name})
		if err != nil && api.CodeOf(err) != api.CodeUsage {
			stop(err)
		}
		return err
	}
	if refusal := check(name); refusal != nil {
		name = d.input(api.Question{Title: newNameTitle, Value: name, Detail: refusal.Error()}, check)
	}
	options := optionsFor(choices, func(c api.BaseChoice) api.Row {
		role := when(c.From == "", "the main checkout")
		if c.Branch != "" {
			role = "continue this branch"
		}
		return api.Row{Label: cmp.Or(c.Name, "HEAD"), Description: join(role, c.Lag()), Icon: api.IconWorktree}
	})
	return name, pick(d, picker{topic: "base", title: "Branch to start " + name + " from", takeSole: true}, options)
}

// openSession goes to a session that the user names or picks. The picker also offers the worktrees that have no
// session, and any other folder.
func openSession(d *dialog) {
	if d.arg(0) != "" || d.Subject.Session != 0 {
		d.showSession(d.namedSession(""), false)
		return
	}
	if d.Subject.Path != "" { // A path only says where the user is now, so still ask which session to open.
		d.Current, d.Subject = d.Subject, api.Subject{}
	}
	options := d.sessionOptions()
	if d.Subject == (api.Subject{}) {
		for _, w := range invoke(d, "", api.WorktreeList, api.None{}) {
			row := api.Row{Label: filepath.Base(w.Dir), Description: join(w.Project.Name, "a worktree with no session"), Icon: api.IconWorktree}
			options = append(options, option[place]{row, place{dir: w.Dir}})
		}
	}
	for _, host := range d.machines() {
		options = append(options, otherFolderOption(host))
	}
	d.showSession(d.open(pick(d, picker{topic: "session", title: "Session to open", takeSole: true}, options)), false)
}

// showSession goes to a session. Opening it first brings back the panes that a reboot has ended.
func (d *dialog) showSession(s api.Session, isNew bool) {
	invoke(d, s.Host, api.SessionOpen, target(s))
	info := invoke(d, s.Host, api.SessionInfo, target(s))
	show := api.SessionToShow{Session: s, Tabs: append([]api.Tab{}, info.Tabs...), NewSession: isNew}
	for _, host := range d.w.snapshot().overview.Hosts {
		if host.Name == s.Host {
			show.Target = host.Target
		}
	}
	d.do(api.Step{Select: &s})
	d.do(api.Step{ShowSession: &show})
}

func renameSession(d *dialog) {
	s := d.session("Session to rename")
	name := d.sessionName("New name of "+nameOf(s), s.Name)
	renamed := invoke(d, s.Host, api.SessionRename, api.RenameParams{Target: target(s), Name: name})
	d.acknowledge("%s is now called %s.", nameOf(s), renamed.Name)
}

// closeSession lists the work that blocks the close, and asks the user to confirm. "Close anyway" covers only
// the listed work, so if other work has appeared by the time of the answer, the user is asked again.
func closeSession(d *dialog) {
	s := d.namedSession("Session to close")
	d.progress("Checking %s", nameOf(s))
	check := invoke(d, s.Host, api.SessionCloseCheck, api.CloseParams{Target: target(s)})
	for {
		question, buttons := closeQuestion(s, check)
		keep := d.confirm(question, buttons...) == keepButton
		d.progress("Closing %s", nameOf(s))
		params := api.CloseParams{Target: target(s), Force: question.Risky, Fingerprint: check.Fingerprint, KeepWorktree: keep}
		closing, err := call(d.ctx, d.w, s.Host, api.SessionClose, params)
		if err == nil {
			restore := api.Offer{Label: "Restore", Action: api.ActRestoreSession, Subject: api.Subject{Host: s.Host, Closed: s.ID}}
			d.notify(api.Notice{Text: closing.Message, Offers: []api.Offer{restore}})
			return
		}
		now, checkErr := call(d.ctx, d.w, s.Host, api.SessionCloseCheck, api.CloseParams{Target: target(s)})
		if checkErr != nil || now.Fingerprint == check.Fingerprint {
			stop(err)
		}
		check = now
	}
}

func closeQuestion(s api.Session, check api.CloseCheck) (_ api.Question, buttons []string) {
	blocked := len(check.Blockers) > 0
	fate := "Its folder stays as it is."
	switch {
	case check.Obstacle != "":
		fate = "Its worktree has to stay: " + check.Obstacle
	case check.Branch != "":
		fate = fmt.Sprintf("Its worktree and the branch %s go to the trash, from where the session can be restored.", check.Branch)
	case check.Worktree != "":
		fate = "Its worktree goes to the trash, from where the session can be restored."
	}
	if check.Obstacle == "" && blocked {
		buttons = append(buttons, closeAnywayButton)
	} else if check.Obstacle == "" {
		buttons = append(buttons, closeButton)
	}
	if check.Obstacle != "" || check.Worktree != "" {
		buttons = append(buttons, keepButton)
	}
	detail := lines(cmp.Or(bullets("It has:", check.Blockers), "No work would be lost."), "Its panes and servers are ended. "+fate)
	return api.Question{Title: fmt.Sprintf("Close %s?", nameOf(s)), Detail: detail, Risky: blocked}, buttons
}

func restoreSession(d *dialog) {
	host, name := api.SplitHost(d.arg(0))
	params := api.RestoreParams{Name: name}
	if name == "" {
		closed := d.closedSession()
		host, params.ID = closed.Host, &closed.Closed
	}
	d.progress("Restoring the session")
	restored := invoke(d, host, api.SessionRestore, params)
	defer d.warn(restored.Notes...) // The notes matter even if the session cannot be shown.
	d.showSession(restored.Session, true)
	d.say("Restored %s.", nameOf(restored.Session))
}

// closedSession returns the closed session that the action was run on, or that the user picks.
func (d *dialog) closedSession() api.Subject {
	if d.Subject.Closed != 0 {
		return d.Subject
	}
	var rows []api.Row
	for _, answer := range gather(d, d.w.snapshot().machines(), api.SessionClosed, api.ClosedParams{}) {
		for _, closed := range answer.result {
			rows = append(rows, closedRow(closed, d.w.now()))
		}
	}
	return pick(d, picker{topic: "session", title: "Session to restore", empty: "No closed session can be restored."}, optionsFor(rows, withoutTooltip)).Subject
}
