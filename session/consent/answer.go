package consent

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"thole/internal/api"
)

// ErrDenied is the error of a call that the user has denied.
var ErrDenied = errors.New("the user denied this request, so nothing was done. Ask the user how to go on instead of trying another way")

// List is [api.ApprovalList]. The oldest request comes first.
func (a *Approvals) List(_ context.Context, call api.Call, _ api.None) ([]api.Request, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	list := []api.Request{}
	for _, r := range a.waiting {
		if call.Sees(r.SessionID) {
			list = append(list, r.shown())
		}
	}
	return list, nil
}

// Watch is [api.ApprovalWatch]. A slow window may miss some lists of requests, but always gets the latest one.
func (a *Approvals) Watch(ctx context.Context, call api.Call, _ api.None) (api.None, error) {
	a.mu.Lock()
	a.windows++
	select {
	case <-a.firstWindow:
	default:
		close(a.firstWindow)
	}
	a.mu.Unlock()
	defer func() {
		a.mu.Lock()
		defer a.mu.Unlock()
		a.windows--
	}()
	for {
		changed := a.changed.Next()
		list, _ := a.List(ctx, call, api.None{})
		if err := call.Stream(api.Waiting{Requests: list}); err != nil {
			return api.None{}, err
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return api.None{}, ctx.Err()
		}
	}
}

// Windows returns how many windows show requests.
func (a *Approvals) Windows() int {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.windows
}

// Answer is [api.ApprovalAnswer].
func (a *Approvals) Answer(ctx context.Context, _ api.Call, p api.AnswerParams) (_ api.Request, err error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	i := slices.IndexFunc(a.waiting, func(r *request) bool { return r.ID == p.ID })
	if i < 0 {
		return api.Request{}, fmt.Errorf("the request %q is no longer waiting, so nothing was answered", p.ID)
	}
	r := a.waiting[i]
	shown := r.shown()
	if p.Approve && p.Always {
		if r.Scope == api.ScopeConfirm {
			return shown, errors.New("this request is asked each time and cannot be remembered; approve it once instead")
		}
		// If it cannot be stored, the approval still holds for the session.
		err = a.grantLocked(ctx, r.session.Project, r.Scope)
	}
	answer := ErrDenied
	if p.Approve {
		answer = nil
		if r.Scope != api.ScopeConfirm {
			a.approved[grant{r.SessionID, r.Scope}] = r.session
		}
	}
	a.settleLocked(func(other *request) bool { return other == r }, answer)
	return shown, err
}
