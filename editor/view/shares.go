package view

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"go.lsp.dev/uri"

	"thole/internal/api"
)

func watchShares(w *window, current *locator) drawer {
	var list fetched[[]api.Share]
	return func(ctx context.Context, s state) (api.View, error) {
		session, ok := current.session(ctx, s)
		if !ok {
			return api.View{Message: noSession}, nil
		}
		shares, err := list.get(func() ([]api.Share, error) {
			return call(ctx, w, session.Host, api.ShareList, target(session.Session))
		}, session.Host, session.ID, s.sharesVersion)
		return sharesView(session.Session, shares, w.now()), err
	}
}

// sharesView lists a session's shared files, the newest first.
func sharesView(s api.Session, shares []api.Share, now time.Time) api.View {
	view := api.View{Title: nameOf(s)}
	for _, share := range slices.Backward(shares) {
		// Fetching a host's file again records a share of Thole's own copy. Leave that duplicate out.
		if slices.ContainsFunc(shares, func(other api.Share) bool { return other.Path == share.Source && other.Path != other.Source }) {
			continue
		}
		row := api.Row{
			ID: rowID("share", s.Host, share.ID), Label: filepath.Base(share.Source), Description: join(share.Note, clock(share.Time, now)),
			Tooltip: lines(share.Source, "Shared by "+cmp.Or(share.Agent, "you")), Subject: subjectOf(s), Open: api.ActOpenShare,
		}
		row.Subject.Share = share.ID
		view.Rows = append(view.Rows, row)
	}
	if len(view.Rows) == 0 {
		view.Message = fmt.Sprintf("Nothing has been shared in %s.", view.Title)
	}
	return view
}

// chooseShare returns the subject's share, or else asks for one of the session's shares.
func (d *dialog) chooseShare(s api.Session, shares []api.Share) api.Share {
	if d.Subject.Share == 0 {
		view := sharesView(s, shares, d.w.now())
		d.Subject = pick(d, picker{topic: "share", title: "Shared file to open", empty: view.Message}, optionsFor(view.Rows, withoutTooltip)).Subject
	}
	return find(shares, "that file is no longer kept", func(share api.Share) bool { return share.ID == d.Subject.Share })
}

func openShare(d *dialog) {
	s := d.session("Session of the shared file")
	share := d.chooseShare(s, invoke(d, s.Host, api.ShareList, target(s)))
	if s.Host != "" {
		// A host's path is never opened here. Sharing the file again brings it to this machine.
		d.progress("Fetching the file")
		invoke(d, s.Host, api.SessionShare, api.ShareParams{Target: target(s), Path: share.Path, Line: share.Line, Note: share.Note})
		return
	}
	shown := share.ToShow()
	shown.URI, shown.Session = uri.File(share.View).String(), s.Name
	d.do(api.Step{ShowShare: &shown})
}

// browseShare opens a shared page in the session's browser, where the page's scripts run. With an argument, it opens
// that page instead, which the shared page links to.
func browseShare(d *dialog) {
	s := d.session("Session of the shared file")
	pages := slices.DeleteFunc(invoke(d, s.Host, api.ShareList, target(s)), func(share api.Share) bool { return share.Kind != api.ShareHTML })
	if len(pages) == 0 {
		d.quit("No HTML page has been shared in %s.", nameOf(s))
	}
	address := invoke(d, s.Host, api.ShareAddress, api.ShareAddressParams{Target: target(s), ID: d.chooseShare(s, pages).ID, Page: d.arg(0)})
	d.Args = []string{address}
	d.Subject = subjectOf(s)
	openBrowser(d)
}
