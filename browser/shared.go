package browser

import (
	"cmp"
	"mime"
	"net/http"
	"net/url"
	"path"
	"strings"
	"unicode/utf8"

	"github.com/go-rod/rod/lib/proto"

	"thole/internal/api"
)

// sharedPattern matches the addresses of shared pages. It also matches others that have the domain in their path.
const sharedPattern = "https://*" + api.SharedDomain + "/*"

// sharedResponse answers a request that [sharedPattern] has paused, so that a shared page needs no server.
func (b *Browser) sharedResponse(e *proto.FetchRequestPaused) proto.Request {
	address, err := url.Parse(e.Request.URL)
	if err != nil || !strings.HasSuffix(address.Host, api.SharedDomain) {
		return proto.FetchContinueRequest{RequestID: e.RequestID}
	}
	if strings.HasSuffix(address.Path, "/") {
		address.Path += "index.html"
	}
	body, err := b.opts.Shared(address)
	status, kind := http.StatusOK, cmp.Or(mime.TypeByExtension(path.Ext(address.Path)), "application/octet-stream")
	if err != nil {
		status, kind, body = http.StatusNotFound, "text/plain", []byte("Thole: "+err.Error()+".")
	} else if !utf8.Valid(body) { // The file says which encoding it has.
		kind, _, _ = strings.Cut(kind, ";")
	}
	return proto.FetchFulfillRequest{RequestID: e.RequestID, ResponseCode: status, Body: body, ResponseHeaders: []*proto.FetchHeaderEntry{
		{Name: "Content-Type", Value: kind},
		{Name: "Referrer-Policy", Value: "same-origin"}, // Only the secrecy of its address protects the shared copy.
	}}
}
