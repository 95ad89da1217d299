package remote

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"go.lsp.dev/uri"

	"thole/internal/api"
	"thole/test/harness"
)

const noWindow = "no editor window is connected"

func TestApprovalsReachTheWindowsAndFailWithTheLink(t *testing.T) {
	laptop, box, shop := linked(t)
	agent, rename := shop.Agent(), harness.Args{"name": "renamed"}
	harness.Contains(t, agent.Fails("session_rename", rename), noWindow)

	w := window(box)
	call := agent.Go("session_rename", rename)
	r := w.Answer(false)
	equal(t, "the request", []any{r.Host, strings.HasPrefix(r.ID, "box:"), r.Session, r.Title, r.Details},
		[]any{"box", true, "shop", "Claude Code asks to control this session", []string{`rename it to "renamed"`}})
	harness.Contains(t, call.Fails(), "denied")

	call = agent.Go("session_rename", rename)
	stale := w.AwaitRequests(1)[0]
	box.Cut()
	harness.Contains(t, call.Fails(), noWindow)
	harness.Contains(t, agent.Fails("session_rename", rename), noWindow)
	w.AwaitRequests(0)
	box.AwaitOnline(false)
	_, err := harness.Call(laptop, api.ApprovalAnswer, api.AnswerParams{ID: stale.ID, Approve: true})
	harness.Contains(t, fmt.Sprint(err), "box is offline")

	box.Mend()
	box.AwaitOnline(true)
	equal(t, "the name", agent.Info().Name, "shop")
	call = agent.Go("session_rename", rename)
	w.AwaitRequests(1)
	harness.Contains(t, laptop.Thole("approve"), "box:", "rename it", "Approved.")
	call.Succeeds()
	w.AwaitRequests(0)

	w.Kill()
	harness.Until(t, "the window to go from the host", func() bool {
		return agent.Info().Screen == nil && harness.MustCall(shop, api.DaemonStatus, api.None{}).Windows == 0
	})
}

func TestBothEndsGiveUpASilentLink(t *testing.T) {
	_, box, shop := linked(t)
	w := window(box)
	call := shop.Agent().Go("session_rename", harness.Args{"name": "renamed"})
	w.AwaitRequests(1)
	box.Freeze()
	harness.Contains(t, call.Fails(), noWindow)
	awaitEvent(t, w, `"host.changed"`, "has not answered")
	w.AwaitRequests(0)
	box.Mend()
	box.AwaitOnline(true)
}

func TestALinkThatDiedUnnoticedIsReplacedByTheNext(t *testing.T) {
	_, box, shop := linked(t)
	window(box)
	box.CutUnheard()
	box.AwaitOnline(false)
	box.Mend()
	box.AwaitOnline(true)
	equal(t, "the host's windows", harness.MustCall(shop, api.DaemonStatus, api.None{}).Windows, 1)
}

func TestEachMachinesAgentsSeeTheirOwnPartOfTheScreen(t *testing.T) {
	laptop, box, shop := linked(t)
	w := window(box)
	notes := laptop.In("notes")
	// The two panes have the same id.
	equal(t, "the panes", []string{notes.Thole("new", "--", "cat"), shop.Thole("new", "--", "cat")}, []string{"1", "1"})
	localAgent, remoteAgent := notes.Agent(), shop.Agent()
	w.Open("private.txt", "private words", true)

	w.Screen = harness.Args{"active": true, "focus": "terminal", "pane": 1, "host": "box",
		"terminals": []harness.Args{{"pane": 1, "host": "box", "pid": 1, "visible": true}}}
	w.Report()
	screen := remoteAgent.AwaitScreen("the focus", func(s api.Screen) bool { return s.FocusedTab == 1 })
	equal(t, "the host's screen", screen, api.Screen{Editor: "Scripted", Focused: api.FocusTerminal, FocusedTab: 1, OpenFiles: []string{}})
	equal(t, "the host's agent", []any{remoteAgent.Info().Host, remoteAgent.Info().Tabs[0].Visible}, []any{"box", true})
	equal(t, "the laptop's agent", []any{localAgent.Info().Screen.Focused, localAgent.Info().Tabs[0].Visible}, []any{api.FocusNone, false})
	harness.Contains(t, remoteAgent.Fails("editor_diagnostics", harness.Args{"path": "readme"}), "another machine")

	w.Screen = harness.Args{"active": true, "focus": "terminal", "pane": 1, "terminals": []harness.Args{{"pane": 1, "pid": 1, "visible": true}}}
	w.Report()
	remoteAgent.AwaitScreen("the focus to leave", func(s api.Screen) bool { return s.Focused == api.FocusNone })
	equal(t, "the panes' being visible", []bool{localAgent.Info().Tabs[0].Visible, remoteAgent.Info().Tabs[0].Visible}, []bool{true, false})

	// If an editor cannot tell when its terminal has the focus, `thole attach` reports it.
	shop.Thole("send", "1", "ready")
	term := attach(laptop, "box:1")
	term.shows("ready")
	w.Screen = harness.Args{"active": true, "focus": "code", "terminals": []harness.Args{{"pane": 1, "host": "box", "pid": term.pid}}}
	w.Report()
	term.press("\x1b[I")
	remoteAgent.AwaitScreen("the client's focus", func(s api.Screen) bool { return s.FocusedTab == 1 })
	panes := harness.Decode[[]api.Pane](t, w.Request("thole/pane/list", harness.Args{"host": "box"}))
	equal(t, "the client", []any{panes[0].Host, panes[0].Clients[0].PID}, []any{"box", term.pid})
}

