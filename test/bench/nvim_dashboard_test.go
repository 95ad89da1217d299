package bench

import (
	"fmt"
	"slices"
	"testing"

	"thole/internal/api"
	"thole/test/harness"
	"thole/test/nvim"
)

// nvimFlood prints as fast as it can, and changes its title with every line.
const nvimFlood = "#!/bin/sh\nawk 'BEGIN { for (;;) printf \"\\033]2;flood %d\\007line %d of the flood\\n\", ++n, n }'\n"

// keysToScreen types in the window that was used before, and times each word until tmux shows it.
func keysToScreen(editor *nvim.Editor) (times []float64) {
	editor.Command("wincmd p")
	editor.Type("O")
	editor.Await("-- INSERT --")
	press := editor.Typist()
	for i := range 100 {
		word := fmt.Sprint("w", i, "x")
		times = append(times, millis(func() {
			press(word)
			editor.Await(word)
		}))
		editor.Keys("C-u")
	}
	slices.Sort(times)
	return times
}

// Each time includes one run of `tmux capture-pane`.
func BenchmarkNvimDashboard(b *testing.B) {
	shop := nvimProject(b, 100)
	shop.Write("flood", nvimFlood)
	for i := range 99 {
		shop.Thole("session", "new", fmt.Sprintf("topic-%02d", i))
	}
	editor := startNvim(b, shop, "-n", "-i", "NONE", "notes.txt")
	editor.Lua(longestTurn)
	editor.Command("Thole dashboard")
	editor.Await("topic-00")
	for i := range 20 {
		name := fmt.Sprint("renamed-", i)
		harness.MustCall(shop, api.SessionRename, api.RenameParams{Name: name})
		editor.Await(name)
	}
	limit("Neovim's longest pause, showing and following 100 sessions", "ms", harness.Decode[float64](b, editor.Lua("Longest")), atMost(16))
	editor.Lua("Timer:stop()")

	editor.Command("wincmd p | Thole new ./flood")
	editor.Await("of the flood")
	times := keysToScreen(editor)
	limit("Neovim key to screen, 100 sessions and a flooding pane, median", "ms", median(times), atMost(50))
	limit("Neovim key to screen, 100 sessions and a flooding pane, 95th percentile", "ms", times[len(times)*95/100], atMost(100))
}
