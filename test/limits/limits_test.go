// Package limits tests each limit of docs/limits.md at its edge. Input within the limit works, input
// past it gets an error that names the limit, and the daemon keeps running.
package limits

import (
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"thole/internal/api"
	"thole/internal/client"
	"thole/internal/project"
	"thole/test/harness"
)

func newShop(t *testing.T) *harness.Home {
	t.Parallel()
	shop := harness.New(t).Repo("shop", map[string]string{"thole.toml": "[tasks.say]\ncommand = 'true'\n"})
	shop.Thole("trust", "set", shop.Dir, "trusted")
	return shop
}

func TestMessages(t *testing.T) {
	shop := newShop(t)
	// These messages are never completed, so a refusal proves that the daemon did not wait for the rest.
	for kind, message := range map[api.ConnKind]string{
		api.ConnLSP:     "Content-Length: 900000000\r\n\r\n",
		api.ConnControl: strings.Repeat("x", api.MaxMessage+8192),
		api.ConnMCP:     strings.Repeat("x", api.MaxMessage+8192),
	} {
		conn, err := shop.Dialer().Dial(t.Context(), kind)
		harness.Must(t, err)
		go func() { _, _ = io.WriteString(conn, message) }()
		reply, _ := io.ReadAll(conn.In) // The daemon may hang up before everything is written.
		harness.Contains(t, string(reply), "too large", "16 MiB")
		conn.Close()
	}
	agent := shop.Agent()
	harness.Contains(t, agent.Fails("session_info", harness.Args{"unknown": strings.Repeat("x", api.MaxMessage)}), "Error:", "16 MiB")
	agent.Call("session_info", harness.Args{"unknown": strings.Repeat("x", api.MaxMessage-1024)})
}

func TestConnections(t *testing.T) {
	shop := newShop(t)
	var open []*client.Conn
	harness.Until(t, "every connection to be taken", func() bool {
		for len(open) < api.MaxConnections {
			conn, err := shop.Dialer().Dial(t.Context(), api.ConnControl)
			if err != nil { // The previous command's connection may still count.
				return false
			}
			t.Cleanup(func() { conn.Close() })
			open = append(open, conn)
		}
		return true
	})
	harness.Contains(t, shop.Fails(1, "session", "list"), "1024 connections")
	harness.Contains(t, shop.Thole("daemon", "status"), "1 session")
	_, err := client.Call(t.Context(), open[0], api.DaemonStatus, api.None{})
	harness.Must(t, err)
	for _, conn := range open {
		conn.Close()
	}
	harness.Until(t, "room for a connection", func() bool { return shop.Run("session", "list").Code == 0 })
}

func TestCallsUnderWay(t *testing.T) {
	shop := newShop(t)
	conn, err := shop.Dialer().Dial(t.Context(), api.ConnControl)
	harness.Must(t, err)
	defer conn.Close()
	var reply api.Message
	for id := range api.MaxCalls + 1 {
		harness.Must(t, conn.WriteLine(harness.Args{"jsonrpc": "2.0", "id": id, "method": api.Events}))
		harness.Must(t, conn.ReadLine(&reply))
		if id < api.MaxCalls && reply.Error != nil {
			t.Fatalf("call %d: %v", id, reply.Error)
		}
	}
	harness.Contains(t, fmt.Sprint(reply.Error), "256 calls are under way")
	shop.Thole("session", "list")
}

func TestWaitingRequests(t *testing.T) {
	const most = 64
	shop := newShop(t)
	window, agent := shop.Window(), shop.Agent()
	var waiting []harness.Pending
	for i := range most {
		waiting = append(waiting, agent.Go("session_rename", harness.Args{"name": fmt.Sprint("name-", i)}))
	}
	harness.Until(t, "every call to wait", func() bool { return len(window.AwaitRequests(1)[0].Details) == most })
	harness.Contains(t, agent.Fails("session_rename", harness.Args{"name": "more"}), "64 calls of this session already wait")
	window.Answer(true)
	for _, call := range waiting {
		call.Succeeds()
	}
}

