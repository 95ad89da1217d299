package terminal

import (
	"context"
	"errors"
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
	// Asking stays set when Attention is cleared, because a question that the user has only seen is
	// still open.
	Asking bool `json:"asking,omitzero"`
	// Declared is the state that the program reported, busy or idle. It holds until the next input.
	Declared api.PaneState `json:"declared,omitempty"`
	// Agent is the pid of the foreground agent that reported this status. The status is cleared when the agent
	// leaves the foreground.
	Agent int `json:"agent,omitzero"`
}

// activity holds the facts from which a pane's state is worked out.
type activity struct {
	status
	busy bool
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
	case p.Attention:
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

// sawInput clears attention. It also clears the state that the program reported, because an agent
// fires no hook when it is interrupted or answered.
func (p *pane) sawInput(submits bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.status, p.lastRedrawCause = status{}, time.Now()
	if submits {
		p.busy, p.lastWork, p.lastRedrawCause = true, time.Now(), time.Time{}
	}
	p.publishChangeLocked()
}

func (p *pane) markSeenLocked() {
	p.Attention, p.Message = false, ""
	p.publishChangeLocked()
}

func (p *pane) requestAttentionLocked(message string) {
	p.Attention, p.Message = true, cleanText(message)
	p.publishChangeLocked()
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

	p.mu.Lock()
	defer p.mu.Unlock()
	was, quiet := p.status, time.Since(p.lastWork)
	if p.Agent != 0 && p.Agent != foreground {
		p.status = status{}
	}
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
	if p.status != was || p.summaryLocked() != p.published {
		p.publishChangeLocked()
	}
}

// Notify answers [api.PaneNotify].
func (ps *Panes) Notify(_ context.Context, call api.Call, params api.NotifyParams) (api.None, error) {
	if err := params.Validate(); err != nil {
		return api.None{}, err
	}
	if call.Pane == 0 {
		return api.None{}, errors.New("notify sets the state of the pane that it is called in, and this is none")
	}
	p, err := ps.find(call.Pane)
	if err != nil {
		return api.None{}, err
	}
	p.drain() // handle the output from before the call first
	var s status
	if foreground := p.tty.foreground(); call.IsAgent() && foreground != call.PID {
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
	p.status = s
	if s.Declared != "" {
		p.busy = s.Declared == api.PaneBusy
	}
	p.checkWatchesLocked()
	p.publishChangeLocked()
	return api.None{}, nil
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
