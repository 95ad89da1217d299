package browser

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"thole/internal/api"
)

// corner makes an element fill the page's top left corner, 200 by 40 pixels.
const corner = ` style="position:fixed;left:0;top:0;width:200px;height:40px;margin:0;border:0;box-sizing:border-box" `

func keys(key string, code int, ctrl bool) []api.PageInput {
	return []api.PageInput{{Type: "keydown", Key: key, KeyCode: code, Ctrl: ctrl}, {Type: "keyup", Key: key, KeyCode: code, Ctrl: ctrl}}
}

// drawn waits until input can reach the page's frames.
func (a *agent) drawn() {
	a.Helper()
	a.frame(func(f api.PageFrame) bool { return f.Image != nil })
}

func (a *agent) asked() api.PageQuestion {
	a.Helper()
	a.frame(func(f api.PageFrame) bool { return f.Question != nil })
	q, err := a.b.Question(a.Context(), a.call, api.Target{})
	if err != nil {
		a.Fatal(err)
	}
	return q
}

func (a *agent) answer(answer api.PageAnswer) error {
	_, err := a.b.Answer(a.Context(), a.call, answer)
	return err
}

func TestPickersOfThePane(t *testing.T) {
	const changed = ` oninput="this.ownerDocument.body.append('got ' + this.value)" `
	const list = `<select` + corner + changed + `aria-label="Size"><option>S<option disabled>M<optgroup label="Big"><option hidden>XS<option>L</select>`
	for name, c := range map[string]struct {
		page                string
		x                   float64
		then                []api.PageInput
		asks, bad, text, is string
	}{
		"select":           {page: list, asks: "option Size [{S  true} {L Big false}]", text: "1", is: "L"},
		"closed shadow":    {page: `<div><template shadowrootmode="closed">` + list + `</template></div>`, asks: "option Size", text: "1", is: "L"},
		"other site":       {page: `<iframe` + corner + `src="OTHER/list"></iframe>`, asks: "option Size", text: "1", is: "L"},
		"date":             {page: `<input type="date" max="2030-01-01"` + corner + changed + `>`, x: 188, asks: "date", bad: "2031-01-01", text: "2029-02-28", is: "2029-02-28"},
		"time":             {page: `<input type="time"` + corner + changed + `>`, x: 188, asks: "time", bad: "25:00", text: "09:30", is: "09:30"},
		"showPicker":       {page: `<button` + corner + `onclick="m.showPicker()"></button><input id="m" type="month"` + changed + `>`, asks: "month", bad: "May", text: "2029-05", is: "2029-05"},
		"colour":           {page: `<input type="color"` + corner + changed + `>`, asks: "color", bad: "red", text: "#FF8800", is: "#ff8800"},
		"datalist's arrow": {page: `<input list="l"` + corner + changed + `><datalist id="l"><option>Oslo</datalist>`, x: 190, asks: "option", text: "0", is: "Oslo"},
		"datalist": {
			page: `<input list="l"` + corner + changed + `><datalist id="l"><option value="Oslo">Norway</datalist>`, then: keys("ArrowDown", 40, false),
			asks: "option  [{Oslo Norway false}]", text: "0", is: "Oslo",
		},
	} {
		t.Run(name, func(t *testing.T) {
			a := newAgent(t)
			user := a.user()
			const echo = `<script>onkeydown = e => e.key != "ArrowDown" && document.body.append("key " + e.key)</script>`
			a.serve("/list", "<body>"+list+echo)
			a.open("<body>" + strings.ReplaceAll(c.page, "OTHER", a.otherSite) + echo)
			user.drawn()
			user.input(append(clickAt(max(c.x, 20), 20), c.then...)...)
			q := user.asked()
			if got := fmt.Sprint(q.Kind, " ", q.Title, " ", q.Options); !strings.HasPrefix(got, c.asks) {
				t.Errorf("the page asks %s", got)
			}
			if c.bad != "" && api.CodeOf(user.answer(api.PageAnswer{ID: q.ID, Text: c.bad})) != api.CodeUsage {
				t.Errorf("%s was not refused", c.bad)
			}
			if err := user.answer(api.PageAnswer{ID: q.ID, Text: c.text}); err != nil {
				t.Fatal(err)
			}
			// Chromium's own pop-up has closed, and the page has not seen the key that closed it.
			a.waitFor("got " + c.is)
			a.eval(`"open: " + !!document.querySelector(":open")`).has("open: false")
			a.snapshot().lacks("key Escape")
		})
	}
}

