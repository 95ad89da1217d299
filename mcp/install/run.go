package install

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"time"

	"thole/internal/api"
	"thole/internal/proc"
	"thole/internal/shellenv"
	"thole/internal/text"
)

const (
	// runLimit is how long one of an agent's own commands may take.
	runLimit = 90 * time.Second
	// maxQuote is how many bytes of its output an error quotes.
	maxQuote = 1000
)

// withCommand lends use a command that runs in an empty folder, so that no project's settings count.
// What the command leaves running, such as the user's other servers, is ended.
func withCommand(ctx context.Context, env, argv []string, use func(*exec.Cmd) error) error {
	program, err := shellenv.LookPath(env, argv[0])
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
	cmd := proc.Helper(ctx, dir, append(slices.Clone(env), "PWD="+dir, "NO_COLOR=1"), program, argv[1:]...)
	if err = use(cmd); cmd.Process != nil {
		_ = cmd.Cancel() // As a rule there is nothing left.
	}
	if err != nil {
		return fmt.Errorf("`%s`: %w", strings.Join(argv, " "), errors.Join(ctx.Err(), err))
	}
	return nil
}

// output runs a program that has to succeed, and returns what it prints, without colours.
func output(ctx context.Context, env []string, argv ...string) (said string, err error) {
	err = withCommand(ctx, env, argv, func(cmd *exec.Cmd) error {
		out, err := cmd.CombinedOutput()
		said = strings.TrimSpace(regexp.MustCompile(`\x1b\[[0-9;?]*[a-zA-Z]`).ReplaceAllString(string(out), ""))
		if err != nil && !errors.Is(err, exec.ErrWaitDelay) {
			return fmt.Errorf("%w: %s", err, text.Tail(said, maxQuote))
		}
		return nil
	})
	return said, err
}

// run runs the agent's program, which has to succeed.
func (s seat) run(ctx context.Context, args ...string) error {
	_, err := output(ctx, s.Env, append([]string{s.Program}, args...)...)
	return err
}

// talk starts a program that reads and writes JSON, lets exchange talk to it, and then ends it. An
// error from exchange means that the program gave no answer.
func (s seat) talk(ctx context.Context, argv []string, exchange func(in io.Writer, out *json.Decoder) error) error {
	return withCommand(ctx, s.Env, argv, func(cmd *exec.Cmd) error {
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
		err = exchange(in, json.NewDecoder(out))
		_, _ = cmd.Cancel(), cmd.Wait() // Only the answer counts.
		if err != nil {
			return fmt.Errorf("it gave no answer (%w): %s", err, text.Tail(complaint.String(), maxQuote))
		}
		return nil
	})
}

// ask writes JSON-RPC messages to a program, and decodes the answer to the last, whose id is 2.
func (s seat) ask(ctx context.Context, argv []string, result any, messages ...string) error {
	var reply api.Message
	err := s.talk(ctx, argv, func(in io.Writer, out *json.Decoder) error {
		_, err := fmt.Fprintln(in, strings.Join(messages, "\n"))
		for err == nil && (string(reply.ID) != "2" || reply.Method != "") {
			reply = api.Message{}
			err = out.Decode(&reply)
		}
		return err
	})
	switch {
	case err != nil:
		return err
	case reply.Error != nil:
		return reply.Error
	}
	return json.Unmarshal(reply.Result, result)
}
