package install

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os/exec"
	"strings"

	"thole/internal/api"
	"thole/internal/command"
	"thole/internal/text"
)

// run runs the agent's program, which has to succeed.
func (s installer) run(ctx context.Context, args ...string) error {
	_, err := command.Output(ctx, s.Env, append([]string{s.Program}, args...)...)
	return err
}

// talk starts a program that reads and writes JSON, lets exchange talk to it, and then ends it. An
// error from exchange means that the program gave no answer.
func (s installer) talk(ctx context.Context, argv []string, exchange func(in io.Writer, out *json.Decoder) error) error {
	return command.With(ctx, s.Env, argv, func(cmd *exec.Cmd) error {
		var stderr bytes.Buffer
		cmd.Stderr = &stderr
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
			return fmt.Errorf("it gave no answer (%w): %s", err, text.Tail(stderr.String(), command.MaxQuote))
		}
		return nil
	})
}

// ask writes JSON-RPC messages to a program, and decodes the answer to the last, whose id is 2.
func (s installer) ask(ctx context.Context, argv []string, result any, messages ...string) error {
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
