package daemon

import (
	"testing"

	"thole/test/harness"
)

func TestTheDesktopIsToldUnlessAFocusedWindowShowsTheSession(t *testing.T) {
	t.Parallel()
	h := harness.New(t)
	desktop := h.Desktop()
	shop, blog := h.Repo("shop", nil), h.Repo("blog", nil)
	window, agent := shop.Window(), shop.Agent()

	call := rename(agent, "in-view")
	window.Answer(false)
	call.Fails()

	call = rename(blog.Agent(), "<b>elsewhere")
	harness.Contains(t, desktop.Next(), "Claude Code asks to control this session", "blog/blog", "&lt;b&gt;elsewhere")
	window.Answer(false)
	call.Fails()

	window.Screen["active"] = false
	window.Report()
	rename(agent, "unfocused")
	harness.Contains(t, desktop.Next(), "unfocused")
}
