package terminal

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"time"

	"thole/internal/api"
	"thole/internal/proc"
)

const (
	// A shell, or a program that reads lines, is idle once it has been quiet for promptSettle. Other
	// programs draw spinners and clocks while they work, so they must be quiet for programSettle.
	promptSettle  = 50 * time.Millisecond
	programSettle = 1500 * time.Millisecond
	// Output within echoTime of a key, a resize or a change of focus does not count as work.
	echoTime = 150 * time.Millisecond
	// slowestCheck is the longest interval between checks of a silent, busy pane. An idle pane is not checked.
	slowestCheck = 2 * time.Second
)

// A status is the part of a pane's state that cannot be observed again after a restart, so it is journaled.
type status struct {
	Attention bool   `json:"attention,omitzero"`
	Message   string `json:"message,omitempty"`
	// Asking is set while a question is open, whether or not the user has seen it. Stuck says that the
	// question is a dialog that keeps an agent from its first prompt.
	Asking bool `json:"asking,omitzero"`
	Stuck  bool `json:"stuck,omitzero"`
	// Since is when the wait for the user began, in Unix nanoseconds.
	Since int64 `json:"since,omitzero"`
	// Prompt is the start of a first prompt that the agent has not taken yet. Name is the name of that agent,
	// or of the agent that reported this status.
	Prompt string `json:"prompt,omitempty"`
	Name   string `json:"name,omitempty"`
	// AwaitsHook says that only a hook can show that the agent has taken that prompt.
	AwaitsHook bool `json:"awaits_hook,omitzero"`
	// Typed holds the letters of the agent's program name, if the user started the agent and its prompt from
	// a shell.
	Typed string `json:"typed,omitempty"`
	// Declared is the state that the program reported, busy or idle. It holds until the next input.
	Declared api.PaneState `json:"declared,omitempty"`
	// Agent is the pid of the foreground agent that reported this status. The status is cleared when the agent
	// leaves the foreground.
	Agent int `json:"agent,omitzero"`
}

// unanswered returns what is left of a status after a key: the first prompt, which the agent has still to take.
func (s status) unanswered() status { return status{Prompt: s.Prompt, Name: s.Name, Typed: s.Typed} }

// activity holds the facts from which a pane's state is worked out.
type activity struct {
	status
	busy bool
	// questions are the open questions, oldest first. dialog holds the screen's last lines as they were just before
	// a key that may have answered a question.
	questions []Question
	dialog    []string
	// entered says that the key for which dialog was saved was Enter.
	entered bool
	// afterShell says that the pane was at its shell, so the next command may be an agent. typedPID is the
	// pid of the last command that was checked for being an agent.
	afterShell bool
	typedPID   int
	// progressPID is the foreground process whose progress the pane shows.
	progressPID int
	// lastWork is the time of the last sign of work. lastRedrawCause is the time of the last key,
	// resize or change of focus, which can make an idle program draw.
	lastWork, lastRedrawCause time.Time
	// promptPID is the foreground process that printed the last prompt mark. inCommand is set if it has
	// since marked the start of a command. That mark is the only sign of a command that runs over ssh.
	promptPID int
	inCommand bool

	check    *time.Timer
	checkDue time.Time // zero while no check is scheduled
}

func (p *pane) stateLocked() api.PaneState {
	switch {
	case p.info.ExitCode != nil:
		return api.PaneExited
	case p.Attention || p.Asking:
		return api.PaneAttention
	case p.busy:
		return api.PaneBusy
	}
	return api.PaneIdle
}

// scheduleCheckLocked makes sure that updateState runs within the given time.
func (p *pane) scheduleCheckLocked(within time.Duration) {
	if due := time.Now().Add(within); p.checkDue.IsZero() || due.Before(p.checkDue) {
		p.checkDue = due
		p.check.Reset(within)
	}
}

// publishChangeLocked publishes an event if the pane has changed, and schedules a check, which journals
// the change.
func (p *pane) publishChangeLocked() {
	if p.info.ExitCode != nil {
		return
	}
	if p.summaryLocked() != p.published {
		p.publishLocked(api.EventPaneChanged)
	}
	p.scheduleCheckLocked(promptSettle)
}

