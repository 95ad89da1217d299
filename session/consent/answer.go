package consent

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"thole/internal/api"
	"thole/internal/text/ask"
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
		select {
		case <-a.Stopping:
			// A stopping daemon withdraws every request, but must not send the empty list. If the window loses its
			// connection while it still shows the requests, it tells the next daemon that they were lost.
			<-ctx.Done()
			return api.None{}, ctx.Err()
		default:
		}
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

// findLocked returns the waiting request with this id, or nil.
func (a *Approvals) findLocked(id string) *request {
	i := slices.IndexFunc(a.waiting, func(r *request) bool { return r.ID == id })
	if i < 0 || a.waiting[i].own != nil && a.waiting[i].own.isWithdrawn() {
		return nil
	}
	return a.waiting[i]
}

// Show is [api.ApprovalShow].
func (a *Approvals) Show(_ context.Context, _ api.Call, p api.ShowRequestParams) (api.AskText, error) {
	whole, err := a.textOf(p.ID)
	if p.Plain {
		whole.Plain = ask.Plain(whole)
	}
	return whole, err
}

func (a *Approvals) textOf(id string) (api.AskText, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	switch r := a.findLocked(id); {
	case r == nil:
		return api.AskText{}, fmt.Errorf("the request %q is no longer waiting", id)
	case r.own != nil:
		return r.own.text, nil
	default:
		return api.AskText{Text: strings.Join(r.shown().Details, "\n")}, nil
	}
}

// Answer is [api.ApprovalAnswer].
func (a *Approvals) Answer(ctx context.Context, _ api.Call, p api.AnswerParams) (_ api.Request, err error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	r := a.findLocked(p.ID)
	if r == nil {
		return api.Request{}, fmt.Errorf("the request %q is no longer waiting, so nothing was answered", p.ID)
	}
	shown := r.shown()
	if r.own != nil {
		return shown, a.answerOwnLocked(r, p)
	}
	if p.Text != nil || len(p.Answers) > 0 {
		return shown, api.Errorf(api.CodeUsage, "this request can only be approved or denied as it is")
	}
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
	a.settleOneLocked(r, answer)
	return shown, err
}
