package terminal

import (
	"strings"
	"time"

	"thole/internal/api"
	"thole/internal/proc"
)

const (
	// stuckAfter is how long an agent that has not begun its first turn must be quiet to count as stuck.
	stuckAfter = 3 * time.Second
	// promptLookBack is how many lines are searched for the first prompt.
	promptLookBack = 500
)

// ExpectTurn says that the named agent was started in a pane with a first prompt. If it comes to rest before it has
// begun a turn, something such as a dialog has stopped it, and the pane is stuck. An agent has begun once it
// reports so or shows the prompt. With awaitsHook only the report counts, until a dialog may have turned the hooks off.
func (ps *Panes) ExpectTurn(id api.PaneID, name, prompt string, awaitsHook bool) {
	p, err := ps.find(id)
	if err != nil {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.Agent == 0 { // Otherwise a hook has already reported.
		p.Prompt, p.Name, p.AwaitsHook = promptSign(prompt), name, awaitsHook
		p.scheduleCheckLocked(promptSettle)
	}
}

// followTypedAgent expects a turn of an agent that the user has typed at a shell with a prompt. It looks at each command
// once, when that takes over the terminal.
func (p *pane) followTypedAgent(foreground int, shell, canonical bool) {
	p.mu.Lock()
	fresh := p.afterShell && !shell && !canonical && foreground != p.typedPID
	p.afterShell = shell || p.afterShell && canonical
	if shell && p.Typed != "" { // The agent has ended.
		p.status = status{}
		p.publishChangeLocked()
	}
	p.mu.Unlock()
	if !fresh || p.ps.opts.FirstPrompt == nil {
		return
	}
	name, program, prompt := p.ps.opts.FirstPrompt(proc.Command(foreground))
	p.mu.Lock()
	defer p.mu.Unlock()
	p.typedPID = foreground
	if prompt != "" && p.Agent == 0 {
		p.Prompt, p.Name, p.Typed = promptSign(prompt), name, letters(program)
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
		line = letters(line)
		before, _, _ := strings.Cut(line, p.Prompt)
		isCommand := p.Typed != "" && strings.Contains(before, p.Typed) // The shell's line has the prompt too.
		if !p.AwaitsHook && !isCommand && showsPrompt(line, p.Prompt) {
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
