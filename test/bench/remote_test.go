package bench

import (
	"math/rand/v2"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"thole/internal/text"
	"thole/test/harness"
)

// remotePaneHosts returns Thole and tmux on a host on loopback. Their commands run on the local
// machine: Thole's use its link, and each of tmux's uses its own ssh.
func remotePaneHosts(b *testing.B) (box *harness.Host, thole, tmux paneHost) {
	laptop := harness.New(b)
	box = laptop.SSHHost("box")
	box.Direct()
	box.Install()
	laptop.Thole("host", "add", "box", "box")
	farThole, farTmux := paneHostsIn(b, box.Home)
	thole, tmux = farThole, farTmux
	thole.verb = func(name, pane string) *exec.Cmd {
		return laptop.Command("thole", farThole.verb(name, "box:"+pane).Args[1:]...)
	}
	tmux.verb = func(name, pane string) *exec.Cmd {
		var words []string
		for _, word := range farTmux.verb(name, pane).Args {
			words = append(words, text.ShellWord(word))
		}
		// Newer versions of ssh delay keys on purpose, which must not count against tmux.
		return laptop.Command(laptop.SSH(), "-o", "IgnoreUnknown=ObscureKeystrokeTiming", "-o", "ObscureKeystrokeTiming=no",
			map[bool]string{true: "-t", false: "-T"}[name == "attach"], "box", strings.Join(words, " "))
	}
	return box, thole, tmux
}

func BenchmarkRemoteLatency(b *testing.B) {
	box, thole, tmux := remotePaneHosts(b)
	const echoes = "stty raw -echo; printf ready; exec cat"
	ours := keystroke(b, onPTY(b, thole.verb("attach", thole.start(echoes))))
	ms := race(2000, ours, keystroke(b, onPTY(b, tmux.verb("attach", tmux.start(echoes)))))
	compare("Remote keystroke echo, loopback", "ms", ms[0], "`ssh -t` and tmux", ms[1], atMost(1))

	w := box.Local.Window()
	box.AwaitWindow()
	film := make([]byte, 100e6)
	_, _ = rand.NewChaCha8([32]byte{}).Read(film) // It cannot fail.
	box.Write("film.mp4", string(film))
	var echoed []float64
	sharing := box.Start("share", "film.mp4")
	took := millis(func() {
		for len(w.Heard("thole/show")) == 0 {
			echoed = append(echoed, millis(ours))
		}
	})
	if r := sharing.Wait(); r.Code != 0 || r.Stderr != "" {
		b.Fatalf("sharing: %+v", r)
	}
	limit("Slowest remote echo while 100 MB is shared", "ms", slices.Max(echoed), atMost(50))
	b.ReportMetric(100/took*1000, "MB/s")
}

func BenchmarkRemoteOutput(b *testing.B) {
	_, thole, tmux := remotePaneHosts(b)
	output := printout("coloured", 100_000)
	file := thole.Write("output", output)
	ourScript, ours := printer(thole.Home, "thole", file)
	theirScript, theirs := printer(thole.Home, "tmux", file)
	ourPane, theirPane := thole.start(ourScript), tmux.start(theirScript)
	go discard(onPTY(b, thole.verb("attach", ourPane)))
	go discard(onPTY(b, tmux.verb("attach", theirPane)))
	harness.Until(b, "both clients", func() bool {
		clients := tmux.MustExec("tmux", "-S", tmux.Root+"/tmux", "list-clients")
		return clients != "" && strings.Contains(thole.Thole("list", "--json"), `"focused"`)
	})
	ms, mb := race(5, ours, theirs), float64(len(output))/1e6
	compare("Intake with a remote client", "MB/s", mb/ms[0]*1000, "`ssh -t` and tmux", mb/ms[1]*1000, atLeast(1))

	ms = race(20, thole.timed("capture", ourPane, 9000), tmux.timed("capture", theirPane, 9000))
	compare("Remote `capture --lines 10000`", "ms", ms[0], "`ssh` and tmux", ms[1], atMost(0.5))
}
