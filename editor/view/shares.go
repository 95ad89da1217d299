package view

import (
	"cmp"
	"context"
	"errors"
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
		}, session.ID, s.sharesVersion)
		return sharesView(session.Session, shares, w.now()), err
	}
}

// sharesView lists a session's shared files, the newest first.
func sharesView(s api.Session, shares []api.Share, now time.Time) api.View {
	view := api.View{Title: nameOf(s)}
	for _, share := range slices.Backward(shares) {
		// Fetching a host's file again shares Thole's copy of it, which is nothing new.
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

func openShare(d *dialog) error {
	s, err := d.session("Session of the shared file")
	if err != nil {
		return err
	}
	shares, err := call(d.ctx, d.w, s.Host, api.ShareList, target(s))
	if err != nil {
		return err
	}
	id := d.Subject.Share
	if id == 0 {
		view := sharesView(s, shares, d.w.now())
		var options []option[int64]
		for _, row := range view.Rows {
			row.Tooltip = ""
			options = append(options, option[int64]{row, row.Subject.Share})
		}
		id, err = pick(d, picker{topic: "share", title: "Shared file to open", empty: view.Message}, options)
	}
	i := slices.IndexFunc(shares, func(share api.Share) bool { return share.ID == id })
	if i < 0 {
		return cmp.Or(err, errors.New("that file is no longer kept"))
	}
	share := shares[i]
	if s.Host != "" {
		// A host's path is never opened here. Sharing the file again brings it to this machine.
		d.progress("Fetching the file")
		_, err := call(d.ctx, d.w, s.Host, api.SessionShare, api.ShareParams{Target: target(s), Path: share.Path, Line: share.Line, Note: share.Note})
		return err
	}
	d.do(api.Step{ShowShare: &api.Shown{
		URI: uri.File(share.View).String(), Kind: string(share.Kind), Line: share.Line, Note: share.Note, Agent: share.Agent, Session: s.Name,
	}})
	return nil
}
