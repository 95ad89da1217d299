package browser

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/go-rod/rod/lib/cdp"
	"github.com/go-rod/rod/lib/proto"

	"thole/internal/api"
)

const maxURL = 16 << 10

// bareHost matches an address that was written without its scheme.
var bareHost = regexp.MustCompile(`^([\w.-]+|\[[0-9a-fA-F:]+\])(:\d+)?([/?#]|$)`)

func hasScheme(address string, schemes ...string) bool {
	return slices.ContainsFunc(schemes, func(scheme string) bool {
		return len(address) >= len(scheme) && strings.EqualFold(address[:len(scheme)], scheme)
	})
}

// openable reports whether a caller may navigate to the address. It is an allowlist, because
// javascript:, data: and blob: would run the caller's script, and other schemes show the browser's
// internal pages.
func openable(address string) bool {
	return address == blank || hasScheme(address, "http://", "https://", "file:")
}

// readable reports whether a caller may use the page at the address. A page may open its own blobs.
func readable(address string) bool {
	return openable(address) || hasScheme(address, "blob:http", "blob:file:", "blob:null/", blank+"#", blank+"?")
}

// addressOf turns what a caller wrote, such as a path or a bare host, into a full URL.
func (b *Browser) addressOf(ctx context.Context, s api.Session, written string) (string, error) {
	written = strings.TrimSpace(written)
	if written == "" || len(written) > maxURL {
		return "", api.Errorf(api.CodeUsage, "give a url of at most %d bytes, or a path such as /login", maxURL)
	}
	if strings.HasPrefix(written, "/") {
		server, err := b.opts.Address(ctx, s)
		return originOf(server) + written, err
	}
	if m := bareHost.FindStringSubmatch(written); m != nil {
		host := strings.Trim(m[1], "[]")
		if m[2] != "" || net.ParseIP(host) != nil || host == "localhost" || strings.HasSuffix(host, ".localhost") {
			return "http://" + written, nil
		}
		return "https://" + written, nil
	}
	return written, b.checkAddress(s.Dir, written)
}

func (b *Browser) checkAddress(dir, address string) error {
	if !openable(address) {
		return errors.New("the browser opens only http:, https: and file: addresses, and paths on the dev server; to run a script use browser_evaluate")
	}
	if hasScheme(address, "file:") {
		return b.checkFileURL(dir, address)
	}
	return nil
}

// Navigate loads an address and answers with its outline.
func (b *Browser) Navigate(ctx context.Context, call api.Call, p api.NavigateParams) (api.Content, error) {
	address, err := b.addressOf(ctx, call.Session, p.URL)
	if err != nil {
		return api.Content{}, err
	}
	return b.use(ctx, call, needOwnTab, func(t *turn) error {
		if err := t.load(address); err != nil {
			return err
		}
		return t.showChanges()
	})
}

// leave prepares for a navigation that the caller asked for.
func (t *turn) leave() {
	if read(t.b, func() bool { return t.dialog != nil }) {
		_ = proto.PageHandleJavaScriptDialog{}.Call(t.client()) // The user may just have answered it.
	}
	// A script of the current document may be blocking a thread that the next document needs. Wait until that
	// thread answers, so that turn.watch has time to stop the script.
	if !read(t.b, t.awaitsDocumentLocked) {
		_, _ = proto.RuntimeEvaluate{Expression: "0"}.Call(t.client())
	}
	t.remember(nil)
	t.profile.restoreSites(t.ctx)
	t.b.locked(func() { t.lastOldEntry, t.lastOldRequest, t.distrusted = t.profile.lastEntry, t.lastRequest, nil })
}

