// Package pull opens, follows and reads the sessions' pull requests. It reaches the forge only through the user's own gh,
// so Thole holds no token.
package pull

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"sync"

	"golang.org/x/sync/semaphore"

	"thole/internal/api"
	"thole/internal/events"
	"thole/internal/git"
	"thole/internal/wake"
	"thole/internal/workers"
)

// recordFile lies in the worktree's admin folder, so a restore brings it back.
const recordFile = "thole-pull"

// maxPolls is how many sessions are polled together.
const maxPolls = 2

// Options are what [Pulls] works with.
type Options struct {
	Bus *events.Bus
	// Prompt gives a whole prompt to a session's agent, through the queue of messages.
	Prompt func(ctx context.Context, session api.SessionID, title, text string) (api.Told, error)
	// BaseBranch and SetBaseBranch get and set the full name of the branch that a worktree started from.
	BaseBranch    func(dir string) string
	SetBaseBranch func(dir, ref string) error
	// Session returns the open session whose directory is dir.
	Session func(dir string) (api.Session, bool)
	// Env returns the environment of what a call starts in its session.
	Env     func(context.Context, api.Caller, api.Session) ([]string, error)
	Trusted func(ctx context.Context, projectDir string) bool
	Secret  func(paths ...string) bool
	// Mask hides the session's secret values in a text.
	Mask func(api.Session, string) string
	// NewSession is [api.SessionNew].
	NewSession func(context.Context, api.Call, api.NewSessionParams) (api.NewSession, error)
}

// Pulls knows each session's pull request.
type Pulls struct {
	Options
	ctx     context.Context
	workers *workers.Group
	polls   *semaphore.Weighted
	changed wake.Signal

	mu      sync.Mutex
	records map[api.SessionID]record
}

// A record ties a worktree to the forge. Only its numbers are ever given to gh, which finds the repository from the
// remotes, so a planted record cannot send the user's token elsewhere.
type record struct {
	// Branch is the local branch that Pull belongs to.
	Branch string           `json:"branch,omitempty"`
	Pull   *api.PullRequest `json:"pull,omitempty"`
	// Fork says that the pull request's branch is in another repository than the one that it was fetched from.
	Fork  bool `json:"fork,omitzero"`
	Issue int  `json:"issue,omitzero"`
}

// New returns a Pulls that does nothing until it is called.
func New(ctx context.Context, o Options) *Pulls {
	p := &Pulls{Options: o, records: map[api.SessionID]record{}, polls: semaphore.NewWeighted(maxPolls)}
	p.workers, p.ctx = workers.WithContext(ctx)
	return p
}

// Close ends the polling.
func (p *Pulls) Close() error {
	p.workers.Stop()
	p.workers.Wait()
	return nil
}

// Of returns what was last heard of the pull request of a session's branch, or nil. It never asks the forge.
func (p *Pulls) Of(s api.Session) *api.PullRequest {
	if r := p.record(s); r.Branch == s.Branch {
		return r.Pull
	}
	return nil
}

func (p *Pulls) record(s api.Session) record {
	p.mu.Lock()
	r, known := p.records[s.ID]
	p.mu.Unlock()
	if known {
		return r
	}
	if c, ok := git.At(s.Dir); ok {
		// Without a readable record, the pull request is found again by its branch.
		data, _ := os.ReadFile(filepath.Join(c.GitDir, recordFile))
		_ = json.Unmarshal(data, &r)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if _, known := p.records[s.ID]; !known {
		p.records[s.ID] = r
	}
	return p.records[s.ID]
}

// store replaces a session's record, and tells the dashboards.
func (p *Pulls) store(s api.Session, r record) error {
	p.mu.Lock()
	p.records[s.ID] = r
	p.mu.Unlock()
	p.changed.Notify()
	p.Bus.Publish(api.Event{Type: api.EventPullChanged, Session: s.ID})
	c, ok := git.At(s.Dir)
	if !ok {
		return nil
	}
	data, err := json.Marshal(r)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(c.GitDir, recordFile), data, 0o600)
}

// remember stores the state of a session's pull request, if it has changed.
func (p *Pulls) remember(s api.Session, now api.PullRequest) error {
	before := p.Of(s)
	if before != nil && *before == now {
		return nil
	}
	r := p.record(s)
	r.Fork = r.Fork && before != nil && before.Number == now.Number
	r.Branch, r.Pull = s.Branch, &now
	return p.store(s, r)
}
