package browser

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"net/url"
	"strings"
	"unicode/utf8"

	"github.com/go-rod/rod/lib/cdp"
	"github.com/go-rod/rod/lib/proto"

	"thole/internal/api"
	"thole/internal/text"
)

const (
	// maxRequests bounds the open requests that are followed in one tab.
	maxRequests = 5000
	// bodyStart is how many bytes of a failed response are shown.
	bodyStart = 300
)

// A request is one that a tab has open.
type request struct {
	id          proto.NetworkRequestID
	number      int
	from        *target
	frame       proto.PageFrameID
	kind        proto.NetworkResourceType
	method, url string

	status    int // 0 until the response comes
	waitedFor bool
	failure   *entry
	// peeked says that the start of its body has been asked for, and reading counts the askings under way.
	peeked  bool
	reading int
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

// awaitsDocumentLocked reports whether the server has yet to answer with the tab's next document.
// Until it does, Chromium holds back the commands for the page.
func (t *tab) awaitsDocumentLocked() bool {
	for _, r := range t.requests {
		if t.isNavigation(r) && r.status == 0 {
			return true
		}
	}
	return false
}

func (r *request) shapesPage() bool {
	switch r.kind {
	case proto.NetworkResourceTypeDocument, proto.NetworkResourceTypeFetch, proto.NetworkResourceTypeXHR,
		proto.NetworkResourceTypeScript, proto.NetworkResourceTypeStylesheet:
		return true
	}
	return false
}

// line is the method and the address without its query, which a poll repeats.
func (r *request) line() string {
	address, _, _ := strings.Cut(r.url, "?")
	return r.method + " " + address
}

// label names the request, by its path alone if it went to origin.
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
		if e.Request == nil || strings.HasPrefix(e.Request.URL, "data:") || len(t.requests) >= maxRequests {
			return
		}
		t.lastRequest++
		r := &request{
			id: e.RequestID, number: t.lastRequest, from: from, frame: e.FrameID, kind: e.Type, method: e.Request.Method, url: e.Request.URL,
		}
		// A worker's script has no loader, and the end of a shared worker's is never told.
		r.waitedFor = r.kind == proto.NetworkResourceTypeScript && e.LoaderID == ""
		if t.requests[r.id] = r; t.isNavigation(r) {
			t.announced, t.navigating = false, true
		}
	})
	on(event, func(e *proto.NetworkResponseReceived) {
		if r := t.requests[e.RequestID]; r != nil && e.Response != nil {
			r.status = cmp.Or(e.Response.Status, 200)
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
	// A response that may not be stored never finishes unless the page reads it, which few do after a failure.
	on(event, func(e *proto.NetworkDataReceived) {
		r := t.requests[e.RequestID]
		if r == nil || r.failure == nil || r.peeked {
			return
		}
		r.peeked = true
		r.reading++
		t.profile.b.backgroundLocked(func(ctx context.Context) {
			defer t.profile.b.locked(func() { r.reading-- })
			if got, err := (proto.NetworkStreamResourceContent{RequestID: r.id}).Call(t.process.On(ctx, from.session)); err == nil {
				t.profile.b.locked(func() {
					if t.requests[r.id] == r || r.failure.detail == "" {
						r.failure.detail = startOf(string(got.BufferedData))
					}
				})
			}
		})
	})
	on(event, func(e *proto.NetworkLoadingFinished) {
		r := t.requests[e.RequestID]
		if r != nil && r.shapesPage() {
			t.finished++
		}
		if r == nil || r.failure == nil {
			delete(t.requests, e.RequestID)
			return
		}
		// The request stays open until its body has been read, so that an action's answer has that too.
		r.reading++
		t.profile.b.backgroundLocked(func(ctx context.Context) {
			body := from.bodyOf(ctx, r)
			t.profile.b.locked(func() {
				r.failure.detail = cmp.Or(body, r.failure.detail)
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
		if r == nil || e.Canceled || r.failure != nil {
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
		t.failedLocked(r, reason)
	})
}

func (t *tab) failedLocked(r *request, reason string) {
	// The browser asks for this of its own accord.
	if strings.HasSuffix(r.url, "/favicon.ico") {
		return
	}
	r.failure = t.recordLocked(&t.failures, &entry{level: levelError, text: "failed " + r.label(originOf(t.url)) + " " + reason})
}

// bodyOf is [startOf] for a response that has finished.
func (from *target) bodyOf(ctx context.Context, r *request) string {
	got, err := proto.NetworkGetResponseBody{RequestID: r.id}.Call(from.tab.process.On(ctx, from.session))
	if err != nil {
		return ""
	}
	if !got.Base64Encoded {
		return startOf(got.Body)
	}
	raw, _ := base64.StdEncoding.DecodeString(got.Body) // Chromium wrote it.
	return startOf(string(raw))
}

// startOf returns the start of a body that is text, quoted and without credentials.
func startOf(body string) string {
	// What has come so far may end inside a character.
	if body = text.Head(body, 8*bodyStart); len(body)-len(strings.ToValidUTF8(body, "")) >= utf8.UTFMax {
		return ""
	}
	if body = strings.Join(strings.Fields(redact(body)), " "); body == "" {
		return ""
	}
	return quoted(body, bodyStart)
}
