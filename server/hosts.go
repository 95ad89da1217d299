package server

import (
	"context"
	"path/filepath"
	"time"

	"thole/internal/api"
	"thole/server/remote"
)

// wireHosts comes after the operations whose answers it adds the hosts' to.
func (s *server) wireHosts(ctx context.Context) (err error) {
	s.hosts, err = remote.Open(ctx, remote.Options{
		DB: s.db, Log: s.Log, Program: s.Program, Files: filepath.Join(s.Folders.Data, "hosts"), Env: s.login.Env,
		Keep:   func() time.Duration { return time.Duration(s.settings.Get().TrashDays) * 24 * time.Hour },
		Screen: s.windows.ScreenFor, Show: s.windows.ShowFromHost, Notify: s.desktop.NotifyHere,
	})
	if err != nil {
		return err
	}
	s.onClose(s.hosts.Close)
	s.windows.Changed = s.hosts.ScreenChanged

	on(s, api.HostList, rule{userOnly: true}, s.hosts.List)
	on(s, api.HostAdd, rule{userOnly: true}, s.hosts.Add)
	on(s, api.HostRemove, rule{userOnly: true}, s.hosts.Remove)

	gather(s, api.SessionList)
	gather(s, api.PaneList)
	gather(s, api.ApprovalList)
	widen(s, api.TrustSet, trustForGuests)
	widen(s, api.ApprovalWatch, s.hosts.WatchRequests)
	widen(s, api.OverviewWatch, s.hosts.WatchOverview)
	widen(s, api.OverviewRefresh, func(own operation[api.RefreshParams, api.None]) operation[api.RefreshParams, api.None] {
		return func(ctx context.Context, call api.Call, p api.RefreshParams) (api.None, error) {
			if p.Path == "" && seesHosts(call.Caller) {
				s.hosts.RefreshOverview()
			}
			return own(ctx, call, p)
		}
	})
	return nil
}

// seesHosts reports whether a caller is the user at this machine. Hosts are not chained.
func seesHosts(c api.Caller) bool { return c.IsUser() && c.Via != api.ViaLink }

// widen wraps the operation of a row, and keeps its rule.
func widen[P, R any](s *server, method api.Method[P, R], wrap func(operation[P, R]) operation[P, R]) {
	row := s.routes[string(method)]
	on(s, method, row.rule, wrap(row.operation.(operation[P, R])))
}

// gather makes a listing cover the hosts. It streams a line about each one that is missing from it.
func gather[V any](s *server, method api.Method[api.None, []V]) {
	widen(s, method, func(own operation[api.None, []V]) operation[api.None, []V] {
		return func(ctx context.Context, call api.Call, _ api.None) ([]V, error) {
			list, err := own(ctx, call, api.None{})
			if err != nil || !seesHosts(call.Caller) {
				return list, err
			}
			return append(list, remote.Gather(ctx, s.hosts, method, func(why string) {
				if call.Stream != nil {
					_ = call.Stream(why) // The answer fails in turn.
				}
			})...), nil
		}
	})
}
