package terminal

import (
	"context"
	"errors"
	"time"

	"thole/internal/api"
	"thole/internal/proc"
)

const (
	// A shell, or a program that waits for a line, is idle once it has been quiet for promptSettle.
	// Others draw spinners and clocks while they work, and get programSettle.
	promptSettle  = 50 * time.Millisecond
	programSettle = 1500 * time.Millisecond
	// Output within echoTime of a key, a resize or a change of focus is no sign of work.
	echoTime = 150 * time.Millisecond
	// slowestCheck is how rarely a silent, busy pane is looked at. An idle one never is.
	slowestCheck = 2 * time.Second
)

// A status is the part of a pane's state that cannot be found again by looking, and so is journaled.
type status struct {
	Attention bool   `json:"attention,omitzero"`
	Message   string `json:"message,omitempty"`
	// Asking outlasts attention: a question that the user has only looked at is still open.
	Asking bool `json:"asking,omitzero"`
	// Declared is the busy or idle that the program said it is. It holds until the next input.
	Declared api.PaneState `json:"declared,omitempty"`
	// Agent is the foreground process of the agent that said so. The status ends with it.
	Agent int `json:"agent,omitzero"`
}

// activity is what a pane's state is worked out from.
type activity struct {
	status
	busy bool
	// worked is the last sign of work, and poked the last thing that makes a resting program draw.
	worked, poked time.Time
	// prompter is the foreground process that drew the last prompt mark. inCommand says that it has
	// since marked the start of a command, which is all that shows of one that runs through ssh.
	prompter  int
	inCommand bool

	check    *time.Timer
	checkDue time.Time // zero while no check is to come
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

// checkLocked makes sure that the pane is looked at within the given time.
func (p *pane) checkLocked(within time.Duration) {
	if due := time.Now().Add(within); p.checkDue.IsZero() || due.Before(p.checkDue) {
		p.checkDue = due
		p.check.Reset(within)
	}
}

// announceLocked tells of a change, if there has been one, and has it journaled soon.
func (p *pane) announceLocked() {
	if p.info.ExitCode != nil {
		return
	}
	if p.shownLocked() != p.announced {
		p.publishLocked(api.EventPaneChanged)
	}
	p.checkLocked(promptSettle)
}

func (p *pane) sawOutputLocked() {
	if now := time.Now(); now.Sub(p.poked) > echoTime {
		p.worked = now
		if !p.busy && p.Declared != api.PaneIdle {
			p.busy = true
			p.announceLocked()
		}
	}
	p.checkLocked(promptSettle)
}

// sawInputLocked clears attention. It also ends what the program declared, because an agent that is
// interrupted, or is answered, fires no hook.
func (p *pane) sawInputLocked(submits bool) {
	p.status = status{}
	if p.poked = time.Now(); submits {
		p.busy, p.worked, p.poked = true, p.poked, time.Time{}
	}
	p.announceLocked()
}

func (p *pane) seenLocked() {
	p.Attention, p.Message = false, ""
	p.announceLocked()
}

func (p *pane) raiseLocked(message string) {
	p.Attention, p.Message = true, cleanText(message)
	p.announceLocked()
}

// ringLocked passes over a bell that the user is there to hear, such as that of a failed completion.
func (p *pane) ringLocked() {
	if !p.Attention && !p.focusedLocked() {
		p.raiseLocked("")
	}
}

// lookAt settles the pane's state from its foreground process. The check timer calls it.
func (p *pane) lookAt() {
	p.mu.Lock()
	p.checkDue = time.Time{}
	worked := p.worked
	p.mu.Unlock()

	// The order follows a line of input: it is unread, then the shell runs, then it has left raw mode.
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
	was, quiet := p.status, time.Since(p.worked)
	if p.Agent != 0 && p.Agent != foreground {
		p.status = status{}
	}
	busy := p.busy
	switch {
	case p.Declared != "":
		busy = p.Declared == api.PaneBusy
	case p.worked != worked: // what was seen is out of date
		p.checkLocked(promptSettle)
	case !waitsForInput || p.inCommand && p.prompter == foreground && !p.term.Modes().AltScreen:
		busy = true
		p.checkLocked(min(max(quiet/2, promptSettle), slowestCheck))
	case quiet < settle:
		p.checkLocked(settle - quiet)
	default:
		busy = false
	}
	if busy != p.busy {
		p.busy = busy
		p.wakeLocked()
	}
	if p.status != was || p.shownLocked() != p.announced {
		p.announceLocked()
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
	p.drain() // what was printed before the call comes before it
	var s status
	if foreground := p.tty.foreground(); call.IsAgent() && foreground != call.PID {
		s.Agent = foreground
	}
	s.Asking = params.Event == api.NotifyNeedsInput
	s.Attention = s.Asking || params.Event == api.NotifyDone
	switch {
	case params.Event == api.NotifyWorking:
		s.Declared = api.PaneBusy
	case params.Event == api.NotifyIdle || s.Agent != 0: // a script may well go on after it has called
		s.Declared = api.PaneIdle
	}
	if s.Attention {
		s.Message = cleanText(params.Message)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.status = s; s.Declared != "" {
		p.busy = s.Declared == api.PaneBusy
	}
	p.wakeLocked()
	p.announceLocked()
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
	p.seenLocked()
	return api.None{}, nil
}

// Foreground returns the process that has a pane's terminal: the command that its shell runs, or else the shell.
func (ps *Panes) Foreground(id api.PaneID) (proc.Process, error) {
	p, err := ps.find(id)
	if err != nil {
		return proc.Process{}, err
	}
	return proc.Get(p.tty.foreground())
}
