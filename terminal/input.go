package terminal

import (
	"bytes"
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"thole/internal/api"
	"thole/internal/proc"
)

const (
	// enterPause parts Enter from the text before it. Codex takes one within 120 ms for a newline.
	enterPause = 200 * time.Millisecond
	// inputPatience is how long a program may leave its input unread before typing fails.
	inputPatience = 10 * time.Second
	// maxReplies bounds the answers that wait for a program that asks and never reads.
	maxReplies = 64 << 10

	pasteStart, pasteEnd = "\x1b[200~", "\x1b[201~"
)

// A keyboard orders what goes into a pane.
type keyboard struct {
	// writing is held for one write, so that no reply lands inside a paste. It guards line.
	writing *semaphore.Weighted
	// line counts the bytes typed since the last end of a line.
	line int

	// sending is held for a whole send, with its pause. It guards burst.
	sending *semaphore.Weighted
	// burst is when the last text was sent that an Enter has not yet followed.
	burst time.Time

	waitingMu sync.Mutex
	// waiting is what the user has typed or pasted, and the PTY has had no room for.
	waiting []byte
}

// Send answers [api.PaneSend].
func (ps *Panes) Send(ctx context.Context, params api.SendParams) (api.None, error) {
	if err := params.Validate(); err != nil {
		return api.None{}, err
	}
	p, err := ps.find(params.Pane)
	if err != nil {
		return api.None{}, err
	}
	err = p.inTurn(ctx, func() error {
		if err := p.sendText(ctx, strings.ReplaceAll(params.Text, "\r\n", "\n")); err != nil || params.NoEnter {
			return err
		}
		return p.sendKey(ctx, "enter")
	})
	return api.None{}, err
}

// TakesPastes reports whether the program in a pane has asked for bracketed pastes, as one with a prompt does.
func (ps *Panes) TakesPastes(id api.PaneID) bool {
	p, err := ps.find(id)
	return err == nil && p.modes().Paste
}

// SendKey answers [api.PaneSendKey].
func (ps *Panes) SendKey(ctx context.Context, _ api.Call, params api.KeyParams) (api.None, error) {
	if err := params.Validate(); err != nil {
		return api.None{}, err
	}
	p, err := ps.find(params.Pane)
	if err != nil {
		return api.None{}, err
	}
	return api.None{}, p.inTurn(ctx, func() error { return p.sendKey(ctx, params.Key) })
}

func (p *pane) inTurn(ctx context.Context, send func() error) error {
	if err := p.sending.Acquire(ctx, 1); err != nil {
		return err
	}
	defer p.sending.Release(1)
	p.drain() // the program may just have changed its modes
	return send()
}

func (p *pane) sendText(ctx context.Context, text string) error {
	if text == "" {
		return nil
	}
	if p.modes().Paste {
		text = pasteStart + strings.ReplaceAll(text, "\n", "\r") + pasteEnd // as terminals paste
	}
	p.sawInput(false)
	defer func() { p.burst = time.Now() }()
	return p.write(ctx, []byte(text), func() error { return p.countLines([]byte(text), true) })
}

func (p *pane) sendKey(ctx context.Context, name string) error {
	if name == "enter" && !p.burst.IsZero() {
		if err := p.pauseBeforeEnter(ctx); err != nil {
			return err
		}
		p.burst = time.Time{}
	}
	return p.typeKeys(ctx, []byte(encodeKey(name, p.modes())))
}

// pauseBeforeEnter waits only for a program that reads keys itself and is not a shell. The pause
// counts from when the program has read the text, however late that is.
func (p *pane) pauseBeforeEnter(ctx context.Context) error {
	if p.tty.canonical() {
		return nil
	}
	if process, _ := proc.Get(p.tty.foreground()); process.IsInteractiveShell() {
		return nil
	}
	for sent := p.burst; ; {
		if unread, _ := p.tty.input(); unread && time.Since(sent) < inputPatience {
			p.burst = time.Now()
		} else if time.Since(p.burst) >= enterPause {
			return nil
		}
		select {
		case <-time.After(enterPause / 20):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (p *pane) typeKeys(ctx context.Context, keys []byte) error {
	p.sawInput(bytes.HasSuffix(keys, []byte("\r")))
	return p.write(ctx, keys, func() error { return p.countLines(keys, false) })
}

func (p *pane) sawInput(submits bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.sawInputLocked(submits)
}

// countLines follows the length of the line being typed. In canonical mode the kernel drops the end
// of a long line and reports success, so if strict it refuses one.
func (p *pane) countLines(input []byte, strict bool) error {
	if !p.tty.canonical() { // what a program reads as keys is part of no line
		p.line = 0
		return nil
	}
	line := p.line
	for _, b := range input {
		switch b {
		case '\r', '\n', 'C' & 0x1f, 'D' & 0x1f, 'U' & 0x1f:
			line = 0
		default:
			if line++; strict && line > maxCanonicalLine {
				return fmt.Errorf("nothing was sent: the program reads whole lines, of which the system keeps only %d bytes; "+
					"send shorter lines, or put the text in a file", maxCanonicalLine)
			}
		}
	}
	p.line = line
	return nil
}

// write puts input into the PTY in one piece. admit, if there is one, may refuse when its turn has come.
func (p *pane) write(ctx context.Context, input []byte, admit func() error) error {
	_, err := p.writeSome(ctx, input, admit)
	return err
}

// writeSome is write, and also returns how much the PTY took.
func (p *pane) writeSome(ctx context.Context, input []byte, admit func() error) (sent int, _ error) {
	if p.hasEnded() {
		return sent, p.endedError()
	}
	if err := p.writing.Acquire(ctx, 1); err != nil {
		return sent, err
	}
	defer p.writing.Release(1)
	if admit != nil {
		if err := admit(); err != nil {
			return sent, err
		}
	}
	for progress := time.Now(); ; {
		n, err := p.tty.offer(input[sent:])
		if sent += n; n > 0 {
			progress = time.Now()
		}
		switch {
		case sent == len(input):
			return sent, nil
		case p.ps.ctx.Err() != nil:
			return sent, errClosing
		case err != nil:
			return sent, p.endedError()
		case ctx.Err() != nil:
			return sent, ctx.Err()
		case time.Since(progress) > inputPatience:
			return sent, api.Errorf(api.CodeUnavailable, "the program in pane %d is not reading its input; it took %d of %d bytes", p.id, sent, len(input))
		}
	}
}

// replyLocked queues what the terminal says to the program. It never blocks the reading of output.
func (p *pane) replyLocked(reply []byte) {
	if len(p.replies) > maxReplies {
		return
	}
	p.replies = append(p.replies, reply...)
	if !p.replying {
		p.replying = true
		p.ps.workers.Go(p.writeReplies)
	}
}

func (p *pane) writeReplies() {
	for {
		p.mu.Lock()
		replies := p.replies
		p.replies, p.replying = nil, len(replies) > 0
		p.mu.Unlock()
		if len(replies) == 0 {
			return
		}
		_ = p.write(p.ps.ctx, replies, nil) // only the program could be told
	}
}
