package consent

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"thole/internal/api"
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

func (a *Approvals) standing(ctx context.Context, project api.Project) ([]api.Consent, error) {
	list, err := store.All(ctx, a.DB, func(c *api.Consent) []any { return []any{&c.Scope} },
		`SELECT scope FROM consent WHERE project_dir = ?`, project.Dir)
	if err != nil {
		return nil, fmt.Errorf("reading the standing consent: %w", err)
	}
	return list, nil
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
	if _, err := a.DB.ExecContext(ctx, `INSERT OR IGNORE INTO consent VALUES (?, ?)`, project.Dir, scope); err != nil {
		return fmt.Errorf("storing the consent: %w", err)
	}
	a.settleLocked(func(r *request) bool { return r.session.Project.Dir == project.Dir && r.Scope == scope }, nil)
	return nil
}

// Revoke is [api.ConsentRevoke]. It also takes back what the project's sessions were approved for.
func (a *Approvals) Revoke(ctx context.Context, call api.Call, p api.ConsentParams) (api.Project, error) {
	project := call.Session.Project
	if _, err := a.DB.ExecContext(ctx, `DELETE FROM consent WHERE project_dir = ? AND scope = ?`, project.Dir, p.Scope); err != nil {
		return project, fmt.Errorf("removing the consent: %w", err)
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	maps.DeleteFunc(a.approved, func(g grant, s api.Session) bool { return s.Project.Dir == project.Dir && g.scope == p.Scope })
	return project, nil
}
