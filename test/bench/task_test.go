package bench

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/shirou/gopsutil/v4/process"

	"thole/internal/api"
	"thole/internal/store"
	"thole/test/harness"
)

func BenchmarkTaskRun(b *testing.B) {
	large := map[string]string{"package.json": `{"workspaces": ["packages/*"]}`, "Makefile": "nothing: ; @true\n"}
	for i := range 100 {
		large[fmt.Sprintf("packages/p%d/package.json", i)] = `{"scripts": {"build": "tsc -b", "test": "vitest run", "lint": "eslint ."}}`
		for j := range 10 {
			large["Makefile"] += fmt.Sprintf("part-%d-%d: nothing ## Build a part\n\t$(CC) -o $@ $(FLAGS)\n", i, j)
		}
	}
	for _, project := range []struct {
		size  string
		files map[string]string
	}{{"1 task", map[string]string{"Makefile": "nothing: ; @true\n"}}, {"1,300 tasks in 102 files", large}} {
		shop := harness.New(b).Repo("shop", project.files)
		shop.Thole("trust", "set", shop.Dir, "trusted")
		times := race(100,
			func() { shop.MustExec("make", "nothing") },
			func() { shop.Thole("task", "run", "nothing") },
			func() { shop.AsAgent().Thole("task", "run", "nothing") })
		for i, who := range []string{"the user", "an agent"} {
			addRow(fmt.Sprintf("Time that `task run` adds for %s, %s", who, project.size), figure(times[i+1])+" ms",
				"make "+figure(times[0])+" ms", times[i+1]-times[0], " ms", atMost(15))
		}
	}
}

func BenchmarkTaskOutput(b *testing.B) {
	shop := harness.New(b).Repo("shop", map[string]string{
		"thole.toml": `tasks.print.command = 'yes "compiling a line of some eighty characters, as builds print them" | head -c "$1"'`,
	})
	shop.Thole("trust", "set", shop.Dir, "trusted")
	daemon, err := process.NewProcess(int32(harness.MustCall(shop, api.DaemonStatus, api.None{}).PID))
	harness.Must(b, err)
	// peak returns the daemon's largest resident size in MB during a run.
	peak := func(run func()) (most float64) {
		ctx, stop := context.WithCancel(b.Context())
		defer stop()
		go func() { defer stop(); run() }()
		for tick := time.Tick(10 * time.Millisecond); ctx.Err() == nil; <-tick {
			memory, err := daemon.MemoryInfo()
			harness.Must(b, err)
			most = max(most, float64(memory.RSS)/1e6)
		}
		return most
	}
	for _, via := range []struct {
		name string
		run  func(bytes string)
	}{
		{"pipes", func(bytes string) { shop.MustExec("sh", "-c", "thole task run print "+bytes+" >/dev/null") }},
		{"a pane", func(bytes string) {
			agent := shop.Agent()
			r := harness.Decode[api.RunReport](b, agent.Call("task_run", harness.Args{"name": "print", "args": []string{bytes}}))
			for r.Status == api.RunRunning {
				r = harness.Decode[api.RunReport](b, agent.Call("run_output", harness.Args{"id": r.ID, "wait_seconds": 45}))
			}
			harness.Contains(b, string(r.Status), "passed")
		}},
	} {
		small := peak(func() { via.run("20000000") })
		compare("Daemon's peak memory while a task prints 1 GB, on "+via.name, "MB", peak(func() { via.run("1000000000") }), "20 MB:", small, atMost(1.25))
	}
}

func BenchmarkHistoryPage(b *testing.B) {
	// The oldest 40 runs are an agent's and failed, so that a filter must reach past all the others.
	with := func(runs int) *harness.Home {
		shop := harness.New(b).Repo("shop", map[string]string{"Makefile": "test: ; @true\n"})
		shop.Thole("task", "run", "test")
		db, err := store.Open(b.Context(), harness.MustCall(shop, api.DaemonStatus, api.None{}).Data+"/store.db")
		harness.Must(b, err)
		defer db.Close()
		_, err = db.ExecContext(b.Context(), `WITH RECURSIVE n(i) AS (SELECT 2 UNION ALL SELECT i + 1 FROM n WHERE i < ?)
			INSERT INTO runs (project_dir, session_id, session, session_dir, task, command, dir, commit_id, agent, who, conversation,
				door, status, reason, exit_code, started_at, ended_at)
			SELECT project_dir, session_id, session, session_dir, task, command, dir, commit_id, iif(i < 42, 'Codex', ''),
				iif(i < 42, 'codex', who), '', door, iif(i < 42, 'failed', status), '', i < 42, started_at, ended_at FROM n, runs WHERE id = 1`, runs)
		harness.Must(b, err)
		return shop
	}
	few, many := with(100), with(100_000)
	for _, command := range []string{"history", "history --failed", "history --agent codex"} {
		page := func(h *harness.Home) func() {
			return func() {
				if rows := strings.Count(h.Thole(strings.Fields(command)...), "\n") + 1; rows != 30 {
					b.Fatalf("%s gave %d rows", command, rows)
				}
			}
		}
		times := race(100, page(many), page(few))
		compare("`"+command+"` out of 100,000 runs", "ms", times[0], "out of 100:", times[1], atMost(2))
	}
}
