package bench

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"thole/internal/api"
	"thole/test/harness"
)

// BenchmarkLimits compares the cost at each limit with the cost at a tenth of it, each in its own daemon.
func BenchmarkLimits(b *testing.B) {
	for _, load := range []struct {
		what    string
		most    int
		prepare func(h *harness.Home, size int) (work func())
	}{
		{"a 16 MiB message", api.MaxMessage - 1024, func(h *harness.Home, size int) func() {
			agent, padding := h.Agent(), strings.Repeat("x", size)
			return func() { agent.Call("session_info", args{"unknown": padding}) }
		}},
		{"opening a 4 MiB buffer", 4 << 20, func(h *harness.Home, size int) func() {
			window, content := h.Window(), strings.Repeat("a line of text.\n", size/16)
			return func() { window.Open("notes.txt", content, true) }
		}},
		{"sharing 200 MiB", api.MaxShare, func(h *harness.Home, size int) func() {
			film := h.Write("film.mp4", strings.Repeat("x", size))
			return func() { h.Thole("share", film) }
		}},
		{"1,000 connections", 1000, func(h *harness.Home, size int) func() {
			return func() {
				for range size {
					conn, err := h.Dialer().Dial(b.Context(), api.ConnControl)
					harness.Must(b, err)
					defer conn.Close()
				}
			}
		}},
		{"60 waiting calls", 60, func(h *harness.Home, size int) func() {
			window, agent := h.Window(), h.Agent()
			return func() {
				var calls []harness.Pending
				for i := range size {
					calls = append(calls, agent.Go("session_rename", args{"name": fmt.Sprint("name-", i)}))
				}
				harness.Until(b, "every call to wait", func() bool { return len(window.AwaitRequests(1)[0].Details) == size })
				window.Answer(false)
				for _, call := range calls {
					call.Fails()
				}
			}
		}},
	} {
		b.Run(load.what, func(b *testing.B) {
			var ms, mib [2]float64
			for i, size := range []int{load.most, load.most / 10} {
				shop := harness.New(b).Repo("shop", nil)
				shop.Thole("session", "info")
				work, daemon := load.prepare(shop, size), []int{harness.MustCall(shop, api.DaemonStatus, api.None{}).PID}
				var times []float64
				for range 5 {
					times = append(times, millis(work))
					_, now := footprint(b, daemon)
					mib[i] = max(mib[i], now)
					harness.Until(b, "room for a connection", func() bool { return shop.Run("session", "list").Code == 0 })
				}
				ms[i] = median(times)
			}
			compare("Time, "+load.what, "ms", ms[0], "a tenth:", ms[1], atMost(12))
			compare("Daemon's memory, "+load.what, "MiB", mib[0], "a tenth:", mib[1], atMost(10))
		})
	}
}

// BenchmarkCloseManyPanes compares the CPU time that the daemon and the keeper spend on a close.
func BenchmarkCloseManyPanes(b *testing.B) {
	var ms [2]float64
	for i, panes := range []int{500, 50} {
		shop := harness.New(b).Repo("shop", nil)
		// The system counts CPU time in steps of 10 ms, so the small close is repeated more often.
		rounds := 1000 / panes
		for round := range rounds {
			name := fmt.Sprint("many-", round)
			session := shop.In(shop.Thole("session", "new", name))
			for range panes {
				harness.MustCall(session, api.PaneNew, api.NewPaneParams{Command: []string{"cat"}})
			}
			status := harness.MustCall(shop, api.DaemonStatus, api.None{})
			pids := []int{status.PID, status.Keeper}
			before := settledCPU(b, pids)
			shop.Thole("session", "close", name, "--force")
			ms[i] += (settledCPU(b, pids) - before) * 1000 / float64(rounds)
		}
		shop.Thole("daemon", "stop")
	}
	compare("CPU time, closing a session with 500 panes", "ms", ms[0], "a tenth:", ms[1], atMost(12))
}

// settledCPU returns the seconds of CPU time that the processes have used, once they have done their deferred work.
func settledCPU(b *testing.B, pids []int) float64 {
	for last := -1.0; ; <-time.After(300 * time.Millisecond) {
		now, _ := footprint(b, pids)
		if now == last {
			return now
		}
		last = now
	}
}
