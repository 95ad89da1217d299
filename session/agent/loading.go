package agent

import "strings"

// Loading returns a function that reports whether an agent's screen shows that the agent is still loading, and so would
// ignore Enter. argv is the agent's command line. The result is nil for an agent that accepts Enter as soon as it shows
// a prompt.
func Loading(argv []string) func(screen string) bool {
	if a, _ := OfCommand(argv); a.ID != "opencode" {
		return nil
	}
	return opencodeIsLoading
}

// opencodeIsLoading looks at the last row in the frame of the prompt, which names the agent and the model. opencode 2
// leaves that row empty, and submits nothing, until its service has sent those.
func opencodeIsLoading(screen string) bool {
	const emptyStart = "┃        " // A sidebar may follow.
	above := ""
	for line := range strings.Lines(screen) {
		line = strings.TrimSpace(line)
		if strings.HasPrefix(line, "╹") && (above == "┃" || strings.HasPrefix(above, emptyStart)) {
			return true
		}
		above = line
	}
	return strings.TrimSpace(screen) == ""
}
