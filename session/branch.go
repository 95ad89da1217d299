package session

import (
	"path/filepath"
	"slices"

	"thole/internal/api"
	"thole/internal/git"
)

// followLocked watches a session's HEAD to keep its branch up to date, and returns the current branch.
func (r *Registry) followLocked(s api.Session) string {
	checkout, ok := git.At(s.Dir)
	if !ok {
		r.unfollowLocked(s.ID)
		return ""
	}
	// These are two files if the references are in the reftable format. When git converts the references to another
	// format, it rewrites HEAD and then config, so config is watched too.
	files := []string{filepath.Join(checkout.GitDir, "HEAD"), checkout.HeadFile()}
	var stops []func()
	for _, file := range slices.Compact(files) {
		stop, err := r.watcher.Dir(filepath.Dir(file), func(path string) {
			if path == file || path == filepath.Dir(file) || path == filepath.Join(checkout.GitDir, "config") {
				r.readBranch(s.ID)
			}
		})
		if err != nil {
			r.log.Warn("the branch will not follow git", "session", s.Name, "error", err)
			continue
		}
		stops = append(stops, stop)
	}
	r.unfollowLocked(s.ID) // The new watches came first, so that no change is missed.
	r.unwatch[s.ID] = func() {
		for _, stop := range stops {
			stop()
		}
	}
	return checkout.Branch()
}

func (r *Registry) unfollowLocked(id api.SessionID) {
	if stop, ok := r.unwatch[id]; ok {
		stop()
		delete(r.unwatch, id)
	}
}

// readBranch looks the checkout up again, because git may have moved its records or changed their format.
func (r *Registry) readBranch(id api.SessionID) {
	r.changing.Lock()
	defer r.changing.Unlock()
	s, open := r.Get(id)
	if !open {
		return
	}
	if _, ok := git.At(s.Dir); !ok {
		return // The watches stay, and report when the records are back.
	}
	if branch := r.followLocked(s); s.Branch != branch && branch != "" {
		s.Branch = branch
		r.putLocked(s, api.EventSessionChanged)
	}
}
