// Package editor keeps track of the connected editors: their documents, what they have on screen, and how much of
// that each session's agent may know.
package editor

import (
	"cmp"
	"context"
	"log/slog"
	"slices"
	"sync"
	"time"

	"go.lsp.dev/uri"

	"thole/internal/api"
	"thole/internal/config"
	"thole/internal/events"
	"thole/internal/rpc"
	"thole/session/language"
)

// showLimit is how long an editor may take to show a file.
const showLimit = 3 * time.Second

// Options are what [Windows] needs from the rest of the daemon. The functions must be quick, and must not call
// Windows.
type Options struct {
	// Original tells whether a path is the copy of a shared file. It returns the session that keeps the copy, or 0, and
	// the path of the original.
	Original func(path string) (api.SessionID, string)
	Log      *slog.Logger
	Bus      *events.Bus
	Settings *config.File
	// Languages answers for the files that no window has a language server for.
	Languages *language.Servers
	// Owner returns the open session of a real path, given the top of its checkout.
	Owner func(path, top string) (api.Session, bool)
	// PaneSession returns the session of a pane, or 0.
	PaneSession func(api.PaneID) api.SessionID
	// Focused returns the `thole attach` clients that have the keyboard.
	Focused func() []Client
	// Opened is called with an open session when a window begins to show that session's folder.
	Opened func(api.SessionID)
	// Look is called when the user goes to a pane.
	Look func(api.PaneID)
	// Changed is called when a window has connected or disconnected, or has reported its screen.
	Changed func()
	// Saved is called with a session and a real path when the user has edited and saved that file.
	Saved func(api.SessionID, string)
	// BridgeDir is the folder that records which editors are connected, for the next daemon.
	BridgeDir string
	// Root is THOLE_HOME, or empty.
	Root string
	// Stopping is closed when the daemon begins to stop. No editor connects after that.
	Stopping <-chan struct{}
}

// A Client is a `thole attach` that has the keyboard.
type Client struct {
	Pane  api.PaneID
	PID   int
	Since time.Time
}

// Windows are the connected editors.
type Windows struct {
	Options

	// bridges has a proc.Process for each known bridge. The value is the time after which closing a session no longer
	// waits for that bridge to connect. Only a bridge that was found running without a record has such a time; for the
	// others it is zero.
	bridges sync.Map
	ignores ignoreCache

	mu   sync.Mutex // also guards every window and file
	list []*window
	// uses counts the user's actions, to order those that happen within one millisecond.
	uses int
}

// A moment is when the user did something.
type moment struct {
	millis float64
	use    int
}

func (m moment) compare(o moment) int {
	return cmp.Or(cmp.Compare(m.millis, o.millis), cmp.Compare(m.use, o.use))
}

type window struct {
	conn *rpc.Conn
	// bridge is the id of its `thole lsp` process.
	bridge int
	// hasReported is set by the window's first screen report. silent says that the window did not answer in
	// time when it was last asked for its unsaved files.
	hasReported, silent bool
	// plugin says that the editor has Thole's plugin, and so supports the thole/* messages as well as LSP.
	plugin bool
	// noFiles says that the client is not an editor, but the terminal dashboard for example. It is never asked about a
	// file. A shared file goes to it only if no editor is connected.
	noFiles bool
	// remote says that this window represents all the windows of another machine.
	remote          bool
	name, workspace string
	folders         []*place
	files           map[uri.URI]*file
	// reported is the last screen report, and screen is the part of it that concerns this machine.
	reported, screen screenReport
	used             moment
	// shared holds the URIs that an editor with no plugin is about to open on an agent's behalf.
	shared sync.Map
}

// A file is what a window has reported about one URI.
type file struct {
	*place
	uri uri.URI
	// listed says that the screen report lists the file, so the user sees it as open.
	listed, unsaved bool
	doc             *document // nil unless synced
	cursor          *cursorReport
	visited         moment
	diagnostics     []diagnosticReport
	// writtenBeforeEdits is the file's modification time when it was last marked as unsaved. Only the handler of screen
	// reports uses it.
	writtenBeforeEdits time.Time
}

// useLocked notes that the user acted in w at the time millis, or now if millis is 0.
func (ws *Windows) useLocked(w *window, millis float64) moment {
	ws.uses++
	m := moment{millis: cmp.Or(millis, float64(time.Now().UnixMilli())), use: ws.uses}
	if m.compare(w.used) > 0 {
		w.used = m
	}
	return m
}

// Watched reports whether a window that has the desktop's focus shows the session.
func (ws *Windows) Watched(s api.Session) bool {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	return slices.ContainsFunc(ws.list, func(w *window) bool { return w.plugin && w.screen.Active && ws.showsLocked(w, s) })
}

// Show shows a file in the window that was used last, preferring windows that show the session. It reports whether a
// window took the file. A busy window counts as having taken the file, since it shows the file once it is free.
func (ws *Windows) Show(ctx context.Context, s api.Session, path string, shown api.Shown) (bool, error) {
	ws.mu.Lock()
	ranked := ws.rankedLocked()
	editors := slices.DeleteFunc(slices.Clone(ranked), func(w *window) bool { return w.noFiles })
	w := cmp.Or(ws.preferredLocked(s, editors), ws.preferredLocked(s, ranked))
	ws.mu.Unlock()
	if w == nil {
		return false, nil
	}
	shown.Session = s.Name
	return w.show(ctx, path, shown)
}

func (w *window) show(ctx context.Context, path string, shown api.Shown) (bool, error) {
	shown.URI = uri.File(path).String()
	if w.remote {
		return w.showRemote(ctx, shown)
	}
	ctx, cancel := context.WithTimeout(ctx, showLimit)
	defer cancel()
	var err error
	if w.plugin {
		err = w.conn.Ask(ctx, methodShow, shown, nil)
	} else {
		err = w.showPlain(ctx, shown)
	}
	if ctx.Err() == nil {
		return err == nil, err
	}
	return true, nil
}

// Focus is [api.WindowFocus]. Of the windows that have the session's folder open, it raises the one used last.
func (ws *Windows) Focus(ctx context.Context, call api.Call, _ api.Target) (api.Focused, error) {
	ws.mu.Lock()
	ranked := ws.rankedLocked()
	i := slices.IndexFunc(ranked, func(w *window) bool { return w.plugin && ws.hasFolderLocked(w, call.Session) })
	ws.mu.Unlock()
	if i < 0 {
		return api.Focused{Session: call.Session}, nil
	}
	ctx, cancel := context.WithTimeout(ctx, showLimit)
	defer cancel()
	_ = ranked[i].conn.Ask(ctx, methodFocus, call.Session, nil) // Even if the window is busy, the session is open there.
	return api.Focused{Session: call.Session, Editor: ranked[i].name}, nil
}
