package tasks

import (
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"testing"

	"thole/internal/api"
	"thole/internal/proc"
	"thole/test/harness"
)

const printWords = "#!/bin/sh\nprintf '[%s]' \"$@\"\n"

// lingering leaves a grandchild that has been reparented and outlives a hang-up.
const lingering = "[tasks.linger]\ncommand = \"(trap '' HUP; sleep 600 & echo $! > pid); echo started; sleep 600\"\n"

func report(t *testing.T, answer string) api.RunReport {
	return harness.Decode[api.RunReport](t, answer)
}

func awaitLingering(h *harness.Home) (pid int) {
	harness.Await(h.T, "the task's grandchild", func() (err error) {
		data, _ := os.ReadFile(h.Path("pid"))
		pid, err = strconv.Atoi(strings.TrimSpace(string(data)))
		return err
	})
	harness.Must(h.T, os.Remove(h.Path("pid")))
	return pid
}

func awaitStatus(h *harness.Home, want api.RunStatus) {
	h.T.Helper()
	harness.Until(h.T, "the newest run to be "+string(want), func() bool {
		runs := history(h)
		return len(runs) > 0 && runs[0].Status == want
	})
}

func TestArgumentsStayArgumentsWithEachRunner(t *testing.T) {
	shop := trusted(t, files{
		"words":              printWords,
		"thole.toml":         "[tasks.w]\ncommand = './words'",
		"package.json":       `{"workspaces": ["web"], "scripts": {"w": "./words"}}`,
		"web/package.json":   `{"scripts": {"w": "../words"}}`,
		"justfile":           "set positional-arguments\nw *a:\n  @./words \"$@\"\n",
		"Taskfile.yml":       "version: '3'\ntasks: {w: './words {{.CLI_ARGS}}'}",
		".vscode/tasks.json": `{"tasks": [{"label": "w", "type": "shell", "command": "./words"}]}`,
	})
	for _, name := range []string{"thole:w", "npm:w", "web#w", "just:w", "task:w", "vscode:w"} {
		out := shop.Thole("task", "run", name, "--", "a b", "$(touch x);", "'", "*", "--help")
		harness.Contains(t, out, "[a b][$(touch x);]['][*][--help]")
	}
	harness.Contains(t, shop.Fails(1, "task", "run", "w"), "thole:w, npm:w")
}

func TestWithoutATerminalTheTaskHasPipes(t *testing.T) {
	shop := trusted(t, files{"sub/a": "", "thole.toml": `
[tasks.filter]
command = 'test -t 1 && echo terminal; cat; echo "$WORD $OWN" >&2; exit 7'
env = { OWN = "own" }
[tasks.both]
command = 'for i in 1 2 3; do echo out; echo err >&2; done; sleep 600 &'
`})
	data := strings.Repeat("line\n\x00\xff\x1b[6n\r", 100_000)
	p := shop.In("sub").With("WORD=callers", "OWN=lost").Start("task", "run", "filter")
	_, err := io.WriteString(p.Stdin, data)
	harness.Must(t, err)
	p.Stdin.Close()
	if r := p.Wait(); r.Code != 7 || r.Stdout != data || r.Stderr != "callers own\n" {
		t.Errorf("code %d, %d bytes of %d, errors %q", r.Code, len(r.Stdout), len(data), r.Stderr)
	}
	if out := shop.MustExec("sh", "-c", "thole task run both 2>&1 </dev/null"); out != "out\nerr\nout\nerr\nout\nerr" {
		t.Errorf("both streams in one: %q", out)
	}
}

