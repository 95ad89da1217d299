package browser

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/go-rod/rod/lib/proto"

	"thole/internal/api"
	"thole/internal/text"
)

const (
	// probeMark is the URL fragment that marks the requests of [tab.probe]. They are left out of every report.
	probeMark = "#thole-probe"
	// A request is probed once it has had no answer for stallAfter. A tab sends at most maxProbes.
	stallAfter = 1500 * time.Millisecond
	maxProbes  = 20
	// errNeedsPassword is Chromium's error for a navigation to a server that asks for a password.
	errNeedsPassword = "net::ERR_INVALID_AUTH_CREDENTIALS"
)

// passwordScheme matches a WWW-Authenticate header that a user name and a password can answer.
var passwordScheme = regexp.MustCompile(`(?im)(^|,)\s*(basic|digest)\b`)

// A credential is a user name and a password for HTTP authentication.
type credential struct {
	User     string `json:"user"`
	Password string `json:"password"`
}

func (c credential) basic() string {
	return base64.StdEncoding.EncodeToString([]byte(c.User + ":" + c.Password))
}

// A protection is what is known of an origin that uses HTTP authentication.
type protection struct {
	*credential // nil until one is given
	// refused says that the server turned the last credential down.
	refused bool
	// cached is the credential that Chromium has remembered for Basic authentication, and sends without asking us.
	cached *credential
}

// An authInTab is the state of HTTP authentication for a tab's current document.
type authInTab struct {
	// challenger is the origin that wants a password, and told says that an agent has heard of it.
	challenger string
	told       bool
	// refusedLoad is the last navigation that was challenged.
	refusedLoad proto.NetworkRequestID
	// tried has the credential that each request was given, and probed the addresses that were probed.
	tried    map[string]*credential
	probed   map[string]bool
	watching bool
}

// canonicalOrigin returns an address's origin as Chromium spells it.
func canonicalOrigin(u *url.URL) string {
	return u.Scheme + "://" + strings.TrimSuffix(strings.ToLower(u.Host), map[string]string{"http": ":80", "https": ":443"}[u.Scheme])
}

// takeCredential remembers the credential in an address, and returns the address without it. If the credential stayed
// in the page's address, fetch and the history API would reject relative addresses, and the page's scripts could read
// the password.
func (t *turn) takeCredential(address string) string {
	m := addressCredential.FindStringSubmatch(address)
	if m == nil {
		return address
	}
	bare := m[1] + m[3] + address[len(m[0]):]
	u, err := url.Parse(m[1] + m[3])
	if err != nil {
		return address
	}
	user, password, _ := strings.Cut(m[2], ":")
	t.profile.setCredential(t.ctx, canonicalOrigin(u), credential{unescaped(user), unescaped(password)})
	return bare
}

// addressCredential matches an address's scheme, its credential and its host.
var addressCredential = regexp.MustCompile(`(?i)^(https?://)([^/?#\\]*)@([^/?#\\]*)`)

func unescaped(s string) string {
	if plain, err := url.PathUnescape(s); err == nil {
		return plain
	}
	return s
}

// setCredential answers an origin's challenges with c from now on. The password is never written to a file, which an
// agent's shell could read.
func (p *profile) setCredential(ctx context.Context, origin string, c credential) {
	p.b.locked(func() {
		guard := p.protectLocked(origin)
		guard.credential, guard.refused = &c, false
	})
	p.configure(ctx, (*target).interceptionLocked)
}

func (p *profile) protectLocked(origin string) *protection {
	if p.protected[origin] == nil {
		p.protected[origin] = &protection{}
	}
	return p.protected[origin]
}

// authenticateLocked answers a server's challenge. A second challenge to one request means that the password is wrong.
// The challenge is then cancelled, so the request ends with status 401. Otherwise Chromium would wait at a prompt that
// nobody sees.
func (t *tab) authenticateLocked(e *proto.FetchAuthRequired) *proto.FetchAuthChallengeResponse {
	cancel := &proto.FetchAuthChallengeResponse{Response: proto.FetchAuthChallengeResponseResponseCancelAuth}
	if e.AuthChallenge == nil || e.Request == nil || e.AuthChallenge.Source == proto.FetchAuthChallengeSourceProxy {
		return cancel
	}
	origin := e.AuthChallenge.Origin
	guard := t.profile.protected[origin]
	if guard == nil || guard.credential == nil {
		return cancel
	}
	attempt := string(e.RequestID) + " " + e.Request.URL
	if t.auth.tried[attempt] == guard.credential {
		guard.refused = true
		return cancel
	}
	t.auth.tried[attempt] = guard.credential
	if strings.EqualFold(e.AuthChallenge.Scheme, "basic") && guard.cached == nil {
		guard.cached = guard.credential
	}
	return &proto.FetchAuthChallengeResponse{
		Response: proto.FetchAuthChallengeResponseResponseProvideCredentials, Username: guard.User, Password: guard.Password,
	}
}

