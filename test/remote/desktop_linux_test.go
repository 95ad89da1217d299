package remote

import (
	"testing"

	"thole/test/harness"
)

func TestAHostsNotificationsReachThisDesktop(t *testing.T) {
	laptop, box, shop := linked(t)
	desktop := laptop.Desktop()
	w := window(box)
	call := shop.Agent().Go("session_rename", harness.Args{"name": "renamed"})
	harness.Contains(t, desktop.Next(), "box: Claude Code asks to control this session\n", "shop/shop", "renamed")
	w.Answer(true)
	call.Succeeds()
}