func TestTheOverviewFollowsAHostThroughACut(t *testing.T) {
	_, box, shop := linked(t)
	w := window(box)
	w.Request("thole/overview/refresh", harness.Args{})
	pane := harness.Decode[api.Pane](t, w.Request("thole/pane/new", harness.Args{"host": "box", "session": shop.Dir,
		"command": []string{"sh", "-c", `printf '\033]9;built\a'; cat`}}))
	o := awaitOverview(t, w, "the pane's call", func(o api.Overview) bool { return len(o.Attention) == 1 })
	equal(t, "the overview", []any{sessionsOn(o, "box"), o.Attention[0].Host, o.Attention[0].Pane, o.Hosts},
		[]any{"shop", pane.Host, pane.ID, []api.Host{{Name: "box", Target: "box", Online: true}}})
	awaitEvent(t, w, `"pane.changed"`, `"host":"box"`, `"built"`)

	box.Cut()
	o = awaitOverview(t, w, "the host to go", func(o api.Overview) bool { return !o.Hosts[0].Online })
	equal(t, "what is left", []any{sessionsOn(o, "box"), len(o.Attention)}, []any{"", 0})
	awaitEvent(t, w, `"host.changed"`, `"online":false`)
	shop.In(shop.Thole("session", "new", "meanwhile")).Write("readme", "One.\nTwo.\n")

	box.Mend()
	awaitOverview(t, w, "all to be in step", func(o api.Overview) bool {
		data, _ := json.Marshal(o)
		return strings.Contains(sessionsOn(o, "box"), "meanwhile") && len(o.Attention) == 1 && strings.Contains(string(data), `"added":2`)
	})
}

func awaitShown(t harness.T, w *harness.Window, n int) (api.Shown, string) {
	t.Helper()
	harness.Until(t, "the file to be shown", func() bool { return len(w.Heard("thole/show")) >= n })
	shown := harness.Decode[api.Shown](t, w.Heard("thole/show")[n-1])
	return shown, uri.URI(shown.URI).FsPath()
}

func received(t harness.T, laptop *harness.Home) []string {
	files, err := filepath.Glob(laptop.Root + "/thole/data/hosts/*/*/*")
	harness.Must(t, err)
	return files
}

func TestASharedFileComesToThisMachine(t *testing.T) {
	laptop, box, shop := linked(t)
	agent := shop.Agent()
	shop.Write("early #1 é%.md", "Before any window.\n")
	harness.Contains(t, agent.Call("session_share", harness.Args{"path": "early #1 é%.md", "line": 1, "note": "Look"}), "Not shown yet")

	w := window(box)
	shown, path := awaitShown(t, w, 1)
	equal(t, "what is shown", shown, api.Shown{URI: shown.URI, Kind: "text", Line: 1, Note: "Look", Agent: "Claude Code", Session: "shop", Host: "box"})
	equal(t, "the copy", []any{received(t, laptop), filepath.Base(path), laptop.Read(path)}, []any{[]string{path}, "early _1 é_.md", "Before any window.\n"})

	shop.Write(".env", "KEY=1\n")
	harness.Contains(t, agent.Call("session_share", harness.Args{"path": ".env"}), "secret file")
	harness.Must(t, os.Symlink(shop.Write("../vault", "KEY=2\n"), shop.Path(".env.local")))
	harness.Contains(t, agent.Call("session_share", harness.Args{"path": ".env.local"}), "secret file")
	equal(t, "the copies", received(t, laptop), []string{path})

	film := strings.Repeat("0123456789abcdef", 1<<19)
	shop.Write("film.mp4", film)
	box.CutAfter(len(film) / 2)
	harness.Contains(t, agent.Call("session_share", harness.Args{"path": "film.mp4"}), "Not shown yet", "link to the user's machine was lost")
	box.AwaitOnline(false)
	harness.Until(t, "the half to be erased", func() bool { return len(received(t, laptop)) == 1 })
	equal(t, "the files shown", len(w.Heard("thole/show")), 1)

	box.Mend()
	shown, path = awaitShown(t, w, 2)
	info, err := os.Stat(path)
	harness.Must(t, err)
	equal(t, "the film", []any{shown.Kind, laptop.Read(path) == film, info.Mode()}, []any{"video", true, os.FileMode(0o400)})
	harness.Contains(t, agent.Call("session_share", harness.Args{"path": "readme"}), `"shown":true`)
	equal(t, "the files shown", len(w.Heard("thole/show")), 3)
}

