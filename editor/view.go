package editor

import (
	"context"
	"slices"

	"go.lsp.dev/uri"

	"thole/internal/api"
)

// A View is what the user sees of one session.
type View struct {
	// Screen is nil if no window is connected.
	Screen    *api.Screen
	Workspace string
	Visible   []api.PaneID
	// Omitted names the parts that were too large to give.
	Omitted []string
}

// View tells an agent of the session what is on screen. It asks no editor.
func (ws *Windows) View(ctx context.Context, s api.Session) View {
	for {
		// Checking whether a file's text may be given can run git, so it happens outside the lock.
		ws.mu.Lock()
		_, f := ws.currentLocked(s, ws.rankedLocked())
		at := f.location()
		ws.mu.Unlock()
		withheld := ""
		if at != nil {
			withheld = ws.withheld(ctx, s, at)
		}
		if view, ok := ws.view(s, at, withheld); ok {
			return view
		}
	}
}

func (f *file) location() *place {
	if f == nil {
		return nil
	}
	return f.place
}

// view builds the View. It returns false if the user has moved to another file than the one that was checked.
func (ws *Windows) view(s api.Session, checked *place, withheld string) (View, bool) {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	ranked := ws.rankedLocked()
	w, f := ws.currentLocked(s, ranked)
	if f.location() != checked {
		return View{}, false
	}
	if w == nil {
		return View{}, true
	}
	v := View{Screen: &api.Screen{Editor: w.name, OpenFiles: []string{}}}
	if ws.showsLocked(w, s) {
		v.Workspace = w.workspace
	}
	v.Screen.Focused, v.Screen.FocusedTab = ws.focusLocked(s, ranked[0])
	if v.Screen.FocusedTab != 0 {
		v.Visible = append(v.Visible, v.Screen.FocusedTab)
	}
	for _, w := range ranked {
		for _, t := range w.screen.Terminals {
			if t.Visible {
				v.Visible = append(v.Visible, t.Pane)
			}
		}
	}
	ws.listFilesLocked(&v, s, w)
	if f != nil {
		v.describe(s, f, withheld)
	}
	if ws.showsLocked(w, s) {
		v.Screen.InFront = ws.inFrontLocked(s, w, f)
	}
	return v, true
}

// inFrontLocked describes the tab that a window shows in front. It returns "" if that tab is the current file. It never
// gives a tab's title, because the title may be the first line of a draft.
func (ws *Windows) inFrontLocked(s api.Session, w *window, current *file) string {
	var what string
	switch front := w.files[uri.URI(w.screen.Front)]; {
	case w.screen.Front == "" || front != nil && front == current:
		return ""
	case w.screen.Front == "untitled":
		what = "an untitled buffer"
	case w.screen.Front == "preview":
		what = "a preview, such as of Markdown or a PDF"
	case front == nil:
		what = "a page that is not a file"
	case ws.inSession(s, front.place) || ws.sharesLocked(w, s, front.place):
		what = shownPath(s, front.path)
	default:
		what = "a file outside this session"
	}
	if current != nil {
		what += "; file is where the user was before"
	}
	return what
}

func (ws *Windows) listFilesLocked(v *View, s api.Session, w *window) {
	for _, listed := range w.screen.Files {
		f := w.files[listed.URI]
		if f == nil || !ws.inSession(s, f.place) && !ws.sharesLocked(w, s, f.place) {
			continue
		}
		path := shownPath(s, f.path)
		if !slices.Contains(v.Screen.OpenFiles, path) {
			v.Screen.OpenFiles = append(v.Screen.OpenFiles, path)
		}
	}
}

// rankedLocked returns the windows, most recently used first. Focusing a terminal in a window counts as using that
// window.
func (ws *Windows) rankedLocked() []*window {
	for _, client := range ws.Focused() {
		since := moment{millis: float64(client.Since.UnixMilli())}
		if w := ws.windowOfLocked(client); w != nil && since.compare(w.used) > 0 {
			w.used = since
		}
	}
	return slices.SortedStableFunc(slices.Values(ws.list), func(a, b *window) int { return b.used.compare(a.used) })
}

