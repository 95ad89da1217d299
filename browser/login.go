package browser

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"thole/internal/api"
	"thole/internal/files"
	"thole/internal/identity"
)

// A sharedLogin is the copy of one session's cookies and storage with which a project's new sessions start.
type sharedLogin struct {
	Session string    `json:"session"`
	Time    time.Time `json:"time"`
	// After is the highest session id at the time when a login was first shared. Only sessions with higher ids inherit
	// the login.
	After   api.SessionID    `json:"after"`
	Cookies json.RawMessage  `json:"cookies,omitempty"`
	Sites   map[string]*site `json:"sites,omitempty"`
}

// loginFile is named after the project's identity, so that another repository at the same path does not get the login.
func (b *Browser) loginFile(project identity.ID) string {
	return filepath.Join(b.opts.Dir, fmt.Sprintf("project-%x.json", sha256.Sum256([]byte(project))))
}

// readLogin returns nil if the project has no shared login.
func (b *Browser) readLogin(project api.Project) (login *sharedLogin, err error) {
	data, err := os.ReadFile(b.loginFile(identity.OfProject(project.Dir)))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err == nil {
		err = json.Unmarshal(data, &login)
	}
	if err != nil {
		return nil, fmt.Errorf("reading the project's shared login: %w; share one again, or run `thole browser unshare-login`", err)
	}
	return login, nil
}

// SharedLogin is [api.LoginStatus].
func (b *Browser) SharedLogin(_ context.Context, call api.Call, _ api.Target) (api.SharedLogin, error) {
	status := api.SharedLogin{Project: call.Session.Project.Name}
	login, err := b.readLogin(call.Session.Project)
	if login != nil {
		status.Session, status.Time = login.Session, login.Time
	}
	return status, err
}

// ShareLogin is [api.LoginShare].
func (b *Browser) ShareLogin(ctx context.Context, call api.Call, _ api.Target) (api.SharedLogin, error) {
	p := b.profileOf(call.Session)
	if err := p.load(ctx); err != nil {
		return api.SharedLogin{}, err
	}
	if err := errors.Join(p.save(ctx), p.flushSites(ctx)); err != nil {
		return api.SharedLogin{}, err
	}
	login := sharedLogin{Session: call.Session.Name, Time: time.Now(), After: b.opts.LastSession()}
	b.locked(func() { login.Cookies, login.Sites = p.cookies, p.savedSitesLocked() })
	var cookies []json.RawMessage
	_ = json.Unmarshal(login.Cookies, &cookies) // There may be none.
	if len(cookies)+len(login.Sites) == 0 {
		return api.SharedLogin{}, fmt.Errorf("the browser of session %s has no cookies or storage; log in there first", call.Session.Name)
	}
	for _, s := range login.Sites {
		s.Inherited = s.Server != ""
	}
	// A session that would have inherited the earlier login, but has not used the browser yet, inherits this login
	// instead.
	if earlier, _ := b.readLogin(call.Session.Project); earlier != nil {
		login.After = earlier.After
	}
	project, err := identity.AssignProject(call.Session.Project.Dir)
	if err != nil {
		return api.SharedLogin{}, err
	}
	data, err := json.Marshal(login)
	if err != nil {
		return api.SharedLogin{}, err
	}
	return api.SharedLogin{Project: call.Session.Project.Name, Session: login.Session, Time: login.Time}, files.Replace(b.loginFile(project), data, 0o600)
}

// UnshareLogin is [api.LoginUnshare].
func (b *Browser) UnshareLogin(ctx context.Context, call api.Call, target api.Target) (api.SharedLogin, error) {
	was, _ := b.SharedLogin(ctx, call, target) // A damaged file is removed too.
	return was, os.RemoveAll(b.loginFile(identity.OfProject(call.Session.Project.Dir)))
}

// inheritedLogin returns the login that a session starts with, or nil.
func (b *Browser) inheritedLogin(ctx context.Context, s api.Session) *sharedLogin {
	login, err := b.readLogin(s.Project)
	if err != nil {
		b.opts.Log.Warn("starting the browser without a login", "session", s.Name, "error", err)
	}
	// A stranger's code, such as a pull request's, could send the login anywhere.
	if login == nil || s.ID <= login.After || b.opts.Foreign(ctx, s) {
		return nil
	}
	return login
}
