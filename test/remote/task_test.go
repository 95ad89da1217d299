package remote

import (
	"io"
	"runtime"
	"strings"
	"testing"

	"thole/internal/api"
	"thole/test/harness"
)

func TestARunOnAHostTakesOnlyTheInputThatItReads(t *testing.T) {
	laptop, _, shop := linked(t)
	shop.Write("thole.toml", "tasks.say.command = 'echo said'\ntasks.one.command = 'read n; echo \"task $n\"'\ntasks.all.command = 'wc -l'\n")
	laptop.Write("lines", "1\n2\n3\n")
	const run = "thole task run --host box:shop "
	scripts := map[string]string{
		"{ " + run + "say; " + run + "one; cat; } <lines": "said\ntask 1\n2\n3",
		"seq 100000 | " + run + "all":                     "100000",
	}
	if runtime.GOOS == "linux" { // macOS cannot look into a pipe.
		scripts["cat lines | { "+run+"say; "+run+"one; cat; }"] = "said\ntask 1\n2\n3"
	}
	for script, want := range scripts {
		equal(t, script, strings.TrimSpace(laptop.MustExec("sh", "-c", script)), want)
	}
}

func TestARunOnAHostOutlivesEitherDaemon(t *testing.T) {
	laptop, _, shop := linked(t)
	shop.Write("thole.toml", `tasks.steps.command = 'for i in 1 2; do echo "at $i"; until [ -e go$i ]; do sleep 0.02; done; done; echo end >&2; exit 7'`)
	cmd := laptop.Command("thole", "task", "run", "steps", "--host", "box:shop")
	cmd.Stdin = io.LimitReader(nil, 0)
	p := laptop.Launch(cmd)
	p.AwaitOutput("at 1")
	laptop.Thole("daemon", "restart")
	shop.Write("go1", "")
	p.AwaitOutput("at 2")
	shop.Thole("daemon", "restart")
	shop.Write("go2", "")
	equal(t, "the result", p.Wait(), harness.Result{Stdout: "at 1\nat 2\n", Stderr: "end\n", Code: 7})
	equal(t, "the status", harness.MustCall(shop, api.RunOutput, api.RunOutputParams{ID: 1}).Status, api.RunFailed)
}
