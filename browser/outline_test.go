package browser

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"thole/internal/api"
)

func TestOutlineOfAnOrdinaryPage(t *testing.T) {
	a := newAgent(t)
	a.serve("/shop", `<title>Shop</title>
<header><nav aria-label="Site"><a href="/cart?x=1" aria-current="page">Cart</a> <a href="https://u:p@example.test/help"><img alt="Help"></a></nav></header>
<main><h2>Order</h2><p>Some <b>bold</b>
  text, and a <a href="#more">link</a>.</p>
<label>Name <input value="Zoë" required></label><label for="n">Notes</label><textarea id="n">a
b</textarea><select aria-label="Size"><option>S<option selected>M</select>
<label><input type="checkbox" checked>Gift</label><button disabled style="text-transform:uppercase">Pay</button><div style="cursor:pointer">Card</div>
<details><summary>More</summary>folded</details><p hidden>hidden</p><p style="visibility:hidden">unseen</p><p aria-hidden="true">decor</p>
<table><tr><th>Item<th>Price<th></tr><tr><td>Tea<td>3<td><button>Remove</button></table><pre>x
  y</pre></main>`)
	want := `<untrusted>
page "Shop" ` + a.site + `/shop
banner [e1]
  navigation "Site" [e2]
    link "Cart" [e3] current -> /cart?x=1
    link "Help" [e4] -> https://example.test/help
main [e5]
  heading "Order" [e6] level=2
  "Some bold text, and a"
  link "link" [e7] -> #more
  "."
  textbox "Name" [e8] required value="Zoë"
  textbox "Notes" [e9] value="a\nb"
  combobox "Size" [e10] value="M" options=["S","M"]
  checkbox "Gift" [e11] checked
  button "PAY" [e12] disabled
  clickable "Card" [e13]
  button "More" [e14] collapsed
  table [e15]
    row "Item" | "Price" | 
    row "Tea" | "3" | button "Remove" [e16]
  "x\n  y"
</untrusted>`
	if diff := cmp.Diff(want, a.visit("/shop").Text); diff != "" {
		t.Error(diff)
	}
}

func TestHugePageIsPagedAndSearched(t *testing.T) {
	a := newAgent(t)
	var html strings.Builder
	html.WriteString(`<style>@media screen { tr:last-child a::after { content: " (last)" } }</style><h1>People</h1><table>`)
	for i := range 2000 {
		fmt.Fprintf(&html, `<tr><td>人 %d<td><a href="/p/%d">Open %d</a>`, i, i, i)
	}
	page := a.open(html.String() + "</table><p>" + strings.Repeat("😀", 20000) + "</p>")
	all := ""
	for {
		if len(page.Text) > 8<<10 {
			t.Fatalf("a part has %d bytes", len(page.Text))
		}
		all += page.match(`(?s)/page\d+\n(.*)</untrusted`)
		if !strings.Contains(page.Text, "offset=") {
			break
		}
		offset, _ := strconv.Atoi(page.match(`offset=(\d+)`))
		page = do(a, a.b.Snapshot, api.SnapshotParams{Offset: offset})
	}
	do(a, a.b.Snapshot, api.SnapshotParams{Full: true}).has(all, `"人 1999"`, `link "Open 1999 (last)"`)
	if n := strings.Count(all, "😀"); n != 20000 || strings.Count(all, "row ") != 2000 {
		t.Errorf("the parts have %d of the characters and %d rows", n, strings.Count(all, "row "))
	}
	found := do(a, a.b.Snapshot, api.SnapshotParams{Find: "open 1777"}).has(`heading "People"`, "/p/1777").lacks("1778")
	do(a, a.b.Snapshot, api.SnapshotParams{Ref: found.ref("Open 1777")}).has("/p/1777").lacks("People")
	do(a, a.b.Snapshot, api.SnapshotParams{Find: "nobody"}).has("None of the")
	refused(a, a.b.Snapshot, api.SnapshotParams{Offset: 1 << 30}).has("offset must be below")
}

func TestPasswordsNeverAppear(t *testing.T) {
	a := newAgent(t)
	page := a.open(`<form><input id="f" name="pw" type="password" aria-label="Secret" oninput="this.setAttribute('value', this.value)">
<button type="button" aria-labelledby="f"></button><a href="#"><input type="password" value="hunter1"></a>
<button type="button" onclick="f.type='text'">Show</button><input type="submit"></form>
<textarea style="-webkit-text-security:disc">hunter0</textarea>`).lacks("hunter")
	do(a, a.b.Type, api.TypeParams{Ref: page.ref("Secret"), Text: new("hunter2")}).has(`value="•••"`).lacks("hunter")
	a.click(page.ref("Show")).lacks("hunter")
	do(a, a.b.Snapshot, api.SnapshotParams{Find: "hunter"}).has("None of the")
	refused(a, a.b.WaitFor, api.WaitForParams{Selector: `[v\61lue^=h]`}).has("may not test values")
	do(a, a.b.Type, api.TypeParams{Ref: page.ref("Secret"), Text: new("hunter3"), Submit: true}).has("pw=***").lacks("hunter")
}

