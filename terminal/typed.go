package terminal

import (
	"context"
	"time"

	"thole/internal/api"
)

const (
	// maxWaitingKeys limits the user's input that waits for the program to read it.
	maxWaitingKeys = 64 << 20
	// typingTimeout is how long typeForUser waits for the program before it queues the keys.
	typingTimeout = 20 * time.Millisecond
)

// Type passes bytes from a caller's keyboard to a pane as they are.
func (ps *Panes) Type(caller api.Caller, id api.PaneID, keys []byte) error {
	p, err := ps.find(id)
	if err == nil {
		err = p.guardFor(caller)()
	}
	if err == nil {
		p.typeForUser(keys, true)
	}
	return err
}

// typeForUser writes what the program accepts right away, and queues the rest for as long as the pane
// lives. It does not block, so the user's later keys, such as the detach key, are still read.
func (p *pane) typeForUser(keys []byte, countsAsInput bool) {
	var check func() error
	if countsAsInput {
		check = p.noteKeys(keys)
	}
	p.waitingMu.Lock()
	defer p.waitingMu.Unlock()
	if len(p.waiting) == 0 {
		keys = keys[p.writeBriefly(keys, check):]
		if len(keys) > 0 {
			p.ps.workers.Go(p.writeWaiting)
		}
	}
	if len(p.waiting) < maxWaitingKeys {
		p.waiting = append(p.waiting, keys...)
	}
}

// writeBriefly writes what the program accepts without a long wait, and returns the number of bytes. In the usual
// case, when no other write is under way, it starts no timer. A timer would wake another thread and delay the
// key's echo.
func (p *pane) writeBriefly(keys []byte, check func() error) int {
	if !p.writing.TryAcquire(1) {
		ctx, cancel := context.WithTimeout(context.Background(), typingTimeout)
		defer cancel()
		sent, _ := p.write(ctx, keys, check) // The next try meets the same error.
		return sent
	}
	defer p.writing.Release(1)
	if check != nil {
		_ = check() // It refuses none of the user's keys.
	}
	sent, _ := p.tty.writeAvailable(keys) // The next try meets the same error.
	return sent
}

// writeWaiting writes the queued keys until none are left.
func (p *pane) writeWaiting() {
	for sent, failed := 0, false; ; {
		p.waitingMu.Lock()
		p.waiting = p.waiting[sent:]
		if len(p.waiting) == 0 || failed {
			p.waiting = nil
		}
		keys := p.waiting
		p.waitingMu.Unlock()
		if keys == nil {
			return
		}
		var err error
		sent, err = p.write(p.ps.ctx, keys, nil)
		notReading := api.CodeOf(err) == api.CodeUnavailable && p.ps.ctx.Err() == nil
		failed = err != nil && !notReading
	}
}
