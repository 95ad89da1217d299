package vscode_test

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"os"
	"path/filepath"
	"strings"

	"github.com/go-rod/rod/lib/input"

	"thole/internal/api"
	"thole/test/harness"
	"thole/test/vscode"
)

const (
	pdfPage   = ".page[data-loaded] .textLayer"
	viewerBar = "nav [role=status]"
)

// invoice embeds none of its fonts. The last one, which is Japanese, cannot be read without a character map.
const invoice = `%PDF-1.1
1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj
2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj
3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 300 144]/Contents 4 0 R
/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>
/Z<</Type/Font/Subtype/Type1/BaseFont/ZapfDingbats>>
/J<</Type/Font/Subtype/Type0/BaseFont/HeiseiMin-W3/Encoding/90ms-RKSJ-H/DescendantFonts[<</Type/Font/Subtype/CIDFontType0
/BaseFont/HeiseiMin-W3/CIDSystemInfo<</Registry(Adobe)/Ordering(Japan1)/Supplement 2>>
/FontDescriptor<</Type/FontDescriptor/FontName/HeiseiMin-W3/Flags 6>>>>]>>>>>>>>endobj
4 0 obj<</Length 100>>stream
BT /F 18 Tf 20 100 Td (Invoice) Tj /Z 18 Tf 0 -30 Td (4) Tj /J 18 Tf 0 -30 Td (Total 1200 yen) Tj ET
endstream endobj
trailer<</Root 1 0 R>>
%%EOF
`

func pngOf(t harness.T) string {
	var picture bytes.Buffer
	harness.Must(t, png.Encode(&picture, image.NewGray(image.Rect(0, 0, 64, 64))))
	return picture.String()
}

func sharedFiles(d driver) {
	share := func(path, content string, line int) {
		d.t.Helper()
		d.app.Write(path, content)
		d.agent.Call("session_share", harness.Args{"path": path, "line": line, "note": "see [this](command:thole.approve)"})
		d.Await(vscode.Tab, path)
	}
	// keeps checks that keys still reach the terminal. A wrong cursor report would have arrived by then.
	keeps := func(word string) api.Screen {
		d.t.Helper()
		d.Type("echo kept-$((1+1))-" + word)
		d.Press(input.Enter)
		d.Await(vscode.FocusedTerminal, "kept-2-"+word)
		return d.inTerminal()
	}
	d.Palette("Thole: New terminal")
	d.inTerminal()

	// With no editor open, VS Code makes the shared file the active one.
	share("log.txt", strings.Repeat("filler\n", 149)+"the failure\n"+strings.Repeat("filler\n", 50), 150)
	d.Await(vscode.Code, "the failure")
	d.Await(vscode.Notification, "Claude Code shared log.txt: see [this]")
	equal(d.t, "a link in the note", d.Shows(".notification-list-item-message a", ""), false)
	equal(d.t, "the file", keeps("text").File, nil)
	d.Click(".view-line", "the failure")
	d.at("log.txt", 150)
	// Opened by its real path, the file would be a different document from the one that the explorer opens.
	equal(d.t, "the path in the window", d.Shows(".monaco-breadcrumbs", "app"), false)

	d.Palette("Terminal: Focus on Terminal View")
	d.inTerminal()
	d.app.Write("report.css", `p.unstyled { display: none }`)
	for i, file := range []struct{ path, content, selector string }{
		// This is only the start of a video, so the player shows an error.
		{"clip.webm", "\x1a\x45\xdf\xa3", "body.error .loading-error"},
		{"report.html", `<link rel=stylesheet href=report.css><h1>Report</h1><input autofocus><p class=unstyled>Bare</p><script>document.write("<h2>Ran</h2>")</script>`, "h1"},
		{"invoice.pdf", invoice, pdfPage},
		{"shot.png", pngOf(d.t), "body.ready img"},
	} {
		share(file.path, file.content, 0)
		d.Await(file.selector, "")
		equal(d.t, "the file beside "+file.path, keeps(fmt.Sprint(i)).File.Path, "log.txt")
		equal(d.t, "a script's output", d.Shows("h2", "Ran"), false)
		d.AwaitGone("p.unstyled", "")
		d.picture(file.path)
	}
	d.Click(vscode.Tab, "shot.png")
	d.agent.AwaitFile("the picture", func(f api.File) bool { return filepath.Base(f.Path) == "shot.png" })

	sharedPDF(d)
	reopenedReport(d)
	reopenedMarkdown(d)
}

