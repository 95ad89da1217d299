package main

import (
	"errors"

	"github.com/spf13/cobra"

	"thole/internal/api"
	"thole/internal/client"
)

func restartCmd() *cobra.Command {
	return &cobra.Command{
		Use: "restart", Short: "Replace the daemon with the installed one, and keep every pane", Example: "  thole daemon restart", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			program, err := client.DaemonProgram()
			if err != nil {
				return err
			}
			err = endDaemon(cmd, api.DaemonRestart, api.RestartParams{Program: program})
			if err == nil || errors.Is(err, client.ErrNoDaemon) {
				_, err = dial(cmd, starting, api.ConnControl)
			}
			return err
		},
	}
}
