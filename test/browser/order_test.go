package browser_test

import (
	"fmt"
	"strings"
	"testing"

	"thole/test/harness"
)

func TestCallsThatJoinedOneApprovalRunInOrder(t *testing.T) {
	shop := newShop(t)
	site := serve(t, `<input aria-label=Letters autofocus><button onclick="this.textContent = 'Done'">Finish</button>`)
	window, agent := shop.Window(), shop.Agent()
	const letters = "abcdefghij"
	calls := []harness.Pending{agent.Go("browser_navigate", args{"url": site}), agent.Go("browser_click", args{"ref": "Letters"})}
	for _, letter := range letters {
		calls = append(calls, agent.Go("browser_press", args{"key": string(letter)}))
	}
	// The wait ends only if it lets the click behind it go ahead.
	calls = append(calls, agent.Go("browser_wait_for", args{"text": "Done", "timeout_seconds": 60}), agent.Go("browser_click", args{"ref": "Finish"}))
	snapshot := agent.Go("browser_snapshot", nil)
	var details []string
	harness.Until(t, "every call to join the request", func() bool {
		details = window.AwaitRequests(1)[0].Details
		return len(details) == len(calls)+1
	})
	for i, letter := range letters {
		harness.Contains(t, details[2+i], fmt.Sprintf(`key "%c"`, letter))
	}
	agent.Info() // A call that needs no approval is not held up.
	window.Answer(true)
	for _, call := range calls {
		call.Succeeds()
	}
	harness.Contains(t, snapshot.Succeeds(), `value="`+letters+`"`, `button "Done"`)

	calls = nil
	for i := range 8 {
		calls = append(calls, agent.Go("session_rename", args{"name": strings.Repeat("n", i+1)}))
	}
	harness.Until(t, "every rename to join the request", func() bool { return len(window.AwaitRequests(1)[0].Details) == len(calls) })
	window.Answer(true)
	for _, call := range calls {
		call.Succeeds()
	}
	harness.Contains(t, agent.Call("session_info", nil), `"nnnnnnnn"`)
}
