package vscode_test

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"path/filepath"
	"strings"

	"github.com/go-rod/rod/lib/input"

	"thole/internal/api"
	"thole/test/harness"
	"thole/test/vscode"
)

const invoice = `%PDF-1.1
1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj
2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj
3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 300 144]/Contents 4 0 R
/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>>endobj
4 0 obj<</Length 36>>stream
BT /F 18 Tf 20 70 Td (Invoice) Tj ET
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
		{"report.html", `<link rel=stylesheet href=report.css><h1>Report</h1><p class=unstyled>Bare</p><script>document.write("<h2>Ran</h2>")</script>`, "h1"},
		{"invoice.pdf", invoice, `canvas[aria-label="Page 1"]`},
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
}
