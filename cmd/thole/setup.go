package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"thole/internal/api"
	"thole/internal/client"
	"thole/internal/text"
)

func initCmd() *cobra.Command {
	return &cobra.Command{
		Use: "init [SESSION]", Short: "Write a commented thole.toml from the setup, servers and tasks that Thole finds", Example: "  thole init",
		Args: cobra.MaximumNArgs(1), ValidArgsFunction: completeSession(),
		RunE: func(cmd *cobra.Command, args []string) error {
			path, err := call(cmd, starting, api.ProjectInit, target(args))
			if err == nil {
				say("Wrote %s.", path)
			}
			return err
		},
	}
}

func sessionSetupCmd() *cobra.Command {
	var wait, log bool
	cmd := withJSON(&cobra.Command{
		Use: "setup [SESSION]", Short: "Run a session's setup again, or show why it failed",
		Example: "  thole session setup fix-login --wait\n  thole session setup fix-login --log",
		Args:    cobra.MaximumNArgs(1), ValidArgsFunction: completeSession(),
		RunE: func(cmd *cobra.Command, args []string) error {
			if log {
				return show(cmd, starting, api.SessionSetupLog, target(args), printSetupLog)
			}
			made, err := callAloud(cmd, starting, api.SessionSetup, api.SetupParams{Target: target(args)})
			if err != nil {
				return err
			}
			return printSetUp(cmd, made, wait)
		},
	})
	cmd.Flags().BoolVar(&wait, "wait", false, "wait for the setup, and fail if it does")
	cmd.Flags().BoolVar(&log, "log", false, "only print the output of the setup that failed")
	cmd.MarkFlagsMutuallyExclusive("wait", "log")
	return cmd
}

func printSetupLog(log api.SetupLog) {
	if log.Output != "" {
		fmt.Println(text.Lines(log.Output))
	}
	switch log.State {
	case "":
		remark("No setup has failed in this session.")
	case api.SetupRunning:
		remark("The setup is still running; `thole list` shows its pane.")
	default:
		remark("The setup " + log.Reason + ".")
	}
}

// printSetUp prints the answer to `session new` or `session setup`, and waits for the setup if it is asked to.
func printSetUp(cmd *cobra.Command, made api.NewSession, wait bool) error {
	if made.Copied != nil {
		remark(fmt.Sprintf("Copied %s.", text.Line(strings.Join(made.Copied, ", "))))
	}
	if made.SetupPane != 0 {
		remark(fmt.Sprintf("The setup runs in pane %s.", idOn(made.Host, made.SetupPane)))
	}
	if made.AgentPane != 0 {
		remark(fmt.Sprintf("The agent is in pane %s; `thole attach %[1]s` shows it.", idOn(made.Host, made.AgentPane)))
	}
	if err := printOpened(cmd, made, made.Dir, made.Notes); err != nil || !wait {
		return err
	}
	again := "thole session setup " + text.ShownWord(api.OnHost(made.Host, made.Name))
	if made.Setup == api.SetupFailed {
		return fmt.Errorf("the setup could not start; `%s` tries again", again)
	}
	if made.SetupPane == 0 {
		return nil
	}
	if err := useHost(cmd, made.Host); err != nil {
		return err
	}
	setup, host := api.PaneTarget{Pane: made.SetupPane}, hostFlagOf(cmd)
	shown := startProgress("Setting up", func() string { return lastLine(cmd, host, setup) })
	pane, err := call(cmd, running, api.PaneWait, api.WaitParams{PaneTarget: setup, For: api.PaneExited})
	shown.end()
	if err == nil && *pane.ExitCode != 0 {
		err = fmt.Errorf("the setup exited with code %d; `thole capture %s` shows its output, and `%s` runs it again",
			*pane.ExitCode, idOn(made.Host, made.SetupPane), again)
	}
	return err
}

// lastLine returns the last line with text that a pane has printed, or "" if that cannot be read.
func lastLine(cmd *cobra.Command, host string, pane api.PaneTarget) string {
	conn, err := connect(cmd, running, api.ConnControl, host, false)
	if err != nil {
		return ""
	}
	defer conn.Close()
	lines, _ := client.Call(cmd.Context(), conn, api.PaneCapture, api.CaptureParams{PaneTarget: pane, Lines: 5})
	lines = strings.TrimSpace(lines)
	return lines[strings.LastIndexByte(lines, '\n')+1:]
}

// remarkOnSetups says below a listing which sessions are not ready for work.
func remarkOnSetups(sessions []api.Session) {
	for _, s := range sessions {
		name := text.ShownWord(api.OnHost(s.Host, s.Name))
		switch s.Setup {
		case api.SetupFailed:
			remark(fmt.Sprintf("%s: setup failed. `thole session setup %[1]s` runs it again, and with --log shows why.", name))
		case api.SetupSkipped:
			remark(fmt.Sprintf("%s: not set up. `thole session setup %[1]s` sets it up.", name))
		}
	}
}
