package servers

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"thole/internal/api"
	"thole/test/harness"
)

func share(t *testing.T, agent *harness.Agent, a args) api.Share {
	t.Helper()
	return harness.Decode[api.Share](t, agent.Call("session_share", a))
}

// shown waits until the window has been asked to show n files, and returns the last.
func shown(t *testing.T, w *harness.Window, n int) api.Shown {
	t.Helper()
	harness.Until(t, "the file to show", func() bool { return len(w.Heard("thole/show")) >= n })
	heard := w.Heard("thole/show")
	equal(t, "files shown", len(heard), n)
	return harness.Decode[api.Shown](t, heard[n-1])
}

func TestASharedFileIsCopiedAndShown(t *testing.T) {
	h := shop(t, "")
	window, agent := h.Window(), h.Agent()
	code := share(t, agent, args{"path": "serve.js", "line": 3, "note": "look\nhere"})
	equal(t, "what is shown", shown(t, window, 1), api.Shown{
		URI: string(window.URI("serve.js")), Kind: "text", Line: 3, Note: `look\nhere`, Agent: "Claude Code", Session: "shop",
	})
	equal(t, "the copy", h.Read(code.Path), serveJS)
	equal(t, "shown", code.Shown, true)

	n := 1
	for name, kind := range map[string]string{"a é.PNG": "image", "a.webm": "video", "a.html": "html", "a.pdf": "pdf", "a.bin": "other"} {
		source := h.Write(h.Root+"/"+name, "\x00\x01"+name)
		kept := share(t, agent, args{"path": source})
		harness.Must(t, os.Remove(source))
		n++
		want := api.Shown{URI: string(window.URI(kept.Path)), Kind: kind, Agent: "Claude Code", Session: "shop"}
		if kind == "html" { // Its viewer loads assets, and offers to open the page in the session's browser.
			want.Root, want.SessionID, want.Share = filepath.Dir(kept.Path), kept.SessionID, kept.ID
		}
		equal(t, name, shown(t, window, n), want)
		equal(t, "the copy of "+name, h.Read(kept.Path), "\x00\x01"+name)
	}
	equal(t, "shares listed", len(harness.Decode[[]api.Share](t, h.Thole("share", "--list", "--json"))), n)
	equal(t, "another session's list", h.Repo("../blog", nil).AsAgent().Thole("share", "--list"), "")
}

func TestWithNoWindowAFileWaitsForTheNext(t *testing.T) {
	t.Parallel()
	h := harness.New(t).Repo("shop", files{"docs/plan.md": "first"})
	desktop := h.Desktop()
	result := h.In("docs").AsAgent().Run("share", "plan.md", "--note", "the plan")
	harness.Contains(t, result.Stderr, "no editor window is open")
	equal(t, "the notification", desktop.Next(), "Claude Code shared plan.md in shop\nthe plan")

	h.Write("docs/plan.md", "changed since")
	h.Thole("daemon", "restart")
	window, kept := h.Window(), strings.TrimSpace(result.Stdout)
	equal(t, "what is shown", shown(t, window, 1).URI, string(window.URI(kept)))
	equal(t, "the copy", h.Read(kept), "first")

	// A file counts as shown once the daemon has the window's answer. That answer is written before the
	// first round trip ends, so it reaches the daemon before the second does.
	window.Report()
	window.Report()
	window.Kill()
	next := h.Window()
	h.Thole("share", "docs/plan.md")
	equal(t, "the one file that the window after shows", shown(t, next, 1).URI, string(next.URI("docs/plan.md")))
}

func TestASecretFileIsShownButNeverCopied(t *testing.T) {
	h := shop(t, "")
	secret := h.Write(".kube/config", "token: hunter2")
	harness.Must(t, os.Symlink(secret, h.Path("notes.txt")))
	window, agent := h.Window(), h.Agent()
	answer := agent.Call("session_share", args{"path": "notes.txt"})
	equal(t, "the path", harness.Decode[api.Share](t, answer).Path, secret)
	equal(t, "what is shown", shown(t, window, 1).URI, string(window.URI(secret)))

	harness.Must(t, os.Symlink(h.Write("../vault/shop", "TOKEN=hunter2"), h.Path(".env")))
	answer += agent.Call("session_share", args{"path": ".env"})
	equal(t, "what is shown of a link with a secret name", shown(t, window, 2).URI, string(window.URI(".env")))

	window.Open(secret, "token: hunter2", false)
	harness.Lacks(t, answer+agent.Call("session_info", nil), "hunter2")
	equal(t, "Thole's files that have it", h.Exec("grep", "-rl", "hunter2", h.Root+"/thole").Stdout, "")
}

func TestOnlyRegularFilesUpToTheLimitAreShared(t *testing.T) {
	h := shop(t, "")
	harness.Must(t, syscall.Mkfifo(h.Path("pipe"), 0o600))
	harness.Must(t, os.Truncate(h.Write("huge", ""), api.MaxShare+1))
	agent := h.Agent()
	for path, want := range map[string]string{"pipe": "not a regular file", ".": "not a regular file", "huge": "200 MiB", "none": "no such file"} {
		harness.Contains(t, agent.Fails("session_share", args{"path": path}), want)
	}
	copies, _ := filepath.Glob(h.Root + "/thole/*/shares/*")
	equal(t, "copies", len(copies), 0)
}

func TestTheOldestSharesGoAtTheLimit(t *testing.T) {
	h := shop(t, "")
	h.Window()
	add := func(name, content string) string {
		return harness.MustCall(h, api.SessionShare, api.ShareParams{Path: h.Write(name, content)}).Path
	}
	// The first two have the same size, and differ only at the end of a long text.
	long := strings.Repeat("x", 200_000)
	evicted, reused := add("a.txt", long+"1"), add("a.txt", long+"2")
	equal(t, "the first copy", h.Read(evicted) == long+"1", true)
	for range 499 {
		add("b.txt", "filler")
	}
	equal(t, "the copy of the same content", add("a.txt", long+"2"), reused)

	equal(t, "shares listed", len(harness.Decode[[]api.Share](t, h.Thole("share", "--list", "--json"))), 500)
	equal(t, "the copy that a later share uses", h.Read(reused) == long+"2", true)
	copies, _ := filepath.Glob(h.Root + "/thole/*/shares/*/*/*")
	equal(t, "copies", len(copies), 2)
}
