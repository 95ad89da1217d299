package editor

import (
	"cmp"
	"context"
	"maps"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"go.lsp.dev/uri"

	"thole/internal/api"
	"thole/internal/config"
	"thole/internal/git"
	"thole/internal/paths"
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

func (ws *Windows) secret(at *place) bool {
	return ws.Settings.Get().IsSecret(at.given, at.path)
}

// withheldByPath is [Windows.withheld] without the check of whether git ignores the file.
func (ws *Windows) withheldByPath(s api.Session, at *place) string {
	switch {
	case ws.secret(at):
		return "it is a secret file"
	case !ws.reaches(s, at):
		return "it is outside this session"
	case at.original != nil:
		return ws.withheldByPath(s, at.original)
	}
	return ""
}

// withheld returns the reason why an agent of the session may not get a file's text, or "" if it may. Sharing needs no
// approval, so a shared copy is withheld whenever its original would be.
func (ws *Windows) withheld(ctx context.Context, s api.Session, at *place) string {
	why := ws.withheldByPath(s, at)
	at = cmp.Or(at.original, at)
	if why != "" || !at.hasIgnoreRules(s) {
		return why
	}
	if ignored, err := ws.ignores.check(ctx, at.checkout.Top, []*place{at}); err != nil {
		return "git could not say whether it is ignored: " + err.Error()
	} else if ignored[at.path] {
		return "git ignores it"
	}
	return ""
}

// readable returns the places of those URIs whose text is not withheld, with one run of git for each checkout.
func (ws *Windows) readable(ctx context.Context, s api.Session, uris []uri.URI) (map[uri.URI]*place, error) {
	places := map[uri.URI]*place{}
	byTop := map[string][]*place{}
	for _, u := range slices.Compact(uris) {
		if at := newPlace(u); u.IsFile() && ws.withheldByPath(s, at) == "" {
			places[u] = at
			if at.hasIgnoreRules(s) {
				byTop[at.checkout.Top] = append(byTop[at.checkout.Top], at)
			}
		}
	}
	for top, inCheckout := range byTop {
		ignored, err := ws.ignores.check(ctx, top, inCheckout)
		if err != nil {
			return nil, err
		}
		maps.DeleteFunc(places, func(_ uri.URI, at *place) bool { return ignored[at.path] })
	}
	return places, nil
}

// hasIgnoreRules reports whether the place lies in a checkout of the session. A repository of dotfiles above a plain
// folder does not count.
func (p *place) hasIgnoreRules(s api.Session) bool {
	return p.checkout.Top != "" && !p.bare && paths.Within(s.Dir, p.checkout.Top)
}

// An ignoreCache holds the recent ignoreChecks by path, so that most questions run no git.
type ignoreCache struct {
	mu     sync.Mutex
	checks map[string]ignoreCheck
}

// check asks the checkout at top which of the files it ignores. top must be the files' own checkout, because a
// superproject knows nothing of a submodule's rules.
func (c *ignoreCache) check(ctx context.Context, top string, places []*place) (map[string]bool, error) {
	ignored, unknown, byFolder := map[string]bool{}, map[string][]config.Stamp{}, map[string][]config.Stamp{}
	for _, p := range places {
		folder := filepath.Dir(p.path)
		if byFolder[folder] == nil {
			byFolder[folder] = p.ignoreStamps()
		}
		c.mu.Lock()
		last := c.checks[p.path]
		c.mu.Unlock()
		ignored[p.path] = last.ignored
		if !time.Now().Before(last.until) || !slices.Equal(byFolder[folder], last.stamps) {
			unknown[p.path] = byFolder[folder]
		}
	}
	if len(unknown) == 0 {
		return ignored, nil
	}
	answer, err := git.Ignored(ctx, top, slices.Collect(maps.Keys(unknown))...)
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.checks == nil || len(c.checks) > maxFiles {
		c.checks = map[string]ignoreCheck{}
	}
	for path, stamps := range unknown {
		ignored[path] = answer[path]
		c.checks[path] = ignoreCheck{ignored: answer[path], stamps: stamps, until: time.Now().Add(ignoreCheckLife)}
	}
	return ignored, nil
}

func (p *place) ignoreStamps() []config.Stamp {
	stamps := []config.Stamp{config.StampOf(filepath.Join(p.checkout.CommonDir, "info", "exclude"))}
	for dir := p.path; len(dir) > len(p.checkout.Top); {
		dir = filepath.Dir(dir)
		stamps = append(stamps, config.StampOf(filepath.Join(dir, ".gitignore")))
	}
	return stamps
}
