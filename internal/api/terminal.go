package api

import (
	"fmt"
	"strconv"
	"time"
)

// The methods for a user who works in a plain terminal, without an editor.
const (
	// PaneOfSession returns the pane to attach to when the user names a session: an agent's pane, or else a
	// shell. Among several, it prefers a pane that needs the user, and then the pane that was used last.
	PaneOfSession Method[Target, Pane] = "pane/of-session"
	// PaneNext returns the pane that needs the user most. It fails if none does.
	PaneNext Method[None, Pane] = "pane/next"
	// TerminalOpen comes before an attachment. It always goes to the daemon of the terminal's own machine.
	TerminalOpen Method[TerminalParams, Terminal] = "terminal/open"
	// TerminalCalls streams [AttentionCalls], at once and then whenever they have changed. The caller counts as a window meanwhile.
	TerminalCalls Method[CallsParams, None] = "terminal/calls"
)

// FrameSwitch tells a plain terminal to show another pane. It holds a [PaneRef] as JSON, in which an empty
// host means the sender's machine.
const FrameSwitch Frame = 'w'

// A PaneRef names a pane on any machine.
type PaneRef struct {
	Host string `json:"host,omitempty"`
	Pane PaneID `json:"pane,omitzero"`
}

// String writes the pane as the verbs take it: NUMBER or HOST:NUMBER.
func (r PaneRef) String() string { return OnHost(r.Host, strconv.FormatInt(int64(r.Pane), 10)) }

// TerminalParams are the parameters of [TerminalOpen].
type TerminalParams struct {
	// To is the pane to show. If the caller runs in a pane, the terminal that shows the caller's pane shows
	// this pane instead.
	To PaneRef `json:"to,omitzero"`
}

// A Terminal is the answer to [TerminalOpen].
type Terminal struct {
	DetachKey DetachKey `json:"detach_key"`
	// InPane says that the caller's terminal is itself a pane, so perhaps nobody is looking at it.
	InPane bool `json:"in_pane,omitzero"`
	// Switched says that the terminal that showed the caller's pane now shows [TerminalParams.To], so the
	// caller has nothing to do.
	Switched bool `json:"switched,omitzero"`
}

// CallsParams are the parameters of [TerminalCalls].
type CallsParams struct {
	// Since is when the user attached. A pane that called for attention before then is not announced.
	Since time.Time `json:"since,omitzero"`
	// DetachKey and InDashboard say how the user leaves the pane, and whether that leads to the dashboard or to a shell.
	DetachKey   DetachKey `json:"detach_key"`
	InDashboard bool      `json:"in_dashboard,omitzero"`
}

// AttentionCalls are the calls for attention that wait for the user. All fields are empty if nothing waits.
type AttentionCalls struct {
	// Count is a phrase such as "2 need you".
	Count string `json:"count,omitempty"`
	// Advice has lines for a user who has detached.
	Advice string `json:"advice,omitempty"`
	// Notices has the most urgent call first.
	Notices []TerminalNotice `json:"notices,omitempty"`
}

// A TerminalNotice is announced once, when its ID first appears. None of its texts has a control character.
type TerminalNotice struct {
	ID   string `json:"id"`
	Text string `json:"text"`
	// How tells a user who is attached to another pane how to answer.
	How string `json:"how"`
	// From is the pane that calls for attention, if the call comes from a pane.
	From PaneRef `json:"from,omitzero"`
	// Old says that the call is from before [CallsParams.Since], and is not announced.
	Old bool `json:"old,omitzero"`
}

// An EndReason says why an attachment ended.
type EndReason string

// The reasons for the end of an attachment.
const (
	EndDetached EndReason = "detached"
	EndExited   EndReason = "exited"
	// EndClosed means that the input ended or a signal came.
	EndClosed EndReason = "closed"
	// EndSwitched means that there was no attachment, because of [Terminal.Switched].
	EndSwitched EndReason = "switched"
)

// AttachEnd is what `thole attach --report-fd` writes. The pane is the last one that was shown.
type AttachEnd struct {
	Reason EndReason `json:"reason"`
	PaneRef
	// ExitCode is that of the pane's program, if the reason is [EndExited].
	ExitCode int `json:"exit_code,omitzero"`
}

// Exit says in a sentence how the pane's program ended.
func (e AttachEnd) Exit() string {
	if e.ExitCode == ExitUnknown {
		return fmt.Sprintf("Pane %v has ended.", e.PaneRef)
	}
	return fmt.Sprintf("Pane %v has ended with code %d.", e.PaneRef, e.ExitCode)
}
