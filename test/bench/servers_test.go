package bench

import (
	"bufio"
	"fmt"
	"testing"

	"thole/test/harness"
)

const listenJS = `require("http").createServer().listen(process.env.PORT, "127.0.0.1", () => console.log("ready"))`

// BenchmarkServerStart compares the wait for a server's address with the time that the server takes to listen.
func BenchmarkServerStart(b *testing.B) {
	h := harness.New(b).Repo("shop", map[string]string{"Procfile": "web: node listen.js", "listen.js": listenJS})
	var ours, bare []float64
	for range 15 {
		ours = append(ours, millis(func() { h.Thole("server", "start", "web") }))
		h.Thole("server", "stop", "web")

		node := h.With("PORT=0").Command("node", "listen.js")
		out, err := node.StdoutPipe()
		harness.Must(b, err)
		bare = append(bare, millis(func() {
			harness.Must(b, node.Start())
			_, err = bufio.NewReader(out).ReadString('\n')
		}))
		harness.Must(b, err)
		harness.Must(b, node.Process.Kill())
		_ = node.Wait() // It was killed.
	}
	compare("`server start` of a Node server, until it listens", "ms", median(ours), "node alone", median(bare), atMost(2))
}

// BenchmarkServerLogs asks for the last lines of a full log and of a short one.
func BenchmarkServerLogs(b *testing.B) {
	h := harness.New(b).Repo("shop", map[string]string{"Procfile": "short: seq 1000\nfull: seq 1100000"})
	h.Fails(1, "server", "start", "short")
	h.Fails(1, "server", "start", "full")
	agent := h.Agent()
	logs := func(name string) func() { return func() { agent.Call("server_logs", harness.Args{"name": name}) } }
	times := race(200, logs("full"), logs("short"))
	compare("`server_logs` after 1,100,000 lines", "ms", times[0], "after 1,000", times[1], atMost(2))
}

// BenchmarkServerList lists a large monorepo's servers, beside npm reading the same scripts.
func BenchmarkServerList(b *testing.B) {
	files := map[string]string{"package.json": `{"workspaces": ["packages/*"]}`, ".npmrc": "update-notifier=false\noffline=true"}
	for i := range 300 {
		files[fmt.Sprintf("packages/p%d/package.json", i)] = fmt.Sprintf(`{"name": "p%d", "scripts": {"dev": "vite"}}`, i)
	}
	h := harness.New(b).Repo("shop", files)
	times := race(5, func() { h.Thole("server", "list") }, func() { h.MustExec("npm", "pkg", "get", "scripts.dev", "--workspaces") })
	compare("`server list` with 300 workspaces", "ms", times[0], "`npm pkg get`", times[1], atMost(1))
}
