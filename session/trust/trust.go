// Package trust owns the user's word on each project: whether its commands may run for an agent or
// by themselves, and which of them ask first even so.
package trust

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"slices"

	"thole/internal/api"
	"thole/internal/events"
	"thole/internal/project"
	"thole/internal/store"
	"thole/internal/text"
)

// A Store keeps each project's trust under the project's directory, so its worktrees share it.
type Store struct {
	DB  *sql.DB
	Bus *events.Bus
	// Confirm asks the user once whether the call may do what action says, and returns nil for yes.
	Confirm func(ctx context.Context, call api.Call, action, detail string) error
	// Sessions returns the open sessions.
	Sessions func() []api.Session
	// Locate returns the session that a directory belongs to.
	Locate func(ctx context.Context, dir string) (api.Session, error)
}

// Of returns a project's trust.
func (s *Store) Of(ctx context.Context, p api.Project) (api.Trust, error) {
	rows, err := s.stored(ctx, `WHERE project_dir = ?`, p.Dir)
	if err != nil || len(rows) == 0 {
		return untrusted(p), err
	}
	return rows[0], nil
}

// Require returns nil if the project is trusted, or else a refusal that an agent can pass on.
func (s *Store) Require(ctx context.Context, p api.Project) error {
	_, err := s.trusted(ctx, p)
	return err
}

func (s *Store) trusted(ctx context.Context, p api.Project) (api.Trust, error) {
	trust, err := s.Of(ctx, p)
	if err == nil && !trust.Trusted {
		err = fmt.Errorf("the project %s is not trusted, so none of its commands run for an agent or by themselves. The user can allow that by running: %s",
			text.Line(p.Name), command(p))
	}
	return trust, err
}

// command names the project by its path, since two projects may have one name.
func command(p api.Project) string {
	return "thole trust set " + text.ShownWord(p.Dir) + " trusted"
}

// List is [api.TrustList]: the projects that have a session or a stored answer.
func (s *Store) List(ctx context.Context, call api.Call, _ api.None) ([]api.Trust, error) {
	if call.IsAgent() {
		own, err := s.Of(ctx, call.Session.Project)
		return []api.Trust{own}, err
	}
	all, err := s.stored(ctx, "")
	if err != nil {
		return nil, err
	}
	for _, session := range s.Sessions() {
		if p := session.Project; !slices.ContainsFunc(all, func(t api.Trust) bool { return t.Project.Dir == p.Dir }) {
			all = append(all, untrusted(p))
		}
	}
	slices.SortFunc(all, func(a, b api.Trust) int {
		return cmp.Or(cmp.Compare(a.Project.Name, b.Project.Name), cmp.Compare(a.Project.Dir, b.Project.Dir))
	})
	return all, nil
}

// Set is [api.TrustSet]. Giving trust also accepts the steps that the main checkout now has a new
// session take.
func (s *Store) Set(ctx context.Context, call api.Call, p api.TrustParams) (api.Trust, error) {
	if err := checkPatterns(p.Confirm); err != nil {
		return api.Trust{}, err
	}
	target, checkout, err := s.find(ctx, call, p.Project)
	if err != nil {
		return api.Trust{}, err
	}
	trust, err := s.Of(ctx, target)
	if err != nil {
		return api.Trust{}, err
	}
	trust.Trusted, trust.Accepted = p.Trusted, []string{}
	if len(p.Confirm) > 0 {
		trust.Confirm = p.Confirm
	}
	if p.Trusted {
		config, _ := project.ReadConfig(checkout) // A broken file has no steps, so each will ask.
		trust.Accepted = steps(config)
	}
	confirm, _ := json.Marshal(trust.Confirm) // Strings always encode.
	accepted, _ := json.Marshal(trust.Accepted)
	if _, err := s.DB.ExecContext(ctx, `REPLACE INTO trust VALUES (?, ?, ?, ?, ?)`,
		target.Dir, target.Name, trust.Trusted, string(confirm), string(accepted)); err != nil {
		return api.Trust{}, fmt.Errorf("storing trust: %w", err)
	}
	s.Bus.Publish(api.Event{Type: api.EventTrustChanged, Data: trust})
	return trust, nil
}

func untrusted(p api.Project) api.Trust {
	return api.Trust{Project: p, Confirm: []string{"deploy", "publish", "release"}, Accepted: []string{}}
}

func (s *Store) stored(ctx context.Context, where string, args ...any) ([]api.Trust, error) {
	return store.All(ctx, s.DB, func(t *api.Trust) []any {
		return []any{&t.Project.Dir, &t.Project.Name, &t.Trusted, store.JSON(&t.Confirm), store.JSON(&t.Accepted)}
	}, `SELECT project_dir, name, trusted, confirm, accepted FROM trust `+where, args...)
}
