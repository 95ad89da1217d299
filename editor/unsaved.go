package editor

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"go.lsp.dev/uri"

	"thole/internal/api"
	"thole/internal/files"
	"thole/internal/paths"
	"thole/internal/wake"
)

const (
	// unsavedLimit is how long closing a session waits for an editor that may have files of the session.
	unsavedLimit = 5 * time.Second
	// shortUnsavedLimit is how long closing a session waits for any other editor. It also applies to an editor that has
	// no plugin, or that did not answer last time.
	shortUnsavedLimit = time.Second
)

// A buffer is an unsaved file in one window.
type buffer struct {
	api.UnsavedBuffer
	uri    uri.URI
	window *window
	// synced is the daemon's copy of the text, if it has one.
	synced *string
}

// A survey is what the windows have below one directory.
type survey struct {
	unsaved   []buffer
	open      []string
	unchecked []string
}

// Buffers returns the files that the editors have open or unsaved below a directory. It waits for editors that are
// reconnecting, and asks each editor, because its last report may be older than its last edit.
func (ws *Windows) Buffers(ctx context.Context, dir string) api.Buffers {
	return ws.survey(ctx, dir).result()
}

// CopyBuffers is [Windows.Buffers], and also writes the text of each unsaved buffer to its path below the
// folder that folderFor returns. If a file is unsaved in several windows, each window's text gets its own
// copyNumber, counting from 1.
func (ws *Windows) CopyBuffers(ctx context.Context, dir string, folderFor func(copyNumber int) string) (api.Buffers, error) {
	found := ws.survey(ctx, dir)
	result, copies := found.result(), map[string]int{}
	for _, b := range found.unsaved {
		copies[b.Path]++
		path := filepath.Join(folderFor(copies[b.Path]), b.Path)
		if err := ws.copyBuffer(ctx, b, path); err != nil {
			return result, err
		}
		if !files.Exists(path) {
			result.Uncopied = append(result.Uncopied, b.Path)
		}
	}
	return result, nil
}

// copyBuffer writes the daemon's copy of a buffer's text to path, and then asks the editor to overwrite that file. The
// editor's copy is better, because only the editor has a large file's text and knows the file's line endings.
func (ws *Windows) copyBuffer(ctx context.Context, b buffer, path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	if b.synced != nil {
		if err := os.WriteFile(path, []byte(*b.synced), 0o600); err != nil {
			return err
		}
	}
	ws.mu.Lock()
	listening := b.window.plugin && !b.window.silent && !b.window.reported.Suspended
	ws.mu.Unlock()
	if listening {
		ctx, cancel := context.WithTimeout(ctx, unsavedLimit)
		defer cancel()
		if err := b.window.conn.Ask(ctx, methodCopy, copyQuestion{URI: b.uri, Path: path}, nil); err != nil {
			ws.Log.Info("an editor did not copy an unsaved buffer", "error", err)
		}
	}
	return nil
}

func (s survey) result() api.Buffers {
	result := api.Buffers{Open: s.open, Unchecked: s.unchecked}
	for _, b := range s.unsaved {
		result.Unsaved = append(result.Unsaved, b.UnsavedBuffer)
	}
	return result
}

func (ws *Windows) survey(ctx context.Context, dir string) (all survey) {
	for _, bridge := range ws.awaitBridges(ctx) {
		all.unchecked = append(all.unchecked, fmt.Sprintf("the editor whose `thole lsp` is process %d has not reconnected", bridge.PID))
	}
	ws.mu.Lock()
	windows := ws.localLocked()
	ws.mu.Unlock()
	for _, s := range ws.surveyEach(ctx, windows, dir) {
		all.unsaved = append(all.unsaved, s.unsaved...)
		all.open = append(all.open, s.open...)
		all.unchecked = append(all.unchecked, s.unchecked...)
	}
	slices.SortStableFunc(all.unsaved, func(a, b buffer) int { return strings.Compare(a.Path, b.Path) })
	return all
}

