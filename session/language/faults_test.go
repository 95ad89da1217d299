package language

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"thole/internal/api"
	"thole/internal/config"
	"thole/internal/frame"
	"thole/internal/proc"
	"thole/internal/watch"
)

// TestMain lets the test program stand in for a language server.
func TestMain(m *testing.M) {
	if len(os.Args) == 3 && os.Args[1] == "serve" {
		serveWithFault(os.Args[2])
		return
	}
	m.Run()
}

// serveWithFault starts properly, and shows its fault once it is given a file.
func serveWithFault(fault string) {
	say := func(format string, args ...any) {
		_, _ = os.Stdout.Write(frame.Headers{}.Wrap(fmt.Appendf(nil, `{"jsonrpc":"2.0",`+format+`}`, args...)))
	}
	for in := bufio.NewReader(os.Stdin); ; {
		var m struct {
			ID     json.RawMessage
			Method string
			Params struct{ TextDocument struct{ URI string } }
		}
		data, err := frame.Headers{}.Read(in, api.MaxMessage)
		if err != nil || json.Unmarshal(data, &m) != nil {
			return
		}
		switch m.Method {
		case protocol.MethodInitialize:
			say(`"id":%s,"result":{"capabilities":{%s}}`, m.ID, map[bool]string{true: `"diagnosticProvider":{}`}[strings.HasPrefix(fault, "answers")])
		case protocol.MethodWorkspaceSymbol:
			say(`"id":%s,"result":[]`, m.ID)
		case "experimental/openCargoToml":
			say(`"id":%s,"result":%s`, m.ID, map[bool]string{true: "{}", false: "null"}[strings.HasSuffix(m.Params.TextDocument.URI, "lib.rs")])
		case protocol.MethodTextDocumentDiagnostic:
			say(`"id":%s,%s`, m.ID, map[string]string{"answers nonsense": `"result":7`, "answers null": `"result":null`, "answers clean": `"result":{"kind":"full","items":[]}`,
				"answers with a long error": `"error":{"code":1,"message":"` + strings.Repeat("x", 100_000) + `"}`}[fault])
		case protocol.MethodTextDocumentDidOpen:
			_ = os.WriteFile("pid", []byte(strconv.Itoa(os.Getpid())), 0o600)
			const publish = `"method":"textDocument/publishDiagnostics","params":{"uri":%q,"version":1,"diagnostics":%s}`
			switch fault {
			case "hangs":
				time.Sleep(time.Hour)
			case "crashes":
				return
			case "publishes nonsense":
				say(publish, m.Params.TextDocument.URI, `[{"message":7}]`)
			case "cannot load the project":
				say(`"method":"experimental/serverStatus","params":{"health":"error","quiescent":true,"message":"no manifest"}`)
			case "warns":
				say(`"method":"experimental/serverStatus","params":{"health":"warning","quiescent":true,"message":"no dependencies"}`)
			case "reports on too many files":
				for i := range maxReports + 1 {
					say(publish, m.Params.TextDocument.URI+strconv.Itoa(i), `[{"message":"wrong"}]`)
				}
			case "floods with requests":
				for i := 0; ; i++ {
					say(`"id":%d,"method":"window/workDoneProgress/create"`, i)
				}
			}
		}
	}
}

