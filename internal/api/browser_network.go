package api

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// The methods for front-end work. Like the other browser methods, they answer with text.
const (
	BrowserRequests Method[RequestsParams, Content] = "browser/requests"
	BrowserFake     Method[FakeParams, Content]     = "browser/fake"
	BrowserEmulate  Method[EmulateParams, Content]  = "browser/emulate"
	BrowserStyles   Method[StylesParams, Content]   = "browser/styles"
	// BrowserReset ends the session's fakes and its emulation.
	BrowserReset Method[Target, None] = "browser/reset"
)

// The methods on a project's shared login: the cookies and storage with which the browser of each new session
// starts.
const (
	// LoginShare copies the session's cookies and storage as they are now.
	LoginShare Method[Target, SharedLogin] = "browser/shareLogin"
	// LoginUnshare erases that copy, and answers with what it was.
	LoginUnshare Method[Target, SharedLogin] = "browser/unshareLogin"
	LoginStatus  Method[Target, SharedLogin] = "browser/sharedLogin"
)

// A SharedLogin says whose login a project's new sessions start with. Without a Session, they start with none.
type SharedLogin struct {
	Project string    `json:"project"`
	Session string    `json:"session,omitempty"`
	Time    time.Time `json:"time,omitzero"`
}

// RequestsParams are the parameters of [BrowserRequests].
type RequestsParams struct {
	Target
	// ID asks for one request's detail.
	ID int `json:"id,omitempty" doc:""`
	// Filter is a text that a line of the list must have, or * for all. Without it, assets that loaded are left out.
	Filter string `json:"filter,omitempty" doc:""`
}

// FakeParams are the parameters of [BrowserFake].
type FakeParams struct {
	Target
	URL    string `json:"url,omitempty" doc:"Such as /api/*"`
	Method string `json:"method,omitempty" doc:""`
	Status int    `json:"status,omitempty" doc:""`
	Body   string `json:"body,omitempty" doc:""`
	// Fail makes the request end with a network error.
	Fail bool `json:"fail,omitempty" doc:""`
	// Clear removes the fakes for URL, or all of them.
	Clear bool `json:"clear,omitempty" doc:""`
}

// Validate implements [Validator].
func (p FakeParams) Validate() error {
	responds := p.Status != 0 || p.Body != ""
	switch scheme, _, absolute := strings.Cut(p.URL, "://"); {
	case p.URL == "" && !p.Clear:
		return Errorf(CodeUsage, "give a url such as /api/orders or /api/*, or clear to end all fakes")
	case len(p.URL) > 2000 || len(p.Method) > 20 || len(p.Body) > MaxScript:
		return Errorf(CodeUsage, "a fake's url has at most 2000 bytes, its method 20, and its body %d KiB", MaxScript>>10)
	case absolute && !strings.ContainsAny(scheme, "/*?") && scheme != "http" && scheme != "https":
		return Errorf(CodeUsage, "only http: and https: requests can be faked")
	case p.Clear && (responds || p.Fail) || p.Fail && responds:
		return Errorf(CodeUsage, "give only one of these: a status and a body, fail, or clear")
	case p.Status != 0 && (p.Status < 200 || p.Status > 599):
		return Errorf(CodeUsage, "the status must be from 200 to 599")
	}
	return nil
}

// Detail implements [Detailer].
func (p FakeParams) Detail() string {
	requests := strings.TrimSpace(p.Method + " " + p.URL)
	switch {
	case p.Clear:
		return strings.TrimSpace("stop faking " + requests)
	case p.Fail:
		return "make " + requests + " fail"
	}
	return fmt.Sprintf("answer %s with %d %s", requests, max(p.Status, 200), p.Body)
}

// EmulateParams are the parameters of [BrowserEmulate]. What is not given stays as it is.
type EmulateParams struct {
	Target
	ColorScheme string `json:"color_scheme,omitempty" doc:"" enum:"light dark"`
	Device      string `json:"device,omitempty" doc:"" enum:"desktop iphone android ipad"`
	Offline     *bool  `json:"offline,omitempty" doc:""`
}

// Validate implements [Validator].
func (p EmulateParams) Validate() error {
	switch {
	case !slices.Contains([]string{"", "light", "dark"}, p.ColorScheme):
		return Errorf(CodeUsage, "color_scheme must be light or dark")
	case !slices.Contains([]string{"", "desktop", "iphone", "android", "ipad"}, p.Device):
		return Errorf(CodeUsage, "device must be desktop, iphone, android or ipad; for another size, then use browser_resize")
	}
	return nil
}

// StylesParams are the parameters of [BrowserStyles].
type StylesParams struct {
	Target
	Ref string `json:"ref" doc:""`
	// Properties are the CSS properties to give. Without them, the usual ones are given.
	Properties []string `json:"properties,omitempty" doc:""`
}
