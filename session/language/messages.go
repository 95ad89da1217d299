package language

import (
	"context"
	"encoding/json"
	"errors"
	"net/url"
	"path/filepath"
	"slices"
	"time"

	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/protocol"

	"thole/internal/paths"
	"thole/internal/text"
)

// These bound what a server can make the daemon keep.
const (
	maxReports      = 5000
	maxPerFile      = 200
	maxMessage      = 1000
	maxHealthReason = 300
	maxInProgress   = 1000
)

// A report is a server's diagnostics of one file.
type report struct {
	diagnostics []Diagnostic
	// version is the document's version, or 0 if the server gave none. generation is the server's generation at the
	// time when the report came.
	version, generation int
	// garbled says that the report could not be read.
	garbled bool
}

type wireDiagnostic struct {
	Range    protocol.Range
	Severity int
	Message  string
	Source   string
}

// diagnosticsOf keeps the most severe diagnostics. It leaves out hints, which editors show only as faded text.
func diagnosticsOf(wire []wireDiagnostic) (all []Diagnostic) {
	slices.SortStableFunc(wire, func(a, b wireDiagnostic) int { return a.Severity - b.Severity })
	for _, d := range wire[:min(len(wire), maxPerFile)] {
		if d.Severity < int(protocol.DiagnosticSeverityHint) {
			all = append(all, Diagnostic{Line: int(d.Range.Start.Line), Severity: d.Severity, Message: text.Shorten(d.Message, maxMessage), Source: text.Shorten(d.Source, maxMessage)})
		}
	}
	return all
}

// pathOf returns the path in a file's URI, or "".
func pathOf(address string) string {
	u, err := url.Parse(address)
	if err != nil || u.Scheme != "file" || !filepath.IsAbs(u.Path) {
		return ""
	}
	return filepath.Clean(u.Path)
}

// handle answers what a server sends by itself. It refuses whatever would change a file or show something.
func (srv *server) handle(ctx context.Context, method string, params []byte, isCall bool) (any, error) {
	if srv.limiter.Tokens() < -messageRate { // Each request waits in its own goroutine, so a flood would use up memory.
		srv.stop(errors.New("it sent a flood of requests"))
	}
	_ = srv.limiter.Wait(ctx) // It fails only once the server is ending.
	var p struct {
		URI           string
		Version       int
		Diagnostics   []wireDiagnostic
		Token         json.RawMessage
		Value         struct{ Kind string }
		Quiescent     bool
		Health        string
		Message       string
		Items         []struct{ Section string }
		Registrations []struct{ Method string }
	}
	garbled := len(params) > 0 && json.Unmarshal(params, &p) != nil
	if garbled && method != protocol.MethodTextDocumentPublishDiagnostics {
		method = "" // Nonsense is treated like an unknown message.
	}
	switch method {
	case protocol.MethodTextDocumentPublishDiagnostics:
		path, found := pathOf(p.URI), diagnosticsOf(p.Diagnostics)
		srv.update(func() {
			r := report{diagnostics: found, version: p.Version, generation: srv.generation, garbled: garbled}
			switch _, known := srv.published[path]; {
			case !paths.Within(srv.session.Dir, path):
				return
			case srv.language.style != perFile && len(found) == 0 && !r.garbled:
				delete(srv.published, path)
			case known || len(srv.published) < maxReports:
				srv.published[path] = r
			default:
				srv.overflowed = true
			}
			srv.active = time.Now()
		})
	case protocol.MethodProgress:
		if p.Value.Kind == "begin" || p.Value.Kind == "end" {
			srv.setWorking(text.Shorten(string(p.Token), maxMessage), p.Value.Kind == "begin")
		}
	case "experimental/serverStatus":
		srv.update(func() { srv.health, srv.healthReason = p.Health, text.Shorten(text.Line(p.Message), maxHealthReason) })
		srv.setWorking(method, !p.Quiescent)
	case protocol.MethodWorkspaceConfiguration:
		values := make([]any, min(len(p.Items), maxPerFile))
		for i := range values {
			values[i] = srv.setting(p.Items[i].Section)
		}
		return values, nil
	case protocol.MethodClientRegisterCapability:
		for _, r := range p.Registrations {
			srv.update(func() { srv.pulls = srv.pulls || r.Method == protocol.MethodTextDocumentDiagnostic })
		}
	case protocol.MethodClientUnregisterCapability, protocol.MethodWindowWorkDoneProgressCreate, protocol.MethodWindowShowMessageRequest,
		"workspace/diagnostic/refresh":
	default:
		if isCall {
			return nil, jsonrpc2.ErrMethodNotFound
		}
	}
	return nil, nil
}

func (srv *server) setWorking(token string, working bool) {
	srv.update(func() {
		srv.active = time.Now()
		if !working {
			delete(srv.working, token)
		} else if len(srv.working) < maxInProgress {
			srv.working[token] = true
		}
	})
}