// reopen opens a shared file as a user does later on, after the original has gone.
func (d driver) reopen(name, original string) {
	d.t.Helper()
	d.Await(vscode.Tab, name)
	d.closeEditors()
	d.Palette("Notifications: Clear All Notifications")
	harness.Must(d.t, os.RemoveAll(d.app.Path(original)))
	d.Palette("Thole: Open shared file")
	d.Await(`.quick-input-widget input[aria-label^="Session of the shared file"]`, "")
	d.Await(vscode.Choice, "app")
	d.Press(input.Enter)
	d.Choose(name)
}

func sharedPDF(d driver) {
	d.reopen("invoice.pdf", "invoice.pdf")
	d.Await(pdfPage, "1200")
	d.Await(viewerBar, "125% · Page 1 of 1")
	before := d.Number(pdfPage, "element.offsetWidth")
	d.ClickInWebview(`[aria-label="Zoom in"]`)
	d.Await(viewerBar, "140%")
	harness.Until(d.t, "the page to grow", func() bool { return d.Number(pdfPage, "element.offsetWidth") > before })
	d.picture("zoom")
	d.closeEditors()
}

func reopenedReport(d driver) {
	for name, content := range map[string]string{
		"coverage/index.html": `<link rel=stylesheet href=/style.css><body class=report onload="document.body.append('Ran')"><h1>Coverage</h1>
			<img id=chart src=chart.png onload="this.after('Ran')"><a id=part href="/src/part%201.html#end">Part</a><meta http-equiv=refresh content="0;url=gone.html">`,
		"coverage/style.css": `body { background: black; color: white } .report h1 { width: 321px }`, "coverage/chart.png": pngOf(d.t),
		"coverage/src/part 1.html": `<base href=../><img id=small srcset="chart.png 2x"><p style="height: 3000px">Lines</p><a id=end href=drawn.html>Trend</a>`,
		"coverage/drawn.html":      `<script type=module src=/draw.js></script>`,
		"coverage/draw.js":         `document.body.append(document.title = "Drawn " + await (await fetch("count.json")).json())`, "coverage/count.json": "42",
	} {
		d.app.Write(name, content)
	}
	d.agent.Call("session_share", harness.Args{"path": "coverage/index.html"})
	d.reopen("index.html", "coverage")
	whole := func() {
		d.t.Helper()
		harness.Until(d.t, "the stylesheet and the chart", func() bool {
			return d.Number("body.report h1", "element.offsetWidth") == 321 && d.Number("#chart", "element.naturalWidth") == 64
		})
		harness.Until(d.t, "the body's colour to fill the view", func() bool {
			return d.Number("body.report", `+(getComputedStyle(element.parentNode).backgroundColor === "rgba(0, 0, 0, 0)")`) == 1
		})
		equal(d.t, "a handler's output", d.Shows("body.report", "Ran"), false)
	}
	whole()
	d.ClickInWebview("#part")
	harness.Until(d.t, "the linked place", func() bool { return d.Number("#end", "element.ownerDocument.defaultView.scrollY") > 2000 })
	harness.Until(d.t, "the image beside the base", func() bool { return d.Number("#small", "element.naturalWidth") == 32 })
	equal(d.t, "the shift of the webview's frame", d.Number("#end", "element.ownerDocument.defaultView.frameElement.getBoundingClientRect().top"), 0)
	d.ClickInWebview(`nav [aria-label="Back"]`)
	whole()

	d.ClickInWebview("#part")
	d.ClickInWebview("#end")
	d.Await(viewerBar, "scripts do not run here")
	equal(d.t, "the script's output", d.Shows("body", "Drawn"), false)
	d.picture("scripted")
	d.ClickInWebview("nav .primary")
	d.Await(vscode.ActiveTab, "Drawn 42")
	d.picture("in-browser")
	d.closeEditors()
	harness.MustCall(d.app, api.BrowserClose, api.Target{})
}

func reopenedMarkdown(d driver) {
	d.app.Write("plan.md", "# The first plan\n")
	d.agent.Call("session_share", harness.Args{"path": "plan.md"})
	d.reopen("plan.md", "plan.md")
	d.Await(vscode.FocusedCode, "The first plan")
	d.agent.AwaitFile("the copy's text", func(f api.File) bool { return f.CopyOf == "plan.md" && strings.Contains(f.Excerpt, "The first plan") })
}
