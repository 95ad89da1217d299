package browser

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/go-rod/rod/lib/cdp"
	"github.com/go-rod/rod/lib/proto"

	"thole/internal/api"
	"thole/internal/text"
)

// maxRequests bounds the open requests that are followed in one tab.
const maxRequests = 5000

// A request is a network request of a tab.
type request struct {
	id          proto.NetworkRequestID
	number      int
	from        *target
	frame       proto.PageFrameID
	kind        proto.NetworkResourceType
	method, url string

	status    int // 0 until the response comes
	waitedFor bool
	failure   *failure
	script    *loadedScript
	// peeked is set once the start of the body has been requested. reading counts the reads of the body
	// in progress.
	peeked  bool
	reading int
	exchange
}

// NetworkFailures answers with the requests that failed or got a status of 400 or more.
func (b *Browser) NetworkFailures(ctx context.Context, call api.Call, p api.FailuresParams) (api.Content, error) {
	return b.use(ctx, call, needTab, func(t *turn) error {
		t.showJournal(&t.failures, p.Since, levelError, "failed requests")
		return nil
	})
}

func (t *tab) isNavigation(r *request) bool {
	return r.kind == proto.NetworkResourceTypeDocument && r.frame == t.topFrame()
}

// awaitsDocumentLocked reports whether the tab is waiting for a server to answer a navigation. Until
// the server does, Chromium delays all commands to the page.
func (t *tab) awaitsDocumentLocked() bool {
	for _, r := range t.requests {
		if t.isNavigation(r) && r.status == 0 {
			return true
		}
	}
	return false
}

func (r *request) affectsContent() bool {
	switch r.kind {
	case proto.NetworkResourceTypeDocument, proto.NetworkResourceTypeFetch, proto.NetworkResourceTypeXHR,
		proto.NetworkResourceTypeScript, proto.NetworkResourceTypeStylesheet:
		return true
	}
	return false
}

// line returns the method and the address without its query. It is the same for each request of a
// polling loop.
func (r *request) line() string {
	address, _, _ := strings.Cut(r.url, "?")
	return r.method + " " + address
}

// label describes the request. It leaves out the request's origin if that equals origin.
func (r *request) label(origin string) string {
	address := shownURL(r.url)
	if path, ok := strings.CutPrefix(address, origin+"/"); ok {
		address = "/" + path
	}
	return text.Shorten(r.method, 20) + " " + text.Shorten(address, 200)
}

func (t *turn) origin() string { return originOf(read(t.b, func() string { return t.url })) }

func originOf(address string) string {
	u, err := url.Parse(address)
	if err != nil {
		return ""
	}
	return u.Scheme + "://" + u.Host
}

func (from *target) networkEventLocked(event *cdp.Event) {
	t := from.tab
	on(event, func(e *proto.NetworkRequestWillBeSent) {
		if e.Request == nil || strings.HasPrefix(e.Request.URL, "data:") || e.Request.URLFragment == probeMark || len(t.requests) >= maxRequests {
			return
		}
		if old := t.requests[e.RequestID]; old != nil && e.RedirectResponse != nil {
			old.status, old.redirected, old.end = e.RedirectResponse.Status, true, e.Timestamp
			old.received = withHeaders(e.RedirectResponse.Headers, old.received)
		}
		t.lastRequest++
		r := &request{
			id: e.RequestID, number: t.lastRequest, from: from, frame: e.FrameID, kind: e.Type, method: e.Request.Method, url: e.Request.URL,
			exchange: exchange{sent: e.Request.Headers, hasBody: e.Request.HasPostData, body: e.Request.PostData, start: e.Timestamp, entered: t.entered},
		}
		// Do not wait for a worker's script, because Chromium never reports that a shared worker's script has
		// loaded. A script request without a loader id is a worker's.
		r.waitedFor = r.kind == proto.NetworkResourceTypeScript && e.LoaderID == ""
		t.requests[r.id] = r
		t.logLocked(r)
		t.watchStallsLocked()
		if t.isNavigation(r) {
			t.navigationRequested, t.navigating = false, true
		}
	})
	on(event, func(e *proto.NetworkResponseReceived) {
		if r := t.requests[e.RequestID]; r != nil && e.Response != nil {
			r.status = cmp.Or(e.Response.Status, 200)
			r.received, r.mime = withHeaders(e.Response.Headers, r.received), e.Response.MIMEType
			if r.status == http.StatusUnauthorized && passwordScheme.MatchString(header(r.received, "www-authenticate")) {
				t.challengedLocked(r)
			}
			if r.status >= 400 {
				t.failedLocked(r, fmt.Sprint(r.status))
			}
			if r.status == 204 {
				r.waitedFor = true
			}
			// The response may have set a cookie.
			t.profile.queueSaveLocked()
		}
	})
	// An uncacheable response finishes only if the page reads its body, and few pages read the body of a failed
	// request. So read the start of that body now.
	on(event, func(e *proto.NetworkDataReceived) {
		r := t.requests[e.RequestID]
		if r == nil || r.failure == nil || r.peeked {
			return
		}
		r.peeked = true
		r.reading++
		t.profile.b.background(func(ctx context.Context) {
			defer t.profile.b.locked(func() { r.reading-- })
			if got, err := (proto.NetworkStreamResourceContent{RequestID: r.id}).Call(t.process.On(ctx, from.session)); err == nil {
				t.profile.b.locked(func() {
					if t.requests[r.id] == r || r.failure.body == "" {
						r.failure.body = keptOf(string(got.BufferedData))
					}
				})
			}
		})
	})
	on(event, func(e *proto.NetworkLoadingFinished) {
		r := t.requests[e.RequestID]
		if r != nil {
			r.end, r.size = e.Timestamp, int(e.EncodedDataLength)
			from.digestScriptLocked(r)
		}
		if r != nil && r.affectsContent() {
			t.finished++
		}
		if r == nil || r.failure == nil {
			delete(t.requests, e.RequestID)
			return
		}
		// Keep the request open until its body has been read, so that an action's answer includes the body.
		r.reading++
		t.profile.b.background(func(ctx context.Context) {
			body, _ := responseBody(t.process.On(ctx, from.session), r)
			t.profile.b.locked(func() {
				r.failure.body = cmp.Or(keptOf(body), r.failure.body)
				delete(t.requests, r.id)
			})
		})
	})
	on(event, func(e *proto.NetworkLoadingFailed) {
		r := t.requests[e.RequestID]
		delete(t.requests, e.RequestID)
		if r != nil && t.isNavigation(r) && !t.awaitsDocumentLocked() {
			t.navigating = t.navigating && !e.Canceled
		}
		if r == nil || r.failure != nil {
			return
		}
		r.end = e.Timestamp
		if d := t.distrusted; d != nil && d.RequestURL == r.url {
			e.Canceled, e.ErrorText = false, d.ErrorType
		}
		if e.Canceled {
			r.outcome = "cancelled"
			return
		}
		reason := cmp.Or(e.ErrorText, "blocked")
		if e.CorsErrorStatus != nil {
			reason = "CORS " + string(e.CorsErrorStatus.CorsError)
		} else if e.BlockedReason == proto.NetworkBlockedReasonInspector {
			reason = "refused: outside the session's directory, or secret"
		} else if e.BlockedReason != "" {
			reason = "blocked by " + string(e.BlockedReason)
		}
		r.outcome = reason
		t.failedLocked(r, reason)
	})
	from.detailEventLocked(event)
}
