package remote

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"thole/internal/api"
	"thole/internal/files"
	"thole/test/harness"
)

func TestAHostsReportComesWholeAndRunsInItsBrowser(t *testing.T) {
	laptop, box, shop := linked(t)
	box.OfflineBrowser()
	for name, content := range map[string]string{
		"out/r.html":     `<link rel=stylesheet href=../r.css><script type=module src=draw.js></script><a href="part%201.html"></a><a href=../.env></a><a href=run.sh></a>`,
		"out/draw.js":    `document.body.append("Passed: " + await (await fetch("count.json")).json())`,
		"out/count.json": "42", "out/part 1.html": "<p>Détails", "out/run.sh": "true", "r.css": "p {}", ".env": "KEY=1",
	} {
		shop.Write(name, content)
	}
	w, agent := window(box), shop.Agent()
	agent.AwaitScreen("the window", func(api.Screen) bool { return true })
	arrived := func(n int) api.Shown {
		t.Helper()
		shown, path := awaitShown(t, w, n)
		equal(t, "the page", path, filepath.Join(shown.Root, "out/r.html"))
		equal(t, "its folder", filepath.Dir(shown.Root), laptop.Root+"/thole/data/hosts/box")
		for name, want := range map[string]bool{"r.css": true, "out/part 1.html": true, ".env": false, "_.env": false, "out/run.sh": false} {
			equal(t, name+" is here", files.Exists(filepath.Join(shown.Root, name)), want)
		}
		return shown
	}
	agent.Call("session_share", harness.Args{"path": "out/r.html"})
	first := arrived(1)

	harness.Must(t, os.RemoveAll(shop.Path("out")))
	subject := api.Subject{Host: first.Host, Session: first.SessionID, Share: first.Share}
	harness.MustCall(laptop, api.ViewAct, api.ActParams{Action: api.ActOpenShare, Subject: subject})
	subject.Share = arrived(2).Share

	harness.MustCall(laptop, api.ViewAct, api.ActParams{Action: api.ActBrowseShare, Subject: subject})
	harness.MustCall(shop, api.BrowserWaitFor, api.WaitForParams{Text: "Passed: 42"})
	open := func(address string) string {
		return harness.MustCall(shop, api.BrowserNavigate, api.NavigateParams{URL: address}).Text
	}
	address := harness.MustCall(shop, api.ShareAddress, api.ShareAddressParams{ID: first.Share, Page: "part 1.html"})
	harness.Contains(t, open(address), "Détails")
	site, _, _ := strings.Cut(address, "/out/")
	harness.Contains(t, open(site+"/.env"), "not kept")
	harness.Contains(t, open("https://other"+api.SharedDomain+"/out/r.html"), "expired")
}
