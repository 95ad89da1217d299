package terminal

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"
	"unicode"
	"unicode/utf8"

	"golang.org/x/sync/semaphore"

	"thole/internal/api"
	"thole/internal/proc"
)

const (
	// enterPause separates Enter from the text before it. Codex treats an Enter within 120 ms as a newline.
	enterPause = 200 * time.Millisecond
	// inputTimeout is how long a program may leave its input unread before typing fails.
	inputTimeout = 10 * time.Second
	// loadTimeout is how long typing waits for an agent that is still loading.
	loadTimeout = 30 * time.Second
	// maxReplies limits the queued replies for a program that sends queries and never reads.
	maxReplies = 64 << 10

	pasteStart, pasteEnd = "\x1b[200~", "\x1b[201~"
)

// A keyboard serialises a pane's input.
type keyboard struct {
	// writing is held for one write, so that no reply lands inside a paste. It guards line.
	writing *semaphore.Weighted
	// line counts the bytes typed since the last end of a line.
	line int

	// sending is held for a whole send, including the pause before Enter. It guards textSentAt.
	sending *semaphore.Weighted
	// textSentAt is when text was last sent. It is zero once Enter has followed.
	textSentAt time.Time

	waitingMu sync.Mutex
	// waiting holds the user's input that has not fitted into the PTY yet.
	waiting []byte

	// The pane's mu guards draft and inputs. inputs counts the times that anything was typed.
	draft  draft
	inputs int
	// answered has the last lines of the dialog in which a key was last typed. The pane's mu guards it.
	answered []string
}

// Send answers [api.PaneSend].
func (ps *Panes) Send(ctx context.Context, call api.Call, params api.SendParams) (api.None, error) {
	if err := params.Validate(); err != nil {
		return api.None{}, err
	}
	p, err := ps.find(params.Pane)
	if err != nil {
		return api.None{}, err
	}
	guard := p.guardFor(call.Caller)
	err = p.withSendLock(ctx, func() error {
		if err := p.awaitLoaded(ctx); err != nil {
			return err
		}
		if err := guard(); err != nil {
			return err
		}
		if key, size := utf8.DecodeRuneInString(params.Text); params.NoEnter && size > 0 && size == len(params.Text) && !unicode.IsControl(key) {
			return p.typeText(ctx, params.Text) // A menu ignores a paste.
		}
		if err := p.sendText(ctx, strings.ReplaceAll(params.Text, "\r\n", "\n")); err != nil || params.NoEnter {
			return err
		}
		return p.sendKey(ctx, "enter", guard)
	})
	return api.None{}, err
}

// TakesPastes reports whether a pane's program has turned on bracketed paste, as a program at its prompt does.
func (ps *Panes) TakesPastes(id api.PaneID) bool {
	p, err := ps.find(id)
	return err == nil && p.modes().Paste
}

// SendKey answers [api.PaneSendKey]. The dispatcher has validated params.
func (ps *Panes) SendKey(ctx context.Context, call api.Call, params api.KeyParams) (api.None, error) {
	p, err := ps.find(params.Pane)
	if err != nil {
		return api.None{}, err
	}
	return api.None{}, p.withSendLock(ctx, func() error { return p.sendKey(ctx, params.Key, p.guardFor(call.Caller)) })
}

func (p *pane) guardFor(caller api.Caller) func() error {
	return func() error { return p.admit(caller.Agent) }
}

// admit refuses an agent's input while the pane asks a question. Otherwise it records who is typing. agent is
// empty for the user.
func (p *pane) admit(agent string) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if agent != "" && p.Asking {
		return fmt.Errorf("input refused: pane %d is asking a question that only the user may answer; tell the user, and try again once it is answered", p.id)
	}
	p.info.Typist = agent
	return nil
}

func (p *pane) withSendLock(ctx context.Context, send func() error) error {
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
		text = pasteStart + strings.ReplaceAll(text, "\n", "\r") + pasteEnd // terminals paste a newline as a carriage return
	}
	return p.typeText(ctx, text)
}

func (p *pane) typeText(ctx context.Context, text string) error {
	p.noteDraft([]byte(text))
	p.sawInput([]byte(text))
	_, err := p.write(ctx, []byte(text), func() error { return p.countLines([]byte(text), true) })
	p.textSentAt = time.Now()
	return err
}

