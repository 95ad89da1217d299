package terminal

import (
	"bytes"
	"context"
	"time"

	"thole/internal/api"
)

const (
	// maxWaitingKeys bounds what the user has typed or pasted and the program has not read.
	maxWaitingKeys = 64 << 20
	// typingPatience is how long the reading of a user's keys waits for the program.
	typingPatience = 20 * time.Millisecond
)

// Type passes bytes from the user's keyboard to a pane as they are.
func (ps *Panes) Type(id api.PaneID, keys []byte) error {
	p, err := ps.find(id)
	if err == nil {
		p.typeForUser(keys, true)
	}
	return err
}

// typeForUser writes what the program takes at once, and leaves the rest waiting for as long as the
// pane lives. It does not block, so the terminal's later keys, such as the one to detach, are still read.
func (p *pane) typeForUser(keys []byte, countsAsInput bool) {
	var admit func() error
	if countsAsInput {
		p.sawInput(bytes.HasSuffix(keys, []byte("\r")))
		admit = func() error { return p.countLines(keys, false) }
	}
	p.waitingMu.Lock()
	defer p.waitingMu.Unlock()
	if len(p.waiting) == 0 {
		ctx, cancel := context.WithTimeout(context.Background(), typingPatience)
		defer cancel()
		sent, _ := p.writeSome(ctx, keys, admit) // What was not sent is tried again.
		keys = keys[sent:]
		if len(keys) > 0 {
			p.ps.workers.Go(p.writeWaiting)
		}
	}
	if len(p.waiting) < maxWaitingKeys {
		p.waiting = append(p.waiting, keys...)
	}
}

// writeWaiting runs while keys wait.
func (p *pane) writeWaiting() {
	for sent, over := 0, false; ; {
		p.waitingMu.Lock()
		p.waiting = p.waiting[sent:]
		if len(p.waiting) == 0 || over {
			p.waiting = nil
		}
		keys := p.waiting
		p.waitingMu.Unlock()
		if keys == nil {
			return
		}
		var err error
		sent, err = p.writeSome(p.ps.ctx, keys, nil)
		notReading := api.CodeOf(err) == api.CodeUnavailable && p.ps.ctx.Err() == nil
		over = err != nil && !notReading
	}
}
