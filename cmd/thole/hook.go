package main

import (
	"context"
	"encoding/json"
	"io"
	"os"
	"time"

	"thole/internal/api"
	"thole/internal/client"
)

const (
	// hookVerb is `thole hook AGENT [EVENT]`. Agents run it after every call of a tool, so it starts without cobra.
	hookVerb = "hook"
	// hookLimit is how long a hook takes at most, unless the daemon says that it waits for the user.
	hookLimit = 2 * time.Second
	// maxPayload leaves room in a message for the rest of the call.
	maxPayload = api.MaxMessage - 4<<10
)

// runHook passes an agent's payload to the daemon and prints the reply. Whatever goes wrong, it prints nothing and
// succeeds, so that the agent goes on as it would without the hook.
func runHook(args []string) {
	if len(args) == 0 {
		return
	}
	limit := time.AfterFunc(hookLimit, func() { os.Exit(0) })
	params := api.HookParams{Agent: args[0], Payload: readPayload()}
	if len(args) > 1 {
		params.Event = api.NotifyEvent(args[1])
	}
	dialer, err := client.Here()
	if err != nil {
		return
	}
	ctx := context.Background()
	conn, err := dialer.Dial(ctx, api.ConnControl)
	if err != nil {
		return
	}
	reply, err := client.Stream(ctx, conn, api.AgentHook, params, func(api.None) error {
		limit.Stop()
		return nil
	})
	if err == nil && len(reply.Output) > 0 {
		limit.Stop() // Half a reply would be an error to the agent.
		_, _ = os.Stdout.Write(append(reply.Output, '\n'))
	}
}

// readPayload returns the JSON on standard input. It returns nil for other input, and for input that is too long or too slow.
func readPayload() json.RawMessage {
	if isTerminal(os.Stdin) {
		return nil
	}
	read := make(chan json.RawMessage, 1)
	go func() {
		var payload json.RawMessage
		if json.NewDecoder(io.LimitReader(os.Stdin, maxPayload)).Decode(&payload) != nil {
			_, _ = io.Copy(io.Discard, os.Stdin) // The agent must not meet a closed pipe.
		}
		read <- payload
	}()
	select {
	case payload := <-read:
		return payload
	case <-time.After(agentInputLimit):
		return nil
	}
}
