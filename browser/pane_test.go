package browser

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"image/jpeg"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"thole/internal/api"
)

// user returns the user of the agent's session.
func (a *agent) user() *agent {
	user := a.colleague()
	user.call.Agent, user.call.Via = "", api.ViaEditor
	return user
}

// until repeats a call, as a browser pane does, until holds is true of the answer.
func until[R any](a *agent, ask func(context.Context, api.Call, api.FollowParams) (R, error), state func(R) api.PageState, holds func(R) bool) R {
	a.Helper()
	ctx, cancel := context.WithTimeout(a.Context(), patience)
	defer cancel()
	for after := uint32(0); ; {
		got, err := ask(ctx, a.call, api.FollowParams{After: after})
		if err != nil || state(got).Version == after {
			a.Fatalf("after version %d: %+v, %v", after, state(got), err)
		}
		after = state(got).Version
		if holds(got) {
			return got
		}
	}
}

func (a *agent) frame(holds func(api.PageFrame) bool) api.PageFrame {
	a.Helper()
	return until(a, a.b.Frame, func(f api.PageFrame) api.PageState { return f.PageState }, holds)
}

func (a *agent) follow(holds func(api.PageOutline) bool) api.PageOutline {
	a.Helper()
	return until(a, a.b.Follow, func(o api.PageOutline) api.PageState { return o.PageState }, holds)
}

func (a *agent) input(events ...api.PageInput) {
	a.Helper()
	if _, err := a.b.Input(a.Context(), a.call, api.PageInputParams{Events: events}); err != nil {
		a.Fatal(err)
	}
}

func clickAt(x, y float64) []api.PageInput {
	return []api.PageInput{{Type: "mousemove", X: x, Y: y}, {Type: "mousedown", X: x, Y: y}, {Type: "mouseup", X: x, Y: y}}
}

func isBlack(f api.PageFrame) bool {
	image, err := jpeg.Decode(bytes.NewReader(f.Image))
	if err != nil {
		return false
	}
	red, _, _, _ := image.At(600, 600).RGBA()
	return red < 0x1000
}

func TestUserLogsInThroughThePane(t *testing.T) {
	a := newAgent(t)
	user := a.user()
	user.frame(func(f api.PageFrame) bool { return f.URL == "" && f.Image == nil })
	a.serve("/in", `<body style="background:#000"><script>document.write("<h1>" + new URLSearchParams(location.search).get("who") + "</h1>")</script>`)
	a.open(`<title>Door</title><form action="/in"><input name="who" style="position:fixed;left:0;top:0;width:200px;height:50px"></form>`)
	if f := user.frame(func(f api.PageFrame) bool { return f.Image != nil && f.Width == 1280 && f.Height == 720 }); f.Title != "Door" || isBlack(f) {
		t.Errorf("the frame is of %+v", f.PageState)
	}

	// An agent that is waiting for the user does not block the user's input.
	waited := make(chan error)
	go func() {
		_, err := a.b.WaitFor(t.Context(), a.call, api.WaitForParams{URL: "/in", TimeoutSeconds: api.MaxWaitSeconds})
		waited <- err
	}()
	a.await("the agent's turn", func(p *profile) bool { return p.front.interrupt != nil })
	do(user, a.b.Resize, api.ViewportParams{Width: 900, Height: 700})
	user.input(clickAt(20, 20)...)
	user.input(
		api.PageInput{Type: "keydown", Key: "Z", Code: "KeyZ", KeyCode: 90, Shift: true}, api.PageInput{Type: "keydown", Key: "x", Code: "KeyX", KeyCode: 88},
		api.PageInput{Type: "keydown", Key: "Backspace", Code: "Backspace", KeyCode: 8}, api.PageInput{Type: "keydown", Key: "v", Code: "KeyV", KeyCode: 86, Ctrl: true},
		api.PageInput{Type: "text", Text: "oë"}, api.PageInput{Type: "keydown", Key: "Enter", Code: "Enter", KeyCode: 13},
	)
	user.frame(func(f api.PageFrame) bool { return f.Width == 900 && isBlack(f) })
	if err := <-waited; err != nil {
		t.Fatal(err)
	}
	a.snapshot().has(`heading "Zoë"`)
	user.open("<h1>Elsewhere</h1>")
	a.snapshot().has("Elsewhere")
	if _, err := a.b.Input(t.Context(), user.call, api.PageInputParams{Events: []api.PageInput{{Type: "shake"}}}); err == nil {
		t.Error("an unknown input was taken")
	}
}

