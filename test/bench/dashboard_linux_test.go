package bench

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"testing"

	"thole/internal/api"
	"thole/test/harness"
)

// readUntil reads a terminal's output until it has had a text.
func readUntil(b *testing.B, terminal *os.File, text string) {
	var output []byte
	for part := make([]byte, 1<<16); !bytes.Contains(output, []byte(text)); {
		n, err := terminal.Read(part)
		harness.Must(b, err)
		output = append(output, part[:n]...)
	}
}

func BenchmarkTerminalDashboard(b *testing.B) {
	shop := nvimProject(b, 100)
	for i := range 99 {
		session := shop.In(shop.Thole("session", "new", fmt.Sprintf("topic-%02d", i)))
		if i%10 == 0 {
			session.Thole("new", "--", "sh", "-c", "echo silent; thole notify --event working; exec cat")
		}
	}
	open := func() (pid int, terminal *os.File, quit func()) {
		cmd := shop.Command("thole", "dashboard")
		terminal = harness.OnTerminal(b, cmd, 120, 36)
		return cmd.Process.Pid, terminal, func() {
			harness.Must(b, cmd.Process.Signal(os.Interrupt))
			_, _ = io.Copy(io.Discard, terminal) // It fails once the dashboard has ended.
			harness.Must(b, cmd.Wait())
			terminal.Close()
		}
	}

	var times []float64
	for range 11 {
		var quit func()
		times = append(times, millis(func() {
			var terminal *os.File
			_, terminal, quit = open()
			readUntil(b, terminal, "topic-20")
		}))
		quit()
		harness.Until(b, "the window to go", func() bool { return harness.MustCall(shop, api.DaemonStatus, api.None{}).Windows == 0 })
	}
	limit("`thole dashboard` to its first rows, 100 sessions, median", "ms", median(times), atMost(100))

	pid, terminal, quit := open()
	defer quit()
	readUntil(b, terminal, "silent")
	go func() { _, _ = io.Copy(io.Discard, terminal) }()
	limit("CPU of `thole dashboard` while nothing changes, 100 sessions", "% of a core", idleCPU(b, []int{pid}), atMost(0.05))
	daemon := harness.MustCall(shop, api.DaemonStatus, api.None{}).PID
	limit("CPU of the daemon behind that dashboard", "% of a core", idleCPU(b, []int{daemon}), atMost(0.5))
}
