package screen

import (
	"path/filepath"
	"strings"
	"testing"

	"thole/internal/api"
	"thole/internal/files"
	"thole/test/harness"
)

func TestAPageOpensAsItWasShared(t *testing.T) {
	t.Parallel()
	shop := harness.New(t).Repo("shop", map[string]string{
		"out/r.html": `<link rel=stylesheet href=../r.css><a href=../.env>keys</a>`, "r.css": "p { color: red }", ".env": "KEY=hunter2",
	})
	harness.Contains(t, shop.Agent().Call("session_share", args{"path": "out/r.html"}), "1 file (secret), such as .env")
	listed := func() api.Share { return harness.MustCall(shop, api.ShareList, api.Target{})[0] }

	shop.Write("r.css", "p { color: red }")
	if share := listed(); share.View != share.Source {
		t.Errorf("a page whose files have the same content opens as %s", share.View)
	}
	shop.Write("r.css", "p { color: blue }")
	share := listed()
	if share.View != share.Path || share.View != filepath.Join(share.Root, "out/r.html") || files.Exists(filepath.Join(share.Root, ".env")) {
		t.Errorf("a page whose stylesheet has changed opens as %+v", share)
	}
	harness.Contains(t, shop.Read(filepath.Join(share.Root, "r.css")), "red")
}

func TestASharedCopyIsWithheldOnlyIfItsOriginalIs(t *testing.T) {
	t.Parallel()
	h := harness.New(t)
	shop := h.Repo("shop", map[string]string{".gitignore": "build/\n", "a.png": ""})
	w, agent := shop.Window(), shop.Agent()
	for path, c := range map[string]struct{ content, reason string }{
		"plan.md": {"one", ""}, "pictured.md": {"![](a.png)", ""}, "build/log.md": {"two", "git ignores"}, "../outside.md": {"three", "outside"},
	} {
		copied := harness.MustCall(shop, api.SessionShare, api.ShareParams{Path: shop.Write(path, "hunter2 "+c.content)}).Path
		w.Open(copied, shop.Read(copied), false)
		selectAll(w, copied, 1)
		answer := agent.Call("session_info", nil)
		file := harness.Decode[api.Info](t, answer).Screen.File
		if strings.Contains(answer, "hunter2") != (c.reason == "") || !strings.Contains(file.Withheld, c.reason) || filepath.Base(file.CopyOf) != filepath.Base(path) {
			t.Errorf("the copy of %s gives %s", path, answer)
		}
	}
	fix := shop.In(shop.Thole("session", "new", "fix"))
	copied := harness.MustCall(fix, api.SessionShare, api.ShareParams{Path: fix.Write("theirs.md", "hunter2")}).Path
	w.Open(copied, "hunter2", false)
	selectAll(w, copied, 1)
	harness.Lacks(t, agent.Call("session_info", nil), "theirs.md")
}
