package editor

import (
	"path/filepath"
	"slices"

	"thole/internal/api"
	"thole/internal/paths"
)

// This file decides whose files a window shows, and so which agents may learn of them.

// ownerOf returns the open session that owns a place, or 0. If sessions are nested, the innermost one is the owner.
func (ws *Windows) ownerOf(p *place) api.SessionID {
	if p.original != nil {
		return p.sharedIn
	}
	s, open := ws.Owner(p.path, p.checkout.Top)
	for i := 0; !open && i < len(p.superprojects); i++ {
		s, open = ws.Owner(p.path, p.superprojects[i])
	}
	return s.ID
}

// inSession reports whether a place belongs to a session. A submodule's files belong to the sessions of its
// superprojects as well as to its own.
func (ws *Windows) inSession(s api.Session, p *place) bool {
	return ws.ownerOf(p) == s.ID || slices.ContainsFunc(p.superprojects, func(top string) bool {
		owner, _ := ws.Owner(p.path, top)
		return owner.ID == s.ID
	})
}

// sharesLocked reports whether a window lets a session see a place in another repository. That is so if the window is
// open on the session's folder, that folder holds several repositories, and the place is in one of those repositories.
func (ws *Windows) sharesLocked(w *window, s api.Session, p *place) bool {
	return p.checkout.Top != "" && slices.ContainsFunc(w.folders, func(folder *place) bool {
		if s.Kind != api.KindFolder && !folder.bare || !paths.Below(folder.path, p.checkout.Top) {
			return false
		}
		// Ask who owns an entry in the folder, not who owns the place. A session in the home folder does not own the
		// folders below it.
		owner, _ := ws.Owner(filepath.Join(folder.path, ".git"), folder.checkout.Top)
		return owner.ID == s.ID
	})
}

// sharedLocked is [Windows.sharesLocked] for any window.
func (ws *Windows) sharedLocked(s api.Session, p *place) bool {
	return slices.ContainsFunc(ws.list, func(w *window) bool { return ws.sharesLocked(w, s, p) })
}

// reaches reports whether a place is in a session, or shared with it by a window.
func (ws *Windows) reaches(s api.Session, p *place) bool {
	if ws.inSession(s, p) {
		return true
	}
	ws.mu.Lock()
	defer ws.mu.Unlock()
	return ws.sharedLocked(s, p)
}

// foreign reports whether a place belongs to another session. An agent is not told even the path of such a place.
func (ws *Windows) foreign(s api.Session, p *place) bool {
	return ws.ownerOf(p) != 0 && !ws.reaches(s, p)
}

// foreignLocked is [Windows.foreign] for a file that a window has open. Sharing counts for each window separately. Even
// if one window shares a repository with the session, the agent learns nothing of what the user does with that
// repository in another window.
func (ws *Windows) foreignLocked(w *window, s api.Session, p *place) bool {
	return !ws.inSession(s, p) && !ws.sharesLocked(w, s, p) && (ws.ownerOf(p) != 0 || ws.sharedLocked(s, p))
}
