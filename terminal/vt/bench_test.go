package vt

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"runtime"
	"testing"
)

type workload struct {
	name string
	line func(r *rand.Rand, i int) string
}

func workloads() []workload {
	words := func(r *rand.Rand, n int, from ...string) (s string) {
		for range n {
			s += from[r.IntN(len(from))] + " "
		}
		return s
	}
	english := []string{"request", "GET", "/api/v1/users", "took", "12ms", "cache", "miss", "compiling", "ok", "worker"}
	return []workload{
		{"plain", func(r *rand.Rand, i int) string {
			return fmt.Sprintf("%08d INFO %s\r\n", i, words(r, 6+r.IntN(14), english...))
		}},
		{"short", func(_ *rand.Rand, i int) string { return fmt.Sprint(i, "\r\n") }},
		{"coloured", func(r *rand.Rand, _ int) (s string) {
			for range 10 {
				s += fmt.Sprintf("\x1b[%d;38;5;%dm%s\x1b[0m", r.IntN(2), r.IntN(256), words(r, 1, english...))
			}
			return s + "\r\n"
		}},
		{"gradient", func(r *rand.Rand, _ int) (s string) {
			for range 80 {
				s += fmt.Sprintf("\x1b[38;2;%d;%d;%dm▀", r.IntN(256), r.IntN(256), r.IntN(256))
			}
			return s + "\x1b[m\r\n"
		}},
		{"cjk", func(r *rand.Rand, _ int) string {
			return words(r, 12, "终端模拟器", "日本語のテキスト", "한국어", "😀", "👩\u200d💻", "ok", "привет") + "\r\n"
		}},
		{"fullscreen", func(r *rand.Rand, i int) string {
			return fmt.Sprintf("\x1b[%d;1H\x1b[3%dm│ %s\x1b[m %s\x1b[K", i%50+1, i%8, words(r, 3, english...), words(r, 15, english...))
		}},
	}
}

func (w workload) output(lines int) []byte {
	var out bytes.Buffer
	r := rand.New(rand.NewPCG(1, 2))
	for i := range lines {
		out.WriteString(w.line(r, i))
	}
	return out.Bytes()
}

// BenchmarkRelay feeds a 200x50 terminal in reads of the size that a PTY gives.
func BenchmarkRelay(b *testing.B) {
	for _, w := range workloads() {
		b.Run(w.name, func(b *testing.B) {
			output, term := w.output(5000), New(200, 50, DefaultScrollback)
			var relayed []byte
			b.SetBytes(int64(len(output)))
			b.ReportAllocs()
			for b.Loop() {
				for p := output; len(p) > 0; p = p[min(len(p), 4095):] {
					relayed = term.Relay(relayed[:0], p[:min(len(p), 4095)])
				}
			}
		})
	}
}

func liveHeap() int {
	var m runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&m)
	return int(m.HeapAlloc)
}

// BenchmarkFull measures a terminal whose scrollback is full and compacted.
func BenchmarkFull(b *testing.B) {
	for _, w := range []workload{workloads()[0], workloads()[2]} {
		output := w.output(DefaultScrollback + 500)
		before := liveHeap()
		term := New(200, 50, DefaultScrollback)
		_, _ = term.Write(output)
		term.Compact()
		size := liveHeap() - before
		runtime.KeepAlive(output)
		var out []byte
		for name, op := range map[string]func(){
			"capture":       func() { out = term.AppendLines(out[:0], DefaultScrollback, false) },
			"capture-color": func() { out = term.AppendLines(out[:0], DefaultScrollback, true) },
			"repaint":       func() { out = term.AppendRepaint(out[:0], 0) },
			"resize":        func() { term.Resize(300-term.cols, 50) },
		} {
			b.Run(w.name+"/"+name, func(b *testing.B) {
				for b.Loop() {
					op()
				}
				b.ReportMetric(float64(size)/1024, "KiB/terminal")
			})
		}
	}
}
