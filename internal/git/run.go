// Package git runs the user's git. It reads a few of a checkout's files directly, because they are needed
// too often to start a process each time.
package git

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"

	"thole/internal/shellenv"
)

// Command prepares git to run in dir. It never prompts, takes no optional locks, and
// starts no file monitor that the repository names. In an untrusted project it runs none of the
// repository's other commands or hooks either.
func Command(ctx context.Context, dir string, args ...string) *exec.Cmd {
	if c, found := repositoryAt(dir); found {
		return c.commandIn(ctx, dir, args)
	}
	return command(ctx, dir, args...)
}

// Command is like [Command], but it tells git which checkout to use instead of letting it search.
func (c Checkout) Command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := c.commandIn(ctx, c.Top, args)
	cmd.Env = append(cmd.Env, "GIT_DIR="+c.GitDir, "GIT_WORK_TREE="+c.Top)
	return cmd
}

func (c Checkout) commandIn(ctx context.Context, dir string, args []string) *exec.Cmd {
	cmd := command(ctx, dir, args...)
	if cmd.Err == nil && !c.Trusted(ctx) {
		cmd.Err = c.restrict(ctx, cmd, args[0] == "worktree" || args[0] == "reset")
	}
	return cmd
}

func command(ctx context.Context, dir string, args ...string) *exec.Cmd {
	env := environment()
	program, err := shellenv.LookPath(env, "git")
	cmd := exec.CommandContext(ctx, cmp.Or(program, "git"), append([]string{"-c", "core.fsmonitor=false"}, args...)...)
	cmd.Dir, cmd.Env, cmd.Err = dir, env, err
	return cmd
}

// Run runs git in dir. See [Output].
func Run(ctx context.Context, dir string, args ...string) (string, error) {
	return Output(Command(ctx, dir, args...))
}

// Output runs a [Command] and returns what it printed, without the last newline. An error includes git's message.
func Output(cmd *exec.Cmd) (string, error) {
	out, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("git %s: %s (%w)", cmd.Args[3], bytes.TrimSpace(exit.Stderr), err)
	}
	return strings.TrimSuffix(string(out), "\n"), err
}

// Feed is like [Output], and gives git the input on its standard input.
func Feed(cmd *exec.Cmd, input string) (string, error) {
	if input != "" {
		cmd.Stdin = strings.NewReader(input)
	}
	return Output(cmd)
}
