package browser

import (
	"bytes"
	"context"
	"image/jpeg"
	"io"
	"net/http"
	"os"
	"strings"
	"testing"

	"thole/internal/api"
)

func TestClickLandsOrSaysWhyNot(t *testing.T) {
	a := newAgent(t)
	page := a.open(`<style>html{scroll-behavior:smooth}</style><div style="position:sticky;top:0;height:250px;background:red;z-index:1"></div>
<div style="position:relative"><button>Covered</button><div id="veil" style="position:absolute;inset:0">Cookies</div></div>
<fieldset disabled><button>Off</button></fieldset><button aria-disabled="true">Greyed</button><button style="pointer-events:none">Deaf</button>
<label><input type="checkbox" style="position:absolute;clip:rect(0,0,0,0)">Styled</label>
<p style="height:3000px"></p><button onclick="this.textContent='trusted '+event.isTrusted" ondblclick="this.textContent='twice'"
oncontextmenu="this.textContent='menu';return false">Below</button><p style="height:3000px"></p>`)
	below := page.ref("Below")
	a.click(below).has(`"trusted true"`)
	do(a, a.b.Click, api.ClickParams{Ref: below, Double: true}).has(`"twice"`)
	do(a, a.b.Click, api.ClickParams{Ref: below, Button: "right"}).has(`"menu"`)
	a.click(page.ref("Styled")).has("checked")
	for name, cause := range map[string]string{"Covered": `covered by div#veil "Cookies"`, "Off": "is disabled", "Greyed": "is disabled", "Deaf": "pointer-events"} {
		refused(a, a.b.Click, api.ClickParams{Ref: page.ref(name)}).has(cause)
	}
	refused(a, a.b.Click, api.ClickParams{Ref: below, Button: "fourth"}).has("left, right or middle")
}

func TestTypingReplaces(t *testing.T) {
	a := newAgent(t)
	page := a.open(`<form onsubmit="out.textContent='sent '+new URLSearchParams(new FormData(this));return false">
<input aria-label="Name" name="n" value="old" onkeyup="keys.textContent='key '+event.key"><input aria-label="Day" name="d" type="date">
<select aria-label="Size" name="s"><option>S<option value="m">Medium</select><input aria-label="Count" name="c" type="number" value="7">
<input aria-label="Fixed" readonly><button>Go</button></form><textarea aria-label="Notes">old</textarea>
<div contenteditable aria-label="Rich"><p>old <b>text</b></p></div><p id="out"></p><p id="keys"></p>`)
	typed := func(name, text string) reply {
		return do(a, a.b.Type, api.TypeParams{Ref: page.ref(name), Text: &text})
	}
	typed("Name", "né 😀 x").has(`value="né 😀 x"`, `"key x"`)
	typed("Name", "").lacks("value=")
	typed("Notes", "a\nb\n").has(`value="a\nb\n"`)
	typed("Rich", "new words").has(`value="new words"`)
	typed("Count", "-1.5").has(`value="-1.5"`)
	do(a, a.b.Type, api.TypeParams{Submit: true, Text: new(""), Fields: []api.FieldText{
		{Ref: page.ref("Day"), Text: "2030-12-31"}, {Ref: page.ref("Size"), Text: "Medium"}, {Ref: page.ref("Count"), Text: "12"}, {Ref: page.ref("Name"), Text: "Z"},
	}}).has("sent n=Z&d=2030-12-31&s=m&c=12")
	for name, cause := range map[string]string{"Day": "does not take", "Fixed": "read-only", "Go": "takes no text", "Count": "only a number", "Size": `it has "S","Medium"`} {
		refused(a, a.b.Type, api.TypeParams{Ref: page.ref(name), Text: new("soon")}).has(cause)
	}
	refused(a, a.b.Type, api.TypeParams{Ref: page.ref("Name")}).has("ref and text")
	a.snapshot().has(`value="2030-12-31"`, `value="Z"`)
}

func TestACodeIsTypedAcrossItsBoxes(t *testing.T) {
	a := newAgent(t)
	page := a.open(`<form oninput="event.target.nextElementSibling?.focus(); document.title = [...this].map((box) => box.value).join('-')">` +
		strings.Repeat(`<input aria-label="Digit" maxlength="1">`, 4) + `</form>`)
	do(a, a.b.Type, api.TypeParams{Ref: page.ref("Digit"), Text: new("2468")}).has(`page "2-4-6-8"`)
}

