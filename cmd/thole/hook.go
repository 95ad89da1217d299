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
	// If the daemon exits while a hook is waiting, the hook tries to reach a new daemon every redialPause, for at most
	// redialLimit.
	redialPause, redialLimit = 200 * time.Millisecond, time.Minute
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
	var giveUp time.Time
	ask := func() (api.HookReply, error) {
		ctx := context.Background()
		conn, err := dialer.Dial(ctx, api.ConnControl)
		if err != nil {
			return api.HookReply{}, err
		}
		defer conn.Close()
		return client.Stream(ctx, conn, api.AgentHook, params, func(wait api.HookWait) error {
			limit.Stop()
			params.Again, giveUp = wait.Ticket, time.Time{}
			return nil
		})
	}
	reply, err := ask()
	for err != nil && params.Again != "" { // Meanwhile the user can still answer in the agent's terminal.
		if giveUp.IsZero() {
			giveUp = time.Now().Add(redialLimit)
		} else if time.Now().After(giveUp) {
			return
		}
		time.Sleep(redialPause)
		params.Event = "" // The first call has already reported the event.
		reply, err = ask()
	}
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
			_, _ = io.Copy(io.Discard, os.Stdin) // Drain the input, so that the agent's write does not fail.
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
