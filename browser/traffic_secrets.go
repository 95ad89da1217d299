package browser

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/go-rod/rod/lib/proto"

	"thole/internal/secret"
)

// refreshLogins brings the profile's copy of its cookies and storage up to date.
func (t *turn) refreshLogins() {
	ctx, cancel := context.WithTimeout(t.ctx, requestLimit)
	defer cancel()
	t.profile.saveOrLog(ctx)
	t.profile.logStorageError(ctx, t.profile.flushSites(ctx))
}

// trafficMask gathers the secret values that the profile's requests may hold. It asks nothing of Chromium.
func (t *turn) trafficMask() *trafficMask {
	return read(t.b, func() *trafficMask { return t.profile.maskLocked(secret.From(t.ctx)) })
}

func (p *profile) maskLocked(files *secret.Masker) *trafficMask {
	m := &trafficMask{files: files, known: map[string]bool{}}
	m.addPasswords(slices.Collect(maps.Keys(p.passwordsLocked()))...)
	for _, guard := range p.protected {
		for _, c := range []*credential{guard.credential, guard.cached} {
			if c != nil {
				m.addPasswords(c.Password, c.basic())
			}
		}
	}
	sent, received := headerValues{}, headerValues{}
	for _, t := range p.tabs {
		for _, r := range t.log {
			sent.add(r.sent)
			received.add(r.received)
		}
	}
	var cookies []struct{ Value string }
	_ = json.Unmarshal(p.cookies, &cookies) // There may be none.
	for _, c := range cookies {
		m.addStored(c.Value, true)
	}
	for _, s := range p.savedSitesLocked() {
		for key, value := range s.Local {
			m.addStored(string(value), secretKey.MatchString(key))
		}
	}
	m.addHeaders(sent, true)
	m.addHeaders(received, false)
	return m
}

// headerValues has the different values of each header, by its name in lower case.
type headerValues map[string]map[string]bool

func (h headerValues) add(headers proto.NetworkHeaders) {
	for name, value := range headers {
		name = strings.ToLower(name)
		if h[name] == nil {
			h[name] = map[string]bool{}
		}
		h[name][value.Str()] = true
	}
}

// addHeaders adds the cookies and tokens in headers to the values to mask. It also searches sent headers whose names do
// not look secret, because a page may send a token under any name.
func (m *trafficMask) addHeaders(headers headerValues, sent bool) {
	for name, values := range headers {
		named := secretKey.MatchString(name)
		if plainHeader.MatchString(name) || idleHeader.MatchString(name) || !named && !sent {
			continue
		}
		for value := range values {
			switch name {
			case "set-cookie":
				for line := range strings.SplitSeq(value, "\n") {
					m.addCookie(line)
				}
			case "cookie":
				for pair := range strings.SplitSeq(value, ";") {
					m.addCookie(pair)
				}
			default:
				m.addStored(value, named)
			}
		}
	}
}
