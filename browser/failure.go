package browser

import (
	"strings"

	"thole/internal/text"
)

// bodyStart is how many bytes of a failed response are shown.
const bodyStart = 300

// A failure is what the journal keeps of a request that failed. It is masked only when it is shown, so that secrets
// which became known in between are hidden too.
type failure struct {
	request *request
	// origin is the origin of the page that made the request.
	origin, reason string
	// body is the start of the response's body.
	body string
}

func (t *tab) failedLocked(r *request, reason string) {
	// The browser requests the icon on its own, so a failure is not the page's fault.
	if strings.HasSuffix(r.url, "/favicon.ico") {
		return
	}
	f := &failure{request: r, origin: originOf(t.url), reason: reason}
	r.failure = t.recordLocked(&t.failures, &entry{level: levelError, text: r.label(f.origin) + " " + reason, failure: f}).failure
}

// keptOf returns as much of a body as a failure keeps. That is more than is shown, because masking shortens it.
func keptOf(body string) string { return strings.Clone(text.Head(body, 8*bodyStart)) }

// lineLocked describes the failure. It leaves out a binary body.
func (f *failure) lineLocked(m *trafficMask) string {
	line := "failed " + f.request.maskedLabel(m, f.origin) + " " + f.reason
	if isBinary(f.body) {
		return line
	}
	if body := strings.Join(strings.Fields(m.document(f.body)), " "); body != "" {
		line += " " + quoted(body, bodyStart)
	}
	return line
}