// replacedLoginLocked returns a request's headers with the current credential added, if Chromium would send an outdated
// credential from its cache. Otherwise it returns nil. The protocol has no way to make Chromium forget a credential.
func (p *profile) replacedLoginLocked(r *proto.NetworkRequest) []*proto.FetchHeaderEntry {
	guard := p.protected[originOf(r.URL)]
	if guard == nil || guard.credential == nil || guard.cached == nil || *guard.cached == *guard.credential || header(r.Headers, "authorization") != "" {
		return nil
	}
	headers := []*proto.FetchHeaderEntry{{Name: "Authorization", Value: "Basic " + guard.basic()}}
	for name, value := range r.Headers {
		headers = append(headers, &proto.FetchHeaderEntry{Name: name, Value: value.Str()})
	}
	return headers
}

// challengedLocked records that a request was refused because it needs a password.
func (t *tab) challengedLocked(r *request) {
	p, origin := t.profile, originOf(r.url)
	if p.protected[origin] == nil {
		p.protectLocked(origin)
		p.b.background(func(ctx context.Context) { p.configure(ctx, (*target).interceptionLocked) })
	}
	if t.isNavigation(r) {
		t.auth.refusedLoad = r.id
	}
	if t.auth.challenger != origin || t.isNavigation(r) {
		t.auth.challenger, t.auth.told = origin, false
		t.askPasswordLocked()
	}
}

// newDocumentAuthLocked resets the tab's authentication state for a new document. If loading that document was refused,
// it asks the user for the password instead of clearing the challenge.
func (t *tab) newDocumentAuthLocked(loader proto.NetworkRequestID) {
	clear(t.auth.tried)
	if t.auth.refusedLoad == loader {
		t.askPasswordLocked()
	} else {
		t.auth.challenger = ""
	}
}

// hideCredentialsLocked masks the credentials in lines of a page, because a server may repeat a request's headers.
func (p *profile) hideCredentialsLocked(lines []string) {
	for _, guard := range p.protected {
		for i := 0; guard.credential != nil && i < len(lines); i++ {
			lines[i] = strings.ReplaceAll(lines[i], guard.basic(), hidden)
		}
	}
}

// challengeLocked returns a message that says whether an origin asks for a password or has refused one.
func (p *profile) challengeLocked(origin string) string {
	origin = text.Shorten(origin, 200)
	if guard := p.protected[origin]; guard != nil && guard.refused {
		return origin + " refused the user name or the password"
	}
	return origin + " asks for a user name and a password"
}

const passwordAdvice = "ask the user to sign in from the browser pane, or give http://USER:PASSWORD@HOST/ to browser_navigate"

// askPasswordLocked asks the user, in the browser pane, for the password that the page lacks. The page then loads again.
func (t *tab) askPasswordLocked() {
	origin := t.auth.challenger
	question := api.PageQuestion{Kind: api.PageAsksLogin, Title: t.profile.challengeLocked(origin)}
	t.askLocked(question, func(ctx context.Context, a api.PageAnswer) error {
		if a.Cancel {
			return nil
		}
		// Chromium refuses a reload until its error page has loaded.
		t.profile.b.await(ctx, loadLimit, func() bool { return !t.loading || !t.navigating && !t.unreachable })
		t.profile.setCredential(ctx, origin, credential{a.Text, a.Password})
		t.profile.b.locked(func() {
			t.lastOldEntry, t.lastOldRequest = t.profile.lastEntry, t.lastRequest
			t.noticeLocked("The user gave a password, and the page was loaded again.")
		})
		return proto.PageReload{}.Call(t.process.On(ctx, t.session))
	})
}

// watchStallsLocked looks for requests to the page's own origin that are unanswered because they need a password.
// Unless Thole intercepts such a request, it waits at Chromium's invisible password prompt, and no event reports that.
func (t *tab) watchStallsLocked() {
	if t.auth.watching || len(t.auth.probed) >= maxProbes {
		return
	}
	b, before := t.profile.b, t.lastRequest
	t.auth.watching = true
	b.background(func(ctx context.Context) {
		select {
		case <-time.After(stallAfter):
		case <-ctx.Done():
			return
		}
		var stalled *request
		b.locked(func() {
			t.auth.watching = false
			origin := originOf(t.url)
			for _, r := range t.requests {
				if r.status != 0 || t.closed != nil || t.isNavigation(r) || originOf(r.url) != origin || t.profile.protected[origin] != nil || t.auth.probed[r.line()] {
					continue
				}
				if stalled == nil && r.number <= before {
					stalled, t.auth.probed[r.line()] = r, true
				} else {
					t.watchStallsLocked()
				}
			}
		})
		if stalled != nil {
			t.probe(ctx, stalled)
		}
	})
}

// probe finds out whether a request's address needs a password, by sending a HEAD request without cookies.
func (t *tab) probe(ctx context.Context, r *request) {
	address, _, _ := strings.Cut(r.url, "?")
	got, err := runIsolated(t.process.On(ctx, t.session), t.topFrame(), script("challengeOf", "challenge"), address+probeMark, requestLimit.Milliseconds())
	var challenge string
	if err != nil || json.Unmarshal(got, &challenge) != nil || !passwordScheme.MatchString(challenge) {
		return
	}
	blocked := false
	t.profile.b.locked(func() {
		if t.requests[r.id] == r && r.status == 0 {
			r.status, blocked = http.StatusUnauthorized, !t.parsed
			t.failedLocked(r, "401")
			t.challengedLocked(r)
		}
	})
	if blocked { // The document would wait for its script for ever.
		t.process.Post(t.session, proto.PageStopLoading{})
	}
}