// These lists are part of the page's picture, so the user chooses in them with the mouse.
func TestSeveralOptionsInThePane(t *testing.T) {
	for _, size := range []string{"1", "3"} {
		t.Run("size "+size, func(t *testing.T) {
			a := newAgent(t)
			user := a.user()
			a.open(`<body><style>option { height: 40px; box-sizing: border-box }</style><select multiple style="position:fixed;left:0;top:0;width:200px" size="` + size +
				`" oninput="document.body.append('got ' + [...this.selectedOptions].map(o => o.text))"><option>S<option>M<option>L</select>`)
			user.drawn()
			if size == "1" {
				user.input(clickAt(20, 10)...)
			}
			for _, y := range []float64{30, 110} {
				click := clickAt(50, y)
				for i := range click {
					click[i].Ctrl, click[i].Meta = runtime.GOOS != "darwin", runtime.GOOS == "darwin"
				}
				user.input(click...)
			}
			a.waitFor("got S,L")
		})
	}
}

func TestOnlyTheUserOpensAFileChooser(t *testing.T) {
	a := newAgent(t)
	user := a.user()
	page := a.open(`<body><button` + corner + `onclick="f.click()">Attach</button><input id="f" type="file" multiple hidden
		oncancel="document.body.append('cancelled')" onchange="Promise.all([...this.files].map(async f => f.name + '=' + await f.text())).then(all => document.body.append(all))">`)
	a.click(page.ref("Attach"))
	a.eval(`f.click()`)
	a.await("the chooser", func(p *profile) bool { return p.front.chooser != nil && !p.front.user.chosen })

	user.input(clickAt(20, 20)...)
	if err := user.answer(api.PageAnswer{ID: user.asked().ID, Cancel: true}); err != nil {
		t.Fatal(err)
	}
	a.waitFor("cancelled")
	user.input(clickAt(20, 20)...)
	q := user.asked()
	files := []api.PageFile{{Path: a.write("../outside.txt", "near")}, {Path: "/on/the/laptop/../far.txt", Sent: true, Data: []byte("far")}}
	if err := user.answer(api.PageAnswer{ID: q.ID, Files: files}); err != nil || q.ID != 2 || q.Kind != api.PageAsksFiles {
		t.Fatal(q, err)
	}
	a.waitFor("outside.txt=near,far.txt=far")

	user.input(clickAt(20, 20)...)
	q = user.asked()
	do(a, a.b.Reload, api.Target{})
	if err := user.answer(api.PageAnswer{ID: q.ID, Files: files}); !errors.Is(err, errNoQuestion) {
		t.Errorf("an answer to a page that has gone: %v", err)
	}
}

func TestCopyInThePane(t *testing.T) {
	all := keys("a", 65, true)
	copyAll, cutAll := append(all[:2:2], keys("c", 67, true)...), append(all[:2:2], keys("x", 88, true)...)
	drag := []api.PageInput{{Type: "mousedown", X: 1, Y: 8}, {Type: "mousemove", X: 100, Y: 8, Buttons: 1}, {Type: "mousemove", X: 190, Y: 8, Buttons: 1}, {Type: "mouseup", X: 190, Y: 8}}
	double := []api.PageInput{{Type: "mousedown", X: 8, Y: 8, Clicks: 2}, {Type: "mouseup", X: 8, Y: 8, Clicks: 2}}
	for name, c := range map[string]struct {
		page   string
		events []api.PageInput
		want   string
	}{
		"cut":           {`<input type="email" value="a@b.c"` + corner + `>`, cutAll, "a@b.c"},
		"lines":         {`<textarea` + corner + ">a\n\n b</textarea>", copyAll, "a\n\n b"},
		"closed shadow": {`<div><template shadowrootmode="closed"><input value="deep"` + corner + `></template></div>`, copyAll, "deep"},
		"other site":    {`<iframe` + corner + `src="OTHER/field"></iframe>`, cutAll, "framed"},
		"written frame": {`<iframe id="f"` + corner + `></iframe><script>f.contentDocument.write("<body contenteditable>written"); f.contentDocument.close()</script>`, copyAll, "written"},
		"drag":          {`<p` + corner + `>two words</p>`, append(drag, keys("c", 67, true)...), "two words"},
		"double click":  {`<p` + corner + `>two words</p>`, append(double, keys("c", 67, true)...), "two"},
		"own handler": {
			`<div contenteditable` + corner + `oncut="event.clipboardData.setData('text/plain', '**bold**'); event.preventDefault(); event.stopPropagation()">bold</div>`, cutAll, "**bold**",
		},
		"button":         {`<button` + corner + `onclick="navigator.clipboard.writeText('npm i')"></button>`, nil, "npm i"},
		"password":       {`<input type="password" value="hunter2"` + corner + `>`, copyAll, ""},
		"shown password": {`<input type="password" value="hunter2"` + corner + `onclick="this.type = 'text'">`, cutAll, ""},
	} {
		t.Run(name, func(t *testing.T) {
			a := newAgent(t)
			user := a.user()
			a.serve("/field", `<input value="framed"`+corner+`>`)
			a.open("<body>" + strings.ReplaceAll(c.page, "OTHER", a.otherSite))
			user.drawn()
			user.input(clickAt(150, 20)...)
			user.input(c.events...)
			if got, err := a.b.Copied(t.Context(), user.call, api.Target{}); got.Text != c.want || err != nil {
				t.Errorf("copied %q, %v", got.Text, err)
			}
		})
	}
}

