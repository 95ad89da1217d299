package shellenv

import (
	"context"
	"os"
	"os/exec"
	"strconv"
	"strings"
)

func accountShell(ctx context.Context) string {
	entry, _ := exec.CommandContext(ctx, "getent", "passwd", strconv.Itoa(os.Getuid())).Output()
	fields := strings.Split(strings.TrimSpace(string(entry)), ":")
	return fields[len(fields)-1]
}
