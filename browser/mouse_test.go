package browser

import (
	"testing"

	"thole/internal/api"
)

// reportsClicks makes a page say in its title whether a click reached the element with the id "it".
const reportsClicks = `<script>onclick = (e) => { if (e.target.closest("a, area")) e.preventDefault(); if (e.target.closest("#it")) top.document.title = "hit" }</script>`

func TestOddBoxesAreClicked(t *testing.T) {
	const (
		it    = `id="it" role="button" aria-label="It"`
		far   = `<p style="height:3000px"></p>`
		pixel = `data:image/gif;base64,R0lGODlhAQABAAAAACH5BAEKAAEALAAAAAABAAEAAAICTAEAOw==`
	)
	a := newAgent(t)
	a.serve("/framed", reportsClicks+`<button `+it+` style="margin:60px 0 0 200px;width:20px;height:14px"></button>`)
	for name, html := range map[string]string{
		"contents with text":   far + `<a ` + it + ` style="display:contents">Text</a>` + far,
		"contents with a box":  `<div style="height:99px;overflow:auto">` + far + `<div ` + it + ` style="display:contents"><p>Text</p></div></div>`,
		"overflowing child":    far + `<div ` + it + ` style="width:0;height:0">Text</div>`,
		"floated child":        `<a ` + it + `><b style="float:right">Text</b></a>`,
		"absolute child":       `<div ` + it + `><b style="position:absolute;top:2500px;left:1900px">Text</b></div>`,
		"pseudo-element":       `<style>#it::after{content:"";position:absolute;left:300px;top:90px;width:9px;height:9px}</style><i ` + it + ` style="position:relative"></i>`,
		"stretched link":       `<style>#it::after{content:"";position:absolute;inset:0}</style>` + far + `<div style="position:relative;height:80px"><a ` + it + `></a></div>`,
		"wrapped inline":       `<p style="width:200px;line-height:60px"><span style="margin-left:150px"></span><a ` + it + `>one two</a></p>`,
		"rotated":              `<div ` + it + ` style="margin:200px;width:300px;height:4px;rotate:-40deg"></div>`,
		"moved far":            `<div ` + it + ` style="transform:translate(2000px,2000px) scale(.3);width:40px">Text</div>`,
		"clipped to a corner":  `<div ` + it + ` style="width:200px;height:200px;clip-path:polygon(80% 0,100% 0,100% 20%)"></div>`,
		"round under a square": `<div ` + it + ` style="width:200px;height:200px;border-radius:50%"></div><p style="position:absolute;margin:0;left:8px;top:8px;width:175px;height:200px">`,
		"line":                 `<svg><line ` + it + ` x1="9" x2="200" y1="50" y2="50" stroke="red" stroke-width="2"/></svg>`,
		"curve":                `<svg width="600" height="600"><g ` + it + `><path d="M9 590Q0 0 590 9" fill="none" stroke="red"/></g></svg>`,
		"image map":            far + `<img src="` + pixel + `" width="300" height="300" usemap="#m"><map name="m"><area id="it" alt="It" href="/x" shape="circle" coords="250,40,6"></map>`,
		"input off the page":   far + `<input id="it" type="checkbox" style="position:absolute;top:-9999px"><label for="it">It</label>`,
		"input without size":   `<label><input id="it" type="radio" style="appearance:none;width:0;height:0;margin:0">It</label>`,
		"input under its face": `<div onclick="event.target === it || it.click()" style="position:relative;width:30px"><input id="it" type="checkbox" aria-label="It" style="opacity:0"><b style="position:absolute;inset:0"></b></div>`,
		"deaf but for a child": `<div ` + it + ` style="pointer-events:none;height:300px"><b style="pointer-events:auto;margin-left:77px">x</b></div>`,
		"sticky header":        `<div style="position:sticky;top:0;height:500px"></div>` + far + `<p ` + it + `>Text</p>` + far,
		"fixed footer":         far + `<p ` + it + `>Text</p>` + far + `<div style="position:fixed;inset:200px 0 0"></div>`,
		"zoom":                 `<div style="zoom:2.5">` + far + `<b ` + it + `>x</b></div>`,
		"larger than the view": far + `<div ` + it + ` style="width:5000px;height:5000px"></div>`,
		"nested scrollers":     far + `<div style="height:200px;overflow:auto">` + far + `<div style="width:200px;overflow:auto"><b ` + it + ` style="margin-left:900px">x</b></div></div>`,
		"scaled frame":         far + `<iframe src="/framed" style="transform:scale(.5,1.5);border:9px solid"></iframe>`,
		"rotated frame":        `<div style="rotate:120deg;margin:200px;width:300px"><iframe src="/framed" style="padding:20px"></iframe></div>`,
		"zoomed frame":         `<iframe src="/framed" style="zoom:1.7"></iframe>`,
		"skipped content":      far + `<div style="content-visibility:auto;contain-intrinsic-size:9px">` + far + `<b ` + it + `>x</b></div>` + far,
		"sliding in":           `<style>@keyframes in{from{translate:-900px}}</style><b ` + it + ` style="display:block;width:40px;animation:in .3s">x</b>`,
		"always moving":        `<style>@keyframes sway{to{translate:9px}}</style><p ` + it + ` style="animation:sway 1s infinite alternate">x</p>`,
	} {
		t.Run(name, func(t *testing.T) {
			a := *a
			a.T = t
			a.click(a.open(reportsClicks + html).ref("It")).has(`page "hit"`)
		})
	}
}

