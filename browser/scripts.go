package browser

import (
	"cmp"
	"context"
	"crypto/sha256"
	"net"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/go-rod/rod/lib/cdp"
	"github.com/go-rod/rod/lib/proto"
)

// A loadedScript is a script file that a page has loaded. Chromium forgets a document's scripts when the tab leaves
// that document. Their source maps can then be found only by loading the scripts again.
type loadedScript struct {
	url string
	// version is the ETag or Last-Modified header, which tells whether the server still has the same script. It is
	// empty if the server sent neither.
	version string
	// size is the number of bytes that the page received.
	size int
	// digest identifies the script if it has no version. It is missing if the script could not be read.
	digest *[sha256.Size]byte
	// digesting is set while the script is being read for its digest.
	digesting bool
	// local is set if the script came from the page's own host, or from this machine.
	local bool
}

// loadedScripts are the scripts of one top document and of its frames and workers, oldest first.
type loadedScripts struct{ all []*loadedScript }

var (
	mapComment = regexp.MustCompile(`^//[#@] sourceMappingURL=([^\s"']+)(?:\s|$)`)
	// evaluatedComments matches the source map comments at the end of a module that a bundler, such as webpack, has put
	// in a string for eval.
	evaluatedComments = regexp.MustCompile(`//# sourceMappingURL=([^\s\\"]+)\\n//# sourceURL=([^\n\\"]+)`)
)

func versionOf(headers proto.NetworkHeaders) string {
	return cmp.Or(header(headers, "etag"), header(headers, "last-modified"))
}

func hostnameOf(address string) string {
	u, err := url.Parse(address)
	if err != nil {
		return ""
	}
	return u.Hostname()
}

func isLocal(script, page string) bool {
	host := hostnameOf(script)
	return host == hostnameOf(page) || host == "localhost" || net.ParseIP(host).IsLoopback()
}

func (from *target) scriptEventLocked(event *cdp.Event) {
	t := from.tab
	on(event, func(e *proto.PageFrameNavigated) {
		if e.Frame.ID == t.topFrame() {
			t.scripts = &loadedScripts{}
		}
	})
	on(event, func(e *proto.NetworkResponseReceived) {
		if r := t.requests[e.RequestID]; r != nil && r.kind == proto.NetworkResourceTypeScript && len(t.scripts.all) < maxRequests {
			r.script = &loadedScript{url: r.url, version: versionOf(r.received), local: isLocal(r.url, t.url)}
			t.scripts.all = append(t.scripts.all, r.script)
		}
	})
	on(event, func(e *proto.NetworkDataReceived) {
		if r := t.requests[e.RequestID]; r != nil && r.script != nil {
			r.script.size += e.DataLength
		}
	})
	on(event, func(e *proto.DebuggerScriptParsed) {
		if from.onScript != nil {
			from.onScript(e.URL, e.SourceMapURL)
		}
	})
}

// digestScriptLocked notes the content of a script that has loaded, if its server gave no version.
func (from *target) digestScriptLocked(r *request) {
	if r.script == nil || r.script.version != "" && !hasScheme(r.url, "file:") {
		return
	}
	t, script, size := from.tab, r.script, r.script.size
	script.digesting = true
	t.profile.b.background(func(ctx context.Context) {
		defer t.profile.b.locked(func() { script.digesting = false })
		body, _ := responseBody(t.process.On(ctx, from.session), r)
		content := []byte(body)
		if len(content) == 0 && size > 0 && script.local {
			// Chromium drops a script when its page goes. Load it again at once, before anyone can edit it.
			if again, _, err := t.loadResource(ctx, script.url); err == nil && len(again) == size {
				content = again
			}
		}
		if len(content) > 0 {
			digest := sha256.Sum256(content)
			t.profile.b.locked(func() { script.digest = &digest })
		}
	})
}

// matchesLocked reports whether a server has answered with the script as the page loaded it.
func (s *loadedScript) matchesLocked(content []byte, headers proto.NetworkHeaders) bool {
	if s.version != "" && headers != nil { // A file is read without headers.
		return versionOf(headers) == s.version
	}
	return s.digest != nil && sha256.Sum256(content) == *s.digest
}

// formerMapURLs is like sourceMapURLs, for scripts that no longer run. A stack may name any address, so formerMapURLs
// loads only addresses that the page itself loaded as scripts.
func (t *turn) formerMapURLs(ctx context.Context, scripts *loadedScripts, wanted []string) map[string]string {
	found := map[string]string{}
	isEvaluated := func(name string) bool {
		scheme, _, _ := strings.Cut(name, ":")
		return found[name] == "" && !slices.Contains([]string{"http", "https", "file", "blob"}, scheme)
	}
	loaded := read(t.b, func() []*loadedScript { return scripts.all })
	// The project's own modules usually come after the framework's.
	for _, script := range slices.Backward(loaded) {
		named := slices.Contains(wanted, script.url) && found[script.url] == ""
		mayHoldOne := script.local && slices.ContainsFunc(wanted, isEvaluated)
		if !named && !mayHoldOne {
			continue
		}
		t.b.await(ctx, mappingLimit, func() bool { return !script.digesting })
		content, headers, err := t.loadResource(ctx, script.url)
		if err != nil || !read(t.b, func() bool { return script.matchesLocked(content, headers) }) {
			continue // The map of a script that has changed would give wrong positions.
		}
		if named {
			found[script.url] = cmp.Or(header(headers, "sourcemap"), header(headers, "x-sourcemap"), mapURLIn(string(content)))
		}
		for _, comments := range evaluatedComments.FindAllSubmatch(content, -1) {
			if name := string(comments[2]); slices.Contains(wanted, name) {
				found[name] = string(comments[1])
			}
		}
	}
	return found
}

// mapURLIn returns the address that a script's last comment gives for its source map, or "".
func mapURLIn(script string) string {
	last := strings.LastIndex(script, " sourceMappingURL=")
	if comment := mapComment.FindStringSubmatch(script[max(last-len("//#"), 0):]); last >= 0 && comment != nil {
		return comment[1]
	}
	return ""
}
