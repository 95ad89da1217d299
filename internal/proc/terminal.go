package proc

import "slices"

// HasTerminal reports whether the process has a controlling terminal.
func (p Process) HasTerminal() bool { return p.onTerminal }

// IsPrompt reports whether the process is an interactive shell on a terminal. That includes the shells of VS Code
// and JetBrains, which are given a start-up file or command.
func (p Process) IsPrompt() bool {
	if !p.onTerminal || !isShell(p.Name) {
		return false
	}
	argv := Command(p.PID)
	at := slices.IndexFunc(argv, func(arg string) bool { return arg == "--init-file" || arg == "--rcfile" || arg == "--init-command" })
	if at > 0 && at+1 < len(argv) {
		argv = slices.Delete(argv, at, at+2)
	}
	return hasOnlyFlags(argv)
}
