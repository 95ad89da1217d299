package editor

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"go.lsp.dev/uri"

	"thole/internal/api"
	"thole/internal/files"
	"thole/internal/paths"
)

const (
	// busyLimit is how long an editor may take to show that it is listening.
	busyLimit = 2 * time.Second
	// answerLimit is how long a listening editor's language servers may take to answer.
	answerLimit = 25 * time.Second
)

var errNoWindow = errors.New("no editor window shows this session. Give a path, use your own tools, or ask the user to open the project in the editor")

// A subject is a file that an agent asks about, as it was at one moment.
type subject struct {
	*place
	// w is nil if no window shows the session.
	w *window
	// uri is the name under which the window has the file, or would have it.
	uri     uri.URI
	unsaved bool
	cursor  *cursorReport
	doc     *document // nil unless the window has sent the text
}

// shownPath returns a real path as the session's agent sees it: relative if it lies in the session.
func shownPath(s api.Session, path string) string {
	if relative, ok := paths.Relative(s.Dir, path); ok {
		return relative
	}
	return path
}

// subjectAt returns the file at path, or the user's current file if path is empty. It refuses a file of another
// session, and a secret file.
func (ws *Windows) subjectAt(s api.Session, path string) (subject, error) {
	var at *place
	if path != "" {
		path = paths.Abs(s.Dir, path)
		at = ws.placeOf(uri.File(path))
	}
	sub, err := ws.find(s, at)
	switch {
	case err != nil || sub.path == s.Dir:
		return sub, err
	case ws.foreign(s, sub.place):
		return sub, fmt.Errorf("%s belongs to another session. Use a path inside %s", path, s.Dir)
	case ws.secret(sub.place) || at != nil && ws.secret(at):
		return sub, fmt.Errorf("%s is a secret file, so no tool gives its text. Ask the user for what you need from it", shownPath(s, sub.given))
	}
	return sub, nil
}

// find returns a window's version of a file. It prefers a window with unsaved changes, and then the one used last.
func (ws *Windows) find(s api.Session, at *place) (subject, error) {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	ranked := slices.DeleteFunc(ws.rankedLocked(), func(w *window) bool { return w.noFiles || !ws.showsLocked(w, s) })
	if len(ranked) == 0 && at != nil {
		return subject{place: at, uri: uri.File(at.path)}, nil
	} else if len(ranked) == 0 {
		return subject{}, errNoWindow
	}
	w, found := ws.currentLocked(s, ranked)
	if at == nil && found == nil {
		return subject{}, errors.New("the user has no file of this session open. Give a path")
	}
	if at != nil {
		w, found = ranked[0], nil
		for _, candidate := range ranked {
			for _, f := range candidate.files {
				if f.listed && f.path == at.path && !ws.foreignLocked(candidate, s, f.place) && (found == nil || f.unsaved && !found.unsaved) {
					w, found = candidate, f
				}
			}
		}
		if found == nil {
			return subject{place: at, w: w, uri: w.uriOf(at.path)}, nil
		}
	}
	sub := subject{place: found.place, w: w, uri: found.uri, unsaved: found.unsaved, cursor: found.cursor}
	if found.doc != nil {
		sub.doc = &document{lines: slices.Clone(found.doc.lines)}
	}
	return sub, nil
}

// uriOf returns the URI by which the window knows a real path. If a folder was opened through a link, the window's
// language servers know it only by the link's name.
func (w *window) uriOf(path string) uri.URI {
	for _, folder := range w.folders {
		if relative, ok := paths.Relative(folder.path, path); ok {
			return uri.File(filepath.Join(folder.given, relative))
		}
	}
	return uri.File(path)
}

// content returns the buffer's text, or else the file's.
func (sub subject) content() (*document, error) {
	if sub.doc != nil {
		return sub.doc, nil
	}
	data, err := files.ReadSmall(sub.path, maxDocument)
	if errors.Is(err, files.ErrNotSmall) {
		return nil, fmt.Errorf("%s is not a regular file of at most 4 MiB. Use your own tools on it", sub.path)
	} else if err != nil {
		return nil, fmt.Errorf("%w. Check the path", err)
	}
	return newDocument("", strings.TrimPrefix(string(data), "\uFEFF")), nil
}

// ask sends a question to the language servers of a window that has the plugin. It fails quickly if the editor is not
// responding.
func (w *window) ask(ctx context.Context, method string, params, result any) error {
	if !w.listening(ctx) {
		return api.Errorf(api.CodeUnavailable, "%s is busy, as when it waits at a prompt. Try again shortly, or use your own tools", w.name)
	}
	ctx, cancel := context.WithTimeout(ctx, answerLimit)
	defer cancel()
	err := w.conn.Ask(ctx, method, params, result)
	if errors.Is(err, context.DeadlineExceeded) {
		return api.Errorf(api.CodeUnavailable, "the language server in %s gave no answer in %v; it may still be starting. Try again shortly", w.name, answerLimit)
	} else if err != nil {
		return fmt.Errorf("%s could not answer: %w", w.name, err)
	}
	return nil
}

func (w *window) listening(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, busyLimit)
	defer cancel()
	return !errors.Is(w.conn.Ask(ctx, methodPing, api.None{}, nil), context.DeadlineExceeded)
}
