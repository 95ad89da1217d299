package browser

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/go-rod/rod/lib/cdp"
	"github.com/go-rod/rod/lib/proto"

	"thole/internal/api"
	"thole/internal/text"
)

const (
	// enteredBinding is the function through which page/entries.js reports.
	enteredBinding = "entriesChanged"
	// bodyBudget is how many bytes of a request's body are shown. Its response's body gets twice as many.
	bodyBudget    = 2000
	listBudget    = 4000
	headersBudget = 900
	maxPasswords  = 100
	// keptBody is the size of the largest request body that Thole keeps itself, because Chromium forgets a body at a
	// redirect.
	keptBody = 16 << 10
)

// entries are the passwords that a document holds, and whether it was given a file.
type entries struct {
	Passwords []string
	Files     bool
}

// An exchange holds the headers, body and timing of a request, which browser_requests shows.
type exchange struct {
	sent, received proto.NetworkHeaders
	hasBody        bool
	// body is the request's body, if it came with the event.
	body string
	mime string
	// outcome is the error of a request that failed.
	outcome    string
	start, end proto.MonotonicTime
	size       int
	redirected bool
	// entered has the passwords that the tab's documents held when the request was sent, and whether they had a file.
	entered entries
}

func header(headers proto.NetworkHeaders, name string) string {
	for each, value := range headers {
		if strings.EqualFold(each, name) {
			return value.Str()
		}
	}
	return ""
}

// withHeaders returns the union of two sets of headers. The second wins.
func withHeaders(first, second proto.NetworkHeaders) proto.NetworkHeaders {
	if len(second) == 0 {
		return first
	}
	all := proto.NetworkHeaders{}
	for _, headers := range []proto.NetworkHeaders{first, second} {
		for name, value := range headers {
			all[strings.ToLower(name)] = value
		}
	}
	return all
}

// detailEventLocked logs what only the list of requests needs: cookies' headers, and WebSockets.
func (from *target) detailEventLocked(event *cdp.Event) {
	t := from.tab
	// The requests of a redirect chain share an id, and an event about one request can arrive after the next has begun.
	// The status code tells which request the event is about.
	logged := func(id proto.NetworkRequestID, status int, note func(*request)) {
		var found *request
		for _, r := range slices.Backward(t.log) {
			if r.id == id && (found == nil || r.status == status && found.status != status) {
				found = r
			}
		}
		if found == nil {
			if len(t.early) >= journalSize {
				clear(t.early)
			}
			found = cmp.Or(t.early[id], &request{})
			t.early[id] = found
		}
		note(found)
	}
	on(event, func(e *proto.NetworkRequestWillBeSentExtraInfo) {
		logged(e.RequestID, 0, func(r *request) { r.sent = withHeaders(r.sent, e.Headers) })
	})
	on(event, func(e *proto.NetworkResponseReceivedExtraInfo) {
		logged(e.RequestID, e.StatusCode, func(r *request) { r.received = withHeaders(r.received, e.Headers) })
	})
	on(event, func(e *proto.NetworkWebSocketCreated) {
		t.lastRequest++
		t.logLocked(&request{id: e.RequestID, number: t.lastRequest, from: from, kind: proto.NetworkResourceTypeWebSocket, method: "GET", url: e.URL})
	})
	on(event, func(e *proto.NetworkWebSocketHandshakeResponseReceived) {
		if e.Response != nil {
			logged(e.RequestID, 0, func(r *request) {
				r.status, r.sent, r.received = e.Response.Status, e.Response.RequestHeaders, e.Response.Headers
			})
		}
	})
	on(event, func(e *proto.NetworkWebSocketClosed) {
		logged(e.RequestID, 0, func(r *request) { r.outcome = "closed" })
	})
}

// enteredLocked records what page/entries.js reports. Frames report separately, so the last few reports all count.
func (t *tab) enteredLocked(payload string) {
	var now entries
	if json.Unmarshal([]byte(payload), &now) != nil {
		return
	}
	// Drop an old password that is a prefix of a new one: it was recorded while the user was still typing.
	kept := slices.DeleteFunc(slices.Clone(t.entered.Passwords), func(old string) bool {
		return slices.ContainsFunc(now.Passwords, func(password string) bool { return strings.HasPrefix(password, old) })
	})
	kept = append(kept, now.Passwords...)
	t.entered = entries{kept[max(len(kept)-maxPasswords, 0):], t.entered.Files || now.Files}
}

// isData reports whether a request is for a page or for data, rather than for a part of a page.
func (r *request) isData() bool {
	return r.kind == proto.NetworkResourceTypeDocument || r.isCall() || r.kind == proto.NetworkResourceTypeEventSource ||
		r.kind == proto.NetworkResourceTypeWebSocket || r.kind == proto.NetworkResourceTypePing
}

func (r *request) isCall() bool {
	return r.kind == proto.NetworkResourceTypeFetch || r.kind == proto.NetworkResourceTypeXHR
}

// logLocked keeps a request for the list. A full log drops its oldest asset, so that a dev server's hundreds of modules
// do not push the calls for data out.
func (t *tab) logLocked(r *request) {
	if len(t.log) == journalSize {
		i := max(slices.IndexFunc(t.log[:journalSize*2/3], func(old *request) bool { return !old.isData() }), 0)
		t.log = slices.Delete(t.log, i, i+1)
	}
	if early := t.early[r.id]; early != nil {
		r.sent, r.received = withHeaders(r.sent, early.sent), early.received
		delete(t.early, r.id)
	}
	t.log = append(t.log, r)
}

func (t *tab) lastLoggedLocked() *request {
	if len(t.log) == 0 {
		return nil
	}
	return t.log[len(t.log)-1]
}

