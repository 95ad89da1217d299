package terminal

import (
	"context"
	"errors"
	"strings"
	"unicode"

	"thole/internal/api"
)

// echoLetters is how much of either end of a paste has to appear on the screen.
const echoLetters = 12

// Submit pastes text into an agent's prompt, and presses Enter once the screen shows it there. It
// reports false if that never happens: a question ignores a paste, and would take Enter for its answer.
func (ps *Panes) Submit(ctx context.Context, id api.PaneID, text string) (taken bool, _ error) {
	if err := (api.SendParams{PaneTarget: api.PaneTarget{Pane: id}, Text: text}).Validate(); err != nil {
		return false, err
	}
	p, err := ps.find(id)
	if err != nil {
		return false, err
	}
	err = p.inTurn(ctx, func() error {
		echoed := p.echoes(text)
		if err := p.sendText(ctx, text); err != nil {
			return err
		}
		patience, cancel := context.WithTimeout(ctx, inputPatience)
		defer cancel()
		if err := p.await(patience, echoed); errors.Is(err, context.DeadlineExceeded) {
			return ctx.Err()
		} else if err != nil {
			return err
		}
		taken = true
		return p.sendKey(ctx, "enter")
	})
	return taken, err
}

// echoes returns a test of whether the screen has gained a sign of text: its start, its end, or the
// "[Pasted …]" that agents show in place of a long one.
func (p *pane) echoes(text string) func() bool {
	all := []rune(letters(text))
	n := min(len(all), echoLetters)
	signs := []string{string(all[:n]), string(all[len(all)-n:]), "Pasted"}
	count := func() (found int) {
		screen := letters(string(p.term.AppendScreen(nil, false)))
		for _, sign := range signs {
			found += strings.Count(screen, sign)
		}
		return found
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	before := count()
	return func() bool { return count() > before }
}

// letters leaves out what a prompt changes when it wraps text and draws a frame around it.
func letters(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return r
		}
		return -1
	}, s)
}
