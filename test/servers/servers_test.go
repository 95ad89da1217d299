// Package servers tests dev servers, trust and shared files through the real programs.
package servers

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strconv"
	"strings"
	"testing"

	"thole/internal/api"
	"thole/internal/proc"
	"thole/test/harness"
)

type (
	files = map[string]string
	args  = harness.Args
)

// serveJS answers with $REPLY, and logs each path. Its arguments are a port and a host.
const serveJS = `const [port = process.env.PORT, host = "127.0.0.1"] = process.argv.slice(2);
require("http").createServer((request, response) => {
	console.log("\x1b[32mGET\x1b[0m " + request.url);
	if (request.url === "/crash") process.exit(7);
	response.end(process.env.REPLY ?? "ok");
}).listen(port, host);
`

const web = "[servers.web]\ncommand = 'node serve.js'\n"

// shop makes a trusted repository with the thole.toml, in which agents may control servers.
func shop(t *testing.T, config string) *harness.Home {
	t.Parallel()
	h := harness.New(t).Repo("shop", files{"thole.toml": config, "serve.js": serveJS})
	h.Thole("trust", "set", ".", "trusted")
	h.Thole("consent", "grant", "control")
	return h
}

func change(h *harness.Home, verb, name string) api.Server {
	h.T.Helper()
	return harness.Decode[api.Server](h.T, h.Thole("server", verb, name, "--json"))
}

func list(h *harness.Home) []api.Server {
	h.T.Helper()
	return harness.Decode[[]api.Server](h.T, h.Thole("server", "list", "--json"))
}

// awaitServer waits until holds is true of the first server, and returns that server.
func awaitServer(h *harness.Home, what string, holds func(api.Server) bool) (s api.Server) {
	h.T.Helper()
	harness.Await(h.T, what, func() error {
		s = list(h)[0]
		if !holds(s) {
			return fmt.Errorf("it is %+v", s)
		}
		return nil
	})
	return s
}

func awaitLog(h *harness.Home, name, part string) {
	h.T.Helper()
	harness.Until(h.T, part+" in the log", func() bool { return strings.Contains(h.Run("server", "logs", name).Stdout, part) })
}

func fetch(url string) (string, error) {
	client := http.Client{Transport: &http.Transport{DisableKeepAlives: true}, Timeout: harness.Patience}
	response, err := client.Get(url)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return string(body), err
}

func get(t *testing.T, url string) string {
	t.Helper()
	body, err := fetch(url)
	harness.Must(t, err)
	return body
}

func equal[V comparable](t *testing.T, what string, got, want V) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func TestAServerKeepsItsPortAndItsLog(t *testing.T) {
	h := shop(t, web)
	agent := h.Agent()
	logs := func(a args) api.ServerLog { return harness.Decode[api.ServerLog](t, agent.Call("server_logs", a)) }
	equal(t, "before the start", agent.Call("server_logs", args{"name": "web"}), `{"state":"stopped","text":"","cursor":0}`)

	first := harness.Decode[api.Server](t, agent.Call("server_restart", args{"name": "web"}))
	equal(t, "the answer", get(t, first.Address+"/one"), "ok")
	equal(t, "the pane of a second start", change(h, "start", "web").Pane, first.Pane)
	harness.Contains(t, h.Thole("list"), "web")
	awaitLog(h, "web", "GET /one\n")
	cursor := logs(args{"name": "web"}).Cursor

	_, _ = fetch(first.Address + "/crash")
	crashed := awaitServer(h, "the crash", func(s api.Server) bool { return s.State == api.ServerExited })
	equal(t, "the exit code", *crashed.ExitCode, 7)
	later := logs(args{"name": "web", "since": cursor})
	equal(t, "what is new", later.Text, "GET /crash\n[thole] exited with code 7\n")

	equal(t, "the address after a restart", change(h, "restart", "web").Address, first.Address)
	equal(t, "grep", logs(args{"name": "web", "grep": "^get", "lines": 1}).Text, "GET /crash\n")
	harness.Lacks(t, logs(args{"name": "web", "since": later.Cursor}).Text, "GET")
	harness.Contains(t, agent.Fails("server_logs", args{"name": "web", "grep": "("}), "regular expression")
	harness.Contains(t, agent.Fails("server_logs", args{"name": "web", "since": 1 << 40}), "past the end")
	harness.Contains(t, agent.Fails("server_restart", args{"name": "api"}), `no server "api"`, "the servers are: web")
	equal(t, "after a stop", change(h, "stop", "web").State, api.ServerStopped)
}

func TestAServerThatDiesAnswersWithItsLastOutput(t *testing.T) {
	h := shop(t, "[servers.web]\ncommand = 'seq 5000; printf \"no database\"; exit 3'\n[servers.lost]\ncommand = 'true'\ncwd = 'gone'")
	answer := h.Agent().Fails("server_restart", args{"name": "web"})
	harness.Contains(t, answer, "exited with code 3", "\n5000\nno database\n")
	harness.Lacks(t, answer, "\n4000\n")
	harness.Contains(t, h.Fails(1, "server", "start", "lost"), "gone, which is not a directory")
}

