package server

import (
	"context"
	"path/filepath"
	"time"

	"thole/internal/api"
	"thole/session/share"
)

func (s *server) wireShares(ctx context.Context) error {
	s.shares = &share.Shares{
		DB: s.db, Bus: s.bus, Log: s.Log, Root: filepath.Join(s.Folders.Data, sharesFolder),
		Secret: s.isSecret,
		Keep:   func() time.Duration { return time.Duration(s.settings.Get().TrashDays) * 24 * time.Hour },
		Show:   s.windows.Show, Notify: s.desktop.Notify, Session: s.sessions.Get,
	}
	s.onClose(s.shares.Close)
	s.tasks.Go(func() { s.shares.Run(ctx) })
	on(s, api.SessionShare, rule{}, s.shares.Share)
	on(s, api.ShareList, rule{}, s.shares.List)
	return nil
}
