package browser

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/go-rod/rod/lib/cdp"
	"github.com/go-rod/rod/lib/proto"

	"thole/internal/api"
	"thole/internal/files"
)

const (
	// maxSites is how many origins' storage is saved. The ones that changed last are kept.
	maxSites = 50
	// databaseRoom is how many characters of one origin's IndexedDB are saved.
	databaseRoom = 16 << 20
	// storageLimit is how long reading or filling one origin's storage may take.
	storageLimit = 10 * time.Second
)

// A change says which kinds of an origin's storage have changed since they were saved.
type change int

const (
	changedLocal change = 1 << iota
	changedDatabases
)

// A site is the saved part of what one origin keeps in the browser. The maps and slices in it are never changed.
type site struct {
	// Local and Databases are as page/storage.js wrote them. They stay encoded, because a page's strings need not be
	// valid Unicode.
	Local     map[string]json.RawMessage `json:"local,omitempty"`
	Databases json.RawMessage            `json:"databases,omitempty"`
	// Server names the session's dev server that had this origin. If that server moves to another port, the site is
	// restored at the new origin.
	Server string `json:"server,omitempty"`
	// Inherited is set for a site from a shared login, until it is moved from the other session's dev server to this
	// session's.
	Inherited bool      `json:"inherited,omitempty"`
	Changed   time.Time `json:"changed"`

	// live is set once the site's storage is in the running Chromium.
	live bool
}

func (s *site) size() int {
	size := len(s.Databases)
	for _, value := range s.Local {
		size += len(value)
	}
	return size
}

func (p *profile) storageFile() string { return strings.TrimSuffix(p.file(), "json") + "storage.json" }

// readSites returns the saved sites. A damaged file is ignored.
func (p *profile) readSites() (map[string]*site, error) {
	sites := map[string]*site{}
	data, err := os.ReadFile(p.storageFile())
	if errors.Is(err, fs.ErrNotExist) {
		return sites, nil
	} else if err != nil {
		return nil, fmt.Errorf("reading the browser's saved storage: %w", err)
	}
	var saved map[string]*site
	if err := json.Unmarshal(data, &saved); err != nil {
		p.b.opts.Log.Warn("ignoring the browser's saved storage", "file", p.storageFile(), "error", err)
		return sites, nil
	}
	maps.Copy(sites, saved)
	maps.DeleteFunc(sites, func(_ string, s *site) bool { return s == nil })
	return sites, nil
}

// siteLocked returns the site of an origin that a page is using.
func (p *profile) siteLocked(origin string) *site {
	if p.sites[origin] == nil || p.sites[origin].Inherited {
		p.sites[origin] = &site{live: true}
	}
	return p.sites[origin]
}

// storageEventLocked notes which origins' storage changes. It returns the commands that subscribe to changes in an
// origin's IndexedDB. They are sent before the origin's first page runs.
func (from *target) storageEventLocked(event *cdp.Event) (commands []proto.Request) {
	t, p := from.tab, from.tab.profile
	switch event.Method {
	case "DOMStorage.domStorageItemAdded", "DOMStorage.domStorageItemUpdated", "DOMStorage.domStorageItemRemoved", "DOMStorage.domStorageItemsCleared":
		var e proto.DOMStorageDomStorageItemRemoved
		if json.Unmarshal(event.Params, &e) != nil || e.StorageID == nil || !e.StorageID.IsLocalStorage {
			return nil
		}
		origin := firstPartyOrigin(string(e.StorageID.StorageKey))
		// A removal may be a logout, so apply it to the saved site at once. Chromium might die before the storage is
		// read again.
		if s := p.sites[origin]; s != nil && strings.HasSuffix(event.Method, "Cleared") {
			s.Local = nil
		} else if s != nil && strings.HasSuffix(event.Method, "Removed") {
			s.Local = maps.Clone(s.Local)
			delete(s.Local, e.Key)
		}
		p.touchLocked(origin, changedLocal)
	case "Storage.indexedDBContentUpdated", "Storage.indexedDBListUpdated":
		on(event, func(e *proto.StorageIndexedDBContentUpdated) {
			p.touchLocked(firstPartyOrigin(e.StorageKey), changedDatabases)
		})
		on(event, func(e *proto.StorageIndexedDBListUpdated) {
			p.touchLocked(firstPartyOrigin(e.StorageKey), changedDatabases)
		})
	case "Network.requestWillBeSent":
		if r := t.lastLoggedLocked(); r != nil && r.kind == proto.NetworkResourceTypeDocument && from == t.target {
			if origin := firstPartyOrigin(originOf(r.url)); origin != "" && !t.tracked[origin] {
				t.tracked[origin] = true
				commands = append(commands, proto.StorageTrackIndexedDBForStorageKey{StorageKey: origin + "/"})
			}
		}
	case "Network.responseReceivedExtraInfo":
		// A server can log a user out with the Clear-Site-Data header. The event does not say which origin it is about.
		if bytes.Contains(bytes.ToLower(event.Params), []byte(`"clear-site-data"`)) {
			for origin, s := range p.sites {
				if s.live {
					p.touchLocked(origin, changedLocal|changedDatabases)
				}
			}
		}
	}
	return commands
}