func TestOddBoxesThatAreCoveredAreRefused(t *testing.T) {
	a := newAgent(t)
	page := a.open(`<style>#pseudo::after{content:"x";position:absolute}</style><a href="#" style="display:contents">Contents</a>
<a href="#" id="pseudo" aria-label="Pseudo"></a><svg><line role="button" aria-label="Line" x2="99" y1="5" y2="5" stroke="red"/></svg>
<label><input type="checkbox" style="opacity:0">Label</label><span><input type="checkbox" aria-label="Bare" style="opacity:0"></span>
<div id="veil" style="position:fixed;inset:0"></div>`)
	for _, name := range []string{"Contents", "Pseudo", "Line", "Label", "Bare"} {
		refused(a, a.b.Click, api.ClickParams{Ref: page.ref(name)}).has("covered by div#veil")
	}
}

func TestTheMouseIsAimedInsideAnElement(t *testing.T) {
	a := newAgent(t)
	page := a.open(`<p style="height:900px"></p><canvas aria-label="Map" width="3000" height="2000" style="display:block" onmousemove="move.textContent = 'at ' + [event.offsetX, event.offsetY]"
onmousedown="press.textContent = 'from ' + [event.offsetX, event.offsetY]" onmouseup="press.append(' to ' + [event.offsetX, event.offsetY])"></canvas><p id="move"></p><p id="press"></p>`)
	canvas, at := page.ref("Map"), func(x, y float64) api.Offset { return api.Offset{X: &x, Y: &y} }
	do(a, a.b.Click, api.ClickParams{Ref: canvas, Offset: at(0, 0)}).has("from 0,0 to 0,0")
	do(a, a.b.Click, api.ClickParams{Ref: canvas, Offset: at(2900, 1900)}).has("from 2900,1900 to")
	do(a, a.b.Hover, api.HoverParams{Ref: canvas, Offset: api.Offset{X: new(40.0)}}).has("at 40,1000")
	do(a, a.b.Drag, api.DragParams{From: canvas, To: canvas, Offset: at(10, 20), ToX: new(300.0), ToY: new(1500.0)}).has("from 10,20 to 300,1500").lacks("no effect")
	refused(a, a.b.Click, api.ClickParams{Ref: canvas, Offset: at(3001, 5)}).has("outside", "3000x2000")
}

func TestScrollingContainersHaveRefs(t *testing.T) {
	a := newAgent(t)
	page := a.open(`<ul style="height:100px;overflow:auto"><li style="height:400px">Long</ul><div style="overflow:auto">Short</div>
<nav aria-label="Wide" style="width:100px;overflow:auto"><p style="width:500px">x</nav>`).has("scrollable [e1]\n", `"Wide" [e2] scrollable`).lacks("[e3]")
	do(a, a.b.Scroll, api.ScrollParams{Ref: "e1", DY: 900}).has("The view spans 300-400 of e1's 400 px").lacks("Nothing scrolled")
	do(a, a.b.Scroll, api.ScrollParams{Ref: "e1", DY: 50}).has("Nothing scrolled. The view spans 300-400")
	do(a, a.b.Scroll, api.ScrollParams{Ref: page.ref("Wide"), DX: 50}).has("50-150 of e2's 500 px")
	do(a, a.b.Scroll, api.ScrollParams{}).has("Nothing scrolled. The view spans 0-720 of the page's")
}