func TestTheBrowserPaneShowsTheHostsBrowser(t *testing.T) {
	laptop, box, shop := linked(t)
	box.OfflineBrowser()
	shop.Write("thole.toml", "[servers.web]\ncommand = 'node web.js'\n")
	shop.Write("web.js", `require("http").createServer((_, r) => r.end(
		'<!doctype html><title>Shop</title><input autofocus oninput="document.title = this.value">')).listen(process.env.PORT, "127.0.0.1")`)
	harness.Contains(t, laptop.Thole("server", "start", "web", "--session", "box:shop"), "running")
	w := window(box)
	call := shop.Agent().Go("browser_navigate", harness.Args{"url": "/"})
	w.Answer(true)
	call.Succeeds()

	frame := harness.Decode[api.PageFrame](t, w.Request("thole/browser/frame", harness.Args{"host": "box", "session": "shop"}))
	equal(t, "the frame", []string{frame.Title, http.DetectContentType(frame.Image)}, []string{"Shop", "image/jpeg"})
	w.Request("thole/browser/input", harness.Args{"session": "box:shop", "events": []harness.Args{{"type": "text", "text": "typed"}}})
	awaitEvent(t, w, `"browser.page"`, `"host":"box"`, `"typed"`)
	if _, err := os.Stat(laptop.Root + "/thole/data/browser"); err == nil {
		t.Errorf("a browser was started on this machine")
	}
}

func TestAnAgentIsInstalledAndAnEditorRunsOnAHost(t *testing.T) {
	laptop, box, shop := linked(t)
	box.Write("home/.cursor/mcp.json", "{}\n")
	harness.Contains(t, laptop.Thole("install", "cursor", "--host", "box"), "The server connects.")
	harness.Contains(t, box.Read("home/.cursor/mcp.json"), `"thole"`)
	if _, err := os.Stat(laptop.Path("home/.cursor")); err == nil {
		t.Errorf("it was installed on this machine")
	}
	harness.Contains(t, laptop.Fails(2, "install", "nvim", "--host", "box"), "claude")
	laptop.Thole("uninstall", "cursor", "--host", "box")
	equal(t, "what is left of it", box.Exec("grep", "-r", "thole", "home/.cursor").Stdout, "")

	// What Neovim does to open a remote session's files.
	w := window(box)
	pane := harness.Decode[api.Pane](t, w.Request("thole/pane/new", harness.Args{"host": "box", "session": shop.Dir, "command": []string{"nvim", "readme"}}))
	attach(laptop, fmt.Sprint(pane.Host, ":", pane.ID)).shows("The shop.")
}

func TestNotifyCommandHearsOfAHostsCallsAndRequests(t *testing.T) {
	laptop, box, shop := linked(t)
	w := window(box)
	log := laptop.Write(laptop.Root+"/calls", "")
	laptop.Write(harness.MustCall(laptop, api.DaemonStatus, api.None{}).Config, `notify_command = ["sh", "-c", 'echo "$*" >>`+log+`', "sh"]`)
	shop.Thole("new", "--", "sh", "-c", "thole notify --event needs-input --message Deploy?; exec cat")
	o := awaitOverview(t, w, "the pane's call", func(o api.Overview) bool { return len(o.Attention) == 1 })
	equal(t, "the question", []any{o.Attention[0].Reason, o.Attention[0].Question}, []any{api.ReasonAsks, "Deploy?"})
	harness.Until(t, "the call", func() bool { return laptop.Read(log) == "box:shop sh asks\n" })
	renaming := shop.Agent().Go("session_rename", harness.Args{"name": "renamed"})
	harness.Until(t, "the request's call", func() bool { return strings.Count(laptop.Read(log), " asks\n") == 2 })
	w.Answer(true)
	renaming.Succeeds()
}