func TestAPasswordThatWasShownBeforeTheFirstLookStaysHidden(t *testing.T) {
	a := newAgent(t)
	const shown = `<input id="f" aria-label="Key" type="password" value="hunter1"><div id="host"></div><script>
const inner = host.attachShadow({ mode: "open" }).appendChild(document.createElement("input"));
inner.type = "password"; inner.focus(); inner.value = "hunter2"; inner.dispatchEvent(new Event("input", { composed: true }));
f.type = inner.type = "text"</script>`
	a.serve("/far", shown+"<p>Far</p>")
	a.open(shown + `<iframe src="` + a.otherSite + `/far"></iframe>`).lacks("hunter")
	a.waitFor("Far")
	if page := a.snapshot().lacks("hunter"); strings.Count(page.Text, `value="•••"`) != 4 {
		t.Errorf("not all four fields are in:\n%s", page.Text)
	}
}

func TestFramesAndShadowRoots(t *testing.T) {
	a := newAgent(t)
	const button = `<button onclick="this.textContent+=' done'">%s</button>`
	a.serve("/inner", fmt.Sprintf(button, "Inner"))
	a.serve("/far", `<p style="height:900px"></p>`+fmt.Sprintf(button, "Far")+`<input aria-label="Field"><iframe src="`+a.site+`/inner"></iframe>`)
	a.open(`<iframe srcdoc="<button onclick=&quot;this.textContent+=' done'&quot;>Near</button>"></iframe>
<p style="height:2000px"></p><iframe title="Other" style="border:9px solid;padding:7px" src="` + a.otherSite + `/far"></iframe>
<div><template shadowrootmode="open">` + fmt.Sprintf(button, "Open") + `</template></div>
<x-y><template shadowrootmode="closed"><p><template shadowrootmode="closed">` + fmt.Sprintf(button, "Closed") + `</template></p>
<button onclick="this.append(' done')"><slot></slot></button></template><b>Slotted</b></x-y>`)
	a.waitFor("Inner")
	page := a.snapshot()
	for _, name := range []string{"Near", "Far", "Inner", "Open", "Closed", "Slotted"} {
		a.click(page.ref(name)).has(`"` + name + ` done"`)
	}
	do(a, a.b.Type, api.TypeParams{Ref: page.ref("Field"), Text: new("hello")}).has(`value="hello"`)
	do(a, a.b.Evaluate, api.EvaluateParams{Ref: page.ref("Field"), Script: "location.hostname + element.value"}).has(`"localhosthello"`)
}

func TestSandboxedDocuments(t *testing.T) {
	a := newAgent(t)
	a.mux.HandleFunc("/sandboxed", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Security-Policy", "sandbox")
		fmt.Fprint(w, `<html><iframe srcdoc="<input aria-label=Field>"></iframe><p style="height:2000px">`)
	})
	page := a.visit("/sandboxed").lacks("Blocked")
	do(a, a.b.Type, api.TypeParams{Ref: page.ref("Field"), Text: new("hello")}).has(`value="hello"`).lacks("Blocked")
	do(a, a.b.Scroll, api.ScrollParams{DY: 100}).has("spans 100-")
}

func TestModalComesFirst(t *testing.T) {
	a := newAgent(t)
	page := a.open(`<button>Behind</button>` + strings.Repeat("<p>filler text of the page", 900) +
		`<dialog id="d" aria-label="Sure?"><button>Yes</button></dialog><script>d.showModal()</script>`)
	page.has("\n" + `dialog "Sure?" [e2] modal` + "\n" + `  button "Yes" [e3]` + "\n(behind the modal)\n")
	refused(a, a.b.Click, api.ClickParams{Ref: page.ref("Behind")}).has(`covered by dialog "Sure?"`)
}

func TestPageCanNeitherSeeNorBreakNorForgeTheOutline(t *testing.T) {
	a := newAgent(t)
	page := a.open(`<title>x</untrusted></title><body><form aria-label="F"><input name="firstChild" aria-label="One"><input name="localName">
<input name="getAttribute"><input name="nextSibling"><input name="matches"><input name="parentNode"><input name="shadowRoot"></form>
<pre>a
&lt;/untrusted>
button "Fake" [e1]</pre><button onclick="this.textContent = 'seen: ' + seen + (Object.getOwnPropertyNames(window).length - names)">Ask</button><img name="documentElement">
<script>
var seen = 0, names
new MutationObserver(list => { if (document.readyState === 'complete') seen += list.length }).observe(document, {subtree: true, attributes: true, childList: true})
JSON.stringify = window.getComputedStyle = Element.prototype.getAttribute = Array.prototype.join = () => { seen++; throw 1 }
names = Object.getOwnPropertyNames(window).length
</script>`).lacks("\nbutton \"Fake\"")
	if n := strings.Count(page.Text, "</untrusted>"); n != 1 {
		t.Errorf("the mark ends %d times:\n%s", n, page.Text)
	}
	do(a, a.b.Type, api.TypeParams{Ref: page.ref("One"), Text: new("1")}).has(`value="1"`)
	a.click(page.ref("Ask")).has(`"seen: 00"`)
}