func TestAtATerminalTheUserTypesIntoTheTask(t *testing.T) {
	shop := trusted(t, files{"thole.toml": `tasks.ask.command = 'stty size; printf "name? "; read n; echo "hello $n"; sleep 600'`})
	pane := shop.Thole("new", "--size", "90x30", "--", "sh", "-c", "thole task run ask; echo code $?; stty -a; read end")
	shop.Thole("wait", pane, "--text", `30 90\nname\?`)
	shop.Thole("send", pane, "you")
	shop.Thole("wait", pane, "--text", "hello you")
	shop.Thole("send-key", pane, "c-c")
	shop.Thole("wait", pane, "--text", `(?s)code 130.* icanon`)
	expectHistory(shop, api.RunCancelled)
}

func TestAFailureComesWithItsErrorsAndTheEndOfItsOutput(t *testing.T) {
	shop := trusted(t, files{"src/a.c": "", "Makefile": "test:\n\t@printf '\\033[31msrc/a.c:3:7: error: no\\033[m\\n'; seq 500000; exit 3\n"})
	agent := shop.Agent()
	answer := agent.Call("task_run", args{"name": "test", "wait_seconds": 100})
	r := report(t, answer)
	if r.Status != api.RunFailed || *r.ExitCode != 2 || r.Seconds <= 0 || fmt.Sprint(r.Errors) != "[src/a.c:3:7: error: no]" {
		t.Errorf("got %s", answer)
	}
	harness.Contains(t, r.Output, "499999\n500000\nmake: ***")
	harness.Contains(t, r.Note, "run_output", "before_line")
	if most := agent.Call("run_output", args{"id": r.ID, "lines": 1_000_000}); len(most) > api.MaxAnswer || len(most) < api.MaxAnswer/2 {
		t.Errorf("an answer of %d bytes", len(most))
	}
	for want, query := range map[string]args{"1\n2\n": {"before_line": 4, "lines": 2}, "77\n499977\n": {"grep": "^(4999)?77$"}} {
		query["id"] = r.ID
		if got := report(t, agent.Call("run_output", query)).Output; got != want {
			t.Errorf("%v: got %q", query, got)
		}
	}
	harness.Contains(t, agent.Fails("run_output", args{"id": r.ID, "grep": "("}), "regular expression")
	harness.Contains(t, shop.Thole("history", "show", "1"), shop.Git("rev-parse", "HEAD"), "Claude Code", "\n1\n2\n", "bytes of output were not kept", "\n500000\n")
	harness.Contains(t, agent.Call("task_info", args{"name": "test"}), `"recent_runs":[{"id":1`)
}

func TestALongRunGoesOnInAPaneThroughARestart(t *testing.T) {
	shop := trusted(t, files{"thole.toml": `tasks.ask.command = 'echo ready; read n; echo "got $n"'`})
	agent := shop.Agent()
	r := report(t, agent.Call("task_run", args{"name": "ask", "wait_seconds": 0}))
	waiting := agent.Go("run_output", args{"id": r.ID, "wait_seconds": 100})
	harness.Until(t, "progress", func() bool { return strings.Contains(fmt.Sprint(agent.Heard("notifications/progress")), "s: ready") })
	waiting.Cancel()

	shop.Thole("daemon", "restart")
	expectHistory(shop, api.RunRunning)
	shop.Thole("send", fmt.Sprint(r.Pane), "it")
	r = report(t, shop.Agent().Call("run_output", args{"id": r.ID, "wait_seconds": 100}))
	if r.Status != api.RunPassed || r.Output != "ready\nit\ngot it\n" {
		t.Errorf("got %+v", r)
	}
}

func TestCancellingEndsEveryProcess(t *testing.T) {
	shop := trusted(t, files{"thole.toml": lingering})
	agent := shop.Agent()
	for way, start := range map[string]func() (cancel func()){
		"run_cancel": func() func() {
			r := report(t, agent.Call("task_run", args{"name": "linger", "wait_seconds": 0}))
			return func() { agent.Call("run_cancel", args{"id": r.ID}) }
		},
		"calling off task_run": func() func() { return agent.Go("task_run", args{"name": "linger", "wait_seconds": 100}).Cancel },
		"killing thole":        func() func() { return shop.Start("task", "run", "linger").Kill },
	} {
		cancel := start()
		pid := awaitLingering(shop)
		cancel()
		awaitStatus(shop, api.RunCancelled)
		harness.Until(t, "the grandchild to end after "+way, func() bool { return !proc.Alive(pid) })
	}
}

