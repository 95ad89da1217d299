package git

import (
	"context"
	"errors"
	"os/exec"
	"strings"
)

// Ignored returns those of the absolute paths that git ignores in the checkout at top.
func Ignored(ctx context.Context, top string, paths ...string) (map[string]bool, error) {
	cmd := Command(ctx, top, "check-ignore", "--stdin", "-z")
	cmd.Stdin = strings.NewReader(strings.Join(paths, "\x00"))
	out, err := Output(cmd)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == 1 {
		return nil, nil
	}
	ignored := map[string]bool{}
	for path := range strings.SplitSeq(out, "\x00") {
		ignored[path] = true
	}
	return ignored, err
}
