package main

import (
	"errors"
	"time"

	"github.com/spf13/cobra"

	"thole/internal/api"
	"thole/internal/client"
	"thole/internal/text"
)

func daemonCmd() *cobra.Command {
	var params api.StopParams
	stop := &cobra.Command{
		Use: "stop", Short: "Stop the daemon, unless any pane is running", Example: "  thole daemon stop --force", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return endDaemon(cmd, api.DaemonStop, params) },
	}
	stop.Flags().BoolVar(&params.Force, "force", false, "end the live panes too")
	cmd := &cobra.Command{Use: "daemon", Short: "See, restart or stop the daemon", Example: "  thole daemon status"}
	cmd.AddCommand(stop, restartCmd(), withJSON(&cobra.Command{
		Use: "status", Short: "Say whether the daemon runs, and where it keeps things", Example: "  thole daemon status --json",
		Args: cobra.NoArgs, RunE: runDaemonStatus,
	}))
	return cmd
}

func runDaemonStatus(cmd *cobra.Command, _ []string) error {
	return show(cmd, running, api.DaemonStatus, api.None{}, func(status api.Status) {
		say("tholed %s, process %d, up %v", status.Version, status.PID, time.Since(status.Started).Round(time.Second))
		say("%s, %s, %s", text.Count(status.Sessions, "session"), text.Count(status.Panes, "pane"), text.Count(status.Windows, "window"))
		say("settings  %s", status.Config)
		say("data      %s", status.Data)
		say("log       %s", status.Log)
		if status.Problem != "" {
			say("The last good settings are in force: %s", status.Problem)
		}
	})
}

// endDaemon calls a method after which the daemon exits, and waits until it has.
func endDaemon[P any](cmd *cobra.Command, method api.Method[P, api.None], params P) error {
	dialer, err := client.Here()
	if err != nil {
		return err
	}
	conn, err := dialer.Dial(cmd.Context(), api.ConnControl)
	if err != nil {
		return err
	}
	if _, err := client.Call(cmd.Context(), conn, method, params); err != nil && !errors.Is(err, client.ErrLost) {
		return err
	}
	return dialer.AwaitExit(cmd.Context(), conn.DaemonPID)
}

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
