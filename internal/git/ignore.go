package git

import (
	"context"
	"os/exec"
	"path/filepath"
	"strings"
)

// Ignored returns those of the absolute paths that git ignores in the checkout at top.
func Ignored(ctx context.Context, top string, paths ...string) (map[string]bool, error) {
	found, err := CheckIgnore(Command(ctx, top, "check-ignore", "--stdin", "-z"), paths)
	ignored := map[string]bool{}
	for _, path := range found {
		ignored[path] = true
	}
	return ignored, err
}

// CheckIgnore runs a [Command] for `git check-ignore --stdin -z`, and returns those of the paths that git ignores.
func CheckIgnore(cmd *exec.Cmd, paths []string) ([]string, error) {
	var input strings.Builder
	for _, path := range paths {
		if !filepath.IsAbs(path) {
			input.WriteString("./") // Git would take a leading colon for pathspec magic.
		}
		input.WriteString(path + "\x00")
	}
	out, err := Feed(cmd, input.String())
	if cmd.ProcessState.ExitCode() == 1 {
		return nil, nil // No path is ignored.
	}
	ignored := Records(out)
	for i, path := range ignored {
		ignored[i] = strings.TrimPrefix(path, "./")
	}
	return ignored, err
}