// Requests answers with the tab's requests since the caller's last navigation, or with the detail of one.
func (b *Browser) Requests(ctx context.Context, call api.Call, p api.RequestsParams) (api.Content, error) {
	return b.use(ctx, call, needTab, func(t *turn) error {
		t.refreshLogins()
		m := t.trafficMask()
		var log []request
		var faked []proto.NetworkRequestID
		var first int
		b.locked(func() {
			for _, r := range t.log {
				log = append(log, *r)
			}
			faked, first = slices.Clone(t.faked), t.lastOldRequest+1
		})
		line := func(r request) string { return r.summary(m, t.origin(), slices.Contains(faked, r.id)) }
		if p.ID == 0 {
			t.listRequests(slices.DeleteFunc(log, func(r request) bool { return r.number < first }), p.Filter, line)
			return nil
		}
		i := slices.IndexFunc(log, func(r request) bool { return r.number == p.ID })
		if i < 0 {
			return fmt.Errorf("this tab has no request %d; list them by giving no id", p.ID)
		}
		t.show(line(log[i]))
		t.showDetail(&log[i], m)
		return nil
	})
}

// listRequests shows the newest requests that fit. The filter sees only masked text, so it cannot guess at a secret.
func (t *turn) listRequests(log []request, filter string, line func(request) string) {
	var lines []string
	assets := 0
	for _, r := range slices.Backward(log) {
		if filter == "" && !r.isData() && r.failure == nil {
			assets++
		} else if shown := line(r); filter == "*" || strings.Contains(strings.ToLower(shown), strings.ToLower(filter)) {
			lines = append(lines, shown)
		}
	}
	shown := fit(lines, listBudget)
	slices.Reverse(shown)
	t.show(shown...)
	if len(lines) == 0 {
		t.note("No requests.")
	} else if len(shown) < len(lines) {
		t.note("%d earlier ones did not fit; narrow them with filter.", len(lines)-len(shown))
	}
	if assets > 0 {
		t.note("Left out: %s; filter=* lists them.", text.Count(assets, "asset"))
	}
}

// maskedLabel is [request.label] without secrets. The hash in an asset's file name is not masked, although it looks
// like a token.
func (r *request) maskedLabel(m *trafficMask, origin string) string {
	masked := request{method: r.method, url: m.address(r.url, !r.isData())}
	return masked.label(origin)
}

// summary returns the request's line in the list.
func (r *request) summary(m *trafficMask, origin string, faked bool) string {
	line := fmt.Sprintf("%d %s", r.number, r.maskedLabel(m, origin))
	if r.status != 0 {
		line += fmt.Sprint(" ", r.status)
	}
	if r.status == 0 || r.outcome != "" {
		line += " " + cmp.Or(r.outcome, "pending")
	}
	if !r.isCall() {
		line += " " + strings.ToLower(string(r.kind))
	}
	if r.size > 0 {
		line += " " + text.Size(int64(r.size))
	}
	if r.end > 0 {
		line += fmt.Sprintf(" %.0fms", float64(r.end-r.start)*1000)
	}
	if faked {
		line += " faked"
	}
	return text.Line(line)
}

// showDetail shows a request's headers and bodies. The response's body is shown only for fetch and XHR, because a
// page's source may hold the values of password fields and hidden tokens. The outline leaves those out.
func (t *turn) showDetail(r *request, m *trafficMask) {
	ctx, cancel := context.WithTimeout(t.ctx, 2*time.Second)
	defer cancel()
	client := t.process.On(ctx, r.from.session)
	web := hasScheme(r.url, "http://", "https://")
	t.show(m.headers("> ", r.sent)...)
	if kind := header(r.sent, "content-type"); r.hasBody && r.entered.Files && !strings.HasPrefix(kind, "multipart/") {
		t.note("The request's body is not shown, since it may hold a file that the page was given.")
	} else if body, ok := requestBody(client, r); ok {
		t.showBody("> ", m.body(kind, body), bodyBudget)
	} else {
		t.note("The browser no longer has the request's body.")
	}
	t.show(m.headers("< ", r.received)...)
	switch {
	case r.status == 0 || r.redirected:
	case !web || !r.isCall():
		t.note("A response's body is shown only for fetch and XHR.")
	case r.hasBody && r.entered.Files:
		t.note("The response's body is not shown, since it may repeat a file that the page was given.")
	default:
		if body, ok := responseBody(client, r); ok {
			t.showBody("< ", m.body(r.mime, body), 2*bodyBudget)
		} else {
			t.note("The browser no longer has the response's body.")
		}
	}
}

func (t *turn) showBody(mark, body string, budget int) {
	if body == "" {
		return
	}
	t.show(mark + "body " + text.Line(text.Shorten(body, budget)))
	if len(body) > budget {
		t.note("A body of %s was cut short.", text.Size(int64(len(body))))
	}
}

// requestBody returns a request's body, which is empty if it has none.
func requestBody(client proto.Client, r *request) (body string, ok bool) {
	if !r.hasBody || r.body != "" {
		return r.body, true
	}
	got, err := proto.NetworkGetRequestPostData{RequestID: r.id}.Call(client)
	if err != nil {
		return "", false
	}
	return got.PostData, true
}

// responseBody returns a response's body, or as much as has arrived of one that streams or that the page has not read.
func responseBody(client proto.Client, r *request) (body string, ok bool) {
	if got, err := (proto.NetworkGetResponseBody{RequestID: r.id}).Call(client); err == nil && got.Base64Encoded {
		raw, _ := base64.StdEncoding.DecodeString(got.Body) // Chromium's base64 is always valid.
		return string(raw), true
	} else if err == nil {
		return got.Body, true
	}
	got, err := proto.NetworkStreamResourceContent{RequestID: r.id}.Call(client)
	if err != nil {
		return "", false
	}
	return string(got.BufferedData), true
}
