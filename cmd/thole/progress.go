package main

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"thole/internal/api"
	"thole/internal/text"
)

// progressPace is the time between two drawings of a progress line. A verb that ends sooner shows none.
const progressPace = 250 * time.Millisecond

// A progress is a line on standard error that says what a slow verb is doing, and for how long it has run.
// It is drawn only on a terminal, and erased at the end.
type progress struct {
	done    chan struct{}
	drawing sync.WaitGroup

	// mu also orders the writes.
	mu    sync.Mutex
	step  string
	shown bool
}

// startProgress starts to show a step. If detail is not nil, what it returns follows the step.
func startProgress(step string, detail func() string) *progress {
	p := &progress{step: step, done: make(chan struct{})}
	if !isTerminal(os.Stderr) || os.Getenv("TERM") == "dumb" {
		return p
	}
	p.drawing.Go(func() {
		for started, tick := time.Now(), time.Tick(progressPace); ; {
			select {
			case <-p.done:
				return
			case <-tick:
			}
			more := ""
			if detail != nil {
				more = detail()
			}
			p.draw(time.Since(started), more)
		}
	})
	return p
}

func (p *progress) draw(elapsed time.Duration, detail string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	width, _, err := term.GetSize(int(os.Stderr.Fd()))
	if err != nil || width < 8 {
		return
	}
	line := fmt.Sprintf("%c %v %s", `|/-\`[elapsed/progressPace%4], elapsed.Truncate(time.Second), p.step)
	if detail != "" {
		line += ": " + detail
	}
	// Shorten counts bytes. No character is wider in cells than it is long in bytes, so the line does not wrap.
	fmt.Fprint(os.Stderr, "\r", text.Shorten(text.Line(line), width-1), "\x1b[K")
	p.shown = true
}

// take shows a line from the daemon. A line about a running check replaces the step in the progress line. Any other
// line is printed permanently, even if standard error is not a terminal.
func (p *progress) take(line, step string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if strings.HasPrefix(line, "run ") {
		p.step = line
		return
	}
	p.eraseLocked()
	p.step = step
	remark(line)
}

func (p *progress) end() {
	close(p.done)
	p.drawing.Wait()
	p.mu.Lock()
	defer p.mu.Unlock()
	p.eraseLocked()
}

func (p *progress) eraseLocked() {
	if p.shown {
		fmt.Fprint(os.Stderr, "\r\x1b[K")
	}
	p.shown = false
}

// callSlowly is like [callAloud], and shows a [progress] meanwhile.
func callSlowly[P, R any](cmd *cobra.Command, step string, method api.Method[P, R], params P) (R, error) {
	p := startProgress(step, nil)
	defer p.end()
	return stream(cmd, starting, method, params, func(line string) error {
		p.take(line, step)
		return nil
	})
}