func TestStoppingEndsGrandchildrenAndFreesTheirPorts(t *testing.T) {
	h := shop(t, "[servers.web]\ncommand = 'node parent.js'")
	// The middle process exits, so the one that listens is an orphan in a session of its own.
	h.Write("parent.js", `const { spawn } = require("child_process");
spawn("sh", ["-c", "node stubborn.js & echo $! > orphan.pid"], { detached: true, stdio: "ignore" });
setInterval(() => {}, 1000);`)
	h.Write("stubborn.js", `for (const signal of ["SIGTERM", "SIGHUP", "SIGINT"]) process.on(signal, () => {}); require("./serve.js");`)
	started := change(h, "start", "web")
	equal(t, "the orphan's answer", get(t, started.Address), "ok")
	orphan, err := strconv.Atoi(strings.TrimSpace(h.Read("orphan.pid")))
	harness.Must(t, err)

	h.Thole("server", "stop", "web")
	equal(t, "the orphan lives", proc.Alive(orphan), false)
	listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", started.Ports[0]))
	harness.Must(t, err)
	defer listener.Close()

	moved := change(h, "start", "web")
	equal(t, "the answer once its port is taken", get(t, moved.Address), "ok")
	awaitLog(h, "web", fmt.Sprint("another program has port ", started.Ports[0]))
}

func TestEveryListenerGetsAnAddressThatWorks(t *testing.T) {
	h := shop(t, `
[servers.six]
command = "node serve.js $PORT ::1"
[servers.deaf]
command = "node serve.js 0"
[servers.web]
command = "node serve.js"
env = { REPLY = "${servers.six.port} ${servers.deaf.port} ${servers.fixed.port}" }
[servers.fixed]
command = "never started"
env = { PORT = "4000" }
`)
	deaf, front, six := change(h, "start", "deaf"), change(h, "start", "web"), change(h, "start", "six")
	harness.Contains(t, six.Address, "http://[::1]:")
	equal(t, "the server on ::1", get(t, six.Address), "ok")
	equal(t, "the server that ignores PORT", get(t, deaf.Address), "ok")
	equal(t, "the ports that web was told", get(t, front.Address), fmt.Sprint(six.Ports[0], deaf.Ports[0], 4000))
}

func TestServersOutliveTheDaemon(t *testing.T) {
	h := shop(t, web+"watch = ['config']")
	before := change(h, "start", "web")
	follow := h.Start("server", "logs", "web", "--follow")
	get(t, before.Address+"/before")
	follow.AwaitOutput("GET /before\n")

	h.Thole("daemon", "restart")
	after := list(h)[0]
	equal(t, "the pane", after.Pane, before.Pane)
	get(t, after.Address+"/after")
	follow.AwaitOutput("GET /before\nGET /after\n")

	h.Write("config/a", "")
	awaitServer(h, "the restart", func(s api.Server) bool { return s.Pane != before.Pane && s.Address == before.Address })
}

func TestWatchRestartsWithTheCommandThatWasStarted(t *testing.T) {
	h := shop(t, web+"watch = ['config/**/*.json']")
	last := change(h, "start", "web")
	restarts := func(file string) {
		t.Helper()
		h.Write(file, "{}")
		awaitLog(h, "web", file+" changed\n")
		last = awaitServer(h, "the restart", func(s api.Server) bool { return s.Pane != last.Pane && s.Address != "" })
	}
	h.Write("config/notes.txt", "")
	restarts("config/deep/down/a.json")

	h.Write("thole.toml", "[servers.web]\ncommand = 'touch changed'\nwatch = ['config/**/*.json']")
	harness.Must(t, os.Rename(h.Path("config"), h.Path("old")))
	restarts("config/b.json")
	harness.Contains(t, last.Message, "declaration has changed")
	equal(t, "the command", last.Command, "node serve.js")

	_, _ = fetch(last.Address + "/crash")
	awaitServer(h, "the crash", func(s api.Server) bool { return s.State == api.ServerExited })
	restarts("config/fix.json")

	h.Thole("trust", "set", ".", "untrusted")
	h.Write("config/c.json", "")
	awaitLog(h, "web", "was not restarted: the project shop is not trusted")
	equal(t, "the pane", list(h)[0].Pane, last.Pane)
	harness.Lacks(t, h.Thole("server", "logs", "web"), "notes.txt")
}

func TestChangesAreAnnouncedAndAMistakeKeepsTheLastGoodVersion(t *testing.T) {
	h := shop(t, web)
	list(h)
	events := h.Start("events")
	events.AwaitOutput("stream.ready")
	h.Write("thole.toml", web+"[servers.docs]\ncommand = 'node serve.js'")
	events.AwaitOutput(`"name":"docs"`)

	h.Write("thole.toml", web+"autostart = 'yes'")
	events.AwaitOutput("thole.toml:3: ")
	result := h.Run("server", "list")
	equal(t, "the listing", result.Stdout, "docs\tstopped\t-\t-\tnode serve.js\t-\nweb\tstopped\t-\t-\tnode serve.js\t-\n")
	harness.Contains(t, result.Stderr, "thole.toml:3: servers.web.autostart takes true or false")
	harness.Contains(t, change(h, "start", "docs").Message, "thole.toml:3: ")
	events.AwaitOutput(`"name":"docs","state":"starting"`)
	events.AwaitOutput(`"name":"docs","state":"running"`)
}

func TestRestartsAtOnceLeaveOneServer(t *testing.T) {
	h := shop(t, web)
	var restarts []*harness.Process
	for range 5 {
		restarts = append(restarts, h.Start("server", "restart", "web"))
	}
	for _, restart := range restarts {
		result := restart.Wait()
		harness.Contains(t, result.Stdout+result.Stderr, "web is running at http://")
	}
	equal(t, "live panes", len(harness.Decode[[]api.Pane](t, h.Thole("list", "--json"))), 1)
}

func TestTheEnvironmentDependsOnTheCallersInterface(t *testing.T) {
	h := shop(t, web).With("REPLY=typed")
	equal(t, "from the command line", get(t, change(h, "start", "web").Address), "typed")
	restarted := harness.Decode[api.Server](t, h.Agent().Call("server_restart", args{"name": "web"}))
	equal(t, "over MCP", get(t, restarted.Address), "ok")
}
