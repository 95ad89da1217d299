package editor

import (
	"context"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"go.lsp.dev/uri"

	"thole/internal/api"
	"thole/internal/config"
	"thole/internal/git"
)

// ignoreCheckLife is how long an ignoreCheck is reused. The check must expire because its stamps do not show
// changes to the ignore rules outside the checkout.
const ignoreCheckLife = 5 * time.Second

// An ignoreCheck caches whether git ignores a file. The stamps identify the ignore files' versions at that time.
type ignoreCheck struct {
	ignored bool
	stamps  []config.Stamp
	until   time.Time
}

// foreign reports whether a place belongs to another session. An agent is not told even the path of such a place.
func (ws *Windows) foreign(s api.Session, at *place) bool {
	owner := ws.ownerOf(at)
	return owner != s.ID && owner != 0
}

func (ws *Windows) secret(at *place) bool {
	return ws.Settings.Get().IsSecret(at.given, at.path)
}

// withheldByPath is [Windows.withheld] without the check of whether git ignores the file.
func (ws *Windows) withheldByPath(s api.Session, at *place) string {
	switch {
	case ws.secret(at):
		return "it is a secret file"
	case ws.ownerOf(at) != s.ID:
		return "it is outside this session"
	}
	return ""
}

// withheld says why an agent of the session gets no text of a file, or "" if it does.
func (ws *Windows) withheld(ctx context.Context, s api.Session, at *place) string {
	if why := ws.withheldByPath(s, at); why != "" || s.Kind == api.KindFolder {
		return why
	}
	if ignored, err := at.ignored(ctx, s.Dir); err != nil {
		return "git could not say whether it is ignored: " + err.Error()
	} else if ignored {
		return "git ignores it"
	}
	return ""
}

// readable returns the places of those URIs whose text is not withheld, with one run of git.
func (ws *Windows) readable(ctx context.Context, s api.Session, uris []uri.URI) (map[uri.URI]*place, error) {
	places := map[uri.URI]*place{}
	var paths []string
	for _, u := range slices.Compact(uris) {
		if at := newPlace(u); u.IsFile() && ws.withheldByPath(s, at) == "" {
			places[u], paths = at, append(paths, at.path)
		}
	}
	if s.Kind == api.KindFolder || len(paths) == 0 {
		return places, nil
	}
	ignored, err := git.Ignored(ctx, s.Dir, paths...)
	if err != nil {
		return nil, err
	}
	maps.DeleteFunc(places, func(_ uri.URI, at *place) bool { return ignored[at.path] })
	return places, nil
}

// ignored reports whether git ignores the file, which lies in the checkout at top.
func (p *place) ignored(ctx context.Context, top string) (bool, error) {
	stamps := []config.Stamp{config.StampOf(filepath.Join(p.checkout.CommonDir, "info", "exclude"))}
	for dir := p.path; len(dir) > len(top); {
		dir = filepath.Dir(dir)
		stamps = append(stamps, config.StampOf(filepath.Join(dir, ".gitignore")))
	}
	p.mu.Lock()
	v := p.lastCheck
	p.mu.Unlock()
	if time.Now().Before(v.until) && slices.Equal(stamps, v.stamps) {
		return v.ignored, nil
	}
	ignored, err := git.Ignored(ctx, top, p.path)
	if err == nil {
		p.mu.Lock()
		p.lastCheck = ignoreCheck{ignored: ignored[p.path], stamps: stamps, until: time.Now().Add(ignoreCheckLife)}
		p.mu.Unlock()
	}
	return ignored[p.path], err
}