func TestAReaderThatHasStoppedDoesNotHoldUpACancel(t *testing.T) {
	shop := trusted(t, files{"thole.toml": "tasks.flood.command = 'yes'"})
	unread, w, err := os.Pipe()
	harness.Must(t, err)
	defer unread.Close()
	defer w.Close()
	cmd := shop.Command("thole", "task", "run", "flood")
	cmd.Stdout = w
	shop.Launch(cmd)
	_, err = unread.Read(make([]byte, 1))
	harness.Must(t, err)
	harness.Contains(t, shop.Thole("history", "cancel", "1"), "cancelled")
}

func TestARunThatCannotStartIsRecorded(t *testing.T) {
	shop := trusted(t, files{".vscode/tasks.json": `{"tasks": [{"label": "gone", "type": "process", "command": "no-such-program"}]}`})
	harness.Contains(t, shop.Fails(1, "task", "run", "gone"), "could not start", "no-such-program")
	harness.Contains(t, shop.Fails(1, "task", "run", "goen"), "did you mean gone?")
	expectHistory(shop, api.RunFailed)
}

func TestTheListFollowsTheFiles(t *testing.T) {
	shop := trusted(t, files{"Makefile": "test: ## Run them\n"})
	events := shop.Start("events")
	events.AwaitOutput(string(api.EventReady))
	harness.Contains(t, shop.Thole("task", "list"), "test\tmake\tRun them")
	for i, change := range [][2]string{
		{".vscode/tasks.json", `{"tasks": [{"label": "test", "command": "true"}]}`},
		{".vscode/tasks.json", "{\n]"},
	} {
		shop.Write(change[0], change[1])
		harness.Until(t, "the change to be told", func() bool { return strings.Count(events.Stdout(), string(api.EventTasksChanged)) > i })
	}
	listed := shop.Run("task", "list")
	harness.Contains(t, listed.Stderr, ".vscode/tasks.json:2: ")
	harness.Contains(t, listed.Stdout, "test\tmake")
	shop.Thole("task", "run", "test")
	events.AwaitOutput(string(api.EventRunStarted))
	events.AwaitOutput(`"status":"passed"`)
}

func TestALongDescriptionStaysWithinAnAnswer(t *testing.T) {
	var needs, parameters strings.Builder
	for i := range 40 {
		fmt.Fprintf(&needs, " %d%s", i, strings.Repeat("n", 900))
		fmt.Fprintf(&parameters, " p%d='%s'", i, strings.Repeat("p", 500))
	}
	agent := trusted(t, files{"Makefile": "wide:" + needs.String() + "\n", "justfile": "long" + parameters.String() + ":\n  true\n"}).Agent()
	for name, want := range map[string]string{"wide": " more", "long": "p0="} {
		if info := agent.Call("task_info", args{"name": name}); len(info) > api.MaxAnswer || !strings.Contains(info, want) {
			t.Errorf("%s: %d bytes: %.300s", name, len(info), info)
		}
	}
}

func TestALongListStaysWithinAnAnswer(t *testing.T) {
	var makefile strings.Builder
	for i := range 3000 {
		fmt.Fprintf(&makefile, "check-%d: ## Check part %d\n", i, i)
	}
	agent := trusted(t, files{"Makefile": makefile.String()}).Agent()
	if all := agent.Call("task_list", nil); len(all) > api.MaxAnswer || !strings.Contains(all, "of 3000 tasks; pass a query") {
		t.Errorf("%d bytes, ending in %s", len(all), all[len(all)-100:])
	}
	harness.Contains(t, agent.Call("task_list", args{"query": "2999"}), `{"tasks":[{"name":"check-2999"`)
}
