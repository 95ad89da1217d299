package browser

import (
	"errors"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"thole/internal/api"
)

// withFiles gives the session a secret file, a neighbour outside it, and links to both.
func withFiles(a *agent) (dir, outside string) {
	dir, outside = a.call.Session.Dir, a.write("../project-two/note.html", "CLASSIFIED")
	secret := a.write(".env.html", "CLASSIFIED")
	err := errors.Join(os.Symlink(outside, dir+"/out.html"), os.Symlink(secret, dir+"/settings.html"), os.Symlink(filepath.Dir(outside), dir+"/sub"))
	if err != nil {
		a.Fatal(err)
	}
	return dir, outside
}

func TestOnlyWebAddressesAndTheSessionsFilesOpen(t *testing.T) {
	a := newAgent(t)
	dir, outside := withFiles(a)
	a.open("<title>Calm</title>")
	for _, url := range []string{
		"javascript:document.title='ran'", " JavaScript:alert(1)", "java\nscript:alert(1)", "\x01javascript:alert(1)", "data:text/html,<script>1</script>",
		"blob:" + a.site + "/x", "view-source:" + a.site, "view-source:file://" + outside, "filesystem:" + a.site + "/temporary/x",
		"chrome://version", "about:version", "devtools://devtools/bundled/inspector.html", "chrome-extension://x/y",
	} {
		refused(a, a.b.Navigate, api.NavigateParams{URL: url}).has("opens only")
	}
	for path, cause := range map[string]string{
		outside: "outside", dir + "/../project-two/note.html": "outside", dir + "/%2e%2e/project-two/note.html": "outside", dir + "/out.html": "outside",
		dir + "/sub/note.html": "outside", filepath.Dir(dir): "outside", dir + "/.env.html": "secret", dir + "/%2Eenv.html?x#y": "secret",
		dir + "/settings.html": "secret", dir + "/none.html": "does not exist",
	} {
		refused(a, a.b.Navigate, api.NavigateParams{URL: "file://" + path}).has(cause)
	}
	a.snapshot().has(`page "Calm"`)
	for _, to := range []string{"file://" + outside, "data:text/html,CLASSIFIED", "javascript:document.write('CLASSIFIED')"} {
		path := "/redirect-" + to[:4]
		a.mux.Handle(path, http.RedirectHandler(to, http.StatusFound))
		refused(a, a.b.Navigate, api.NavigateParams{URL: path})
		a.snapshot().lacks("CLASSIFIED")
	}
}

func TestFilePagesReachNothingElse(t *testing.T) {
	a := newAgent(t)
	dir, outside := withFiles(a)
	a.write("../project-two/data.js", "document.write('CLASSIFIED')")
	a.write("a b#é.js", "document.write('own script')")
	a.write("own.html", "own frame")
	index := "file://" + a.write("index.html", `<meta charset="utf-8"><body><script src="a b%23é.js"></script><script src="sub/data.js"></script><iframe src="own.html"></iframe>
<iframe src="out.html"></iframe><iframe src=".env.html"></iframe><object data="file://`+outside+`"></object><iframe src=".."></iframe>
<a href="settings.html">Link</a><a href="out.html" target="_blank">Popup</a><a href="view-source:file://`+outside+`">Source</a><a href="out.html" download>Save</a>`)
	a.visit(index).has("own script", "own frame", "refused: outside").lacks("CLASSIFIED", "project-two/\"")
	for _, name := range []string{"Link", "Popup", "Source", "Save"} {
		a.click(a.visit(index).ref(name)).lacks("CLASSIFIED", "Downloaded")
		a.snapshot().lacks("CLASSIFIED", "Downloaded")
	}
	a.visit("file://" + dir).has("index.html")
}

func TestUpload(t *testing.T) {
	a := newAgent(t)
	_, outside := withFiles(a)
	a.write("docs/a.txt", "alpha")
	page := a.open(`<input type="file" aria-label="Plain"><button onclick="f.click()">Attach</button><button>Idle</button><p id="out"></p>
<input id="f" type="file" multiple hidden onchange="this.files[0].text().then(t => out.textContent = this.files.length + ' ' + t)">`)
	upload := func(name string, paths ...string) api.UploadParams {
		return api.UploadParams{Ref: page.ref(name), Paths: paths}
	}
	do(a, a.b.Upload, upload("Plain", "docs/a.txt")).has(`value="a.txt"`)
	do(a, a.b.Upload, upload("Attach", "docs/a.txt", "README"))
	a.waitFor("2 alpha")
	for path, cause := range map[string]string{
		outside: "outside", "out.html": "outside", "sub/../project-two/note.html": "outside", ".env.html": "secret", "settings.html": "secret", "docs": "folder", "none": "not exist",
	} {
		refused(a, a.b.Upload, upload("Attach", "README", path)).has(cause)
	}
	refused(a, a.b.Upload, upload("Plain", "README", "docs/a.txt")).has("only one file")
	refused(a, a.b.Upload, upload("Idle", "README")).has("asked for no file")
}

func TestDownloadsGoToTheSessionsFiles(t *testing.T) {
	a := newAgent(t)
	a.mux.HandleFunc("/export", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Disposition", `attachment; filename="../my report.csv"`)
		_, _ = io.WriteString(w, "a,b")
	})
	page := a.open(`<a href="/export" target="_blank">Apart</a>`)
	files, _ := a.b.opts.Files(a.call.Session.ID)
	seen := map[string]bool{}
	for _, start := range []func() reply{
		func() reply { return a.visit("/export") },
		func() reply { return a.click(page.ref("Apart")) }, // Its tab closes before the download is over.
	} {
		text := start().Text
		a.await("the download", func(p *profile) bool { return len(p.tabs) == 1 && len(p.downloads) == 0 })
		file := reply{t, api.Content{Text: text + a.snapshot().Text}}.match(`Downloaded (\S+\.csv)`)
		if data, _ := os.ReadFile(file); string(data) != "a,b" || filepath.Dir(file) != files || seen[file] {
			t.Errorf("%s has %q", file, data)
		}
		seen[file] = true
	}
}
