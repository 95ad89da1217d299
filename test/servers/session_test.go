package servers

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"thole/internal/api"
	"thole/internal/store"
	"thole/test/harness"
)

// The server answers with what setup wrote, so it cannot have started before that.
const autostart = `[worktree]
setup = "echo set up > reply"
[servers.web]
command = "REPLY=$(cat reply) node serve.js"
autostart = true
[servers.worker]
command = "cat"
`

// inNew returns the home inside the worktree whose directory is the last line printed by `session new`.
func inNew(h *harness.Home, output string) *harness.Home {
	words := strings.Fields(output)
	return h.In(words[len(words)-1])
}

func listening(s api.Server) bool { return s.Address != "" }

func TestAutostartFollowsSetupInANewSessionOnly(t *testing.T) {
	h := shop(t, autostart)
	fix := inNew(h, h.Thole("session", "new", "fix"))
	equal(t, "the answer", get(t, awaitServer(fix, "autostart", listening).Address), "set up")
	equal(t, "the server without autostart", list(fix)[1].State, api.ServerStopped)
	equal(t, "in the session opened on demand", list(h)[0].State, api.ServerStopped)
}

func TestAChangedAutostartAsksFirst(t *testing.T) {
	h := shop(t, autostart)
	h.Write("thole.toml", strings.Replace(autostart, "$(cat reply)", "changed", 1))
	h.Git("commit", "-am", "change")
	window := h.Window()

	creating := h.Start("session", "new", "denied")
	harness.Contains(t, window.Answer(false).Details[0], "REPLY=changed node serve.js")
	result := creating.Wait()
	harness.Contains(t, result.Stdout+result.Stderr, "thole trust set "+h.Dir+" trusted")
	equal(t, "after a denial", list(inNew(h, result.Stdout))[0].State, api.ServerStopped)

	creating = h.Start("session", "new", "approved")
	window.Answer(true)
	equal(t, "after an approval", get(t, awaitServer(inNew(h, creating.Wait().Stdout), "autostart", listening).Address), "changed")
}

func TestACloseEndsServersAndTheNameInheritsNothing(t *testing.T) {
	h := shop(t, web)
	fix := inNew(h, h.Thole("session", "new", "fix"))
	started := change(fix, "start", "web")
	report := fix.Thole("share", "serve.js")
	h.Thole("session", "close", "fix")
	if _, err := fetch(started.Address); err == nil {
		t.Error("the server still answers")
	}
	logs, _ := filepath.Glob(h.Root + "/thole/*/servers/*")
	equal(t, "folders of logs", len(logs), 0)
	equal(t, "the shared copy", h.Read(report), serveJS)

	fix = inNew(h, h.Thole("session", "new", "fix"))
	equal(t, "the new session's log and shares", fix.Thole("server", "logs", "web")+fix.Thole("share", "--list"), "")
	h.Configure("trash_days = 1")
	h.Thole("daemon", "stop")
	age(t, h)
	h.Thole("session", "list")
	harness.Until(t, "the copy to go with the trash", func() bool {
		_, err := os.Stat(report)
		return err != nil
	})
}

// age moves the close of each closed session two days back.
func age(t *testing.T, h *harness.Home) {
	t.Helper()
	folders, err := h.Dialer().Home.Folders()
	harness.Must(t, err)
	db, err := store.Open(t.Context(), folders.Data+"/store.db")
	harness.Must(t, err)
	defer db.Close()
	_, err = db.Exec(`UPDATE sessions SET closed_at = closed_at - 2*24*3600`)
	harness.Must(t, err)
}