func TestAnActionWithoutItsEffectSaysSo(t *testing.T) {
	a := newAgent(t)
	page := a.open(`<input type="checkbox" aria-label="Stuck" onclick="out.textContent = 'Not allowed'; return false"><input type="radio" aria-label="Chosen" checked>
<b role="switch" aria-checked="false" onclick="setTimeout(() => this.ariaChecked = true, 50)">Late</b><b role="switch" aria-checked="true">Dead</b>
<select aria-label="Size" onchange="this.value = 'S'"><option>S<option>M</select><p draggable="true">Parcel</p><button>Wall</button>
<button onmouseenter="veil.hidden = false">Shy</button><p id="out"></p><div id="veil" hidden style="position:fixed;inset:0"></div>`)
	refused(a, a.b.Click, api.ClickParams{Ref: page.ref("Stuck")}).has("is still unchecked", `+ "Not allowed"`)
	refused(a, a.b.Click, api.ClickParams{Ref: page.ref("Dead")}).has("is still checked")
	a.click(page.ref("Chosen"))
	a.click(page.ref("Late")).has("checked")
	refused(a, a.b.Select, api.SelectParams{Ref: page.ref("Size"), Values: []string{"M"}}).has(`to "S" after the choice`)
	refused(a, a.b.Drag, api.DragParams{From: page.ref("Parcel"), To: page.ref("Wall")}).has("did not accept the drop")
	do(a, a.b.Drag, api.DragParams{From: page.ref("Wall"), To: page.ref("Parcel")}).has("The drag had no effect")
	refused(a, a.b.Click, api.ClickParams{Ref: page.ref("Shy")}).has("landed on div#veil")
}

func TestAMenuItemThatKeepsItsStateSaysSo(t *testing.T) {
	a := newAgent(t)
	page := a.open(`<div role="menu" id="view"><p role="menuitemcheckbox" aria-checked="false">Dead</p>
<p role="menuitemcheckbox" aria-checked="false" onclick="this.ariaChecked = true">Ruler</p>
<input type="checkbox" role="menuitemcheckbox" aria-label="Unseen" style="opacity:0" onclick="return false">
<p role="menuitemradio" aria-checked="true">Small</p><p role="menuitemradio" aria-checked="false">Large</p>
<p role="menuitemcheckbox" aria-checked="false" onclick="view.hidden = true">Closing</p></div>`)
	refused(a, a.b.Click, api.ClickParams{Ref: page.ref("Dead")}).has("is still unchecked")
	refused(a, a.b.Click, api.ClickParams{Ref: page.ref("Large")}).has("is still unchecked")
	refused(a, a.b.Click, api.ClickParams{Ref: page.ref("Unseen")}).has("is still unchecked")
	a.click(page.ref("Ruler")).has("checked")
	a.click(page.ref("Small"))
	a.click(page.ref("Closing"))
}

func TestAClickThatIsLostAfterThePressSaysSo(t *testing.T) {
	a := newAgent(t)
	leaving := func(onblur string) api.ClickParams {
		page := a.open(`<input id="field" onblur="` + onblur + `"><p id="hint" hidden style="height:80px">Required</p>
<p id="row"><button id="save" onclick="document.title = 'saved'">Save</button></p><script>field.focus()</script>`)
		return api.ClickParams{Ref: page.ref("Save")}
	}
	save := leaving("hint.hidden = false")
	refused(a, a.b.Click, save).has("got no click, since it moved", "Required").lacks("saved")
	do(a, a.b.Click, save).has("saved")
	refused(a, a.b.Click, leaving("save.disabled = true")).has("became disabled").lacks("saved")
	do(a, a.b.Click, leaving("row.innerHTML = row.innerHTML")).has("may have had no effect").lacks("saved")
	do(a, a.b.Click, leaving("row.style.marginLeft = '2px'")).has("saved").lacks("no effect")

	page := a.open(`<b role="button" aria-label="Wrapped"><button disabled aria-hidden="true">x</button></b>
<button onmousedown="this.style.marginLeft = '300px'; return false">Eager</button>
<p onchange="innerHTML = innerHTML"><select aria-label="Size"><option>S<option>M</select>`)
	refused(a, a.b.Click, api.ClickParams{Ref: page.ref("Wrapped")}).has("is disabled")
	a.click(page.ref("Eager"))
	refused(a, a.b.Select, api.SelectParams{Ref: page.ref("Size"), Values: []string{"M"}}).has(`to "S" after the choice`)
}
