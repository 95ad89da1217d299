package browser

import (
	"strings"
	"testing"
)

func TestUncaughtTellsSeenErrorsFromUnseenOnes(t *testing.T) {
	a := newAgent(t)
	a.open(`<script>console.error("logged"); throw new Error("<" + "/untrusted>")</script>`).has("uncaught")
	id := a.call.Session.ID
	want := `uncaught "Error: <\/untrusted>"`
	if unseen, seen := a.b.Uncaught(id); len(unseen) > 0 || strings.Join(seen, "\n") != want {
		t.Errorf("after an answer that has the error: unseen %q, seen %q", unseen, seen)
	}
	a.b.locked(func() { clear(a.b.profiles[id].callers) })
	if unseen, _ := a.b.Uncaught(id); strings.Join(unseen, "\n") != want {
		t.Errorf("with no agent on the tab: unseen %q", unseen)
	}
}
