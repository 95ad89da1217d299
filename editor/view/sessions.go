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
)

func sessionNames(s state) []string {
	var names []string
	for _, session := range s.sessions() {
		names = append(names, nameOf(session.Session))
	}
	return names
}

// sessionName returns the name that the user typed after the command, or else asks for one.
func (d *dialog) sessionName(title, present string) (string, error) {
	if d.arg(0) != "" {
		return d.arg(0), api.CheckName(d.arg(0))
	}
	return d.input(api.Question{Title: title, Value: present, Example: "fix-login"}, api.CheckName)
}

// newSession asks for the name, the agent, the machine, the project and the first prompt, and skips what it knows.
func newSession(d *dialog) error {
	name, err := d.sessionName("Name of the new session", "")
	if err != nil {
		return err
	}
	machines := d.machines()
	if d.hasProject() {
		machines = []string{d.Subject.Host}
	}
	agent, host, err := d.agent(agentChoice{title: "Agent to start in it", machines: machines, optional: true})
	if err != nil {
		return err
	}
	from, err := d.project("Project of the new session", []string{host})
	if err != nil {
		return err
	}
	launch, err := d.launch(agent)
	if err != nil {
		return err
	}
	d.progress("Making %s", name)
	made, err := call(d.ctx, d.w, host, api.SessionNew, api.NewSessionParams{Target: target(from), Name: name, Launch: launch})
	if err != nil {
		return err
	}
	if pane := cmp.Or(made.AgentPane, made.SetupPane); pane != 0 {
		err = d.showPane(made.Session, pane, true)
	} else {
		err = d.showSession(made.Session, true)
	}
	d.notify(api.Notice{Text: fmt.Sprintf("Made %s.", nameOf(made.Session)), Brief: true})
	d.warn(made.Notes...)
	return err
}

// openSession also offers the worktrees that have no session, and any other folder.
func openSession(d *dialog) (err error) {
	var s api.Session
	if d.arg(0) != "" || d.Subject.Session != 0 {
		s, err = d.namedSession("")
	} else {
		s, err = d.pickPlace()
	}
	if err != nil {
		return err
	}
	return d.showSession(s, false)
}

func (d *dialog) pickPlace() (api.Session, error) {
	if d.Subject.Path != "" { // The session that the user is in is no reason not to ask.
		d.Current, d.Subject = d.Subject, api.Subject{}
	}
	options := d.sessionOptions()
	if d.Subject == (api.Subject{}) {
		worktrees, err := call(d.ctx, d.w, "", api.WorktreeList, api.None{})
		if err != nil {
			return api.Session{}, err
		}
		for _, w := range worktrees {
			row := api.Row{Label: filepath.Base(w.Dir), Description: join(w.Project.Name, "a worktree with no session"), Icon: api.IconWorktree}
			options = append(options, option[place]{row, place{dir: w.Dir}})
		}
	}
	for _, host := range d.machines() {
		options = append(options, otherFolderOption(host))
	}
	chosen, err := pick(d, picker{topic: "session", title: "Session to open", takeSole: true}, options)
	if err != nil {
		return api.Session{}, err
	}
	return d.open(chosen)
}

// showSession goes to a session. Opening it first brings back the panes that a reboot has ended.
func (d *dialog) showSession(s api.Session, isNew bool) error {
	if _, err := call(d.ctx, d.w, s.Host, api.SessionOpen, target(s)); err != nil {
		return err
	}
	info, err := call(d.ctx, d.w, s.Host, api.SessionInfo, target(s))
	if err != nil {
		return err
	}
	show := api.SessionToShow{Session: s, Tabs: append([]api.Tab{}, info.Tabs...), NewSession: isNew}
	for _, host := range d.w.snapshot().overview.Hosts {
		if host.Name == s.Host {
			show.Target = host.Target
		}
	}
	d.do(api.Step{Select: &s})
	d.do(api.Step{ShowSession: &show})
	return nil
}

func renameSession(d *dialog) error {
	s, err := d.session("Session to rename")
	if err != nil {
		return err
	}
	name, err := d.sessionName("New name of "+nameOf(s), s.Name)
	if err != nil {
		return err
	}
	renamed, err := call(d.ctx, d.w, s.Host, api.SessionRename, api.RenameParams{Target: target(s), Name: name})
	if err == nil {
		d.notify(api.Notice{Text: fmt.Sprintf("%s is now called %s.", nameOf(s), renamed.Name), Brief: true})
	}
	return err
}

// closeSession shows what a close would meet. "Close anyway" covers only that, so if other work has
// appeared by the time of the answer, the user is asked again.
func closeSession(d *dialog) error {
	s, err := d.namedSession("Session to close")
	if err != nil {
		return err
	}
	checkClose := func() (api.CloseCheck, error) {
		d.progress("Checking %s", nameOf(s))
		return call(d.ctx, d.w, s.Host, api.SessionCloseCheck, api.CloseParams{Target: target(s)})
	}
	check, err := checkClose()
	if err != nil {
		return err
	}
	for {
		question, buttons := closeQuestion(s, check)
		button, err := d.confirm(question, buttons...)
		if err != nil {
			return err
		}
		d.progress("Closing %s", nameOf(s))
		params := api.CloseParams{Target: target(s), Force: question.Risky, Fingerprint: check.Fingerprint, KeepWorktree: button == keepButton}
		closing, err := call(d.ctx, d.w, s.Host, api.SessionClose, params)
		if err == nil {
			restore := api.Offer{Label: "Restore", Action: api.ActRestoreSession, Subject: api.Subject{Host: s.Host, Closed: s.ID}}
			d.notify(api.Notice{Text: closing.Message, Offers: []api.Offer{restore}})
			return nil
		}
		now, checkErr := checkClose()
		if checkErr != nil || now.Fingerprint == check.Fingerprint {
			return err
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

func restoreSession(d *dialog) (err error) {
	host, name := api.SplitHost(d.arg(0))
	params := api.RestoreParams{Name: name}
	if name == "" {
		closed := d.Subject
		if closed.Closed == 0 {
			closed, err = d.pickClosed()
		}
		host, params.ID = closed.Host, &closed.Closed
	}
	if err != nil {
		return err
	}
	d.progress("Restoring the session")
	restored, err := call(d.ctx, d.w, host, api.SessionRestore, params)
	if err != nil {
		return err
	}
	err = d.showSession(restored.Session, true)
	d.say("Restored %s.", nameOf(restored.Session))
	d.warn(restored.Notes...)
	return err
}

func (d *dialog) pickClosed() (api.Subject, error) {
	answers, err := gather(d, d.w.snapshot().machines(), api.SessionClosed, api.ClosedParams{})
	if err != nil {
		return api.Subject{}, err
	}
	var options []option[api.Subject]
	for _, answer := range answers {
		for _, closed := range answer.result {
			row := closedRow(closed, d.w.now())
			row.Tooltip = ""
			options = append(options, option[api.Subject]{row, row.Subject})
		}
	}
	return pick(d, picker{topic: "session", title: "Session to restore", empty: "No closed session can be restored."}, options)
}
