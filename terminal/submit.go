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

// A Delivery is text for an agent's prompt.
type Delivery struct {
	Text string
	// Submit says to press Enter after the text.
	Submit bool
	// Now sends the text although the agent is busy, or its prompt may not be empty.
	Now bool
}

// Obstacle returns what keeps a delivery from a pane's agent, or "" if nothing does. brief says that the agent only
// seems busy because it has just drawn something.
func (ps *Panes) Obstacle(id api.PaneID, d Delivery) (_ api.Obstacle, brief bool) {
	p, err := ps.find(id)
	if err != nil {
		return api.ObstacleNoAgent, false
	}
	return p.obstacle(d)
}

func (p *pane) obstacle(d Delivery) (_ api.Obstacle, brief bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case p.Asking:
		return api.ObstacleAsks, false
	case p.info.ExitCode != nil || !p.term.Modes().Paste:
		return api.ObstacleNoAgent, false
	case d.Now:
		return "", false
	case p.answered != nil && p.Declared == "" && mostlyShown(p.answered, string(p.term.AppendScreen(nil, false))):
		return api.ObstacleAsks, false // The dialog still shows: the agent may have dropped the key, which it never reports.
	case p.busy || p.Prompt != "":
		return api.ObstacleBusy, p.Declared != api.PaneBusy
	case d.Submit && p.draft.exists() && p.draft.showsOn(string(p.term.AppendScreen(nil, false))):
		return api.ObstacleDraft, false
	}
	return "", false
}

// mostlyShown reports whether more than half of some lines from [lastLines] are on the screen.
func mostlyShown(lines []string, screen string) bool {
	screen, shown := letters(screen), 0
	for _, line := range lines {
		if strings.Contains(screen, line) {
			shown++
		}
	}
	return 2*shown > len(lines)
}

// Deliver pastes text into an agent's prompt, and returns "" once the text shows there. It returns
// [api.ObstacleUnconfirmed] if the text never shows. In that case the agent may be showing a question that no hook has
// reported. Such a question ignores pastes and would take Enter as the answer. After any other obstacle, nothing was
// typed.
//
// If a question or other input comes between the text and its Enter, the text stays in the prompt for the user to submit.
func (ps *Panes) Deliver(ctx context.Context, id api.PaneID, d Delivery) (obstacle api.Obstacle) {
	p, err := ps.find(id)
	if err != nil {
		return api.ObstacleNoAgent
	}
	obstacle = api.ObstacleBusy
	err = p.withSendLock(ctx, func() error {
		if err := p.awaitLoaded(ctx); err != nil {
			return err
		}
		echoed, inputs := p.echoes(d.Text), p.inputCount()
		if obstacle, _ = p.obstacle(d); obstacle != "" {
			return nil
		}
		obstacle = api.ObstacleUnconfirmed
		if err := p.sendText(ctx, d.Text); err != nil {
			return err
		}
		echoCtx, cancel := context.WithTimeout(ctx, inputTimeout)
		defer cancel()
		if err := p.await(echoCtx, echoed); err != nil {
			return err
		}
		if d.Submit {
			err := p.sendKey(ctx, "enter", func() error {
				if p.describe().Asking || p.inputCount() != inputs+1 {
					return errInterrupted
				}
				return nil
			})
			if err != nil && !errors.Is(err, errInterrupted) {
				return err
			}
		}
		obstacle = ""
		return nil
	})
	if err != nil {
		ps.opts.Log.Info("a message did not reach an agent's prompt", "pane", id, "error", err)
	}
	return obstacle
}

var errInterrupted = errors.New("something came between the text and its Enter")

func (p *pane) inputCount() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.inputs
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
