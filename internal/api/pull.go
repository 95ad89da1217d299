package api

import (
	"cmp"
	"fmt"
	"strings"
)

// The methods on pull requests. They run the user's own gh.
const (
	// PullOpen pushes a session's branch, and opens a pull request unless it has one. It streams its progress as strings.
	PullOpen Method[PullOpenParams, PullOpened] = "pull/open"
	// PullStatus asks the forge about a session's pull request now.
	PullStatus Method[Target, PullRequest] = "pull/status"
	// PullFeedback gives the failed checks' logs and the review comments to the session's agent.
	PullFeedback Method[Target, Told] = "pull/feedback"
	// PullStart is [SessionNew] for a pull request or an issue.
	PullStart Method[PullStartParams, NewSession] = "pull/start"
)

// EventPullChanged says that the state or the checks of a session's pull request have changed.
const EventPullChanged EventType = "pull.changed"

// A PullState says whether a pull request is still open.
type PullState string

// The states of a pull request.
const (
	PullStateOpen   PullState = "open"
	PullStateDraft  PullState = "draft"
	PullStateMerged PullState = "merged"
	PullStateClosed PullState = "closed"
)

// A PullRequest is what the forge last said about a session's pull request.
type PullRequest struct {
	Number int       `json:"number"`
	Title  string    `json:"title"`
	URL    string    `json:"url"`
	State  PullState `json:"state"`
	// Review is approved, changes_requested, review_required or empty.
	Review string `json:"review,omitempty"`
	// Passed, Pending and Failed count its checks.
	Passed  int `json:"passed"`
	Pending int `json:"pending"`
	Failed  int `json:"failed"`
	// Error says why the last query to the forge failed. The other fields then come from the last query that
	// worked.
	Error string `json:"error,omitempty"`
}

// Active reports whether the pull request is neither merged nor closed.
func (p PullRequest) Active() bool { return p.State == PullStateOpen || p.State == PullStateDraft }

// Summary returns a few words such as "#12 open, 1 check failed".
func (p PullRequest) Summary() string {
	words := fmt.Sprintf("#%d %s", p.Number, p.State)
	switch {
	case !p.Active():
		return words
	case p.Failed == 1:
		words += ", 1 check failed"
	case p.Failed > 1:
		words += fmt.Sprintf(", %d checks failed", p.Failed)
	case p.Pending > 0:
		words += ", checks running"
	case p.Passed > 0:
		words += ", checks passed"
	}
	if p.Review == "approved" || p.Review == "changes_requested" {
		words += ", " + strings.ReplaceAll(p.Review, "_", " ")
	}
	return words
}

// PullOpenParams are the parameters of [PullOpen].
type PullOpenParams struct {
	Target
	// Message commits the uncommitted work. Without it, such work is refused.
	Message string `json:"message,omitempty"`
	// Squash pushes one commit, with Message or else the messages of the session's commits.
	Squash bool `json:"squash,omitzero"`
}

// Validate implements [Validator].
func (p PullOpenParams) Validate() error { return LandParams{Message: p.Message}.Validate() }

// PullOpened is the result of [PullOpen].
type PullOpened struct {
	// Pull is missing if the branch was only pushed. URL is then the address that the remote printed, if any.
	Pull    *PullRequest `json:"pull,omitempty"`
	URL     string       `json:"url,omitempty"`
	Message string       `json:"message"`
}

// PullStartParams are the parameters of [PullStart]. Exactly one of PR and Issue is set.
type PullStartParams struct {
	NewSessionParams
	PR    int `json:"pr,omitzero"`
	Issue int `json:"issue,omitzero"`
}

// DefaultName is the name for a session that the user has not named.
func (p PullStartParams) DefaultName() string {
	if p.PR != 0 {
		return fmt.Sprint("pr-", p.PR)
	}
	return fmt.Sprint("issue-", p.Issue)
}

// Validate implements [Validator].
func (p PullStartParams) Validate() error {
	switch {
	case p.PR != 0 && p.Issue != 0 || cmp.Or(p.PR, p.Issue) < 1:
		return Errorf(CodeUsage, "give the number of one pull request or of one issue, such as 12")
	case p.PR != 0 && (p.From != "" || p.Branch != ""):
		return Errorf(CodeUsage, "a pull request has its own branch; leave out --from and --branch")
	}
	return p.NewSessionParams.Validate()
}
