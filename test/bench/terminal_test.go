package bench

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/shirou/gopsutil/v4/process"

	"thole/internal/api"
	"thole/internal/proc"
	"thole/terminal/vt"
	"thole/test/harness"
)

// A paneHost is Thole or tmux, with panes of 200x50 and 10,000 lines of scrollback.
type paneHost struct {
	*harness.Home
	// start runs a shell script in a new pane, and returns the pane's name.
	start func(script string) string
	// verb returns the command for attach, capture, list or send.
	verb func(name, pane string) *exec.Cmd
	// pids are the host's own processes, once it has a pane.
	pids func() []int
}

func paneHosts(b *testing.B) (thole, tmux paneHost) { return paneHostsIn(b, harness.New(b)) }

func paneHostsIn(b *testing.B, h *harness.Home) (thole, tmux paneHost) {
	h.Write("work/readme", "")
	h = h.In("work")
	thole = paneHost{
		Home:  h,
		start: func(script string) string { return h.Thole("new", "--", "sh", "-c", script) },
		verb: func(name, pane string) *exec.Cmd {
			return h.Command("thole", map[string][]string{
				"attach": {"attach", pane}, "capture": {"capture", pane, "--lines", "10000"},
				"list": {"list"}, "send": {"send", pane, "x", "--no-enter"},
			}[name]...)
		},
		pids: func() []int {
			root, err := proc.Get(harness.MustCall(h, api.PaneList, api.None{})[0].PID)
			harness.Must(b, err)
			return []int{harness.MustCall(h, api.DaemonStatus, api.None{}).PID, root.Parent}
		},
	}
	own := []string{"-u", "-S", h.Root + "/tmux", "-f", h.Write("tmux.conf", "set -g history-limit 10000\nset -g status off\n")}
	run := func(args ...string) string { return h.MustExec("tmux", append(own, args...)...) }
	b.Cleanup(func() { h.Exec("tmux", append(own, "kill-server")...) })
	tmux = paneHost{
		Home: h,
		start: func(script string) string {
			return run("new-session", "-d", "-x", "200", "-y", "50", "-P", "-F", "#{session_id}", "sh", "-c", script)
		},
		verb: func(name, pane string) *exec.Cmd {
			// The tmux on PATH may be a wrapper script, whose start-up must not count against tmux.
			program, err := (&process.Process{Pid: int32(tmux.pids()[0])}).Exe()
			harness.Must(b, err)
			return h.Command(program, append(own, map[string][]string{
				"attach": {"attach", "-t", pane}, "capture": {"capture-pane", "-p", "-J", "-S", "-9950", "-t", pane},
				"list": {"list-panes", "-a"}, "send": {"send-keys", "-t", pane, "-l", "x"},
			}[name]...)...)
		},
		pids: func() []int {
			pid, err := strconv.Atoi(run("display-message", "-p", "#{pid}"))
			harness.Must(b, err)
			return []int{pid}
		},
	}
	return thole, tmux
}

// footprint returns the CPU seconds that the processes have used, and their resident MiB.
func footprint(t harness.T, pids []int) (seconds, mib float64) {
	for _, pid := range pids {
		p := &process.Process{Pid: int32(pid)}
		times, err := p.Times()
		harness.Must(t, err)
		memory, err := p.MemoryInfo()
		harness.Must(t, err)
		seconds, mib = seconds+times.User+times.System, mib+float64(memory.RSS)/(1<<20)
	}
	return seconds, mib
}

// onPTY runs cmd on a terminal of its own until the benchmark ends.
func onPTY(t harness.T, cmd *exec.Cmd) *os.File {
	master := harness.OnTerminal(t, cmd, 200, 50)
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		master.Close()
	})
	return master
}

func discard(terminal *os.File) {
	for buf := make([]byte, 64<<10); ; {
		if _, err := terminal.Read(buf); err != nil {
			return
		}
	}
}

// A recording is a terminal that only stores its bytes while a round is timed, and shows them afterwards.
type recording struct {
	term *vt.Terminal

	mu     sync.Mutex
	unread []byte
}

func recordTerminal(t harness.T, cmd *exec.Cmd) *recording {
	r, terminal := &recording{term: vt.New(200, 50, 10_000)}, onPTY(t, cmd)
	go func() {
		for buf := make([]byte, 64<<10); ; {
			n, err := terminal.Read(buf)
			if err != nil {
				return
			}
			r.mu.Lock()
			r.unread = append(r.unread, buf[:n]...)
			r.mu.Unlock()
		}
	}()
	return r
}

