package editor

import (
	"context"
	"errors"
	"slices"

	"go.lsp.dev/jsonrpc2"

	"thole/internal/api"
)

// This file supports remote hosts. To the daemon on a host, all the user's editors appear as one remote window
// that has no files.

// on returns the part of a report that concerns one host. An empty host means this machine. If the focus is on another
// machine, the result has no focus.
func (r screenReport) on(host string) screenReport {
	r.Terminals = slices.DeleteFunc(slices.Clone(r.Terminals), func(t terminalReport) bool { return t.Host != host })
	for i := range r.Terminals {
		r.Terminals[i].Host = ""
	}
	if r.Host != host {
		r.Focus, r.Pane, r.Browser = api.FocusNone, 0, 0
	}
	r.Host = ""
	return r
}

// localLocked returns the windows of this machine, most recently used first.
func (ws *Windows) localLocked() []*window {
	return slices.DeleteFunc(ws.rankedLocked(), func(w *window) bool { return w.remote })
}

// ScreenFor returns the thole/screen report for a host. The report lists that host's panes from every window,
// and says nothing about files. It returns false if there is no window.
func (ws *Windows) ScreenFor(host string) (any, bool) {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	local := ws.localLocked()
	if len(local) == 0 {
		return nil, false
	}
	top := local[0].reported.on(host)
	report := screenReport{Editor: local[0].name, Active: top.Active, Focus: top.Focus, Pane: top.Pane, Browser: top.Browser}
	for _, w := range local {
		report.Terminals = append(report.Terminals, w.reported.on(host).Terminals...)
	}
	return report, true
}

// ShowFromHost is [Windows.Show] for the copy of a host's file. It prefers a window with a pane of that host.
func (ws *Windows) ShowFromHost(ctx context.Context, path string, shown api.Shown) (bool, error) {
	ws.mu.Lock()
	local := ws.localLocked()
	i := slices.IndexFunc(local, func(w *window) bool { return len(w.reported.on(shown.Host).Terminals) > 0 })
	ws.mu.Unlock()
	if len(local) == 0 {
		return false, nil
	}
	return local[max(i, 0)].show(ctx, path, shown)
}

// showRemote returns once the user's machine has fetched the file and shown it, however long that takes.
func (w *window) showRemote(ctx context.Context, shown api.Shown) (bool, error) {
	err := w.conn.Ask(ctx, methodShow, shown, nil)
	if refusal, ok := errors.AsType[*jsonrpc2.Error](err); ok && refusal.Code == jsonrpc2.Code(api.CodeFailed) {
		return false, errors.New(refusal.Message)
	} else if err != nil {
		return false, errors.New("the link to the user's machine was lost")
	}
	return true, nil
}
