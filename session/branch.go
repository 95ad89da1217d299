package session

import (
	"path/filepath"

	"thole/internal/api"
	"thole/internal/git"
)

// followLocked watches a session's HEAD to keep its branch up to date, and returns the current branch.
func (r *Registry) followLocked(s api.Session) string {
	r.unfollowLocked(s.ID)
	checkout, ok := git.At(s.Dir)
	if !ok {
		return ""
	}
	head := checkout.HeadFile()
	stop, err := r.watcher.Dir(filepath.Dir(head), func(path string) {
		if path == head || path == filepath.Dir(head) {
			r.readBranch(s.ID, checkout)
		}
	})
	if err != nil {
		r.log.Warn("the branch will not follow git", "session", s.Name, "error", err)
	} else {
		r.unwatch[s.ID] = stop
	}
	return checkout.Branch()
}

func (r *Registry) unfollowLocked(id api.SessionID) {
	if stop, ok := r.unwatch[id]; ok {
		stop()
		delete(r.unwatch, id)
	}
}

func (r *Registry) readBranch(id api.SessionID, checkout git.Checkout) {
	r.changing.Lock()
	defer r.changing.Unlock()
	branch := checkout.Branch()
	if s, ok := r.Get(id); ok && s.Branch != branch && branch != "" {
		s.Branch = branch
		r.putLocked(s, api.EventSessionChanged)
	}
}
