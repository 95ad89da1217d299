package attach

import (
	"bytes"
	"io"
	"time"
)

const (
	// maxBusy is how long a terminal is kept busy before it gets a pause.
	maxBusy = 10 * time.Millisecond
	// basePause is added to each pause, because Neovim starts its deferred work only once its buffer is up to date.
	basePause = 20 * time.Millisecond
	// maxWait is the most that one write counts for, since a terminal may also have been suspended.
	maxWait = 100 * time.Millisecond
	// perCommand is the time charged for each OSC sequence, such as a title or a link. Neovim accepts those without delay,
	// and runs its autocommands for them later.
	perCommand = 250 * time.Microsecond
)

// A paced writer pauses its output for at least as long as the terminal has blocked its writes. An editor draws its
// screen and reads its keys on the thread that takes this output, and Neovim draws nothing while more
// output is waiting. The pane does not wait meanwhile: if a client falls behind, the daemon skips output.
type paced struct {
	out  io.Writer
	owed time.Duration
	last time.Time
}

func (p *paced) Write(output []byte) (int, error) {
	p.owed = max(p.owed-time.Since(p.last), 0)
	if p.owed >= maxBusy {
		time.Sleep(basePause + p.owed)
		p.owed = 0
	}
	started := time.Now()
	n, err := p.out.Write(output)
	p.last = time.Now()
	p.owed += min(p.last.Sub(started), maxWait) + time.Duration(bytes.Count(output, []byte("\x1b]")))*perCommand
	return n, err
}