// surveyEach asks the windows at the same time.
func (ws *Windows) surveyEach(ctx context.Context, windows []*window, dir string) []survey {
	each := make([]survey, len(windows))
	var asking sync.WaitGroup
	for i, w := range windows {
		asking.Go(func() { each[i] = ws.surveyWindow(ctx, w, dir) })
	}
	asking.Wait()
	return each
}

func (ws *Windows) surveyWindow(ctx context.Context, w *window, dir string) (s survey) {
	answer, silent := ws.askUnsaved(ctx, w, dir)
	if answer != nil {
		for _, f := range answer.Files {
			if !f.URI.IsFile() {
				continue
			}
			if path, ok := paths.Relative(dir, realPath(filepath.Clean(f.URI.FsPath()))); ok {
				s.unsaved = append(s.unsaved, buffer{UnsavedBuffer: api.UnsavedBuffer{Path: path, Version: fmt.Sprint(f.Version)}, uri: f.URI, window: w})
				s.open = append(s.open, path)
			}
		}
	}
	ws.mu.Lock()
	defer ws.mu.Unlock()
	for _, f := range w.files {
		// Match files by path and not by session, because removing the directory also removes any nested repository.
		path, ok := paths.Relative(dir, f.path)
		if !ok || !f.listed {
			continue
		}
		s.open = append(s.open, path)
		if answer == nil && f.unsaved {
			s.unsaved = append(s.unsaved, buffer{UnsavedBuffer: api.UnsavedBuffer{Path: path}, uri: f.uri, window: w})
		}
	}
	for i := range s.unsaved {
		b := &s.unsaved[i]
		if f := w.files[b.uri]; f != nil && f.doc != nil {
			b.synced = new(strings.Join(f.doc.lines, "\n"))
			if answer == nil {
				b.Version = fmt.Sprintf("%x", sha256.Sum256([]byte(*b.synced)))
			}
		}
	}
	// An editor with no plugin may ignore the request, so its silence does not show that it is busy.
	if silent && w.plugin && w.mayHaveFilesLocked(dir) {
		s.unchecked = []string{w.name + " is busy or waits at a prompt"}
	}
	return s
}

// askUnsaved asks a window for its unsaved files. If answer is nil, the caller uses the window's reports instead. Those
// reports are up to date after any reply, even an error, because messages arrive in order. silent says that no reply
// came in time.
func (ws *Windows) askUnsaved(ctx context.Context, w *window, dir string) (answer *unsavedAnswer, silent bool) {
	ws.mu.Lock()
	suspended, method, limit := w.reported.Suspended, methodUnsaved, unsavedLimit
	if !w.plugin {
		method = methodPlainPing
	}
	if !w.plugin || w.silent || !w.mayHaveFilesLocked(dir) {
		limit = shortUnsavedLimit
	}
	ws.mu.Unlock()
	if suspended {
		return nil, false
	}
	asking, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	go ws.cancelOnSuspend(asking, w, cancel)
	err := w.conn.Ask(asking, method, api.None{}, &answer)
	silent = errors.Is(err, context.DeadlineExceeded)
	ws.mu.Lock()
	w.silent = silent
	ws.mu.Unlock()
	if err != nil || !w.plugin {
		return nil, silent
	}
	return answer, false
}

// cancelOnSuspend cancels a question once the window reports that it is suspended. Its reports are then complete.
func (ws *Windows) cancelOnSuspend(asking context.Context, w *window, cancel context.CancelFunc) {
	defer cancel()
	for wake.Sleep(asking, reconnectPoll) {
		ws.mu.Lock()
		suspended := w.reported.Suspended
		ws.mu.Unlock()
		if suspended {
			return
		}
	}
}

// mayHaveFilesLocked reports whether the window has a file below dir open, or has yet to say what it has.
func (w *window) mayHaveFilesLocked(dir string) bool {
	for _, f := range w.files {
		if paths.Within(dir, f.path) && f.listed {
			return true
		}
	}
	return !w.hasReported
}
