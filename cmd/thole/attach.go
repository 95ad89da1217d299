package main

import (
	"context"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"thole/internal/api"
	"thole/internal/client/attach"
)

func attachCmd() *cobra.Command {
	opts := attach.Options{In: os.Stdin, Out: os.Stdout}
	cmd := &cobra.Command{
		Use: "attach PANE", Short: "Show a pane in this terminal; Ctrl-\\ detaches and leaves it running", Example: "  thole attach 3",
	}
	cmd.Flags().BoolVar(&opts.Embedded, "no-detach-key", false, "for editors: send Ctrl-\\ to the program, and keep the pane's attention state until this terminal has the focus")
	return onPane(cmd, 0, func(pane api.PaneTarget, _ []string) error {
		opts.Pane, opts.Host = pane.Pane, hostOf(cmd)
		opts.Dial = func(context.Context) (io.Reader, io.WriteCloser, error) {
			conn, err := dial(cmd, running, api.ConnAttach)
			if err != nil {
				return nil, nil, err
			}
			return conn.In, conn, conn.Block()
		}
		err := attach.Run(cmd.Context(), opts)
		if !opts.Embedded && err == nil && isTerminal(os.Stdout) {
			fmt.Println() // The shell's prompt starts on a line of its own.
		}
		return err
	})
}