func (p *pane) sawOutputLocked() {
	if now := time.Now(); now.Sub(p.lastRedrawCause) > echoTime {
		p.lastWork = now
		if !p.busy && p.Declared != api.PaneIdle {
			p.busy = true
			p.publishChangeLocked()
		}
	}
	p.scheduleCheckLocked(promptSettle)
}

// sawInput notes keys or a paste. They clear attention, unless they leave a question open. They also clear the
// state that the program reported, because an agent fires no hook when it is interrupted or answered.
func (p *pane) sawInput(keys []byte) {
	kind := kindOfKeys(keys)
	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case p.Asking:
		p.sawKeysWhileAskingLocked(kind)
	case p.Agent != 0 && p.Declared == api.PaneBusy && kind < keyEnter: // Typing ahead does not end a turn.
	case kind == keyText || kind == keyPaste: // The user is writing a prompt of their own.
		p.status = status{}
	default:
		p.status = p.unanswered()
	}
	p.lastRedrawCause = time.Now()
	if bytes.HasSuffix(keys, []byte("\r")) {
		p.busy, p.lastWork, p.lastRedrawCause = true, time.Now(), time.Time{}
	}
	p.publishChangeLocked()
}

// markSeenLocked clears attention, unless a question is open.
func (p *pane) markSeenLocked() {
	if !p.Asking {
		p.Attention, p.Message, p.Since = false, "", 0
		p.publishChangeLocked()
	}
}

// requestAttentionLocked handles a bell or a notification. Neither says whether the program waits for an answer.
func (p *pane) requestAttentionLocked(message string) {
	if p.Asking {
		return
	}
	if !p.Attention {
		p.Attention, p.Since = true, time.Now().UnixNano()
		if p.Agent == 0 { // An agent's hook announces the same call for attention.
			p.announceLocked()
		}
	}
	p.Message = cleanText(message)
	p.publishChangeLocked()
}

func (p *pane) needLocked() api.Need {
	if p.stateLocked() != api.PaneAttention {
		return api.Need{}
	}
	need := api.Need{Reason: api.ReasonDone, Message: p.Message}
	if p.Since != 0 {
		need.Since = time.Unix(0, p.Since)
	}
	if p.Stuck {
		need.Reason = api.ReasonStuck
	} else if p.Asking {
		need.Reason = api.ReasonAsks
	}
	if len(p.questions) > 0 {
		need.Question = p.questions[0].Line
		need.Message = cmp.Or(need.Message, need.Question)
	}
	return need
}

// announceLocked publishes a call for attention. It leaves out the pane's title, which may quote a prompt.
func (p *pane) announceLocked() {
	p.ps.opts.Events.Publish(api.Event{Type: api.EventAttention, Session: p.info.SessionID, Pane: p.id, Data: api.Attention{
		Session: p.info.Session, Agent: cmp.Or(p.Name, cleanText(filepath.Base(p.info.Argv[0]))), Reason: p.needLocked().Reason,
	}})
}

// handleBellLocked asks for attention, unless the pane has the focus, in which case the user has heard the bell.
func (p *pane) handleBellLocked() {
	if !p.Attention && !p.focusedLocked() {
		p.requestAttentionLocked("")
	}
}

