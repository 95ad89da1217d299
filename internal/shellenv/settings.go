package shellenv

import (
	"context"
	"maps"
	"sync"

	"thole/internal/api"
	"thole/internal/environ"
)

// Settings are the user's present umask, nice value and limits. They apply to the programs that the daemon starts,
// except to one that the command line asks for, which gets that command's own.
type Settings struct {
	own func() api.ProcessSettings

	mu sync.Mutex
	// seen has no limits until a client has connected.
	seen api.ProcessSettings
	// fromEditor says that seen builds on an editor's settings, so that the daemon's own no longer count.
	fromEditor bool
}

// NewSettings starts from the daemon's own settings.
func NewSettings(ctx context.Context, own api.ProcessSettings) *Settings {
	own.Limits = maps.Clone(own.Limits)
	return &Settings{
		seen: api.ProcessSettings{Umask: own.Umask, Nice: own.Nice},
		own:  sync.OnceValue(func() api.ProcessSettings { return environ.WithChildFileLimit(ctx, own) }),
	}
}

// Get returns the settings. The caller must not change their limits.
func (s *Settings) Get() api.ProcessSettings {
	s.mu.Lock()
	seen, fromEditor := s.seen, s.fromEditor
	s.mu.Unlock()
	if fromEditor {
		return seen
	}
	return loosen(s.own(), seen)
}

// WouldRefresh reports whether [Settings.Refresh] would change anything.
func (s *Settings) WouldRefresh(client api.ProcessSettings, isEditor bool) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if isEditor {
		return !s.fromEditor || !s.seen.Equal(client)
	}
	return !s.seen.Equal(loosen(s.seen, client))
}

// Refresh takes the settings of one of the user's own clients. An editor's settings replace the present ones. A
// command's settings can only loosen them, because `nice` or `ulimit` before a command is meant for that command alone.
func (s *Settings) Refresh(client api.ProcessSettings, isEditor bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if isEditor {
		s.seen, s.fromEditor = client, true
	} else {
		s.seen = loosen(s.seen, client)
	}
}

// loosen returns the newer umask and limit on core files, and otherwise the more generous of each setting.
func loosen(older, newer api.ProcessSettings) api.ProcessSettings {
	result := api.ProcessSettings{Umask: newer.Umask, Nice: min(older.Nice, newer.Nice), Limits: map[string]api.ResourceLimit{}}
	maps.Copy(result.Limits, older.Limits)
	for option, limit := range newer.Limits {
		if option != environ.CoreSize {
			limit = api.ResourceLimit{Soft: max(limit.Soft, older.Limits[option].Soft), Hard: max(limit.Hard, older.Limits[option].Hard)}
		}
		result.Limits[option] = limit
	}
	return result
}
