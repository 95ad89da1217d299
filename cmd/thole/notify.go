package main

import (
	"cmp"
	"encoding/json"
	"io"
	"os"
	"time"

	"github.com/spf13/cobra"

	"thole/internal/api"
)

// A hook must never stall its agent, so notify waits only this long for its input and for the daemon.
const (
	hookInputLimit = 200 * time.Millisecond
	// An agent's own hook always has input, which is worth a longer wait.
	agentInputLimit = 600 * time.Millisecond
	notifyLimit     = 900 * time.Millisecond
)

func notifyCmd() *cobra.Command {
	var params api.NotifyParams
	var agent string
	cmd := &cobra.Command{
		Use: "notify --event EVENT", Short: "Set the state of the pane that this runs in; always exits 0, silently",
		Example: "  make; thole notify --event done --message 'the build is over'",
		Run: func(cmd *cobra.Command, _ []string) {
			time.AfterFunc(notifyLimit, func() { os.Exit(0) })
			if agent != "" {
				_, _ = callChecked(cmd, api.AgentReport, readHook(agentInputLimit).report(agent, params.Event))
				return
			}
			params.Message = cmp.Or(params.Message, readHook(hookInputLimit).Message)
			_, _ = callChecked(cmd, api.PaneNotify, params)
		},
	}
	cmd.Flags().StringVar((*string)(&params.Event), "event", "", "done or needs-input raise attention; working or idle clear it")
	cmd.Flags().StringVar(&params.Message, "message", "", "why the pane wants attention")
	cmd.Flags().StringVar(&agent, "agent", "", "the `AGENT` whose hook this is; thole install sets it")
	cmd.FParseErrWhitelist.UnknownFlags = true
	cmd.SetFlagErrorFunc(func(*cobra.Command, error) error { return nil })
	return cmd
}

// A hook is the part of an agent's hook input that notify uses.
type hook struct {
	Message      string   `json:"message"`
	Session      string   `json:"session_id"`
	Conversation string   `json:"conversation_id"`
	Source       string   `json:"source"`
	Roots        []string `json:"workspace_roots"`
}

// report turns the hook's input into a report for the daemon. It leaves out the message, which may quote a prompt or a command.
func (h hook) report(agent string, event api.NotifyEvent) api.Report {
	return api.Report{Agent: agent, Event: event, Conversation: cmp.Or(h.Conversation, h.Session), Resumed: h.Source == "resume", Dir: cmp.Or(h.Roots...)}
}

// readHook returns what standard input holds, if that is a hook's JSON.
func readHook(limit time.Duration) hook {
	if isTerminal(os.Stdin) {
		return hook{}
	}
	read := make(chan hook, 1)
	go func() {
		var h hook
		_ = json.NewDecoder(io.LimitReader(os.Stdin, api.MaxMessage)).Decode(&h) // Other input is ignored.
		read <- h
	}()
	select {
	case h := <-read:
		return h
	case <-time.After(limit):
		return hook{}
	}
}
