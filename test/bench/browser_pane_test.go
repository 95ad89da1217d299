package bench

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"thole/internal/api"
	"thole/test/harness"
)

// BenchmarkBrowserPane measures at the editor's end of `thole lsp`, so it leaves out drawing the image.
func BenchmarkBrowserPane(b *testing.B) {
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `<!doctype html><h1 onmouseup="this.textContent++">1</h1>`+bigPages()["long manual"])
	}))
	b.Cleanup(site.Close)
	h := harness.New(b)
	h.OfflineBrowser()
	shop := h.Repo("shop", nil)
	window := shop.Window()
	window.Request("thole/browser/navigate", args{"session": shop.Dir, "url": site.URL})

	var version uint32
	frames := make(chan api.PageFrame, 1)
	ask := func() {
		_, wait := window.Begin("thole/browser/frame", args{"session": shop.Dir, "after": version})
		go func() {
			var frame api.PageFrame
			_ = json.Unmarshal(wait().Result, &frame) // An error has no image.
			frames <- frame
		}()
	}
	// next reports whether a frame came within the limit, and then asks for the one after.
	next := func(limit time.Duration) bool {
		select {
		case frame := <-frames:
			version = frame.Version
			ask()
			return true
		case <-time.After(limit):
			return false
		}
	}
	count := func(quiet time.Duration) (n float64) {
		for next(quiet) {
			n++
		}
		return n
	}
	ask()
	count(2 * time.Second)

	var times []float64
	for range 21 {
		times = append(times, millis(func() {
			window.Request("thole/browser/input", args{"session": shop.Dir, "events": []args{{"type": "mousedown", "x": 600, "y": 35}, {"type": "mouseup", "x": 600, "y": 35}}})
			if !next(harness.Patience) {
				b.Fatal("the click changed nothing")
			}
		}))
		count(200 * time.Millisecond)
	}
	limit("Browser pane: from a click to its frame", "ms", median(times), atMost(150))
	limit("Browser pane: frames of a still page in 3 s", "frames", count(3*time.Second), atMost(0))

	window.Request("thole/browser/close", args{"session": shop.Dir})
	<-frames
}