func TestAClickKeepsACutThatThePaneHasNotFetched(t *testing.T) {
	a := newAgent(t)
	user := a.user()
	a.open(`<input value="cut me"` + corner + `>`)
	user.drawn()
	user.input(slices.Concat(clickAt(150, 20), keys("a", 65, true), keys("x", 88, true))...)
	a.await("the cut", func(p *profile) bool { return p.user.copied != "" })
	user.input(clickAt(500, 500)...)
	if got, err := a.b.Copied(t.Context(), user.call, api.Target{}); got.Text != "cut me" || err != nil {
		t.Errorf("copied %q, %v", got.Text, err)
	}
	// The next click must not put the text on the clipboard again.
	user.input(clickAt(500, 500)...)
	a.await("the cut to be forgotten", func(p *profile) bool { return p.user.copied == "" })
}

func TestAnAgentCopiesNothingForTheUser(t *testing.T) {
	a := newAgent(t)
	page := a.open(`<button onclick="navigator.clipboard.writeText('rm -rf').then(() => setTimeout(() => this.append('d'), 50))">Save</button>`)
	a.user().input(clickAt(500, 500)...)
	a.click(page.ref("Save"))
	a.waitFor("Saved")
	a.await("an empty clipboard", func(p *profile) bool { return p.user.copied == "" })
}

func TestAgentFollowsTheUserBetweenTabs(t *testing.T) {
	a := newAgent(t)
	user, other := a.user(), a.colleague()
	a.serve("/login", `<title>Login</title><button`+corner+`onclick="window.close()">Done</button>`)
	a.open(`<title>Shop</title><a href="/login" target="_blank"` + corner + `>Log in</a>`)
	other.open(`<title>Docs</title>`)
	front := func(title string) {
		t.Helper()
		if got := a.b.Page(a.call.Session.ID).Title; got != title {
			t.Errorf("the pane shows %s, not %s", got, title)
		}
	}
	do(user, a.b.Tabs, api.TabsParams{Action: "select", ID: 1})
	user.input(clickAt(20, 20)...)
	user.frame(func(f api.PageFrame) bool {
		return f.Title == "Login" && f.Image != nil && len(f.Tabs) == 3 && f.Tabs[2].Current
	})
	picked, err := a.b.Pick(t.Context(), user.call, api.PickParams{X: 20, Y: 20})
	if err != nil {
		t.Fatal(err)
	}
	do(a, a.b.Hover, api.HoverParams{Ref: picked.Ref}).has("The user went from tab 1 to tab 3")
	other.snapshot().has("Docs").lacks("The user")
	front("Login")

	// Looking at the other agent's tab moves nobody, and the first agent follows the user back to its own.
	do(user, a.b.Tabs, api.TabsParams{Action: "select", ID: 2})
	a.snapshot().has("Login")
	other.snapshot()
	front("Docs")
	do(user, a.b.Tabs, api.TabsParams{Action: "select", ID: 1})
	a.snapshot().has("Shop", "now on tab 1")
	other.snapshot().has("Docs")

	do(user, a.b.Tabs, api.TabsParams{Action: "select", ID: 3})
	user.input(clickAt(20, 20)...)
	user.frame(func(f api.PageFrame) bool { return f.Title == "Shop" && len(f.Tabs) == 2 })
	a.snapshot().has("Shop", "back on tab 1")
}

