package bench

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/shirou/gopsutil/v4/process"

	"thole/internal/api"
	"thole/test/harness"
)

// idleCPU returns the share of a core, in percent, that Thole takes once it has settled. It includes the programs
// that the daemon runs, such as git.
func idleCPU(b *testing.B, pids []int) float64 {
	const settle, span = 8 * time.Second, 20 * time.Second
	used := func() (seconds float64) {
		for _, pid := range pids {
			seconds += cpuWithChildren(b, pid)
		}
		return seconds
	}
	<-time.After(settle)
	before := used()
	<-time.After(span)
	return 100 * (used() - before) / span.Seconds()
}

// cpuWithChildren returns the CPU seconds of a process and of the children that it has waited for.
func cpuWithChildren(b *testing.B, pid int) (seconds float64) {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	harness.Must(b, err)
	// After the name come the state and ten more fields, and then utime, stime, cutime and cstime in hundredths of a second.
	for _, field := range strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))[11:15] {
		ticks, err := strconv.ParseFloat(field, 64)
		harness.Must(b, err)
		seconds += ticks / 100
	}
	return seconds
}

func BenchmarkIdleSessions(b *testing.B) {
	shop := nvimProject(b, 100)
	var sessions []*harness.Home
	for i := range 50 {
		session := shop.In(shop.Thole("session", "new", fmt.Sprintf("topic-%02d", i)))
		// Half of the panes hold an agent that is at work and prints nothing.
		sessions = append(sessions, session)
		session.Thole("new", "--", "sh", "-c", []string{"exec cat", "thole notify --event working; exec cat"}[i%2])
	}
	pane := harness.Decode[[]api.Pane](b, shop.Thole("list", "--json"))[0]
	keeper, err := (&process.Process{Pid: int32(pane.PID)}).Ppid()
	harness.Must(b, err)
	pids := []int{harness.MustCall(shop, api.DaemonStatus, api.None{}).PID, int(keeper)}

	editor := startNvim(b, shop, "-n", "-i", "NONE", "notes.txt")
	editor.Command("Thole dashboard")
	editor.Await("topic-00")
	limit("CPU of 50 sessions with silent panes, dashboard open", "% of a core", idleCPU(b, pids), atMost(0.5))

	var times []float64
	for lines := 101; lines <= 105; lines++ {
		times = append(times, millis(func() {
			sessions[0].Write("new.txt", strings.Repeat("line\n", lines))
			editor.Await(fmt.Sprint("+", lines))
		}))
	}
	limit("An edit outside Thole to its row, 50 sessions, slowest of 5", "ms", slices.Max(times), atMost(2000))

	editor.Command("close")
	limit("CPU of 50 sessions with silent panes, dashboard closed", "% of a core", idleCPU(b, pids), atMost(0.5))
}