// firstPartyOrigin returns the origin of a storage key. It returns "" for a file, and for a frame within another site.
func firstPartyOrigin(key string) string {
	if !hasScheme(key, "http://", "https://") || strings.Contains(key, "^") {
		return ""
	}
	return strings.TrimSuffix(key, "/")
}

// touchLocked schedules a save of an origin's storage. The save is delayed by a second for each megabyte that the last
// save read, up to five seconds, so that large storage is read less often.
func (p *profile) touchLocked(origin string, what change) {
	if origin == "" {
		return
	}
	p.touched[origin] |= what
	if p.storageQueued {
		return
	}
	p.storageQueued = true
	delay := min(saveDelay+time.Duration(p.storageRead)*time.Microsecond, 5*time.Second)
	p.b.background(func(ctx context.Context) {
		select {
		case <-time.After(delay):
			p.b.locked(func() { p.storageQueued = false })
			p.logStorageError(ctx, p.saveSites(ctx))
		case <-ctx.Done():
		}
	})
}

// flushSites saves the storage as it is now. Chromium may not yet have reported the open pages' last changes.
func (p *profile) flushSites(ctx context.Context) error {
	p.b.locked(func() {
		for _, t := range p.tabs {
			origin := firstPartyOrigin(originOf(t.url))
			if s := p.sites[origin]; origin != "" && !t.unreachable && t.dialog == nil && (s == nil || s.live) {
				p.touched[origin] |= changedLocal
			}
		}
	})
	return p.saveSites(ctx)
}

func (p *profile) logStorageError(ctx context.Context, err error) {
	if err != nil && ctx.Err() == nil {
		p.b.opts.Log.Warn("saving the browser's storage", "session", p.id, "error", err)
	}
}

// saveSites reads the storage that has changed, and writes the profile's storage file.
func (p *profile) saveSites(ctx context.Context) (failure error) {
	if p.storing.Acquire(ctx, 1) != nil {
		return context.Cause(ctx)
	}
	defer p.storing.Release(1)
	var touched map[string]change
	p.b.locked(func() {
		if !p.erased && p.loaded {
			touched, p.touched = p.touched, map[string]change{}
		}
	})
	if len(touched) == 0 {
		return nil
	}
	var spare sparePage
	defer spare.close()
	size := 0
	servers := p.b.opts.Servers(p.id)
	for origin, what := range touched {
		got, err := p.readStorage(ctx, &spare, origin, what)
		size += got.size()
		p.b.locked(func() {
			if err != nil {
				// The next save tries again.
				p.touched[origin] |= what
				return
			}
			s := p.siteLocked(origin)
			s.Local, s.Changed, s.live = got.Local, time.Now(), true
			s.Server = cmp.Or(serverAt(servers, origin), s.Server)
			if what&changedDatabases != 0 {
				s.Databases = got.Databases
			}
		})
		if process, _ := p.running(); process != nil {
			failure = errors.Join(failure, err)
		}
	}
	p.b.locked(func() { p.storageRead = size })
	return errors.Join(failure, p.writeSites())
}

// writeSites writes the storage file. The caller holds storing.
func (p *profile) writeSites() error {
	sites := read(p.b, p.savedSitesLocked)
	if len(sites) == 0 {
		return os.RemoveAll(p.storageFile())
	}
	data, err := json.Marshal(sites)
	if err != nil {
		return err
	}
	return files.Replace(p.storageFile(), data, 0o600)
}

