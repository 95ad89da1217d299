package agent

import (
	"slices"

	"thole/internal/api"
	"thole/internal/environ"
	"thole/internal/proc"
	"thole/internal/shellenv"
	"thole/terminal"
)

// editorMarker is the marker that Claude Code's editor extensions also set in the user's own terminals.
const editorMarker = "CLAUDECODE"

// WithoutEditorMarker returns a caller's environment. It leaves out CLAUDECODE if the user typed the command at a
// terminal, and nothing else points to an agent.
func WithoutEditorMarker(c api.Caller) []string {
	if environ.Get(c.Env, editorMarker) == "" || hasOtherMarker(c.Env) {
		return c.Env
	}
	ancestors := ancestorsOf(c, terminal.Pane{})
	prompt := slices.IndexFunc(ancestors, proc.Process.IsPrompt)
	if prompt < 0 || !ancestors[0].HasTerminal() || hasAgent(ancestors) {
		return c.Env
	}
	// A program between the shell and the command may be an unknown agent that has set the marker itself.
	if prompt > 1 && environ.Get(proc.Environ(ancestors[prompt].PID), editorMarker) == "" {
		return c.Env
	}
	return shellenv.Without(slices.Clone(c.Env), editorMarker)
}

// IsBehind reports whether an agent may have shaped the environment of a caller that counts as the user. Examples
// are an editor that an agent opened, and a hook of an agent that gives its hooks no marker.
func IsBehind(c api.Caller) bool {
	return hasOtherMarker(c.Env) || hasAgent(ancestorsOf(c, terminal.Pane{}))
}

func hasOtherMarker(env []string) bool {
	return isMarked(shellenv.Without(slices.Clone(env), editorMarker)) ||
		environ.Get(env, "CLAUDE_CODE_CHILD_SESSION")+environ.Get(env, "CLAUDE_CODE_SESSION_ID") != ""
}

func hasAgent(processes []proc.Process) bool {
	return slices.ContainsFunc(processes, func(p proc.Process) bool {
		_, ok := OfCommand(proc.Command(p.PID))
		return ok
	})
}
