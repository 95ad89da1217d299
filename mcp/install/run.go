package install

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"

	"thole/internal/api"
	"thole/internal/shellenv"
	"thole/internal/text"
)

// runLimit is how long one of an agent's own commands may take.
const runLimit = 90 * time.Second

// withCommand lends use a command that runs in an empty folder, so that no project's settings count.
// What the command leaves running, such as the user's other servers, is ended.
func (s seat) withCommand(ctx context.Context, argv []string, use func(*exec.Cmd) error) error {
	program, err := shellenv.LookPath(s.Env, argv[0])
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "thole-install-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	ctx, cancel := context.WithTimeout(ctx, runLimit)
	defer cancel()
	cmd := exec.CommandContext(ctx, program, argv[1:]...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = dir, append(slices.Clone(s.Env), "PWD="+dir, "NO_COLOR=1"), time.Second
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	if err = use(cmd); cmd.Process != nil {
		_ = cmd.Cancel() // As a rule there is nothing left.
	}
	if err != nil {
		return fmt.Errorf("`%s`: %w", strings.Join(argv, " "), errors.Join(ctx.Err(), err))
	}
	return nil
}

// run runs the agent's program, which has to succeed and to print something that matches want.
func (s seat) run(ctx context.Context, want string, args ...string) error {
	return s.withCommand(ctx, append([]string{s.Program}, args...), func(cmd *exec.Cmd) error {
		out, err := cmd.CombinedOutput()
		out = regexp.MustCompile(`\x1b\[[0-9;?]*[a-zA-Z]`).ReplaceAll(bytes.TrimSpace(out), nil)
		if (err == nil || errors.Is(err, exec.ErrWaitDelay)) && regexp.MustCompile(want).Match(out) {
			return nil
		}
		return errors.Join(errors.New(text.Lines(text.Tail(string(out), 1000))), err)
	})
}

// ask writes JSON-RPC messages to a program, and decodes the answer to the last, whose id is 2.
func (s seat) ask(ctx context.Context, argv []string, result any, messages ...string) error {
	return s.withCommand(ctx, argv, func(cmd *exec.Cmd) error {
		var complaint bytes.Buffer
		cmd.Stderr = &complaint
		in, err := cmd.StdinPipe()
		if err != nil {
			return err
		}
		out, err := cmd.StdoutPipe()
		if err == nil {
			err = cmd.Start()
		}
		if err != nil {
			return err
		}
		_, err = fmt.Fprintln(in, strings.Join(messages, "\n"))
		var reply api.Message
		for replies := json.NewDecoder(out); err == nil && (string(reply.ID) != "2" || reply.Method != ""); {
			reply = api.Message{}
			err = replies.Decode(&reply)
		}
		_, _ = cmd.Cancel(), cmd.Wait() // Only the answer counts.
		switch {
		case err != nil:
			return fmt.Errorf("it gave no answer (%w): %s", err, text.Lines(text.Tail(complaint.String(), 1000)))
		case reply.Error != nil:
			return reply.Error
		}
		return json.Unmarshal(reply.Result, result)
	})
}