func TestScreencastRunsOnlyWhileAskedFor(t *testing.T) {
	a := newAgent(t)
	user := a.user()
	a.open(`<body style="background:#000">`)
	last := user.frame(isBlack)
	ctx, cancel := context.WithCancel(t.Context())
	hidden := make(chan error)
	go func() {
		var err error
		for err == nil {
			last, err = a.b.Frame(ctx, user.call, api.FollowParams{After: last.Version})
		}
		hidden <- err
	}()
	a.await("the request", func(p *profile) bool { return p.front.cast.viewers == 1 })
	cancel()
	if err := <-hidden; !errors.Is(err, context.Canceled) {
		t.Errorf("the request ended with %v", err)
	}
	a.await("the screencast's end", func(p *profile) bool { return !p.front.cast.running })
	user.frame(isBlack)
}

// Chromium refuses a start that meets the moment in which a page replaces another.
func TestScreencastStartsWhileThePageIsReplaced(t *testing.T) {
	a := agentOf(t, shared) // Not in parallel, since it keeps the whole browser busy.
	var missed atomic.Bool  // The page hops from site to site until a start brings no frame.
	a.mux.HandleFunc("/hop", func(w http.ResponseWriter, r *http.Request) {
		next := a.otherSite
		if strings.HasSuffix(next, r.Host) {
			next = a.site
		}
		if fmt.Fprint(w, "<!doctype html><body>"); !missed.Load() {
			fmt.Fprintf(w, "<script>setTimeout(() => location = %q, 20)</script>", next+"/hop")
		}
	})
	a.open(`<body>`)
	a.eval(`void setTimeout(() => location = "/hop", 200)`)
	p := a.b.profileOf(a.call.Session)
	page := read(a.b, func() *tab { p.front.cast.running = true; return p.front })
	for i := 0; i < 50 && !missed.Load(); i++ {
		before := read(a.b, func() int { return page.cast.frames })
		drawn := func() bool { return page.cast.frames > before }
		ctx, stop := context.WithCancel(t.Context())
		var filming sync.WaitGroup
		filming.Go(func() { page.runScreencast(ctx) })
		missed.Store(!a.b.await(ctx, 2*stillAfter, drawn))
		a.await("a frame", func(*profile) bool { return drawn() })
		stop()
		filming.Wait()
	}
}

func TestPaneEndsOnTheLastFrameOfABurst(t *testing.T) {
	a := agentOf(t, shared) // Not in parallel, since it holds up the whole browser.
	user := a.user()
	start, ended := make(chan struct{}), make(chan struct{})
	cues := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/start" {
			<-start
		} else {
			close(ended)
		}
	}))
	defer cues.Close()
	cue := sync.OnceFunc(func() { close(start) })
	defer cue()
	a.open(`<body>`)
	a.eval(`void (async cues => {
		await fetch(cues + "/start", {mode: "no-cors"});
		for (let i = 0; i < 60; i++) {
			document.body.style.background = i < 30 ? "hsl(" + i * 12 + " 50% 70%)" : "#000";
			await new Promise(requestAnimationFrame);
		}
		fetch(cues + "/ended", {mode: "no-cors"});
	})("` + cues.URL + `")`)
	user.frame(func(f api.PageFrame) bool { return f.Image != nil })
	p := a.b.profileOf(a.call.Session)
	// While the lock is held no frame is acknowledged, as on a busy machine.
	a.b.locked(func() {
		p.front.cast.viewers++ // The pane stays in view.
		cue()
		select {
		case <-ended:
		case <-time.After(patience):
			t.Error("the page's animation did not end")
		}
	})
	user.frame(isBlack)
	a.b.locked(func() { p.front.cast.viewers-- })
}

