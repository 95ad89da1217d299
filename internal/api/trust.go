package api

// The methods on trust.
const (
	TrustList Method[None, []Trust]      = "trust/list"
	TrustSet  Method[TrustParams, Trust] = "trust/set"
	// TrustSteps returns the steps that [TrustSet] would accept now.
	TrustSteps Method[TrustParams, []string] = "trust/steps"
)

// EventTrustChanged carries the project's [Trust].
const EventTrustChanged EventType = "trust.changed"

// Trust says whether a project's own commands may run for an agent, or automatically.
type Trust struct {
	Project Project `json:"project"`
	Trusted bool    `json:"trusted"`
	// Reason says why the trust that was given to this path does not apply to the folder that is there now.
	Reason string `json:"reason,omitempty"`
	// Confirm has the patterns that make a task risky.
	Confirm []string `json:"confirm"`
	// Accepted has the steps that a new session takes without asking.
	Accepted []string `json:"accepted"`
}

// TrustParams are the parameters of [TrustSet].
type TrustParams struct {
	// Project is a project's name, or a path inside it.
	Project string `json:"project"`
	Trusted bool   `json:"trusted"`
	// Confirm replaces the project's patterns, unless it is empty.
	Confirm []string `json:"confirm,omitempty"`
	// Accept has the steps that the user was shown. If it is given and the project's steps have changed since, trust is refused.
	Accept []string `json:"accept,omitzero"`
}
