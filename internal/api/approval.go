package api

// The methods on approvals and standing consent.
const (
	ApprovalList   Method[None, []Request]       = "approval/list"
	ApprovalAnswer Method[AnswerParams, Request] = "approval/answer"
	// ApprovalWatch streams the waiting requests whenever they change. Meanwhile the caller counts as a
	// window.
	ApprovalWatch Method[None, None]             = "approval/watch"
	ConsentList   Method[Target, []Consent]      = "consent/list"
	ConsentGrant  Method[ConsentParams, Project] = "consent/grant"
	ConsentRevoke Method[ConsentParams, Project] = "consent/revoke"
)

// The events of approvals. Each carries the [Request].
const (
	EventApprovalAsked EventType = "approval.asked"
	EventApprovalEnded EventType = "approval.ended"
)

// A Scope is what one approval allows.
type Scope string

// The scopes. An approval of ScopeConfirm holds for one call; the others hold for the session.
const (
	ScopeControl  Scope = "control"
	ScopeBrowser  Scope = "browser"
	ScopeEvaluate Scope = "evaluate"
	ScopeTerminal Scope = "terminal"
	ScopeConfirm  Scope = "confirm"
)

// Allows says what a scope lets an agent do, in words that follow "asks to".
func (s Scope) Allows() string {
	return map[Scope]string{
		ScopeControl:  "control this session",
		ScopeBrowser:  "drive the built-in browser",
		ScopeEvaluate: "run JavaScript in the page",
		ScopeTerminal: "read and type in this session's terminals",
	}[s]
}

// A Request waits for the user's answer. Its texts hold no control characters, so that an agent's
// words cannot pose as another line of the prompt.
type Request struct {
	// ID is never reused, even after a restart, so that an old prompt cannot answer a new request.
	ID        string    `json:"id"`
	Scope     Scope     `json:"scope"`
	Agent     string    `json:"agent"`
	Title     string    `json:"title"`
	SessionID SessionID `json:"session_id"`
	Session   string    `json:"session"`
	Project   string    `json:"project"`
	// Details has one line for each waiting call.
	Details []string `json:"details"`
	// Host names the host that asks, and ID then starts with HOST:. It is empty for this machine.
	Host string `json:"host,omitempty"`
	// Ask is set for an agent's own request. Details then has one short line, with secret values masked.
	Ask *Ask `json:"ask,omitempty"`
}

// AnswerParams are the parameters of [ApprovalAnswer].
type AnswerParams struct {
	ID      string `json:"id"`
	Approve bool   `json:"approve"`
	// Always also stores the approval as standing consent for the project. For an agent's own request, it
	// chooses the "always" answer of the agent's prompt.
	Always bool `json:"always,omitzero"`
	// Reason tells the agent why its own request is denied.
	Reason string `json:"reason,omitempty"`
	// Text, if it is set, is approved in place of the plan, or of the edited file's new text.
	Text *string `json:"text,omitempty"`
	// Answers approve a request of the kind [AskQuestion]. There is one for each question, in order.
	Answers []QuestionAnswer `json:"answers,omitempty"`
}

// ConsentParams name a scope in a session's project.
type ConsentParams struct {
	Target
	Scope Scope `json:"scope"`
}

// Consent is a scope that agents may use without asking.
type Consent struct {
	Scope Scope `json:"scope"`
	// Session names the session that approved it. It is empty for the project's standing consent.
	Session string `json:"session,omitempty"`
}

// Waiting is what [ApprovalWatch] streams.
type Waiting struct {
	Requests []Request `json:"requests"`
}

// Validate implements [Validator].
func (p ConsentParams) Validate() error {
	switch p.Scope {
	case ScopeControl, ScopeBrowser, ScopeEvaluate, ScopeTerminal:
		return nil
	case ScopeConfirm:
		return Errorf(CodeUsage, "confirm is asked each time and is never remembered")
	}
	return Errorf(CodeUsage, "there is no scope %q; use control, browser, evaluate or terminal", p.Scope)
}