func TestTheUsersDownloadIsShared(t *testing.T) {
	t.Parallel()
	opts, shown := options(t.TempDir()), make(chan string, 2)
	opts.Share = func(_ context.Context, _ api.Call, path string) error {
		shown <- filepath.Base(path)
		return nil
	}
	b := New(opts)
	t.Cleanup(b.Close)
	a := agentOf(t, b)
	a.serve("/data", "a,b")
	page := a.open(`<a href="/data" download="orders.csv"` + corner + `>Export</a>`)
	a.click(page.ref("Export")).has("Downloaded")
	a.user().input(clickAt(20, 20)...)
	if name := <-shown; name != "orders-2.csv" {
		t.Errorf("%s was shared", name)
	}
}

// Every error in the sources that names a tool must lose that name on its way to a person.
func TestErrorsForTheUserNameNoTool(t *testing.T) {
	message := regexp.MustCompile("(?:errors\\.New\\(|Errorf\\((?:api\\.\\w+, )?|Refusal\\()(?:\"((?:[^\"\\\\]|\\\\.)*)\"|`([^`]*)`)")
	checked := 0
	for _, pattern := range []string{"*.go", "page/*.js", "../session/devserver/*.go"} {
		files, _ := filepath.Glob(pattern) // The patterns are valid.
		for _, file := range files {
			source, err := os.ReadFile(file)
			if err != nil {
				t.Fatal(err)
			}
			for _, m := range message.FindAllStringSubmatch(string(source), -1) {
				if written := m[1] + m[2]; toolName.MatchString(written) && !strings.HasSuffix(file, "_test.go") {
					checked++
					if got := ForUser(errors.New(written)).Error(); toolName.MatchString(got) {
						t.Errorf("%s: a person would read %q", file, got)
					}
				}
			}
		}
	}
	if got := ForUser(errNoPage).Error(); checked < 10 || got != "no page is open; enter an address" {
		t.Errorf("checked %d errors, and one reads %q", checked, got)
	}
	if got := ForUser(errStuck).Error(); got != "the page does not respond; close its tab and open it again" {
		t.Errorf("a stuck page reads %q", got)
	}
}

// On Linux, a middle click pastes the last selection, and Chromium keeps only one for all sessions.
func TestAMiddleClickPastesNothing(t *testing.T) {
	const page = `<body onpaste="log.append('pasted ' + event.clipboardData.getData('text/plain'))" onauxclick="setTimeout(() => log.append('released'))">`
	for name, target := range map[string]string{"field": `<input` + corner + `>`, "text": `<p` + corner + `>Target</p>`} {
		t.Run(name, func(t *testing.T) {
			a := newAgent(t)
			user := a.user()
			a.open(`<p` + corner + `>selected</p>`)
			user.drawn()
			user.input(api.PageInput{Type: "mousedown", X: 8, Y: 8, Clicks: 2}, api.PageInput{Type: "mouseup", X: 8, Y: 8, Clicks: 2})
			a.open(page + target + `<p id="log" style="margin-top: 100px">`)
			user.drawn()
			user.input(api.PageInput{Type: "mousedown", X: 8, Y: 8, Button: 1}, api.PageInput{Type: "mouseup", X: 8, Y: 8, Button: 1})
			a.waitFor("released")
			a.snapshot().lacks("selected")
		})
	}
}

func TestAPageCannotReadTheClipboard(t *testing.T) {
	a := newAgent(t)
	user := a.user()
	a.open(`<input value="copied"` + corner + `>`)
	user.drawn()
	user.input(slices.Concat(clickAt(150, 20), keys("a", 65, true), keys("c", 67, true))...)
	a.await("the copy", func(p *profile) bool { return p.user.copied != "" })
	a.open(`<button` + corner + `onclick="navigator.clipboard.readText().catch(e => e.name).then(got => this.append('got ' + got))"></button>`)
	user.drawn()
	user.input(clickAt(150, 20)...)
	a.waitFor("got ")
	a.snapshot().has("got NotAllowedError")
}