func TestReadersThatMeetADocumentTogetherShareItsRefs(t *testing.T) {
	a := newAgent(t)
	a.open(`<button>Pay</button>`)
	p := a.b.profileOf(a.call.Session)
	a.b.locked(func() { clear(p.front.worlds) }) // As after a navigation.
	var readers sync.WaitGroup
	pages := make([]api.PageOutline, 8)
	for i := range pages {
		readers.Go(func() { pages[i], _ = a.b.Follow(t.Context(), a.user().call, api.FollowParams{}) })
	}
	readers.Wait()
	now := a.snapshot().ref("Pay")
	for _, page := range pages {
		if !slices.Contains(page.Lines, `button "Pay" [`+now+`]`) {
			t.Errorf("a reader got %q, and the button is %s", page.Lines, now)
		}
	}
}

func TestPaneFollowsPopupsDialogsAndTheOutline(t *testing.T) {
	a := newAgent(t)
	user := a.user()
	a.serve("/popup", `<title>Popup</title><button onclick="confirm('Allow?') && window.close()">Here</button>`)
	page := a.open(`<title>Main</title><button style="position:fixed;inset:0 auto auto 0" onclick="window.open('/popup')">Open</button><p><input aria-label="Name">`)
	shows := func(part string) func(api.PageOutline) bool {
		return func(o api.PageOutline) bool {
			return slices.ContainsFunc(o.Lines, func(line string) bool { return strings.Contains(line, part) })
		}
	}
	before := user.follow(shows(`textbox "Name" [` + page.ref("Name") + `]`))
	next := make(chan api.PageOutline)
	go func() {
		o, _ := a.b.Follow(t.Context(), user.call, api.FollowParams{After: before.Version})
		next <- o
	}()
	do(a, a.b.Type, api.TypeParams{Ref: page.ref("Name"), Text: new("é")})
	if o := <-next; !shows(`value="é"`)(o) {
		t.Errorf("the next outline is %+v", o)
	}

	user.input(clickAt(10, 10)...)
	user.frame(func(f api.PageFrame) bool { return f.Title == "Popup" && f.Image != nil })
	user.click(user.snapshot().ref("Here"))
	user.frame(func(f api.PageFrame) bool { return f.Dialog != nil && f.Dialog.Message == "Allow?" })
	user.follow(func(o api.PageOutline) bool { return o.Dialog != nil })
	do(user, a.b.Dialog, api.DialogParams{Accept: true})
	user.follow(shows("Open"))
	do(user, a.b.Shut, api.Target{})
	user.follow(func(o api.PageOutline) bool { return o.URL == "" })
}

func TestPick(t *testing.T) {
	a := newAgent(t)
	const box = "position:fixed;width:100px;height:100px;border:0;top:0;left:"
	a.serve("/inner", `<button class="pay big" style="`+box+`50px" onclick="this.append('!')"><b>Pay</b></button>`)
	a.open(`<div id="note" style="` + box + `0">Plain</div><iframe style="` + box + `200px;width:300px" src="` + a.otherSite + `/inner"></iframe>`)
	a.waitFor("Pay")
	pick := func(x float64) (string, reply) {
		got, err := a.b.Pick(t.Context(), a.user().call, api.PickParams{X: x, Y: 50})
		if err != nil {
			t.Fatal(err)
		}
		return got.Ref, reply{t, api.Content{Text: got.Text}}
	}
	ref, words := pick(50)
	words.has(`div#note "Plain" [`+ref+`]`, a.site)
	do(a, a.b.Snapshot, api.SnapshotParams{Ref: ref}).has("Plain")
	ref, words = pick(300)
	words.has(`button "Pay" [` + ref + `] (button.pay.big)`)
	a.click(ref).has(`"Pay!"`)
}

func TestPaneThatOpensOnAnAddressShowsIt(t *testing.T) {
	t.Parallel()
	opts := options(t.TempDir())
	a := agentOf(t, New(opts))
	t.Cleanup(func() { a.b.Close() })
	a.open("<title>Last</title>")
	a.serve("/wanted", "<title>Wanted</title>")
	a.b.Close()
	a.b = New(opts)

	// The first frame brings back the last page, while the address is on its way.
	user := a.user()
	framed := make(chan error)
	go func() {
		_, err := a.b.Frame(a.Context(), user.call, api.FollowParams{})
		framed <- err
	}()
	user.visit("/wanted")
	if err := <-framed; err != nil {
		t.Fatal(err)
	}
	do(user, a.b.Tabs, api.TabsParams{Action: "list"}).has(`tab 1 page "Wanted"`).lacks("tab 2")
}
