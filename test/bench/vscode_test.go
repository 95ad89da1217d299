package bench

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/go-rod/rod/lib/input"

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
	window := vscode.Start(shop).Open(b, shop.Dir)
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
		name := fmt.Sprintf("lines%d.txt", lines)
		window.OpenFile(name)
		agent.AwaitFile(name, func(f api.File) bool { return f.Path == name })
		var moves []float64
		// Keys come at the pace of a quick typist, so that each finds the last one drawn.
		pace := time.NewTicker(100 * time.Millisecond)
		for line := 2; line <= 80; line++ {
			<-pace.C
			moves = append(moves, millis(func() {
				window.Down(input.ArrowDown)
				for agent.Info().Screen.File.Line != line {
					<-time.After(time.Millisecond)
				}
			}))
			window.Up(input.ArrowDown)
		}
		pace.Stop()
		limit(fmt.Sprintf("VS Code: key press to `session_info`, %d-line file", lines), "ms", median(moves), atMost(30))
	}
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