// sendKey presses a key, unless guard refuses it. guard runs after the pause before an Enter.
func (p *pane) sendKey(ctx context.Context, name string, guard func() error) error {
	if name == "enter" && !p.textSentAt.IsZero() {
		if err := p.pauseBeforeEnter(ctx); err != nil {
			return err
		}
		if err := p.awaitLoaded(ctx); err != nil { // The program may only now have drawn a prompt that shows it is loading.
			return err
		}
		p.textSentAt = time.Time{}
	}
	if err := guard(); err != nil {
		return err
	}
	keys := []byte(encodeKey(name, p.modes()))
	_, err := p.write(ctx, keys, p.noteKeys(keys))
	return err
}

// noteKeys records that keys are being typed, and returns the check to pass to write.
func (p *pane) noteKeys(keys []byte) (check func() error) {
	p.noteDraft(keys)
	p.sawInput(keys)
	return func() error { return p.countLines(keys, false) }
}

// pauseBeforeEnter pauses if the program is in raw mode and is not a shell. The pause starts once the
// program has read the text.
func (p *pane) pauseBeforeEnter(ctx context.Context) error {
	if p.tty.canonical() {
		return nil
	}
	if process, _ := proc.Get(p.tty.foreground()); process.IsInteractiveShell() {
		return nil
	}
	for sent := p.textSentAt; ; {
		if unread, _ := p.tty.input(); unread && time.Since(sent) < inputTimeout {
			p.textSentAt = time.Now()
		} else if time.Since(p.textSentAt) >= enterPause {
			return nil
		}
		select {
		case <-time.After(enterPause / 20):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// awaitLoaded waits while the program shows that it would drop input. See [Options.Loading].
func (p *pane) awaitLoaded(ctx context.Context) error {
	if p.ps.opts.Loading == nil || !p.modes().AltScreen {
		return nil
	}
	loading := p.ps.opts.Loading(proc.Command(p.tty.foreground()))
	if loading == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, loadTimeout)
	defer cancel()
	err := p.await(ctx, func() bool { return !loading(string(p.term.AppendScreen(nil, false))) })
	if errors.Is(err, context.DeadlineExceeded) {
		return api.Errorf(api.CodeUnavailable, "nothing was submitted: the agent in pane %d is still loading after %v", p.id, loadTimeout)
	}
	return err
}

// countLines tracks the length of the line being typed. In canonical mode the kernel silently drops the
// end of a long line, so countLines refuses such a line if strict is set.
func (p *pane) countLines(input []byte, strict bool) error {
	if !p.tty.canonical() { // raw mode has no line limit
		p.line = 0
		return nil
	}
	line := p.line
	for _, b := range input {
		switch b {
		case '\r', '\n', 'C' & 0x1f, 'D' & 0x1f, 'U' & 0x1f:
			line = 0
		default:
			line++
			if strict && line > maxCanonicalLine {
				return fmt.Errorf("nothing was sent: the program reads whole lines, of which the system keeps only %d bytes; "+
					"send shorter lines, or put the text in a file", maxCanonicalLine)
			}
		}
	}
	p.line = line
	return nil
}

// write writes input to the PTY with no other input in between, and returns how many bytes the PTY
// took. check, if not nil, runs just before the write and may refuse it.
func (p *pane) write(ctx context.Context, input []byte, check func() error) (sent int, _ error) {
	if p.hasEnded() {
		return sent, p.endedError()
	}
	if err := p.writing.Acquire(ctx, 1); err != nil {
		return sent, err
	}
	defer p.writing.Release(1)
	if check != nil {
		if err := check(); err != nil {
			return sent, err
		}
	}
	for progress := time.Now(); ; {
		n, err := p.tty.writeAvailable(input[sent:])
		sent += n
		if n > 0 {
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
		case time.Since(progress) > inputTimeout:
			return sent, api.Errorf(api.CodeUnavailable, "the program in pane %d is not reading its input; it took %d of %d bytes", p.id, sent, len(input))
		}
	}
}

// replyLocked queues the emulator's reply for the program. It never blocks the reading of output.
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
		_, _ = p.write(p.ps.ctx, replies, nil) // there is nobody to report a failure to
	}
}