// await waits until the terminal has the screen of want, and perhaps its scrollback too.
func (r *recording) await(t harness.T, want *vt.Terminal, scrollback bool) {
	harness.Await(t, "the end of the output", func() error {
		r.mu.Lock()
		defer r.mu.Unlock()
		_, _ = r.term.Write(r.unread)
		r.unread = r.unread[:0]
		screen := r.term.AppendScreen(nil, false)
		if !bytes.Equal(screen, want.AppendScreen(nil, false)) {
			return fmt.Errorf("the terminal shows:\n%s", screen)
		}
		if scrollback && !bytes.Equal(r.term.AppendLines(nil, 10_000, true), want.AppendLines(nil, 10_000, true)) {
			return errors.New("the terminal's last 10,000 lines are not the pane's")
		}
		return nil
	})
}

// printout returns the given number of lines or frames of one kind of output.
func printout(kind string, count int) string {
	random := rand.New(rand.NewPCG(1, 2))
	words := strings.Fields("request handler compiled module warning cache session worker timeout /api/v2/orders 200 14ms retry")
	if kind == "CJK" {
		words = strings.Fields("编译完成 警告 セッション 読み込み中 요청 처리 🚀 ✅ 👩‍💻 naïve 缓存已更新 タイムアウト")
	}
	var out strings.Builder
	line := func(count int) {
		for range count {
			if word := words[random.IntN(len(words))]; (kind == "coloured" || kind == "full-screen") && random.IntN(2) == 0 {
				fmt.Fprintf(&out, "\x1b[%d;38;5;%dm%s\x1b[0m ", random.IntN(2), random.IntN(256), word)
			} else {
				out.WriteString(word + " ")
			}
		}
	}
	for n := range count {
		if kind != "full-screen" {
			fmt.Fprintf(&out, "%07d ", n)
			line(4 + random.IntN(14))
			out.WriteByte('\n')
			continue
		}
		out.WriteString("\x1b[?25l")
		for row := range 50 {
			fmt.Fprintf(&out, "\x1b[%dH", row+1)
			line(4 + random.IntN(10))
			out.WriteString("\x1b[K")
		}
		out.WriteString("\x1b[?25h")
	}
	return out.String()
}

// printer returns a script and a function. Each call of the function makes the script print a file, and
// waits until it has.
func printer(h *harness.Home, name, file string) (script string, play func()) {
	begin, end := h.Path(name+".begin"), h.Path(name+".end")
	harness.Must(h.T, syscall.Mkfifo(begin, 0o600))
	harness.Must(h.T, syscall.Mkfifo(end, 0o600))
	return fmt.Sprintf("while read _ <%s; do cat %s; echo >%s; done", begin, file, end), func() {
		harness.Must(h.T, os.WriteFile(begin, []byte("\n"), 0o600))
		h.Read(end)
	}
}

func BenchmarkTerminalIntake(b *testing.B) {
	const rounds = 5
	for _, kind := range []string{"plain", "coloured", "CJK", "full-screen"} {
		b.Run(kind, func(b *testing.B) {
			thole, tmux := paneHosts(b)
			output := printout(kind, map[bool]int{false: 250_000, true: 5000}[kind == "full-screen"])
			ending := thole.Write("ending", "")
			file, mb := thole.Write("output", output)+" "+ending, float64(len(output))/1e6
			oursScript, ours := printer(thole.Home, "thole", file)
			theirScript, theirs := printer(thole.Home, "tmux", file)
			bareScript, bare := printer(thole.Home, "bare", file)
			ourPane, theirPane := thole.start(oursScript), tmux.start(theirScript)
			go discard(onPTY(b, thole.Command("sh", "-c", bareScript)))

			ms := race(rounds, ours, theirs, bare)
			rate := func(i int) float64 { return mb / ms[i] * 1000 }
			if kind == "plain" {
				compare("Intake, plain", "MB/s", rate(0), "bare PTY", rate(2), atLeast(0.85))
				compare("Intake, plain", "MB/s", rate(0), "tmux", rate(1), atLeast(1))
			} else {
				compare("Intake, "+kind, "MB/s", rate(0), "tmux", rate(1), atLeast(2))
			}
			ourCPU, _ := footprint(b, thole.pids())
			theirCPU, _ := footprint(b, tmux.pids())
			perMB := 1000 / mb / (rounds + 1)
			compare("CPU, "+kind, "ms/MB", ourCPU*perMB, "tmux", theirCPU*perMB, atMost(0.5))

			terminals := []*recording{recordTerminal(b, thole.verb("attach", ourPane)), recordTerminal(b, tmux.verb("attach", theirPane))}
			want := vt.New(200, 50, 10_000)
			_, _ = want.Write([]byte(strings.ReplaceAll(output, "\n", "\r\n")))
			var times [2][]float64
			for round := range 2*rounds + 2 {
				// Each round ends differently, so a terminal that was sent nothing does not pass.
				thole.Write(ending, fmt.Sprintf("\nround %d\n", round))
				pane := vt.New(200, 50, 10_000)
				_, _ = pane.Write(fmt.Appendf(want.AppendKeyframe(nil), "\r\nround %d\r\n", round))
				for i, play := range []func(){ours, theirs} {
					times[i] = append(times[i], millis(play))
					terminals[i].await(b, pane, i == 0 && kind != "full-screen")
				}
			}
			ms = []float64{median(times[0][1:]), median(times[1][1:])}
			compare("Intake with a client, "+kind, "MB/s", rate(0), "tmux", rate(1), atLeast(2))
		})
	}
}

