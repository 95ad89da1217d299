package browser

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"time"

	"github.com/go-rod/rod/lib/proto"

	"thole/browser/chromium"
	"thole/internal/api"
	"thole/internal/files"
)

// saveDelay gathers a burst of changes into one write.
const saveDelay = 200 * time.Millisecond

// saved is the part of a profile that survives a restart.
type saved struct {
	URL string `json:"url"`
	// NextRef prevents a ref that an agent still holds from being reused for another element.
	NextRef int `json:"next_ref"`
	// Cookies are kept in Chromium's own JSON, so that no attribute is lost.
	Cookies json.RawMessage `json:"cookies,omitempty"`
}

func (p *profile) file() string { return filepath.Join(p.b.opts.Dir, fmt.Sprintf("%d.json", p.id)) }

// load reads the profile's file the first time it is called. A damaged file is ignored.
func (p *profile) load(ctx context.Context) error {
	if p.saving.Acquire(ctx, 1) != nil {
		return context.Cause(ctx)
	}
	defer p.saving.Release(1)
	if read(p.b, func() bool { return p.loaded }) {
		return nil
	}
	data, err := os.ReadFile(p.file())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("reading the browser's saved state: %w", err)
	}
	var s saved
	if err == nil {
		if err := json.Unmarshal(data, &s); err != nil {
			p.b.opts.Log.Warn("ignoring the browser's saved state", "file", p.file(), "error", err)
		}
	}
	isNew := err != nil
	sites, err := p.readSites()
	if err != nil {
		return err
	}
	var login *sharedLogin
	if isNew && len(sites) == 0 {
		login = p.b.inheritedLogin(ctx, read(p.b, func() api.Session { return p.session }))
	}
	if login != nil {
		s.Cookies = login.Cookies
		maps.Copy(sites, login.Sites)
	}
	p.b.locked(func() {
		p.loaded, p.lastURL, p.cookies, p.nextRef, p.sites = true, s.URL, s.Cookies, max(s.NextRef, 1), sites
	})
	if login != nil {
		return p.writeSites()
	}
	return nil
}

// restoreCookies sets the saved cookies one by one, because Chromium rejects a whole list if one cookie
// is invalid.
func (p *profile) restoreCookies(ctx context.Context, process *chromium.Process, id proto.BrowserBrowserContextID) {
	var cookies []json.RawMessage
	_ = json.Unmarshal(read(p.b, func() []byte { return p.cookies }), &cookies)
	for i := range cookies {
		if _, err := process.Call(ctx, "", "Storage.setCookies", map[string]any{"browserContextId": id, "cookies": cookies[i : i+1]}); err != nil {
			p.b.opts.Log.Warn("restoring a cookie", "session", p.id, "error", err)
		}
	}
}

// queueSaveLocked saves soon, so that little is lost if Chromium or the daemon is killed.
func (p *profile) queueSaveLocked() {
	if p.saveQueued {
		return
	}
	p.saveQueued = true
	p.b.background(func(ctx context.Context) {
		select {
		case <-time.After(saveDelay):
			p.b.locked(func() { p.saveQueued = false })
			p.saveOrLog(ctx)
		case <-ctx.Done():
		}
	})
}

func (p *profile) saveOrLog(ctx context.Context) {
	if err := p.save(ctx); err != nil && ctx.Err() == nil {
		p.b.opts.Log.Warn("saving the browser's state", "session", p.id, "error", err)
	}
}

// save writes the profile's file. If Chromium cannot be asked for the cookies, the last known ones are
// written.
func (p *profile) save(ctx context.Context) error {
	if p.saving.Acquire(ctx, 1) != nil {
		return context.Cause(ctx)
	}
	defer p.saving.Release(1)
	if read(p.b, func() bool { return p.erased || !p.loaded }) {
		return nil
	}
	if process, id := p.running(); process != nil {
		var got saved
		if data, err := process.Call(ctx, "", "Storage.getCookies", proto.StorageGetCookies{BrowserContextID: id}); err == nil && json.Unmarshal(data, &got) == nil {
			p.b.locked(func() { p.cookies = got.Cookies })
		}
	}
	data, err := json.Marshal(read(p.b, func() saved { return saved{p.lastURL, p.nextRef, p.cookies} }))
	if err != nil || bytes.Equal(data, p.written) {
		return err
	}
	if err := files.Replace(p.file(), data, 0o600); err != nil {
		return err
	}
	p.written = data
	return nil
}

func (p *profile) erase(ctx context.Context) error {
	if p.saving.Acquire(ctx, 1) != nil {
		return context.Cause(ctx)
	}
	defer p.saving.Release(1)
	if p.storing.Acquire(ctx, 1) != nil {
		return context.Cause(ctx)
	}
	defer p.storing.Release(1)
	p.written = nil
	p.b.locked(func() {
		p.cookies, p.lastURL, p.fakes, p.emulation = nil, "", nil, emulation{}
		clear(p.sites)
		clear(p.protected)
	})
	return errors.Join(os.RemoveAll(p.file()), os.RemoveAll(p.storageFile()))
}
