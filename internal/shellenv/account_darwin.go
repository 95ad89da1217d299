package shellenv

import (
	"context"
	"os/exec"
	"strings"
)

func accountShell(ctx context.Context) string {
	entry, _ := exec.CommandContext(ctx, "/usr/bin/id", "-P").Output()
	fields := strings.Split(strings.TrimSpace(string(entry)), ":")
	return fields[len(fields)-1]
}