// serversFor returns servers with these languages, and a session that has these files.
func serversFor(t *testing.T, path string, languages map[string]config.Language, files map[string]string) (*Servers, api.Call) {
	t.Helper()
	s, watcher := api.Session{ID: 1, Dir: t.TempDir()}, watch.New()
	t.Cleanup(func() { watcher.Close() })
	for name, content := range files {
		name = filepath.Join(s.Dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, []byte(content), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	ss := New(t.Context(), Options{Log: slog.New(slog.DiscardHandler), Watcher: watcher, AfterFunc: time.AfterFunc, Now: time.Now,
		Settings: func() config.Settings { return config.Settings{MaxLanguageServers: 1, Languages: languages} },
		Env:      func(context.Context, api.Session) ([]string, error) { return []string{"PATH=" + path}, nil },
		Admit:    func(context.Context, api.Call, bool) error { return nil }})
	t.Cleanup(func() { ss.Close() })
	return ss, api.Call{Session: s}
}

// faulty returns a language's settings for a server with a fault. The program's name chooses the style of checking.
func faulty(t *testing.T, program, fault string) config.Language {
	t.Helper()
	link := filepath.Join(t.TempDir(), program)
	self, err := os.Executable()
	if err := errors.Join(err, os.Symlink(self, link)); err != nil {
		t.Fatal(err)
	}
	return config.Language{Command: []string{link, "serve", fault}}
}

func TestAServerThatFailsAfterItsStartIsNeverClean(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ program, fault, reason string }{
		{"other", "hangs", "still starting"},
		{"gopls", "hangs", "still starting"},
		{"other", "crashes", "it exited"},
		{"gopls", "crashes", "it exited"},
		{"other", "publishes nonsense", "not a list of diagnostics"},
		{"gopls", "publishes nonsense", "not a list of diagnostics"},
		{"other", "answers nonsense", "could not answer"},
		{"other", "answers null", "not a list of diagnostics"},
		{"other", "answers with a long error", "xxx…"},
		{"other", "floods with requests", "ended"},
		{"gopls", "cannot load the project", "no manifest"},
		{"gopls", "reports on too many files", "the rest were left out"},
	} {
		t.Run(c.program+" "+c.fault, func(t *testing.T) {
			t.Parallel()
			ss, call := serversFor(t, "", map[string]config.Language{"go": faulty(t, c.program, c.fault)}, map[string]string{"a.go": ""})
			request := Request{Paths: []string{filepath.Join(call.Session.Dir, "a.go")}, Wait: time.Minute}
			if c.fault == "hangs" {
				request.Wait = 200 * time.Millisecond
			}
			var pid int
			for end := time.Now().Add(time.Minute); pid == 0; {
				got := ss.Check(t.Context(), call, request)
				_, checked := got.Files[request.Paths[0]]
				if reasons := fmt.Sprint(got.Reasons); checked || !got.Incomplete || !strings.Contains(reasons, c.reason) || time.Now().After(end) {
					t.Fatalf("checked is %v, incomplete is %v, and the reasons are %.300s", checked, got.Incomplete, reasons)
				}
				data, _ := os.ReadFile(filepath.Join(call.Session.Dir, "pid"))
				pid, _ = strconv.Atoi(string(data))
			}
			ss.Forget(call.Session)
			if proc.Alive(pid) {
				t.Error("the server is left")
			}
		})
	}
}

func TestCallersAreFoundOrSaidToBeLeftOut(t *testing.T) {
	t.Parallel()
	files := map[string]string{"shop/package.json": `{"name":"@acme/cart"}`, "shop/src/index.ts": "", "use.ts": "import '@acme/cart'", "package.json": "{}"}
	for i := range maxIndirect {
		files[fmt.Sprintf("page%d.ts", i)] = "import './use'"
	}
	ss, call := serversFor(t, "", map[string]config.Language{"typescript": faulty(t, "other", "answers clean")}, files)
	use := filepath.Join(call.Session.Dir, "use.ts")
	got := ss.Check(t.Context(), call, Request{Paths: []string{filepath.Join(call.Session.Dir, "shop/src/index.ts")}, Wait: time.Minute})
	if _, checked := got.Files[use]; !checked || got.Incomplete || !errors.Is(errors.Join(got.Reasons...), errIndirect) {
		t.Errorf("for the package, the answer is %+v", got)
	}
	if got = ss.Check(t.Context(), call, Request{Paths: []string{use}, Wait: time.Minute}); len(got.Files) != maxIndirect+1 || len(got.Reasons) > 0 {
		t.Errorf("for its caller, the answer is %+v", got)
	}
}

func TestRustAnalyzersGapsAreNamed(t *testing.T) {
	t.Parallel()
	ss, call := serversFor(t, "", map[string]config.Language{"rust": faulty(t, "rust-analyzer", "warns")}, map[string]string{"Cargo.toml": "", "lib.rs": "", "loose.rs": ""})
	for name, reason := range map[string]string{"lib.rs": "no dependencies", "loose.rs": "no crate includes"} {
		got := ss.Check(t.Context(), call, Request{Paths: []string{filepath.Join(call.Session.Dir, name)}, Wait: time.Minute})
		if got.Incomplete || (len(got.Unchecked) == 1) != (name == "loose.rs") || !strings.Contains(fmt.Sprint(got.Reasons), reason) {
			t.Errorf("for %s, the answer is %+v", name, got)
		}
	}
}

func TestRustupsStandInCountsAsMissing(t *testing.T) {
	bin := t.TempDir()
	if err := errors.Join(os.WriteFile(filepath.Join(bin, "rustup"), []byte("#!/bin/sh\nexit 1\n"), 0o700), os.Symlink("rustup", filepath.Join(bin, "rust-analyzer"))); err != nil {
		t.Fatal(err)
	}
	ss, call := serversFor(t, bin, nil, map[string]string{"a.rs": ""})
	_, err := ss.Lookup(t.Context(), call, Question{Kind: api.LookupOutline, URI: uri.File(filepath.Join(call.Session.Dir, "a.rs"))})
	for _, said := range []any{err, Diagnose(t.Context(), config.Settings{}, []string{"PATH=" + bin}, call.Session.Dir)} {
		if !strings.Contains(fmt.Sprint(said), "rustup component add rust-analyzer") {
			t.Errorf("the advice is missing from %v", said)
		}
	}
}

func TestTheStringsOfSecretFilesAreMasked(t *testing.T) {
	secrets := literalsOf(`{"key": 'sk-live-0123456789', "pin": "12", "empty": ""}`)
	for message, want := range map[string]string{
		`Type '"sk-live-0123456789"' is not '"12"'`: `Type '"***"' is not '"***"'`,
		`constant "sk-live-012...`:                  `constant "***...`,
		`'key', "123", "sk-l" and "" aren't secret`: `'key', "123", "sk-l" and "" aren't secret`,
	} {
		if got := secrets.mask(message); got != want {
			t.Errorf("%s becomes %s", message, got)
		}
	}
}
