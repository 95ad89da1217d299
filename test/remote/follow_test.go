package remote

import (
	"testing"

	"thole/internal/api"
	"thole/test/harness"
)

func TestAHostFollowsItsSessionsOnlyWhileTheyAreInView(t *testing.T) {
	_, box, shop := linked(t)
	shop.Thole("session", "info")
	w := window(box)
	awaitAdded := func(what string, want int) {
		awaitOverview(t, w, what, func(o api.Overview) bool {
			for _, p := range o.Projects {
				if lines := p.Sessions[0].Lines; p.Host == "box" {
					return lines == nil && want < 0 || lines != nil && lines.Added == want
				}
			}
			return false
		})
	}
	id, _ := w.Begin("thole/view/watch", api.ViewParams{View: api.ViewSessions})
	awaitAdded("the counts", 0)
	shop.Write("new.txt", "one\n")
	awaitAdded("an edit on the host", 1)
	box.Cut()
	box.AwaitOnline(false)
	shop.Write("new.txt", "one\ntwo\n")
	box.Mend()
	awaitAdded("an edit while the link was down", 2)
	w.Notify("$/cancelRequest", harness.Args{"id": id})
	awaitAdded("the counts to go with the dashboard", -1)
}
