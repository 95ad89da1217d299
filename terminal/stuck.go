package terminal

import (
	"strings"
	"time"

	"thole/internal/api"
)

const (
	// stuckAfter is how long an agent that has not begun its first turn must be quiet to count as stuck.
	stuckAfter = 3 * time.Second
	// promptLookBack is how many lines are searched for the first prompt.
	promptLookBack = 500
)

// ExpectTurn says that the named agent was started in a pane with a first prompt. If it comes to rest before it has
// begun a turn, something such as a dialog has stopped it, and the pane is stuck. An agent with hooks has begun
// once it reports so. Without hooks, or after a dialog that may have turned them off, it has begun once it shows the prompt.
func (ps *Panes) ExpectTurn(id api.PaneID, name, prompt string, hasHooks bool) {
	p, err := ps.find(id)
	if err != nil {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.Agent == 0 { // Otherwise a hook has already reported.
		p.Prompt, p.Name, p.AwaitsHook = promptSign(prompt), name, hasHooks
		p.scheduleCheckLocked(promptSettle)
	}
}

// promptSign returns the first letters of the first line that has any.
func promptSign(text string) string {
	for line := range strings.Lines(text) {
		if sign := []rune(letters(line)); len(sign) > 0 {
			return string(sign[:min(len(sign), echoLetters)])
		}
	}
	return ""
}

// showsPrompt reports whether a line's letters show a prompt with this sign. A short sign is the whole of the
// prompt's line, and must end the line, since it could be part of any sentence.
func showsPrompt(line, sign string) bool {
	return strings.HasSuffix(line, sign) || len(sign) >= echoLetters && strings.Contains(line, sign)
}

// checkFirstTurnLocked notes whether the agent has taken its first prompt, or is stuck before it.
func (p *pane) checkFirstTurnLocked() {
	if p.Prompt == "" {
		return
	}
	shown := string(p.term.AppendLines(nil, promptLookBack, false))
	for line := range strings.Lines(shown) {
		if !p.AwaitsHook && showsPrompt(letters(line), p.Prompt) {
			p.Prompt = ""
			if p.Stuck {
				p.closeQuestionsLocked()
			}
			return
		}
	}
	if p.busy || p.Asking || strings.TrimSpace(shown) == "" {
		return
	}
	if wait := stuckAfter - time.Since(p.lastWork); wait > 0 {
		p.scheduleCheckLocked(wait)
		return
	}
	p.Attention, p.Asking, p.Stuck, p.Since = true, true, true, time.Now().UnixNano()
	p.Message = p.Name + " has stopped before its first prompt"
	p.announceLocked()
}
