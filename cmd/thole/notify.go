package main

import (
	"encoding/json"
	"io"
	"os"
	"time"

	"github.com/spf13/cobra"

	"thole/internal/api"
)

// A hook must never stall its agent, so notify gives up on a silent input and then on the daemon.
const (
	hookInputLimit = 200 * time.Millisecond
	notifyLimit    = 900 * time.Millisecond
)

func notifyCmd() *cobra.Command {
	var params api.NotifyParams
	cmd := &cobra.Command{
		Use: "notify --event EVENT", Short: "Set the state of the pane that this runs in; always exits 0, silently",
		Example: "  make; thole notify --event done --message 'the build is over'",
		Run: func(cmd *cobra.Command, _ []string) {
			time.AfterFunc(notifyLimit, func() { os.Exit(0) })
			if hook := readHook(); params.Message == "" {
				params.Message = hook.Message
			}
			_, _ = callChecked(cmd, api.PaneNotify, params)
		},
	}
	cmd.Flags().StringVar((*string)(&params.Event), "event", "", "done or needs-input raise attention; working or idle clear it")
	cmd.Flags().StringVar(&params.Message, "message", "", "why the pane wants attention")
	cmd.FParseErrWhitelist.UnknownFlags = true
	cmd.SetFlagErrorFunc(func(*cobra.Command, error) error { return nil })
	return cmd
}

// A hook is the part of an agent's hook input that notify uses.
type hook struct {
	Message string `json:"message"`
}

// readHook returns what standard input holds, if that is a hook's JSON.
func readHook() hook {
	if isTerminal(os.Stdin) {
		return hook{}
	}
	read := make(chan hook, 1)
	go func() {
		var h hook
		_ = json.NewDecoder(io.LimitReader(os.Stdin, api.MaxMessage)).Decode(&h) // Anything else is no hook.
		read <- h
	}()
	select {
	case h := <-read:
		return h
	case <-time.After(hookInputLimit):
		return hook{}
	}
}