func TestKeysSelectHoverAndResize(t *testing.T) {
	a := newAgent(t)
	page := a.open(`<style>#tip{display:none} a:hover+#tip{display:block} @media(min-width:500px){#small{display:none}}</style>
<input aria-label="First" value="abc"><button>Second</button><select multiple aria-label="Tags" onchange="out.textContent='changed'"><option>a<option>b<option>c</select>
<a href="#">Info</a><p id="tip">Tip</p><p id="small">Narrow</p><p id="out"></p>`)
	press := func(key string) reply { return do(a, a.b.Press, api.PressParams{Key: key}) }
	press("Tab").has(`focus textbox "First"`)
	press("End")
	press("+").has(`value="abc+"`)
	press("Shift+ArrowLeft")
	press("backspace").has(`value="abc"`)
	refused(a, a.b.Press, api.PressParams{Key: "Hyper+x"}).has("is not a key")
	refused(a, a.b.Press, api.PressParams{Key: "Control+V"}).has("clipboard")
	do(a, a.b.Select, api.SelectParams{Ref: page.ref("Tags"), Values: []string{"a", "c"}}).has(`value="a, c"`, `"changed"`)
	refused(a, a.b.Select, api.SelectParams{Ref: page.ref("Second"), Values: []string{"a"}}).has("not a select")
	do(a, a.b.Hover, api.HoverParams{Ref: page.ref("Info")}).has(`+ "Tip"`)
	do(a, a.b.Resize, api.ViewportParams{Width: 400, Height: 600}).has(`+ "Narrow"`)
	refused(a, a.b.Resize, api.ViewportParams{Width: 1 << 20, Height: 600}).has("from 100 to 4000")
}

func TestScrollAndDrag(t *testing.T) {
	a := newAgent(t)
	page := a.open(`<div draggable="true" ondragstart="event.dataTransfer.setData('text','parcel')">Native</div>
<button ondragover="return false" ondrop="this.textContent='got '+event.dataTransfer.getData('text');return false">Bin</button>
<button onmousedown="window.held=1" style="margin:40px">Handle</button><button onmouseup="if(window.held)this.textContent='dropped'">Slot</button>
<div role="log" aria-label="Box" style="height:99px;overflow:auto" onscroll="out.textContent='box at '+this.scrollTop"><p style="height:900px">x</p></div>
<p id="out"></p><p style="height:5000px"></p>`)
	do(a, a.b.Drag, api.DragParams{From: page.ref("Native"), To: page.ref("Bin")}).has(`"got parcel"`)
	do(a, a.b.Drag, api.DragParams{From: page.ref("Handle"), To: page.ref("Slot")}).has(`"dropped"`)
	do(a, a.b.Scroll, api.ScrollParams{Ref: page.ref("Box"), DY: 200}).has("box at 200")
	do(a, a.b.Scroll, api.ScrollParams{DY: 1000}).has("The view spans 1000-1720")
}

func TestDialogsFreezeNothing(t *testing.T) {
	a := newAgent(t)
	release := make(chan struct{})
	a.mux.HandleFunc("/later", func(_ http.ResponseWriter, r *http.Request) {
		select {
		case <-release:
		case <-r.Context().Done():
		}
	})
	page := a.open(`<button onclick="out.textContent='name '+prompt('Who?','nobody')">Ask</button>
<button onclick="new EventSource('/later').onerror=function(){this.close();out.textContent='sure '+confirm('Delete?')}">Later</button>
<button onclick="onbeforeunload=e=>e.preventDefault()">Edit</button><p id="out"></p>`)
	a.click(page.ref("Ask")).has(`prompt dialog "Who?"`, "browser_dialog")
	do(a, a.b.Dialog, api.DialogParams{Accept: true, Text: new("Ada")}).has(`"name Ada"`)

	a.click(page.ref("Later")).lacks("dialog")
	close(release)
	a.await("the dialog", func(p *profile) bool { return p.front.dialog != nil })
	a.snapshot().has(`confirm dialog "Delete?"`)
	do(a, a.b.Console, api.ConsoleParams{}).has("A dialog is open")
	refused(a, a.b.Click, api.ClickParams{Ref: page.ref("Ask")}).has("nothing was done", `"Delete?"`)
	do(a, a.b.Dialog, api.DialogParams{}).has(`"sure false"`)
	refused(a, a.b.Dialog, api.DialogParams{}).has("no dialog is open")

	a.click(page.ref("Edit"))
	a.open("<h1>Next</h1>").has("beforeunload dialog")
	do(a, a.b.Dialog, api.DialogParams{Accept: true}).has(`heading "Next"`)
}

