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

// Submit pastes text into an agent's prompt, and presses Enter once the text shows on the screen. It returns
// false if the text never shows. In that case the agent may be showing a question, which ignores pastes and
// would take Enter as the answer.
func (ps *Panes) Submit(ctx context.Context, id api.PaneID, text string) (taken bool, _ error) {
	if err := (api.SendParams{PaneTarget: api.PaneTarget{Pane: id}, Text: text}).Validate(); err != nil {
		return false, err
	}
	p, err := ps.find(id)
	if err != nil {
		return false, err
	}
	err = p.withSendLock(ctx, func() error {
		echoed := p.echoes(text)
		if err := p.sendText(ctx, text); err != nil {
			return err
		}
		echoCtx, cancel := context.WithTimeout(ctx, inputTimeout)
		defer cancel()
		if err := p.await(echoCtx, echoed); errors.Is(err, context.DeadlineExceeded) {
			return ctx.Err()
		} else if err != nil {
			return err
		}
		taken = true
		return p.sendKey(ctx, "enter")
	})
	return taken, err
}

// echoes returns a condition that is true once the text has appeared on the screen. It looks for the
// text's start, its end, or the "[Pasted …]" that agents show for a long paste.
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

// letters keeps only letters and digits, so that a prompt's wrapping and frame do not affect a comparison.
func letters(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return r
		}
		return -1
	}, s)
}
