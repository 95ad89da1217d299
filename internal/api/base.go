package api

import (
	"cmp"
	"fmt"
)

// SessionBases lists the bases from which a new session with the given name could start, the default
// first. It changes nothing. It fails with [CodeUsage] if the name cannot be used.
const SessionBases Method[BasesParams, []BaseChoice] = "session/bases"

// BasesParams are the parameters of [SessionBases]. The target is any session of the project.
type BasesParams struct {
	Target
	Name string `json:"name"`
}

// Validate implements [Validator].
func (p BasesParams) Validate() error { return CheckName(p.Name) }

// A Base is where a new session starts.
type Base struct {
	// Name is a branch such as main or origin/develop, or else what --from said. It is empty for a detached HEAD.
	Name   string `json:"name,omitempty"`
	Commit string `json:"commit"`
	// Behind counts the fetched commits of Upstream that the base lacks. Upstream is set only if Behind is
	// not 0.
	Behind   int    `json:"behind,omitzero"`
	Upstream string `json:"upstream,omitempty"`
}

// String names the base and its commit, as in "main (1a2b3c4)".
func (b Base) String() string {
	return fmt.Sprintf("%s (%.7s)", cmp.Or(b.Name, "a detached HEAD"), b.Commit)
}

// Lag says how far the base is behind its upstream. It is empty if the base is not behind.
func (b Base) Lag() string {
	switch b.Behind {
	case 0:
		return ""
	case 1:
		return "1 commit behind " + b.Upstream
	}
	return fmt.Sprintf("%d commits behind %s", b.Behind, b.Upstream)
}

// A BaseChoice is a base, with the values of [NewSessionParams] that select it.
type BaseChoice struct {
	Base
	From string `json:"from,omitempty"`
	// Branch is set if the session would continue an existing branch with the same name as the session.
	Branch string `json:"branch,omitempty"`
}