func TestActionsSettle(t *testing.T) {
	a := newAgent(t)
	a.mux.HandleFunc("/empty", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusNoContent) })
	a.mux.HandleFunc("/data", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Cache-Control", "no-store")
		_, _ = io.WriteString(w, "answer")
	})
	a.mux.HandleFunc("/never", func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	a.serve("/next", "<h1>Next</h1>")
	page := a.open(`<button onclick="fetch('/empty').then(()=>this.append('!'))">Empty</button><button onclick="fetch('/data').then(()=>this.append('!'))">Unread</button>
<button onclick="fetch('/data').then(()=>fetch('/data?2')).then(r=>r.text()).then(t=>this.append(' '+t))">Chain</button>
<button onclick="fetch('/never?token=abc')">Hang</button><a href="/next">Leave</a><button onclick="busy()">Busy</button><p id="n"></p>
<script>function busy() { (function draw() { n.dataset.n = Math.random(); requestAnimationFrame(draw) })(); (function poll() { fetch('/empty?poll').then(poll) })() }</script>`)
	a.click(page.ref("Empty")).has(`"Empty!"`).lacks("Still")
	a.click(page.ref("Unread")).has(`"Unread!"`).lacks("Still")
	a.click(page.ref("Chain")).has(`"Chain answer"`)
	a.click(page.ref("Hang")).has("Still waiting for GET /never?token=***")
	a.click(page.ref("Busy"))
	a.click(page.ref("Unread")).has(`"Unread!!"`).lacks("/never")
	a.click(page.ref("Leave")).has(`heading "Next"`)
	do(a, a.b.Back, api.Target{}).has(`button "Empty"`)
	refused(a, a.b.Back, api.Target{}).has("no page there")
	do(a, a.b.Forward, api.Target{}).has(`heading "Next"`)
}

func TestWaitFor(t *testing.T) {
	a := newAgent(t)
	page := a.open(`<p id="p">Loading</p><button onclick="setTimeout(()=>{p.innerHTML='All &quot;<a class=ok href=#>done</a>&quot;';history.pushState(0,'','/end')},400)">Go</button>`)
	a.click(page.ref("Go"))
	do(a, a.b.WaitFor, api.WaitForParams{Text: `All "done"`, TextGone: "Loading", Selector: "a.ok", URL: "/end", TimeoutSeconds: api.MaxWaitSeconds}).has("The wait is over")
	for cause, p := range map[string]api.WaitForParams{
		`does not show "never"`: {Text: "never"}, `still shows "done"`: {TextGone: "done"}, "nothing visible": {Selector: "head"},
		"address does not hold": {URL: "/other"}, "not a CSS selector": {Selector: `"); document.title = ("ran`}, "give text": {},
	} {
		p.TimeoutSeconds = 0.01
		refused(a, a.b.WaitFor, p).has(cause)
	}
	a.snapshot().has(`page "" `)
}

func TestEvaluate(t *testing.T) {
	a := newAgent(t)
	a.open(`<meta http-equiv="Content-Security-Policy" content="script-src 'unsafe-inline'"><p>Hi</p><script>var state = {n: 1}; state.self = state</script>`)
	for script, want := range map[string]string{
		"1 + 1": "2", "state": `{"n":1,"self":"[circular]"}`, "Promise.resolve('x')": `"x"`, "{a: [1n, new Set([2])]}": `{"a":["1",[2]]}`,
		"() => document.querySelector('p')": `"<p>Hi</p>"`, "const a = await 4; a * 2": "8", "void 0": "undefined", "null": "null", "true": "true",
	} {
		a.eval(script).has("\n" + want + "\n")
	}
	a.eval("'x'.repeat(1e6)").has("The result is cut")
	refused(a, a.b.Evaluate, api.EvaluateParams{Script: "nope()"}).has("ReferenceError: nope is not defined")
	refused(a, a.b.Evaluate, api.EvaluateParams{Script: "Promise.reject(new Error('no'))"}).has("Error: no")
}

