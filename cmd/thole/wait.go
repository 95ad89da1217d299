package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"thole/internal/api"
)

func waitCmd() *cobra.Command {
	var params api.WaitParams
	var timeout time.Duration
	cmd := &cobra.Command{
		Use: "wait PANE (--for STATE | --text REGEXP)", Short: "Block until a pane is in a state, has ended, or shows some text",
		Example: "  thole wait 3 --for attention --timeout 10m\n  thole wait 3 --for exit\n  thole wait 3 --text '^ok$'",
	}
	cmd.Flags().StringVar((*string)(&params.For), "for", "", "idle, busy, attention, or exit, which prints the exit code")
	cmd.Flags().StringVar(&params.Text, "text", "", "a regular expression to find in the pane's text")
	cmd.Flags().DurationVar(&timeout, "timeout", 0, "exit 3 after this long, such as 30s or 5m (default: never)")
	return onPane(cmd, 0, func(pane api.PaneTarget, _ []string) error {
		params.PaneTarget = pane
		if timeout < 0 {
			return api.Errorf(api.CodeUsage, "a time-out cannot be negative; give one such as 30s")
		}
		if timeout > 0 {
			ctx, cancel := context.WithTimeout(cmd.Context(), timeout)
			defer cancel()
			cmd.SetContext(ctx)
		}
		got, err := waitFor(cmd, params)
		if errors.Is(err, context.DeadlineExceeded) {
			return api.Errorf(api.CodeUnavailable, "timed out after %v; `thole capture %s` shows where the pane stands", timeout, idOn(hostOf(cmd), pane.Pane))
		}
		if err == nil && params.For == api.PaneExited {
			_, err = fmt.Println(*got.ExitCode)
		}
		return err
	})
}

// waitFor keeps waiting when the daemon restarts.
func waitFor(cmd *cobra.Command, params api.WaitParams) (pane api.Pane, err error) {
	err = acrossRestarts(running, func(need) error {
		if pane, err = callChecked(cmd, api.PaneWait, params); err != nil && cmd.Context().Err() != nil {
			return cmd.Context().Err()
		}
		return err
	})
	return pane, err
}
