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

// ExpectTurn says that the named agent was started in a pane with a first prompt. If the agent goes idle before it has
// begun a turn, something such as a dialog has stopped it, and the pane is stuck. A turn has begun once the agent
// reports it, or shows the prompt on its screen. With awaitsHook only the report counts. That lasts until the next
// key, which may answer a dialog that turns the hooks off.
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

// followTypedAgent does what [Panes.ExpectTurn] does, for an agent that the user started from a shell with a first
// prompt. It checks each command once, when the command puts the terminal in raw mode.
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

// showsPrompt reports whether a line's letters show a prompt with this sign. A short sign could be part of
// any sentence, so it counts only at the end of the line. It is the whole of the prompt's first line, so
// nothing follows it there.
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
