package bench

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/go-rod/rod/lib/input"
	"github.com/shirou/gopsutil/v4/process"

	"thole/internal/api"
	"thole/test/harness"
	"thole/test/vscode"
)

func BenchmarkVSCode(b *testing.B) {
	sizes := []int{100, 50_000}
	files := map[string]string{}
	for _, lines := range sizes {
		files[fmt.Sprintf("lines%d.txt", lines)] = strings.Repeat("total := price(items[0]) * rate // in cents\n", lines)
	}
	shop := harness.New(b).Repo("shop", files)
	shop.OfflineBrowser()
	server := vscode.Start(shop)
	window := server.Open(b, shop.Dir)
	agent := shop.Agent()

	var activations []float64
	for load := range 5 {
		if load > 0 {
			window.Reload()
		}
		activations = append(activations, activation(b, window))
	}
	b.Log("activations:", activations)
	limit("VS Code: activation, as Show Running Extensions has it", "ms", median(activations), atMost(50))

	for _, lines := range sizes {
		limit(fmt.Sprintf("VS Code: key press to `session_info`, %d-line file", lines), "ms",
			cursorMoves(window, agent, fmt.Sprintf("lines%d.txt", lines)), atMost(30))
	}
	limit("VS Code: from a click in the browser pane to its picture", "ms", paneClicks(window, shop), atMost(150))
	shown, hidden := paneTraffic(window, shop, server.Bridges(b))
	addRow("VS Code: sent in 3 s for a hidden pane on a moving page", figure(hidden)+" KB", "in view "+figure(shown)+" KB", hidden, " KB", atMost(0))

	flood := vscode.Crowd(shop)
	window.ShowDashboard()
	window.OpenPane(flood)
	window.Await(vscode.FocusedTerminal, "of the flood")
	const crowded = "VS Code, with 100 sessions and a flooding pane in view: "
	limit(crowded+"key press to `session_info`", "ms", cursorMoves(window, agent, "lines100.txt"), atMost(100))
	limit(crowded+"an agent's call to the status bar", "ms", calls(window, shop), atMost(500))
}

// cursorMoves returns the median time from a key in a file until the agent is told of the new line.
func cursorMoves(window *vscode.Window, agent *harness.Agent, name string) float64 {
	window.OpenFile(name)
	window.GoTo(1, 1)
	agent.AwaitFile(name, func(f api.File) bool { return f.Path == name && f.Line == 1 })
	var moves []float64
	// Keys come at the pace of a quick typist, so that each finds the last one drawn.
	pace := time.NewTicker(100 * time.Millisecond)
	defer pace.Stop()
	for line := 2; line <= 60; line++ {
		<-pace.C
		moves = append(moves, millis(func() {
			window.Down(input.ArrowDown)
			for agent.Info().Screen.File.Line != line {
				<-time.After(time.Millisecond)
			}
		}))
		window.Up(input.ArrowDown)
	}
	return median(moves)
}

// paneClicks returns the median time from a click that changes a page's colour until the pane has drawn that.
func paneClicks(window *vscode.Window, shop *harness.Home) float64 {
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `<!doctype html><style>.dark { background: black }</style><html onmouseup="this.classList.toggle('dark')">`)
	}))
	defer site.Close()
	harness.MustCall(shop, api.BrowserNavigate, api.NavigateParams{URL: site.URL})
	window.Palette("Thole: Open browser")
	window.AwaitShade(600, 300, false)
	window.PointAt(600, 300)
	var clicks []float64
	for n := range 21 {
		<-time.After(300 * time.Millisecond)
		clicks = append(clicks, millis(func() {
			window.ClickHere()
			window.AwaitShade(600, 300, n%2 == 0)
		}))
	}
	return median(clicks)
}

// paneTraffic returns how much data `thole lsp` passes on while the browser pane's page is animated,
// both with the pane in view and with it behind a file.
func paneTraffic(window *vscode.Window, shop *harness.Home, bridges []int) (shown, hidden float64) {
	harness.MustCall(shop, api.BrowserEvaluate, api.EvaluateParams{Script: `setInterval(() => document.documentElement.classList.toggle("dark"), 100)`})
	written := func() (kb float64) {
		for _, pid := range bridges {
			counts, err := (&process.Process{Pid: int32(pid)}).IOCounters()
			harness.Must(shop.T, err)
			kb += float64(counts.WriteBytes) / 1000
		}
		return kb
	}
	measure := func() float64 {
		<-time.After(2 * time.Second)
		before := written()
		<-time.After(3 * time.Second)
		return written() - before
	}
	shown = measure()
	if shown == 0 {
		shop.T.Fatalf("nothing was counted for the pane in view")
	}
	window.OpenFile("lines100.txt")
	hidden = measure()
	window.Palette("View: Close All Editor Groups")
	harness.MustCall(shop, api.BrowserClose, api.Target{})
	return shown, hidden
}

// calls returns the median time from when a pane asks for attention until the status bar counts it.
func calls(window *vscode.Window, shop *harness.Home) float64 {
	pane := shop.Thole("new", "--", "sh", "-c", "while read -r event; do thole notify --event $event; done")
	var times []float64
	for range 11 {
		times = append(times, millis(func() {
			shop.Thole("send", pane, "done")
			window.Await(vscode.StatusBar, "1 needs you")
		}))
		shop.Thole("send", pane, "idle")
		window.AwaitGone(vscode.StatusBar, "needs you")
	}
	return median(times)
}

// activation returns VS Code's own measure of loading the extension's code and running its activate.
func activation(b *testing.B, window *vscode.Window) float64 {
	const row = ".runtime-extensions-editor .extension"
	window.Palette("Developer: Show Running Extensions")
	var figure []string
	harness.Until(b, "the extension to be active", func() bool {
		figure = regexp.MustCompile(`Thole\n[^|]*Activation: (\d+)ms`).FindStringSubmatch(strings.Join(window.Texts(row), "|"))
		return figure != nil
	})
	window.Palette("View: Close All Editor Groups")
	window.AwaitGone(row, "")
	ms, err := strconv.ParseFloat(figure[1], 64)
	harness.Must(b, err)
	return ms
}