func BenchmarkTerminalFiftyPanes(b *testing.B) {
	thole, tmux := paneHosts(b)
	file := thole.Write("output", printout("coloured", 10_000))
	var last [2]string
	for n := range 50 {
		for i, host := range []paneHost{thole, tmux} {
			script, play := printer(host.Home, fmt.Sprint(i, "-", n), file)
			last[i] = host.start(strings.Replace(script, "; done", "; exec cat; done", 1))
			play()
		}
	}
	thole.Thole("wait", last[0], "--for", "idle")
	ours, theirs := thole.pids(), tmux.pids()

	// The daemon compresses scrollback a few seconds after the output, so it is measured after a rest.
	const rest = 5 * time.Second
	<-time.After(rest)
	before, _ := footprint(b, ours)
	<-time.After(rest)
	after, ourMemory := footprint(b, ours)
	_, theirMemory := footprint(b, theirs)
	limit("CPU of 50 idle panes", "% of a core", 100*(after-before)/rest.Seconds(), atMost(0.5))
	compare("Memory, 50 panes of 10,000 lines", "MiB", ourMemory, "tmux", theirMemory, atMost(0.25))

	ms := race(100, thole.timed("list", "", 50), tmux.timed("list", "", 50))
	compare("`list`, 50 panes", "ms", ms[0], "tmux", ms[1], atMost(1.25))
	ms = race(50, thole.timed("capture", last[0], 9999), tmux.timed("capture", last[1], 9999))
	compare("`capture --lines 10000`", "ms", ms[0], "tmux", ms[1], atMost(0.5))
}

// timed returns a func that runs a verb, which must print at least so many lines.
func (host paneHost) timed(name, pane string, lines int) func() {
	template := host.verb(name, pane)
	var out bytes.Buffer
	return func() {
		out.Reset()
		cmd := &exec.Cmd{Path: template.Path, Args: template.Args, Dir: template.Dir, Env: template.Env, Stdout: &out}
		harness.Must(host.T, cmd.Run())
		if got := bytes.Count(out.Bytes(), []byte("\n")); got < lines {
			host.T.Fatalf("%v printed %d lines, not %d", cmd.Args, got, lines)
		}
	}
}

func BenchmarkTerminalLatency(b *testing.B) {
	thole, tmux := paneHosts(b)
	const echoes = "stty raw -echo; printf ready; exec cat"
	ourPane, theirPane := thole.start(echoes), tmux.start(echoes)
	ms := race(200, thole.timed("list", "", 1), tmux.timed("list", "", 1),
		thole.timed("send", ourPane, 0), tmux.timed("send", theirPane, 0))
	compare("`list`, 1 pane", "ms", ms[0], "tmux", ms[1], atMost(1.25))
	compare("`send --no-enter`", "ms", ms[2], "tmux", ms[3], atMost(1.25))

	ms = race(2000, keystroke(b, onPTY(b, thole.verb("attach", ourPane))), keystroke(b, onPTY(b, tmux.verb("attach", theirPane))))
	compare("Keystroke echo", "ms", ms[0], "tmux", ms[1], atMost(1.25))
}

// keystroke returns a function that types a key and waits for its echo. The terminal's program must
// print "ready" and then echo its input.
func keystroke(b *testing.B, terminal *os.File) func() {
	buf := make([]byte, 64<<10)
	await := func(part string) {
		for seen := ""; !strings.Contains(seen, part); {
			n, err := terminal.Read(buf)
			harness.Must(b, err)
			seen += string(buf[:n])
		}
	}
	await("ready")
	return func() {
		_, err := io.WriteString(terminal, "é") // This character cannot be part of an escape sequence.
		harness.Must(b, err)
		await("é")
	}
}
