package browser

import (
	"cmp"
	"context"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/go-rod/rod/lib/cdp"
	"github.com/go-rod/rod/lib/proto"
)

// A loadedScript is a script file that a page has loaded. Chromium forgets a document's scripts when the document
// goes, so their source maps can then be found only by loading them again.
type loadedScript struct {
	url string
	// version tells whether the server still has the same script. It is empty if the server does not say.
	version string
	// local is set if the script came from the page's own host.
	local bool
}

// loadedScripts are the scripts of one top document and of its frames and workers, oldest first.
type loadedScripts struct{ all []loadedScript }

var (
	mapComment = regexp.MustCompile(`^//[#@] sourceMappingURL=([^\s"']+)(?:\s|$)`)
	// evaluatedComments are the comments that end a module which a bundler has put in a string for eval, as webpack does.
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

func (from *target) scriptEventLocked(event *cdp.Event) {
	t := from.tab
	on(event, func(e *proto.PageFrameNavigated) {
		if e.Frame.ID == t.topFrame() {
			t.scripts = &loadedScripts{}
		}
	})
	on(event, func(e *proto.NetworkResponseReceived) {
		if r := t.requests[e.RequestID]; r != nil && r.kind == proto.NetworkResourceTypeScript && len(t.scripts.all) < maxRequests {
			t.scripts.all = append(t.scripts.all, loadedScript{r.url, versionOf(r.received), hostnameOf(r.url) == hostnameOf(t.url)})
		}
	})
	on(event, func(e *proto.DebuggerScriptParsed) {
		if from.onScript != nil {
			from.onScript(e.URL, e.SourceMapURL)
		}
	})
}

// formerMapURLs is like sourceMapURLs, for scripts that no longer run. A stack may name any address, so only what the
// page loaded as a script is loaded again.
func (t *turn) formerMapURLs(ctx context.Context, scripts *loadedScripts, wanted []string) map[string]string {
	found := map[string]string{}
	isEvaluated := func(name string) bool {
		scheme, _, _ := strings.Cut(name, ":")
		return found[name] == "" && !slices.Contains([]string{"http", "https", "file", "blob"}, scheme)
	}
	loaded := read(t.b, func() []loadedScript { return scripts.all })
	// The project's own modules usually come after the framework's.
	for _, script := range slices.Backward(loaded) {
		named := slices.Contains(wanted, script.url) && found[script.url] == ""
		mayHoldOne := script.local && slices.ContainsFunc(wanted, isEvaluated)
		if !named && !mayHoldOne {
			continue
		}
		content, headers, err := t.loadResource(ctx, script.url)
		if err != nil || script.version != "" && versionOf(headers) != script.version {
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
