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
		RunE: func(cmd *cobra.Command, _ []string) error { return stopDaemon(cmd, params) },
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
		for _, fault := range status.Faults {
			say("fault     %s", fault)
		}
		for _, note := range status.Notes {
			say("note      %s", note)
		}
		if status.Problem != "" {
			say("The last good settings are in force: %s", status.Problem)
		}
	})
}

// stopDaemon tells the daemon to stop, and waits until it has.
func stopDaemon(cmd *cobra.Command, params api.StopParams) error {
	dialer, err := client.Here()
	if err != nil {
		return err
	}
	dialer.Urgent = true
	conn, err := dialer.Dial(cmd.Context(), api.ConnControl)
	if err != nil {
		return err
	}
	if _, err := client.Call(cmd.Context(), conn, api.DaemonStop, params); err != nil && !errors.Is(err, client.ErrLost) {
		return err
	}
	return dialer.AwaitExit(cmd.Context(), conn.DaemonPID)
}

func restartCmd() *cobra.Command {
	return &cobra.Command{
		Use: "restart", Short: "Replace the daemon with the installed one, and keep every pane", Example: "  thole daemon restart", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			dialer, err := client.Here()
			if err == nil && sandboxOwner() != "" { // A daemon started in an agent's sandbox would be confined too.
				_, err = dial(cmd, running, api.ConnControl)
			}
			if err != nil {
				return err
			}
			return dialer.Restart(cmd.Context())
		},
	}
}
