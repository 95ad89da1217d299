package bench

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"thole/internal/api"
	"thole/test/harness"
	"thole/test/nvim"
)

// nvimProject has total.c, for which Neovim has a parser, with a function for every five lines.
func nvimProject(b *testing.B, lines int) *harness.Home {
	var source strings.Builder
	for i := range lines / 5 {
		fmt.Fprintf(&source, "int total%d(int n) {\n  int sum = price(n) * %d; /* in cents */\n  return sum;\n}\n\n", i, i)
	}
	return harness.New(b).Repo("shop", map[string]string{"total.c": source.String()})
}

func startNvim(b *testing.B, h *harness.Home, args ...string) *nvim.Editor {
	return nvim.Start(b, nvim.Options{Dir: h.Dir, Env: h.Env, Thole: filepath.Join(harness.Bin(b), "thole"), Args: args})
}

// BenchmarkNvimCursor times a key from its being handed to tmux, until session_info has the new
// line and its function.
func BenchmarkNvimCursor(b *testing.B) {
	for _, lines := range []int{100, 50_000} {
		shop := nvimProject(b, lines)
		editor, agent := startNvim(b, shop, "total.c"), shop.Agent()
		agent.AwaitFile("the first function", func(f api.File) bool { return f.Symbol != nil })
		var times []float64
		press := editor.Typist()
		for i := range 200 {
			line := (i*7919+1)%(lines/5)*5 + 2
			times = append(times, millis(func() {
				press(fmt.Sprint(line, "G"))
				harness.Until(b, "the move", func() bool {
					file := agent.Info().Screen.File
					return file.Line == line && file.Symbol != nil && file.Symbol.StartLine == line-1
				})
			}))
		}
		slices.Sort(times)
		limit(fmt.Sprintf("Neovim key to `session_info`, %d lines, median", lines), "ms", median(times), atMost(30))
		limit(fmt.Sprintf("Neovim key to `session_info`, %d lines, 95th percentile", lines), "ms", times[len(times)*95/100], atMost(30))
		compareWithEcho(shop, fmt.Sprintf("`session_info`, %d-line buffer in Neovim", lines), agent)
		editor.Close()
	}
}

// BenchmarkNvimStart compares Neovim's own count of the time to its first screen, with the plugin and without.
func BenchmarkNvimStart(b *testing.B) {
	shop := nvimProject(b, 100)
	shop.Thole("install", "nvim")
	started := regexp.MustCompile(`(?s)Embedded.*\n([\d.]+) +[\d.]+: first screen update`)
	sourced := regexp.MustCompile(`([\d.]+) +[\d.]+: sourcing .*site/plugin/thole.lua`)
	var with, without, own []float64
	for i := range 82 {
		h, times := shop, &with
		if i%2 == 1 {
			h, times = shop.With("XDG_DATA_HOME="+shop.Path("../empty")), &without
		}
		log := h.Write("../startup.log", "")
		editor := nvim.Start(b, nvim.Options{Dir: h.Dir, Env: h.Env, Args: []string{"-n", "-i", "NONE", "--startuptime", log, "total.c"}})
		harness.Until(b, "the start to be logged", func() bool { return started.MatchString(h.Read(log)) })
		editor.Close()
		logged := func(entry *regexp.Regexp) float64 {
			ms, err := strconv.ParseFloat(entry.FindStringSubmatch(h.Read(log))[1], 64)
			harness.Must(b, err)
			return ms
		}
		*times = append(*times, logged(started))
		if h == shop {
			own = append(own, logged(sourced))
		}
	}
	limit("Neovim's start, spent in the plugin's files", "ms", median(own), atMost(2))
	addRow("Neovim's start, added by the plugin", figure(median(with))+" ms", "without it "+figure(median(without))+" ms",
		median(with)-median(without), " ms", atMost(2))
}

// longestTurn keeps in Longest the most processor time that Neovim spent without turning its event
// loop, which is how long a key could have waited.
const longestTurn = `(function()
  local function used()
    local u = vim.uv.getrusage()
    return (u.utime.sec + u.stime.sec) * 1e3 + (u.utime.usec + u.stime.usec) / 1e3
  end
  local last = used()
  Longest, Timer = 0, vim.uv.new_timer()
  return Timer:start(1, 1, function() Longest, last = math.max(Longest, used() - last), used() end)
end)()`

// BenchmarkNvimStall opens a long file, edits it and selects all of it. The goal is one frame at 60 Hz.
func BenchmarkNvimStall(b *testing.B) {
	shop := nvimProject(b, 50_000)
	var longest []float64
	for range 5 {
		editor, agent := startNvim(b, shop, "-n", "-i", "NONE"), shop.Agent()
		editor.Lua(longestTurn)
		editor.Command("edit +25002 total.c")
		agent.AwaitFile("the function", func(f api.File) bool { return f.Line == 25002 && f.Symbol != nil })
		for i := range 20 {
			editor.Keys("o", "n++;", "Escape")
			agent.AwaitFile("the edit", func(f api.File) bool { return f.Line == 25003+i && f.Symbol != nil })
		}
		editor.Type("ggVG")
		agent.AwaitFile("the selection", func(f api.File) bool { return f.Selection != nil && f.Line > 50_000 })
		longest = append(longest, harness.Decode[float64](b, editor.Lua("Longest")))
		editor.Close()
	}
	limit("Neovim's longest pause, opening and editing 50,000 lines", "ms", median(longest), atMost(16))
}
