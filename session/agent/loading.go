package agent

import "strings"

// Loading returns a test of whether the screen of the agent that a command line runs shows it still loading, when it
// would drop Enter. It returns nil for a program that takes Enter as soon as it shows a prompt.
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