func TestScripts(t *testing.T) {
	shop := newShop(t)
	window, agent := shop.Window(), shop.Agent()
	longest := strings.Repeat("1", api.MaxScript)
	call := agent.Go("browser_evaluate", harness.Args{"script": longest, "ref": "e1"})
	harness.Contains(t, window.Answer(false).Details[0], longest)
	harness.Contains(t, call.Fails(), "denied")

	shop.Thole("consent", "grant", "evaluate")
	harness.Contains(t, agent.Fails("browser_evaluate", harness.Args{"script": longest + "1"}), "longer than 60 KiB")
}

func TestDocuments(t *testing.T) {
	shop := newShop(t)
	window, agent := shop.Window(), shop.Agent()
	largest := strings.Repeat("a line of text.\n", 4<<20/16)
	window.Open("largest.txt", largest, true)
	harness.Contains(t, agent.Call("editor_read", nil), "a line of text.")
	window.Open("larger.txt", largest+"x", true)
	harness.Contains(t, agent.Fails("editor_read", nil), "more than 4 MiB")
	if file := agent.Info().Screen.File; file.Path != "larger.txt" || file.Excerpt != "" {
		t.Errorf("the agent sees %+v", file)
	}
}

func TestFiles(t *testing.T) {
	shop := newShop(t)
	// Both files are sparse, and far too large to read before the test times out.
	for _, name := range []string{"film.mp4", project.ConfigFile} {
		harness.Must(t, os.Truncate(shop.Write(name, ""), 1<<40))
	}
	harness.Contains(t, shop.Fails(1, "share", "film.mp4"), "larger than 200 MiB")
	harness.Contains(t, shop.Run("task", "list").Stderr, "larger than 4 MiB")
	harness.Must(t, os.Truncate(shop.Path("film.mp4"), api.MaxShare+1))
	harness.Contains(t, shop.Fails(1, "share", "film.mp4"), "larger than 200 MiB")
}

func TestArguments(t *testing.T) {
	shop := newShop(t)
	agent := shop.Agent()
	harness.Contains(t, agent.Fails("task_run", harness.Args{"name": "say", "args": []string{strings.Repeat("x", 128<<10+1)}}), "128 KiB")
	harness.Contains(t, shop.Fails(2, "session", "rename", strings.Repeat("é", api.MaxName+1)), "at most 64 characters")
	shop.Thole("session", "rename", strings.Repeat("é", api.MaxName))
	harness.Contains(t, shop.Fails(2, "new", "--size", "1001x500"), "1000x500")
	pane := harness.MustCall(shop, api.PaneNew, api.NewPaneParams{Size: api.Size{Cols: api.MaxCols, Rows: api.MaxRows}, Command: []string{"cat"}})
	_, err := harness.Call(shop, api.PaneSend, api.SendParams{PaneTarget: api.PaneTarget{Pane: pane.ID}, Text: strings.Repeat("x", api.MaxSend+1)})
	harness.Contains(t, fmt.Sprint(err), "1 MiB")
}

// TestARefusalDoesNotRepeatWhatItRefuses checks that an error stays within the limit on answers, for
// each kind of name.
func TestARefusalDoesNotRepeatWhatItRefuses(t *testing.T) {
	shop := newShop(t)
	shop.Thole("consent", "grant", "control")
	shop.Window()
	agent, long := shop.Agent(), strings.Repeat("x", 100_000)
	for tool, argument := range map[string]string{
		"task_info": "name", "task_run": "name", "server_logs": "name", "server_restart": "name", "session_share": "path", "editor_read": "path",
	} {
		if answer := agent.Fails(tool, harness.Args{argument: long}); len(answer) > api.MaxAnswer {
			t.Errorf("%s answers with %d bytes", tool, len(answer))
		}
	}
}