// load sends the tab to an address and lets it settle.
func (t *turn) load(address string) error {
	if err := t.b.checkAddress(t.dir(), address); err != nil {
		return err
	}
	address = t.takeCredential(address)
	t.leave()
	loads := read(t.b, func() int { return t.loads })
	ctx, cancel := context.WithTimeout(t.ctx, loadLimit)
	defer cancel()
	data, err := t.process.Call(ctx, string(t.session), "Page.navigate", proto.PageNavigate{URL: address})
	if errors.Is(err, context.DeadlineExceeded) {
		t.process.Post(t.session, proto.PageStopLoading{})
		return fmt.Errorf("%s did not answer within %v; check the server with server_logs", shownURL(address), loadLimit)
	} else if refusal, ok := errors.AsType[*cdp.Error](err); ok {
		return fmt.Errorf("%s did not load: %s; check the address", quoted(shownURL(address), 200), refusal.Message)
	} else if err != nil {
		return err
	}
	var got struct {
		LoaderID, ErrorText string
		IsDownload          bool
	}
	if err := json.Unmarshal(data, &got); err != nil {
		return err
	}
	if d := read(t.b, func() *proto.SecurityCertificateError { return t.distrusted }); d != nil && got.ErrorText != "" {
		got.ErrorText = d.ErrorType
	}
	switch {
	case got.IsDownload:
		t.b.await(t.ctx, startLimit, func() bool { return t.downloadingLocked() || len(t.caller.notices) > 0 })
	case got.ErrorText == "net::ERR_HTTP_RESPONSE_CODE_FAILURE": // An error status with an empty body, which is reported as a failed request.
	case got.ErrorText == errNeedsPassword:
		t.b.await(t.ctx, loadLimit, func() bool { return t.loads > loads && !t.loading })
		t.b.locked(func() { t.caller.reported, t.auth.told = t.profile.lastEntry, true })
		return fmt.Errorf("%s; %s", read(t.b, func() string { return t.profile.challengeLocked(cmp.Or(t.auth.challenger, originOf(address))) }), passwordAdvice)
	case got.ErrorText != "":
		_ = t.awaitLoad() // Wait for the error page, but report the original failure.
		t.b.locked(func() { t.caller.reported = t.profile.lastEntry })
		return fmt.Errorf("%s did not load: %s; %s", shownURL(address), got.ErrorText, advice(got.ErrorText, address))
	case got.LoaderID != "":
		t.b.await(t.ctx, loadLimit, func() bool { return t.loads > loads })
	}
	return t.settle()
}

func advice(failure, address string) string {
	u, err := url.Parse(address)
	switch {
	case strings.Contains(failure, "CERT"):
		return "a certificate that the system does not trust is accepted only from this session's own dev servers"
	case strings.Contains(failure, "SSL"):
		return "the server may speak plain http:"
	case strings.Contains(failure, "DISCONNECTED"):
		return "the browser is offline"
	case strings.Contains(failure, "UNSAFE_PORT"):
		return "browsers refuse this port, so serve on another"
	case strings.Contains(failure, "CONNECTION") && err == nil && u.Port() != "":
		return "see whether the server runs, with server_list"
	}
	return "check the address"
}

// Reload loads the page again.
func (b *Browser) Reload(ctx context.Context, call api.Call, _ api.Target) (api.Content, error) {
	return b.goInHistory(ctx, call, 0)
}

// Back goes to the previous page in the tab's history.
func (b *Browser) Back(ctx context.Context, call api.Call, _ api.Target) (api.Content, error) {
	return b.goInHistory(ctx, call, -1)
}

// Forward undoes a Back.
func (b *Browser) Forward(ctx context.Context, call api.Call, _ api.Target) (api.Content, error) {
	return b.goInHistory(ctx, call, 1)
}

func (b *Browser) goInHistory(ctx context.Context, call api.Call, step int) (api.Content, error) {
	return b.use(ctx, call, needTab, func(t *turn) error {
		history, err := proto.PageGetNavigationHistory{}.Call(t.client())
		if err != nil {
			return err
		}
		i := history.CurrentIndex + step
		if i < 0 || i >= len(history.Entries) || step != 0 && history.Entries[i].URL == blank || !readable(history.Entries[i].URL) {
			return errors.New("the tab's history has no page there; use browser_navigate")
		}
		t.leave()
		b.locked(func() { t.navigationRequested = true })
		if step == 0 {
			err = proto.PageReload{}.Call(t.client())
		} else {
			err = proto.PageNavigateToHistoryEntry{EntryID: history.Entries[i].ID}.Call(t.client())
		}
		if err != nil {
			return err
		}
		return t.settleAndShow()
	})
}
