// Package command runs a program of the user's, such as an agent, in order to set it up or check it.
package command

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"time"

	"thole/internal/environ"
	"thole/internal/proc"
	"thole/internal/shellenv"
	"thole/internal/text"
)

const (
	// runLimit is how long a command may take.
	runLimit = 90 * time.Second
	// MaxQuote is how many bytes of a program's output an error quotes.
	MaxQuote = 1000
)

// With prepares a command and passes it to use. It runs in an empty folder, so that no project's settings apply.
// Whatever it leaves running, such as an agent's other MCP servers, is ended afterwards.
func With(ctx context.Context, env, argv []string, use func(*exec.Cmd) error) error {
	program, err := shellenv.LookPath(env, argv[0])
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp(environ.TempDir(), "thole-install-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	ctx, cancel := context.WithTimeout(ctx, runLimit)
	defer cancel()
	cmd := proc.Helper(ctx, dir, append(slices.Clone(env), "PWD="+dir, "NO_COLOR=1"), program, argv[1:]...)
	err = use(cmd)
	if cmd.Process != nil {
		_ = cmd.Cancel() // Usually nothing is left to end.
	}
	if err != nil {
		return fmt.Errorf("`%s`: %w", strings.Join(argv, " "), errors.Join(ctx.Err(), err))
	}
	return nil
}

// Output runs a program that has to succeed, and returns what it prints, without colours.
func Output(ctx context.Context, env []string, argv ...string) (said string, err error) {
	err = With(ctx, env, argv, func(cmd *exec.Cmd) error {
		out, err := cmd.CombinedOutput()
		said = strings.TrimSpace(regexp.MustCompile(`\x1b\[[0-9;?]*[a-zA-Z]`).ReplaceAllString(string(out), ""))
		if err != nil && !errors.Is(err, exec.ErrWaitDelay) {
			return fmt.Errorf("%w: %s", err, text.Tail(said, MaxQuote))
		}
		return nil
	})
	return said, err
}
