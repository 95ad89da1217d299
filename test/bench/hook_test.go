package bench

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"thole/internal/api"
	"thole/test/harness"
)

func BenchmarkHooks(b *testing.B) {
	shop := harness.New(b).Repo("shop", nil)
	window := shop.Window()
	payload := func(event string) string {
		return fmt.Sprintf(`{"hook_event_name":%q,"session_id":"c1","tool_use_id":"1","tool_name":"Bash","tool_input":{"command":"make"}}`, event)
	}
	run := func(input string, args ...string) func() {
		return func() {
			cmd := shop.Command("thole", args...)
			cmd.Stdin = strings.NewReader(input)
			harness.Must(b, cmd.Run())
		}
	}
	run(payload("UserPromptSubmit"), "hook", "claude", "working")()
	times := race(500, run("", "version"), run(payload("PreToolUse"), "hook", "claude"), run(payload("PostToolUse"), "hook", "claude", "answered"))
	compare("A hook with nothing to do", "ms", max(times[1], times[2]), "`thole version`", times[0], atMost(1.5))
	b.Log(times)

	var waits []float64
	for range 51 {
		hook := shop.Command("thole", "hook", "claude", "needs-input")
		var reply strings.Builder
		hook.Stdin, hook.Stdout = strings.NewReader(payload("PermissionRequest")), &reply
		heard := len(window.Heard("thole/approvals"))
		waits = append(waits, millis(func() {
			harness.Must(b, hook.Start())
			for end := time.Now().Add(10 * time.Second); len(window.Heard("thole/approvals")) == heard && time.Now().Before(end); {
				<-time.After(100 * time.Microsecond)
			}
		}))
		if r := window.Answer(true); r.Scope != api.ScopeAgent {
			b.Fatalf("the window shows %+v", r)
		}
		harness.Must(b, hook.Wait())
		harness.Contains(b, reply.String(), `"allow"`)
	}
	limit("An agent's prompt, from its hook to the editor", "ms", median(waits[1:]), atMost(100))
}