// updateState works out whether the pane is busy from its foreground process. The check timer calls it.
func (p *pane) updateState() {
	p.mu.Lock()
	p.checkDue = time.Time{}
	lastWork := p.lastWork
	p.mu.Unlock()

	// Check in the order in which a line of input has its effects: first it is unread, then the shell
	// is running, then the shell has left raw mode. In any other order a line could be missed.
	unread, awaited := p.tty.input()
	foreground := p.tty.foreground()
	process, _ := proc.Get(foreground)
	canonical, shell := p.tty.canonical(), process.IsInteractiveShell()
	waitsForInput := !unread && (awaited || !canonical) && (!shell || !process.Running)
	settle := programSettle
	if shell || canonical {
		settle = promptSettle
	}
	if !p.save() {
		return
	}
	p.followTypedAgent(foreground, shell, canonical)

	p.mu.Lock()
	defer p.mu.Unlock()
	was, quiet := p.status, time.Since(p.lastWork)
	if p.Agent != 0 && p.Agent != foreground {
		p.status, p.questions, p.dialog = status{}, nil, nil
	}
	if p.progressPID != foreground {
		p.info.Progress = api.Progress{}
	}
	p.checkDialogLocked()
	busy := p.busy
	switch {
	case p.Declared != "":
		busy = p.Declared == api.PaneBusy
	case p.lastWork != lastWork: // output has arrived since the checks above
		p.scheduleCheckLocked(promptSettle)
	case !waitsForInput || p.inCommand && p.promptPID == foreground && !p.term.Modes().AltScreen:
		busy = true
		p.scheduleCheckLocked(min(max(quiet/2, promptSettle), slowestCheck))
	case quiet < settle:
		p.scheduleCheckLocked(settle - quiet)
	default:
		busy = false
	}
	if busy != p.busy {
		p.busy = busy
		p.checkWatchesLocked()
	}
	p.checkFirstTurnLocked()
	if p.status != was || p.summaryLocked() != p.published {
		p.publishChangeLocked()
	}
}

// Notify sets the state of the caller's pane. question is used only with [api.NotifyNeedsInput]. The
// question is never journaled, but params.Message is.
func (ps *Panes) Notify(caller api.Caller, params api.NotifyParams, question Question) (api.None, error) {
	if err := params.Validate(); err != nil {
		return api.None{}, err
	}
	if caller.Pane == 0 {
		return api.None{}, errors.New("notify sets the state of the pane that it is called in, and this is none")
	}
	p, err := ps.find(caller.Pane)
	if err != nil {
		return api.None{}, err
	}
	p.drain() // handle the output from before the call first
	s := status{Name: caller.Agent}
	if foreground := p.tty.foreground(); caller.IsAgent() && foreground != caller.PID {
		s.Agent = foreground
	}
	s.Asking = params.Event == api.NotifyNeedsInput
	s.Attention = s.Asking || params.Event == api.NotifyDone
	switch {
	case params.Event == api.NotifyWorking:
		s.Declared = api.PaneBusy
	case params.Event == api.NotifyIdle || s.Agent != 0: // a script, unlike an agent, may keep working after it notifies
		s.Declared = api.PaneIdle
	}
	if s.Attention {
		s.Message = cleanText(params.Message)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if s.Attention {
		s.Since = time.Now().UnixNano()
	}
	if s.Asking && p.Asking && !p.Stuck {
		s.Since = p.Since
	}
	if p.dialog != nil && p.entered { // The agent has gone on, so it took that Enter.
		p.questions = nil
	}
	p.status, p.dialog, p.afterShell = s, nil, false
	if s.Asking {
		question.Line = cleanText(question.Line)
		p.openQuestionLocked(question)
	} else {
		p.questions = nil
	}
	if params.Event == api.NotifyWorking && p.draft.completing { // The last Enter did submit the prompt.
		p.draft = draft{}
	}
	if s.Declared != "" {
		p.busy = s.Declared == api.PaneBusy
	}
	p.checkWatchesLocked()
	p.publishChangeLocked()
	if s.Attention {
		p.announceLocked()
	}
	return api.None{}, nil
}

// SetProgress notes what a pane's foreground agent has reported. It is cleared when the agent leaves the foreground.
func (ps *Panes) SetProgress(id api.PaneID, progress api.Progress) {
	p, err := ps.find(id)
	if err != nil {
		return
	}
	foreground := p.tty.foreground()
	p.mu.Lock()
	defer p.mu.Unlock()
	p.info.Progress, p.progressPID = progress, foreground
	p.publishChangeLocked()
}

// Seen answers [api.PaneSeen].
func (ps *Panes) Seen(_ context.Context, target api.PaneTarget) (api.None, error) {
	p, err := ps.find(target.Pane)
	if err != nil {
		return api.None{}, err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.markSeenLocked()
	return api.None{}, nil
}

// Foreground returns a pane's foreground process: the command that its shell is running, or else the shell.
func (ps *Panes) Foreground(id api.PaneID) (proc.Process, error) {
	p, err := ps.find(id)
	if err != nil {
		return proc.Process{}, err
	}
	return proc.Get(p.tty.foreground())
}
