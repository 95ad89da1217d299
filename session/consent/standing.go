package consent

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"maps"
	"slices"

	"thole/internal/api"
	"thole/internal/identity"
	"thole/internal/store"
)

// Has reports whether agents of the session may use the scope without asking.
func (a *Approvals) Has(ctx context.Context, s api.Session, scope api.Scope) (bool, error) {
	a.mu.Lock()
	_, ok := a.approved[grant{s.ID, scope}]
	a.mu.Unlock()
	if ok {
		return true, nil
	}
	standing, err := a.standing(ctx, s.Project)
	return slices.Contains(standing, api.Consent{Scope: scope}), err
}

// standing returns a project's standing consent. If the project's folder has moved, it also stores the new path.
func (a *Approvals) standing(ctx context.Context, project api.Project) ([]api.Consent, error) {
	type row struct {
		api.Consent
		dir string
	}
	id := identity.OfProject(project.Dir)
	rows, err := store.All(ctx, a.DB, func(r *row) []any { return []any{&r.Scope, &r.dir} },
		`SELECT scope, project_dir FROM consent WHERE project_id = ?`, id)
	if err == nil && slices.ContainsFunc(rows, func(r row) bool { return r.dir != project.Dir && !id.IsProject(r.dir) }) {
		_, err = a.DB.ExecContext(ctx, `UPDATE consent SET project_dir = ? WHERE project_id = ?`, project.Dir, id)
	}
	if err != nil {
		return nil, fmt.Errorf("reading the standing consent: %w", err)
	}
	list := []api.Consent{}
	for _, r := range rows {
		list = append(list, r.Consent)
	}
	return list, nil
}

// Lapsed explains why the standing consent that was given at a project's path does not apply to the project that
// is there now. It returns "" if there was no consent, or if it still applies.
func (a *Approvals) Lapsed(ctx context.Context, project api.Project, scope api.Scope) (string, error) {
	given, err := store.Column[identity.ID](ctx, a.DB, `SELECT project_id FROM consent WHERE project_dir = ? AND scope = ? ORDER BY rowid DESC`, project.Dir, scope)
	if err != nil || len(given) == 0 || slices.Contains(given, identity.OfProject(project.Dir)) {
		return "", err
	}
	return "the project had standing consent for this, but " + given[0].Difference(project.Dir), nil
}

// Consents is [api.ConsentList].
func (a *Approvals) Consents(ctx context.Context, call api.Call, _ api.Target) ([]api.Consent, error) {
	list, err := a.standing(ctx, call.Session.Project)
	a.mu.Lock()
	defer a.mu.Unlock()
	for g := range a.approved {
		if s, open := a.Session(g.session); open && s.Project.Dir == call.Session.Project.Dir && call.Sees(s.ID) {
			list = append(list, api.Consent{Scope: g.scope, Session: s.Name})
		}
	}
	slices.SortFunc(list, func(x, y api.Consent) int {
		return cmp.Or(cmp.Compare(x.Session, y.Session), cmp.Compare(x.Scope, y.Scope))
	})
	return list, err
}

// Grant is [api.ConsentGrant].
func (a *Approvals) Grant(ctx context.Context, call api.Call, p api.ConsentParams) (api.Project, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	return call.Session.Project, a.grantLocked(ctx, call.Session.Project, p.Scope)
}

// grantLocked stores standing consent, and then lets through the calls that wait for it.
func (a *Approvals) grantLocked(ctx context.Context, project api.Project, scope api.Scope) error {
	id, err := identity.AssignProject(project.Dir)
	if err == nil {
		_, err = a.DB.ExecContext(ctx, `REPLACE INTO consent VALUES (?, ?, ?)`, id, project.Dir, scope)
	}
	if err != nil {
		return fmt.Errorf("storing the consent: %w", err)
	}
	a.settleLocked(func(r *request) bool { return r.session.Project.Dir == project.Dir && r.Scope == scope }, nil)
	return nil
}

// Revoke is [api.ConsentRevoke]. It also takes back what the project's sessions were approved for.
func (a *Approvals) Revoke(ctx context.Context, call api.Call, p api.ConsentParams) (api.Project, error) {
	project := call.Session.Project
	// A power cut must not bring the consent back.
	err := store.Durably(ctx, a.DB, func(tx *sql.Tx) error {
		_, err := tx.ExecContext(ctx, `DELETE FROM consent WHERE (project_id = ? OR project_dir = ?) AND scope = ?`,
			identity.OfProject(project.Dir), project.Dir, p.Scope)
		return err
	})
	if err != nil {
		return project, fmt.Errorf("removing the consent: %w", err)
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	maps.DeleteFunc(a.approved, func(g grant, s api.Session) bool {
		if now, open := a.Session(g.session); open { // The project may have moved since the approval.
			s = now
		}
		return s.Project.Dir == project.Dir && g.scope == p.Scope
	})
	return project, nil
}
