package desktop

import (
	"context"
	"os/exec"
)

func show(ctx context.Context, title, body string) error {
	// The texts are arguments, never part of the script.
	return exec.CommandContext(ctx, "/usr/bin/osascript",
		"-e", "on run argv", "-e", "display notification (item 2 of argv) with title (item 1 of argv)", "-e", "end run",
		"--", title, body).Run()
}
