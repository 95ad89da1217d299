// Package trust stores whether the user trusts each project. A trusted project's commands may run for an agent, or
// automatically. The package also decides which of those commands still need the user's approval.
package trust

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"thole/internal/api"
	"thole/internal/events"
	"thole/internal/identity"
	"thole/internal/store"
	"thole/internal/text"
)

// A Store keeps each project's trust under the project's identity. So the project's worktrees share the trust, a
// renamed project keeps it, and another folder or repository at the same path does not get it.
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
	id := identity.OfProject(p.Dir)
	rows, err := s.stored(ctx, `WHERE project_id = ?1 OR project_dir = ?2 ORDER BY project_id = ?1 DESC, rowid DESC`, id, p.Dir)
	if err != nil || len(rows) == 0 {
		return untrusted(p), err
	}
	found := rows[0]
	if found.id != id {
		trust := untrusted(p)
		trust.Confirm = found.Confirm
		if found.Trusted {
			trust.Reason = found.id.Difference(p.Dir)
		}
		return trust, nil
	}
	if found.Project.Dir != p.Dir && !id.IsProject(found.Project.Dir) {
		if _, err := s.DB.ExecContext(ctx, `UPDATE trust SET project_dir = ?, name = ? WHERE project_id = ?`, p.Dir, p.Name, id); err != nil {
			return untrusted(p), fmt.Errorf("storing the project's new path: %w", err)
		}
	}
	found.Project = p
	return found.Trust, nil
}

// Holds reports whether the project at dir is trusted. It returns false if the store cannot be read.
func (s *Store) Holds(ctx context.Context, dir string) bool {
	rows, err := s.stored(ctx, `WHERE project_id = ? AND trusted`, identity.OfProject(dir))
	return err == nil && len(rows) > 0
}

// Require returns nil if the project is trusted, or else a refusal that an agent can pass on.
func (s *Store) Require(ctx context.Context, p api.Project) error {
	_, err := s.trusted(ctx, p)
	return err
}

func (s *Store) trusted(ctx context.Context, p api.Project) (api.Trust, error) {
	trust, err := s.Of(ctx, p)
	if err == nil && !trust.Trusted {
		why := ""
		if trust.Reason != "" {
			why = " It was trusted, but " + trust.Reason + "."
		}
		err = fmt.Errorf("the project %s is not trusted, so none of its commands run for an agent or by themselves.%s The user can allow that by running: %s",
			text.Line(p.Name), why, command(p))
	}
	return trust, err
}

// command returns the command line that trusts a project. It uses the path, since two projects may have one name.
func command(p api.Project) string {
	return "thole trust set " + text.ShownWord(p.Dir) + " trusted"
}

// List is [api.TrustList]: the projects that have a session or a stored answer.
func (s *Store) List(ctx context.Context, call api.Call, _ api.None) ([]api.Trust, error) {
	if !call.IsUser() {
		own, err := s.Of(ctx, call.Session.Project)
		return []api.Trust{own}, err
	}
	all := []api.Trust{}
	add := func(p api.Project) error {
		if slices.ContainsFunc(all, func(t api.Trust) bool { return t.Project.Dir == p.Dir }) {
			return nil
		}
		trust, err := s.Of(ctx, p)
		all = append(all, trust)
		return err
	}
	// The sessions come first, because [Store.Of] stores the new path of a project that has moved.
	for _, session := range s.Sessions() {
		if err := add(session.Project); err != nil {
			return nil, err
		}
	}
	rows, err := s.stored(ctx, "")
	for _, row := range rows {
		err = errors.Join(err, add(row.Project))
	}
	slices.SortFunc(all, func(a, b api.Trust) int {
		return cmp.Or(cmp.Compare(a.Project.Name, b.Project.Name), cmp.Compare(a.Project.Dir, b.Project.Dir))
	})
	return all, err
}

// Set is [api.TrustSet]. By trusting a project, the user also accepts the automatic steps that are now in the main
// checkout's config.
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
	trust.Trusted, trust.Reason, trust.Accepted = p.Trusted, "", []string{}
	if len(p.Confirm) > 0 {
		trust.Confirm = p.Confirm
	}
	if p.Trusted {
		trust.Accepted = stepsIn(checkout)
	}
	if p.Trusted && p.Accept != nil && !slices.Equal(p.Accept, trust.Accepted) {
		return api.Trust{}, fmt.Errorf("the steps of %s changed while you were asked, so it was not trusted; ask to trust it again", text.Line(target.Name))
	}
	if err := s.save(ctx, trust); err != nil {
		return api.Trust{}, fmt.Errorf("storing trust: %w", err)
	}
	s.Bus.Publish(api.Event{Type: api.EventTrustChanged, Data: trust})
	return trust, nil
}

// Steps is [api.TrustSteps].
func (s *Store) Steps(ctx context.Context, call api.Call, p api.TrustParams) ([]string, error) {
	_, checkout, err := s.find(ctx, call, p.Project)
	if err != nil {
		return nil, err
	}
	return stepsIn(checkout), nil
}

// save waits for the disk, so that a power cut cannot bring back trust that was taken away.
func (s *Store) save(ctx context.Context, trust api.Trust) error {
	dir := trust.Project.Dir
	id, err := identity.AssignProject(dir)
	if err != nil && trust.Trusted {
		return err
	}
	confirm, _ := json.Marshal(trust.Confirm) // Strings always encode.
	accepted, _ := json.Marshal(trust.Accepted)
	return store.Durably(ctx, s.DB, func(tx *sql.Tx) error {
		if !trust.Trusted { // Trust is also withdrawn by path, because the project may be absent, as on an unmounted disk.
			if _, err := tx.ExecContext(ctx, `UPDATE trust SET trusted = 0, confirm = ?, accepted = '[]' WHERE project_dir = ?`, string(confirm), dir); err != nil {
				return err
			}
		}
		if id == "" {
			return nil
		}
		_, err := tx.ExecContext(ctx, `REPLACE INTO trust VALUES (?, ?, ?, ?, ?, ?)`, id, dir, trust.Project.Name, trust.Trusted, string(confirm), string(accepted))
		return err
	})
}

func untrusted(p api.Project) api.Trust {
	return api.Trust{Project: p, Confirm: []string{"deploy", "publish", "release"}, Accepted: []string{}}
}

// A row is the stored trust of one project, with the project's identity.
type row struct {
	api.Trust
	id identity.ID
}

func (s *Store) stored(ctx context.Context, where string, args ...any) ([]row, error) {
	return store.All(ctx, s.DB, func(t *row) []any {
		return []any{&t.id, &t.Project.Dir, &t.Project.Name, &t.Trusted, store.JSON(&t.Confirm), store.JSON(&t.Accepted)}
	}, `SELECT project_id, project_dir, name, trusted, confirm, accepted FROM trust `+where, args...)
}