func TestEndlessScriptsAreStopped(t *testing.T) {
	a := newAgent(t)
	page := a.open(`<button onclick="for(;;);">Spin</button>`)
	other := a.colleague()
	other.open("<h1>Other</h1>")
	done := make(chan error)
	go func() {
		_, err := a.b.Evaluate(t.Context(), other.call, api.EvaluateParams{Script: "for(;;);"})
		done <- err
	}()
	a.click(page.ref("Spin")).has("was stopped")
	if err := <-done; err == nil {
		t.Error("the endless script had a result")
	}
	a.eval("6 * 7").has("42")
	other.snapshot().has(`heading "Other"`)
}

func TestNavigatingAwayFromAnEndlessScript(t *testing.T) {
	a := newAgent(t)
	a.open("")
	a.eval(`setTimeout(() => { console.error("spinning"); for (;;); }, 500)`)
	a.await("the script", func(p *profile) bool { return len(p.front.console) > 0 })
	a.open("<h1>Fresh</h1>").has(`heading "Fresh"`)
}

func TestPageThatNeverFinishesLoading(t *testing.T) {
	a := newAgent(t)
	a.mux.HandleFunc("/never", func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	a.mux.HandleFunc("/empty", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusNoContent) })
	page := a.open(`<img src="/never"><button onclick="history.pushState(0, '', '/pushed')">Push</button><a href="/empty">Empty</a>`)
	a.click(page.ref("Push")).has("/pushed").lacks("loading")
	a.click(page.ref("Empty")).has("Nothing has changed").lacks("loading")
}

func TestScreenshots(t *testing.T) {
	t.Parallel()
	opts := options(t.TempDir())
	var sharedFile string
	opts.Share = func(_ context.Context, _ api.Call, path string) error { sharedFile = path; return nil }
	b := New(opts)
	t.Cleanup(b.Close)
	a := agentOf(t, b)
	page := a.open(`<p style="height:30000px"></p><button style="width:200px;height:100px;background:#f00;color:#f00;border:0">Red</button>`)
	check := func(p api.ScreenshotParams, width, height int, red bool) reply {
		t.Helper()
		got := do(a, b.Screenshot, p)
		image, err := jpeg.Decode(bytes.NewReader(got.Image))
		if err != nil {
			t.Fatal(err)
		}
		_, green, _, _ := image.At(width/2, height/2).RGBA()
		if size := image.Bounds().Size(); size.X != width || size.Y != height || green < 0x4000 != red {
			t.Errorf("%+v: the image is %v, with %#x green in the middle", p, size, green)
		}
		return got
	}
	check(api.ScreenshotParams{}, 1280, 720, false)
	check(api.ScreenshotParams{FullPage: true}, 640, 2000, false).has("capped to the first 1280x4000")
	got := check(api.ScreenshotParams{Ref: page.ref("Red"), Share: true}, 200, 100, true)
	if data, err := os.ReadFile(sharedFile); err != nil || !bytes.Equal(data, got.Image) {
		t.Errorf("the shared file is not the image: %v", err)
	}
}

func TestAClickIsNotLostToAControlInside(t *testing.T) {
	a := newAgent(t)
	page := a.open(`<script>onclick = (e) => { e.preventDefault(); document.title = "hit " + e.target.closest("[id]").id }</script>
<ul role="tree"><li role="treeitem" id="folder" aria-label="Folder">src<ul role="group" style="padding:0">` +
		strings.Repeat(`<li role="treeitem" id="file">file`, 90) + `</ul></ul>
<table><tr id="row" aria-selected="false"><td>Ada<td><button id="delete">Delete</button><td>Ada</table>
<ul role="menu"><li role="menuitem" id="item" style="padding:20px"><a id="link" href="/next" style="display:block">Next</a></ul>
<div role="tabpanel" tabindex="0"><div id="card" style="cursor:pointer"><b>Card</b> <i id="close" onclick="">Close</i></div></div>`)
	a.click(page.ref("Folder")).has("hit folder")
	a.click(page.match(`row \[(e\d+)\]`)).has("hit row")
	a.click(page.ref("Next")).has("hit link")
	a.click(page.ref("Close")).has("hit close")
	a.click(page.lacks(`clickable "Card" `).ref("Card Close")).has("hit card")
}
