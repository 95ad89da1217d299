package nvim_test

import (
	"testing"

	"thole/internal/api"
	"thole/test/harness"
)

func TestNextGoesToTheBlockedPaneInItsOwnTabPage(t *testing.T) {
	t.Parallel()
	shop := harness.New(t).Repo("shop", map[string]string{"notes": ""})
	blog := shop.Repo(shop.Root+"/blog", nil)
	call := func(h *harness.Home, flags string) string {
		pane := h.Thole("new", "--", "sh", "-c", "thole notify "+flags+"; exec cat")
		h.Thole("wait", pane, "--for", "attention")
		return pane
	}
	finished, asking := call(shop, "--event done --message Built"), call(blog, "--event needs-input --message Deploy?")
	shop.Thole("daemon", "restart")
	later := call(blog, "--event needs-input --message Publish?")
	d := openScene(t, shop, "notes")
	d.Palette("Show sessions")
	d.awaitRow(`sh Publish\? +asks`)
	d.awaitRow(`sh Built +done`)
	t.Log(d.Screen())

	for _, want := range []struct{ pane, dir string }{{asking, blog.Dir}, {later, blog.Dir}, {finished, shop.Dir}, {asking, blog.Dir}} {
		d.Command("Thole next")
		d.AwaitLua("vim.b.thole_pane == " + want.pane)
		equal(t, "the tab page's folder", harness.Decode[string](t, d.Lua("vim.fn.getcwd()")), want.dir)
	}
	equal(t, "the tab pages", d.Lua("vim.fn.tabpagenr('$')"), "2")
	equal(t, "the pane that was only seen", harness.MustCall(blog, api.PaneList, api.None{})[1].Reason, api.ReasonAsks)
}
