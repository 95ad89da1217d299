package bench

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"thole/internal/api"
	"thole/test/harness"
)

func BenchmarkConflicts(b *testing.B) {
	const contested = "src/m0/p0/f0.js"
	shop := sourceRepo(b, 5000)
	original := shop.Read(contested)
	first, second := shop.In(shop.Thole("session", "new", "first")), shop.In(shop.Thole("session", "new", "second"))
	second.Write(contested, "// second\n"+original)
	first.Write(contested, original+"// first\n")
	editor := startNvim(b, shop, "-n", "-i", "NONE", contested)
	editor.Resize(120, 80)
	editor.Command("Thole dashboard")
	daemon := harness.MustCall(shop, api.DaemonStatus, api.None{}).PID

	// Each edit either makes the conflict or ends it.
	edits := func(dirtySessions int) (slowest, cpu float64) {
		harness.Until(b, "every session's row", func() bool { return strings.Count(editor.Screen(), "+1 *") >= dirtySessions })
		var times []float64
		before := cpuWithChildren(b, daemon)
		for range 5 {
			times = append(times, millis(func() {
				first.Write(contested, "// first\n"+original)
				editor.Await("conflict")
			}), millis(func() {
				first.Write(contested, original+"// first\n")
				editor.AwaitGone("conflict")
			}))
		}
		return slices.Max(times), 1000 * (cpuWithChildren(b, daemon) - before) / float64(len(times))
	}
	_, few := edits(2)
	for i := range 28 {
		other := shop.In(shop.Thole("session", "new", fmt.Sprintf("topic-%02d", i)))
		other.Write(fmt.Sprintf("own-%d.js", i), "// own\n")
	}
	slowest, many := edits(30)
	limit("An edit to its conflict on the row, 30 sessions of 5,000 files, slowest of 10", "ms", slowest, atMost(1000))
	compare("CPU for that edit, 30 sessions", "ms", many, "2 sessions", few, atMost(1.5))
}