// savedSitesLocked drops the sites that hold nothing or are over the limit, and returns copies of the others.
func (p *profile) savedSitesLocked() map[string]*site {
	maps.DeleteFunc(p.sites, func(_ string, s *site) bool { return len(s.Local)+len(s.Databases) == 0 })
	origins := slices.SortedFunc(maps.Keys(p.sites), func(a, b string) int { return p.sites[b].Changed.Compare(p.sites[a].Changed) })
	copies := map[string]*site{}
	for i, origin := range origins {
		if i < maxSites {
			copies[origin] = new(*p.sites[origin])
		} else {
			delete(p.sites, origin)
		}
	}
	return copies
}

// readStorage reads an origin's storage in a tab that shows the origin, or else in the spare page.
func (p *profile) readStorage(ctx context.Context, spare *sparePage, origin string, what change) (got site, err error) {
	room := 0
	if what&changedDatabases != 0 {
		room = databaseRoom
	}
	function := script("readStorage", "storage")
	t := read(p.b, func() *tab {
		return p.tabLocked(func(t *tab) bool {
			return originOf(t.url) == origin && !t.unreachable && !t.navigating && t.dialog == nil
		})
	})
	var data []byte
	if t != nil {
		short, cancel := context.WithTimeout(ctx, requestLimit)
		data, err = runIsolated(t.process.On(short, t.session), t.topFrame(), function, origin, room)
		cancel()
	}
	if t == nil || err != nil {
		if data, err = spare.run(ctx, p, origin, function, room); err != nil {
			return got, err
		}
	}
	err = json.Unmarshal(data, &got)
	return got, err
}

// serverAt returns the name of the dev server whose address is at an origin, or "".
func serverAt(servers []api.Server, origin string) string {
	for _, s := range servers {
		if own, err := url.Parse(s.Address); err == nil && serves(s, origin) && strings.HasSuffix(origin, ":"+own.Port()) {
			return s.Name
		}
	}
	return ""
}

// presentOrigin returns the origin at which a site belongs now. It returns "" if the site waits for its server to start.
func presentOrigin(origin string, s *site, servers []api.Server) string {
	i := slices.IndexFunc(servers, func(each api.Server) bool { return each.Name == s.Server && each.Address != "" })
	if i < 0 && s.Inherited {
		return ""
	} else if i < 0 || serves(servers[i], origin) {
		return origin
	}
	was, err := url.Parse(origin)
	if err != nil {
		return ""
	}
	now, err := url.Parse(servers[i].Address)
	if err != nil {
		return ""
	}
	return was.Scheme + "://" + net.JoinHostPort(now.Hostname(), now.Port())
}

// restoreSites gives Chromium the saved sites that it lacks. It runs before each navigation, because the origin of a
// dev server is known only while the server runs.
func (p *profile) restoreSites(ctx context.Context) {
	waiting := func() map[string]*site {
		sites := maps.Clone(p.sites)
		maps.DeleteFunc(sites, func(_ string, s *site) bool { return s.live })
		return sites
	}
	if len(read(p.b, waiting)) == 0 || p.storing.Acquire(ctx, 1) != nil {
		return
	}
	defer p.storing.Release(1)
	var spare sparePage
	defer spare.close()
	servers, moved := p.b.opts.Servers(p.id), false
	for was, s := range read(p.b, waiting) {
		saved := read(p.b, func() site { return *s })
		origin := presentOrigin(was, &saved, servers)
		if origin == "" {
			continue
		}
		// If pages have already stored data at the new origin, keep that data, because it is newer.
		overtaken := origin != was && read(p.b, func() bool { return p.sites[origin] != nil && p.sites[origin].live })
		if !overtaken && len(saved.Local)+len(saved.Databases) > 0 {
			data, _ := json.Marshal(site{Local: saved.Local, Databases: saved.Databases}) // It was decoded from JSON.
			if _, err := spare.run(ctx, p, origin, script("writeStorage", "storage"), string(data)); err != nil {
				p.b.opts.Log.Warn("restoring the browser's storage", "session", p.id, "origin", origin, "error", err)
				if process, _ := p.running(); process == nil || ctx.Err() != nil {
					return
				}
			}
		}
		p.b.locked(func() {
			if p.sites[was] == s {
				delete(p.sites, was)
			}
			if overtaken {
				return
			}
			s.live, s.Inherited, p.sites[origin] = true, false, s
		})
		moved = moved || origin != was
	}
	if moved && !read(p.b, func() bool { return p.erased }) {
		if err := p.writeSites(); err != nil {
			p.b.opts.Log.Warn("saving the browser's storage", "session", p.id, "error", err)
		}
	}
}
