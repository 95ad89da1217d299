package browser

import (
	"testing"

	"thole/internal/api"
)

func TestAnswersRepeatLittle(t *testing.T) {
	a := newAgent(t)
	a.serve("/next", `<title>Next</title><main><h1>Sign in</h1><input aria-label="Email">
<button onclick="this.parentNode.innerHTML = '<h1>Welcome</h1>'">Log in</button></main>`)
	first := a.open(`<title>First</title><a href="/next">Go</a>`).has(`page "First" ` + a.site)
	next := a.click(first.ref("Go")).has(`page "Next" /next`)
	do(a, a.b.Snapshot, api.SnapshotParams{Find: "Email"}).has(`textbox "Email"`).lacks("page ")
	a.click(next.ref("Log in")).has(`+ heading "Welcome"`, "- "+next.ref("Sign in")+"-"+next.ref("Log in")).lacks("page ", "Email")
	a.snapshot().has(`page "Next" ` + a.site + "/next")
}