// windowOfLocked returns the window that a client runs in, or nil if it has a terminal of its own.
func (ws *Windows) windowOfLocked(client Client) *window {
	for _, w := range ws.list {
		if slices.ContainsFunc(w.screen.Terminals, func(t terminalReport) bool { return t.PID == client.PID }) {
			return w
		}
	}
	return nil
}

func (ws *Windows) hasFolderLocked(w *window, s api.Session) bool {
	return slices.ContainsFunc(w.folders, func(folder *place) bool { return ws.inSession(s, folder) })
}

// showsLocked reports whether a window has a folder, a file or a pane of the session.
func (ws *Windows) showsLocked(w *window, s api.Session) bool {
	if ws.hasFolderLocked(w, s) {
		return true
	}
	for _, f := range w.files {
		if f.listed && ws.inSession(s, f.place) {
			return true
		}
	}
	return w.screen.Browser == s.ID || slices.ContainsFunc(w.screen.Terminals, func(t terminalReport) bool { return ws.PaneSession(t.Pane) == s.ID })
}

// preferredLocked returns the first window that shows the session, else the first, else nil.
func (ws *Windows) preferredLocked(s api.Session, ranked []*window) *window {
	if len(ranked) == 0 {
		return nil
	}
	return ranked[max(slices.IndexFunc(ranked, func(w *window) bool { return ws.showsLocked(w, s) }), 0)]
}

// currentLocked returns the file that the user was in last and its window, skipping the files of other sessions.
// With no such file it returns the preferred window.
func (ws *Windows) currentLocked(s api.Session, ranked []*window) (*window, *file) {
	for _, w := range ranked {
		if !ws.showsLocked(w, s) {
			continue
		}
		if f := w.lastFile(func(f *file) bool { return !ws.foreignLocked(w, s, f.place) }); f != nil {
			return w, f
		}
	}
	return ws.preferredLocked(s, ranked), nil
}

func (w *window) lastFile(counts func(*file) bool) (last *file) {
	for _, f := range w.files {
		if f.listed && f.cursor != nil && (last == nil || f.visited.compare(last.visited) > 0) && counts(f) {
			last = f
		}
	}
	return last
}

// focusLocked says what has the keyboard, given the window used last.
func (ws *Windows) focusLocked(s api.Session, w *window) (api.Focus, api.PaneID) {
	focus, pane := w.screen.Focus, w.screen.Pane
	if !w.screen.Active {
		focus, pane = api.FocusNone, 0
	}
	var latest Client
	for _, client := range ws.Focused() {
		container := ws.windowOfLocked(client)
		// An editor that cannot tell that its terminal has the keyboard reports FocusCode or FocusNone instead.
		inside := container == w && w.screen.Active && (focus == api.FocusCode || focus == api.FocusNone)
		apart := container == nil && (!w.screen.Active || float64(client.Since.UnixMilli()) > w.used.millis)
		if (inside || apart) && client.Since.After(latest.Since) {
			latest = client
		}
	}
	if latest.Pane != 0 {
		focus, pane = api.FocusTerminal, latest.Pane
	}
	switch {
	case focus == api.FocusTerminal && pane != 0:
		if ws.PaneSession(pane) == s.ID {
			return focus, pane
		}
	case focus == api.FocusBrowser:
		if w.screen.Browser == s.ID {
			return focus, 0
		}
	case !ws.showsLocked(w, s):
	case focus == api.FocusCode:
		if f := w.lastFile(func(*file) bool { return true }); f != nil && !ws.foreignLocked(w, s, f.place) {
			return focus, 0
		}
	case focus == api.FocusTerminal:
		return focus, 0
	}
	return api.FocusNone, 0
}