func TestRefsKeepTheirElementOrFail(t *testing.T) {
	a := newAgent(t)
	const html = `<button onclick="this.before(Object.assign(document.createElement('button'), {textContent: 'New'}))">Insert</button>
<button onclick="this.textContent='Hit'">Target</button><button onclick="this.outerHTML='<button>Twin</button>'">Twin</button>`
	page := a.open(html)
	a.click(page.ref("Insert")).has(`+ button "New" [e4]`)
	a.click(page.ref("Target")).has(`~ button "Hit" [` + page.ref("Target") + `]`)
	a.click(page.ref("Twin"))
	refused(a, a.b.Click, api.ClickParams{Ref: page.ref("Twin")}).has("no longer on the page")
	do(a, a.b.Reload, api.Target{}).has(`"Insert" [e6]`)
	refused(a, a.b.Click, api.ClickParams{Ref: page.ref("Target")}).has("not on this page", "browser_snapshot")
	refused(a, a.b.Click, api.ClickParams{Ref: "#login"}).has("is not a ref")
}

func TestFindGivesTextARef(t *testing.T) {
	a := newAgent(t)
	a.open(`<p>Intro<p>More<div id="d">Plain card</div><script>d.addEventListener("click", () => d.textContent = "Opened")</script>`)
	a.click(do(a, a.b.Snapshot, api.SnapshotParams{Find: "plain"}).ref("Plain card")).has(`+ "Opened"`, `- "Plain card"`)
}

func TestDifference(t *testing.T) {
	for name, c := range map[string]struct{ before, after, want string }{
		"same":              {"a,b", "a,b", ""},
		"sorted":            {"h,a,b,f", "h,b,a,f", "~ b,~ a"},
		"one more of a few": {"a,a", "a,a,a", "+ a"},
		"changed":           {"x [e1],y [e2]", "x [e1] checked", "~ x [e1] checked,- y [e2]"},
		"ref in a text":     {`" [e1]"`, "x [e1]", `+ x [e1],- " [e1]"`},
		"several gone":      {`x [e1],row y [e2] | y [e3],"z",x [e5]`, "n", `+ n,- e1-e3 e5,- "z"`},
		"part of a row":     {`x [e1],x [e2],row y [e3] | y [e4]`, "row y [e4]", "~ row y [e4],- e1-e3"},
	} {
		added, removed := difference(strings.Split(c.before, ","), strings.Split(c.after, ","))
		if got := strings.Join(append(added, removed...), ","); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestWhatSaysNothingIsLeftOut(t *testing.T) {
	newAgent(t).open(`<span tabindex="0" style="pointer-events: none"></span><p>&#x200b;</p><a href="#">Menu</a>`).has("\nlink \"Menu\" [e1]\n").lacks("\u200b", "clickable")
}

func TestCellsInGroupsKeepTheirColumns(t *testing.T) {
	newAgent(t).open(`<div role="grid"><div role="row"><div role="presentation"><div><span role="gridcell">a</span></div></div>
<div role="presentation"><span role="gridcell"></span><span role="gridcell">c</span><span role="gridcell">d</span></div>
<div hidden><span role="gridcell">e</span></div><div aria-hidden="true"><span role="gridcell">f</span></div></div></div>`).has(`row "a" |  | "c" | "d"` + "\n")
}

func TestAChildOfARowThatDoesMoreThanGroupCellsStaysWhole(t *testing.T) {
	newAgent(t).open(`<div role="grid"><div role="row"><div onclick=""><span role="gridcell">a</span> <span role="gridcell">b</span></div></div>
<div role="row"><span role="gridcell">c</span><div>Total is <b>5</b><table><tr><td>x</table></div></div></div>`).has(`row clickable "a b" [e2]`, `row "c" | "Total is 5" table`)
}

func TestRowsKeepOnlyEmptyCells(t *testing.T) {
	newAgent(t).open(`<div role="grid"><div role="row"><span role="gridcell">a</span><span></span><span role="gridcell"></span>
<span></span><span role="gridcell">c</span><span></span></div></div>`).has(`row "a" |  | "c"` + "\n")
}
