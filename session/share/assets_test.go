package share

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"thole/internal/api"
	"thole/internal/files"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// sourceWith makes a session with files. A content that starts with "->" makes a symbolic link.
func sourceWith(t *testing.T, contents map[string]string) Source {
	top, err := files.RealPath(t.TempDir())
	must(t, err)
	root := filepath.Join(top, "session")
	for name, content := range contents {
		path := filepath.Join(root, name)
		must(t, os.MkdirAll(filepath.Dir(path), 0o700))
		if target, isLink := strings.CutPrefix(content, "->"); isLink {
			must(t, os.Symlink(target, path))
		} else {
			must(t, os.WriteFile(path, []byte(content), 0o600))
		}
	}
	return Source{Root: root, Secret: func(paths ...string) bool {
		return slices.ContainsFunc(paths, func(path string) bool { return strings.HasPrefix(filepath.Base(path), "secret") })
	}}
}

func assetsOf(t *testing.T, source Source, page string) Assets {
	file, info, err := Open(filepath.Join(source.Root, page))
	must(t, err)
	defer file.Close()
	return source.AssetsOf(file, info.Size())
}

func TestAssets(t *testing.T) {
	type contents = map[string]string
	for _, c := range []struct {
		name, page    string
		contents      contents
		want, message string
	}{
		{"styles, images and linked pages, through each other", "out/r.html", contents{
			"out/r.html": `<link rel=stylesheet href="../s.css?v=1"><img srcset="a%20b.png 1x, b.png 2x"><a href="sub/#top">.</a><a href="https://example.com/x.png">`,
			"s.css":      `@import "t.css"; p { background: url( 'bg.png' ) }`, "t.css": "", "bg.png": "", "out/a b.png": "", "out/b.png": "",
			"out/sub/index.html": `<a href=../r.html>up</a><noscript><img src=n.png></noscript>`, "out/sub/n.png": "", "out/unused.png": "", "out/x.png": "",
		}, "bg.png,out/a b.png,out/b.png,out/sub/index.html,out/sub/n.png,s.css,t.css", ""},
		{"what scripts name", "r.html", contents{
			"r.html": `<script type=module src=js/main.js></script>`, "js/main.js": `import "./part.js"; fetch("data.json")`, "js/part.js": "", "data.json": "", "other.json": "",
		}, "data.json,js/main.js,js/part.js", ""},
		{"a scripted report's own folder", "out/index.html", contents{
			"out/index.html": `<script>fetch("data/" + id)</script>`, "out/data/1.json": "", "out/.hidden.json": "", "out/secret.json": "",
			"out/node_modules/a.js": "", "out/run.sh": "", "beside.json": "",
		}, "out/data/1.json", ""},
		{"paths from the top of the site, which is the nearest folder that has the file", "dist/docs/r.html", contents{
			"dist/docs/r.html": `<link rel=stylesheet href=/assets/s.css><img src=/top.png><img src=/../../out.png><img src=//host/x.png>`, "top.png": "", "../out.png": "",
			"dist/assets/s.css": `p { background: url(/bg.png) }`, "dist/bg.png": "", "bg.png": "", "host/x.png": "",
		}, "dist/assets/s.css,dist/bg.png,top.png", ""},
		{"a base", "out/sub/r.html", contents{
			"out/sub/r.html": `<base target=_top><base href="../lib/"><base href=other/><img src=a.png><a href=#top></a><a href=p.html></a><script src=main.js></script>`,
			"out/lib/a.png":  "", "out/sub/a.png": "", "out/lib/index.html": "", "out/lib/main.js": `fetch("d.json")`, "out/lib/d.json": "", "out/sub/d.json": "",
			"out/lib/p.html": `<base href=..><img src=b.png>`, "out/b.png": "",
		}, "out/b.png,out/lib/a.png,out/lib/d.json,out/lib/main.js,out/lib/p.html", ""},
		{"a base at the top of the site", "dist/en/r.html", contents{"dist/en/r.html": `<base href=/><img src=a.png>`, "dist/a.png": ""}, "dist/a.png", ""},
		{"a base on the network", "r.html", contents{"r.html": `<base href=https://example.com/><img src=a.png><img src=/a.png>`, "a.png": ""}, "", ""},
		{"never the whole session", "index.html", contents{"index.html": `<script></script>`, "package.json": ""}, "", ""},
		{"Markdown takes its images only", "docs/plan.md", contents{
			"docs/plan.md": "![a](a.png) [code](../main.go) ![b](/top.svg)\n[c]: <c d.png>", "docs/a.png": "", "main.go": "", "top.svg": "", "docs/c d.png": "",
		}, "docs/a.png,docs/c d.png,top.svg", ""},
		{"nothing secret", "r.html", contents{
			"r.html": `<a href=secret.txt></a><img src=link.png><a href=.git/config></a><img src=secret.png>`, "secret.txt": "", "link.png": "->secret.txt",
			".git/config": "", "secret.png": "->plain.png", "plain.png": "",
		}, "", "4 files (secret)"},
		{"nothing from outside", "r.html", contents{
			"r.html": `<img src=../out.png><img src=link.png><img src=up/out.png><img src=%2e%2e/two.png>`, "../out.png": "", "../two.png": "", "link.png": "->../out.png", "up": "->..",
		}, "", "4 files (outside the session)"},
		{"a page outside the session has none", "../r.html", contents{"../r.html": `<img src=a.png><img src=session/b.png>`, "../a.png": "", "b.png": ""}, "", "2 files (outside"},
	} {
		t.Run(c.name, func(t *testing.T) {
			assets := assetsOf(t, sourceWith(t, c.contents), c.page)
			if got := strings.Join(slices.Sorted(slices.Values(assets.Names)), ","); got != c.want {
				t.Errorf("the assets are %q, not %q", got, c.want)
			}
			if got := assets.message(); !strings.Contains(got, c.message) || (got == "") != (c.message == "") {
				t.Errorf("the message is %q, and should have %q", got, c.message)
			}
		})
	}
}

func TestAssetsPastTheLimitsAreLeftOutLinkedPagesFirst(t *testing.T) {
	contents := map[string]string{"style.css": "", "huge.mp4": ""}
	var page strings.Builder
	for i := range MaxAssets {
		contents[fmt.Sprint(i, ".txt")] = ""
		fmt.Fprintf(&page, "<a href=%d.txt></a>", i)
	}
	contents["r.html"] = page.String() + "<video src=huge.mp4></video><link rel=stylesheet href=style.css>"
	source := sourceWith(t, contents)
	must(t, os.Truncate(filepath.Join(source.Root, "huge.mp4"), api.MaxShare))
	assets := assetsOf(t, source, "r.html")
	if len(assets.Names) != MaxAssets || assets.Names[0] != "style.css" || !strings.Contains(assets.message(), "2 files (past the limit of 5000 files and 200 MiB), such as huge.mp4") {
		t.Errorf("%d assets, from %s on, and the message %q", len(assets.Names), assets.Names[0], assets.message())
	}
}
