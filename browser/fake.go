package browser

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/go-rod/rod/lib/proto"

	"thole/internal/api"
	"thole/internal/text"
)

const maxFakes = 20

// A fake answers or fails the requests that match it, in every tab of its profile.
type fake struct {
	api.FakeParams
	pattern *regexp.Regexp
}

func newFake(p api.FakeParams) *fake {
	p.Method = strings.ToUpper(p.Method)
	pattern := strings.ReplaceAll(regexp.QuoteMeta(p.URL), `\*`, ".*")
	switch {
	case strings.HasPrefix(p.URL, "/"):
		pattern = `https?://[^/]*` + pattern
	case !hasScheme(p.URL, "http://", "https://"):
		pattern = `https?://.*` + pattern
	}
	if strings.Contains(p.URL, "?") {
		return &fake{p, regexp.MustCompile("^" + pattern + "(&.*)?$")}
	}
	return &fake{p, regexp.MustCompile("^" + pattern + `(\?.*)?$`)}
}

// glob returns a URL pattern for the DevTools protocol. It matches at least the fake's addresses, and never a file:
// address.
func (f *fake) glob() string {
	glob := strings.NewReplacer(`\`, `\\`, `?`, `\?`).Replace(f.URL) + "*"
	if hasScheme(f.URL, "http://", "https://") {
		return glob
	}
	return "http*" + glob
}

func (f *fake) String() string {
	outcome := fmt.Sprint(cmp.Or(f.Status, http.StatusOK))
	if f.Fail {
		outcome = "fails"
	}
	return strings.TrimSpace(f.Method+" "+text.Shorten(shownURL(f.URL), 60)) + " " + outcome
}

// Fake adds, replaces or removes fakes. If several fakes match a request, the newest wins.
func (b *Browser) Fake(ctx context.Context, call api.Call, params api.FakeParams) (api.Content, error) {
	p, f := b.profileOf(call.Session), newFake(params)
	var err error
	b.locked(func() {
		others := slices.DeleteFunc(slices.Clone(p.fakes), func(old *fake) bool {
			return f.URL == "" || old.URL == f.URL && (old.Method == f.Method || f.Clear && f.Method == "")
		})
		switch {
		case f.Clear && f.URL != "" && len(others) == len(p.fakes):
			err = fmt.Errorf("no fake has the url %s; clear them all by giving none", quoted(f.URL, 100))
		case f.Clear:
			p.fakes = others
		case len(others) == maxFakes:
			err = fmt.Errorf("%d fakes are on, which is the limit; clear some", maxFakes)
		default:
			p.fakes = append([]*fake{f}, others...)
		}
		p.showLocked(p.front)
	})
	if err != nil {
		return api.Content{}, err
	}
	p.configure(ctx, (*target).interceptionLocked)
	p.awaitConfigured(ctx)
	return api.Content{Text: cmp.Or(read(b, p.overridesNoteLocked), "Nothing is faked.")}, nil
}

// fakeResponseLocked returns the command that answers a paused request, or nil if no fake matches it.
func (from *target) fakeResponseLocked(e *proto.FetchRequestPaused) proto.Request {
	t, r := from.tab, e.Request
	preflight := header(r.Headers, "access-control-request-method")
	i := slices.IndexFunc(t.profile.fakes, func(f *fake) bool {
		return (f.Method == "" || f.Method == cmp.Or(preflight, r.Method)) && f.pattern.MatchString(r.URL)
	})
	if i < 0 {
		return nil
	}
	f := t.profile.fakes[i]
	t.faked = append(t.faked[max(len(t.faked)-journalSize, 0):], e.NetworkID)
	// A page on another origin may read the fake, whatever the real server would allow.
	headers := []*proto.FetchHeaderEntry{
		{Name: "Cache-Control", Value: "no-store"}, {Name: "Access-Control-Allow-Credentials", Value: "true"},
		{Name: "Access-Control-Allow-Origin", Value: cmp.Or(header(r.Headers, "origin"), "*")},
	}
	switch {
	case preflight != "":
		return proto.FetchFulfillRequest{RequestID: e.RequestID, ResponseCode: http.StatusNoContent, Body: []byte{}, ResponseHeaders: append(headers,
			&proto.FetchHeaderEntry{Name: "Access-Control-Allow-Methods", Value: preflight},
			&proto.FetchHeaderEntry{Name: "Access-Control-Allow-Headers", Value: header(r.Headers, "access-control-request-headers")},
			&proto.FetchHeaderEntry{Name: "Access-Control-Max-Age", Value: "0"})}
	case f.Fail:
		return proto.FetchFailRequest{RequestID: e.RequestID, ErrorReason: proto.NetworkErrorReasonFailed}
	}
	status := cmp.Or(f.Status, http.StatusOK)
	return proto.FetchFulfillRequest{
		RequestID: e.RequestID, ResponseCode: status, ResponsePhrase: cmp.Or(http.StatusText(status), "Faked"), Body: append([]byte{}, f.Body...),
		ResponseHeaders: append(headers, &proto.FetchHeaderEntry{Name: "Content-Type", Value: contentType(e.ResourceType, f.Body) + "; charset=utf-8"}),
	}
}

// contentType guesses the content type of a fake's body, from the kind of request and from the body itself.
func contentType(kind proto.NetworkResourceType, body string) string {
	switch start := strings.TrimSpace(body); {
	case kind == proto.NetworkResourceTypeScript:
		return "text/javascript"
	case kind == proto.NetworkResourceTypeStylesheet:
		return "text/css"
	case kind == proto.NetworkResourceTypeEventSource:
		return "text/event-stream"
	case json.Valid([]byte(body)):
		return "application/json"
	case strings.HasPrefix(start, "<svg"):
		return "image/svg+xml"
	case strings.HasPrefix(start, "<"):
		return "text/html"
	}
	return "text/plain"
}

// overridesLocked describes what makes the profile's pages differ from those of a plain browser, or returns "".
func (p *profile) overridesLocked() string {
	parts := p.emulation.words()
	for _, f := range p.fakes[:min(len(p.fakes), 3)] {
		parts = append(parts, "faked "+f.String())
	}
	if more := len(p.fakes) - 3; more > 0 {
		parts = append(parts, text.Count(more, "more fake"))
	}
	return text.Line(strings.Join(parts, ", "))
}

// overridesNoteLocked returns the reminder that is added to every answer while fakes or offline mode are on. Otherwise
// it returns "".
func (p *profile) overridesNoteLocked() string {
	if len(p.fakes) == 0 && !p.emulation.offline {
		return ""
	}
	return "Still on: " + p.overridesLocked() + "."
}

// Reset is [api.BrowserReset].
func (b *Browser) Reset(ctx context.Context, call api.Call, _ api.Target) (api.None, error) {
	p := b.profileOf(call.Session)
	b.locked(func() {
		if p.overridesLocked() != "" {
			for _, s := range p.callers {
				s.noticeLocked("The user ended the fakes and the emulation.")
			}
		}
		p.fakes = nil
	})
	p.configure(ctx, (*target).interceptionLocked)
	p.emulate(ctx, func(e *emulation) { *e = emulation{} })
	return api.None{}, nil
}
