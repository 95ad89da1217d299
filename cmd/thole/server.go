package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"thole/internal/api"
)

func serverCmd() *cobra.Command {
	cmd := &cobra.Command{Use: "server", Short: "See, start and stop the session's dev servers", Example: "  thole server start web"}
	cmd.AddCommand(
		withJSON(&cobra.Command{
			Use: "list", Short: "List the dev servers with their states, ports and addresses", Example: "  thole server list",
			Args: cobra.NoArgs, RunE: runServerList,
		}),
		serverLogsCmd(),
		serverChangeCmd("start", "Start a dev server, and wait until it listens", api.ServerStart),
		serverChangeCmd("restart", "Restart a dev server, and wait until it listens", api.ServerRestart),
		serverChangeCmd("stop", "End a dev server and its processes, except shared servers such as tmux", api.ServerStop),
	)
	return cmd
}

func runServerList(cmd *cobra.Command, _ []string) error {
	list, err := call(cmd, starting, api.ServerList, api.Target{})
	if err != nil {
		return err
	}
	remark(strings.Join(list.Problems, "\n"))
	remark(list.Message)
	return printList(cmd, list.Servers, "NAME STATE PORTS ADDRESS COMMAND NOTE", func(s api.Server) []any {
		if s.ExitCode != nil {
			s.Message = fmt.Sprint("code ", *s.ExitCode)
		}
		ports := strings.ReplaceAll(strings.Trim(fmt.Sprint(s.Ports), "[]"), " ", ",")
		return []any{s.Name, s.State, ports, s.Address, s.Command, s.Message}
	})
}

func serverChangeCmd(verb, short string, method api.Method[api.ServerParams, api.Server]) *cobra.Command {
	var p api.ServerParams
	cmd := withJSON(&cobra.Command{
		Use: verb + " NAME", Short: short, Example: "  thole server " + verb + " web", Args: cobra.ExactArgs(1),
		ValidArgsFunction: completeServer(),
		RunE: func(cmd *cobra.Command, args []string) error {
			p.Name = args[0]
			return show(cmd, starting, method, p, func(s api.Server) {
				if s.Address != "" {
					say("%s is %s at %s", s.Name, s.State, s.Address)
				} else {
					say("%s is %s", s.Name, s.State)
				}
				remark(s.Message)
			})
		},
	})
	if method != api.ServerStop {
		cmd.Flags().BoolVar(&p.NoWait, "no-wait", false, "do not wait until it listens")
	}
	return cmd
}

func serverLogsCmd() *cobra.Command {
	var p api.ServerLogParams
	var since int64
	cmd := withJSON(&cobra.Command{
		Use: "logs NAME", Short: "Print what a dev server has printed", Example: "  thole server logs web --follow",
		Args: cobra.ExactArgs(1), ValidArgsFunction: completeServer(),
		RunE: func(cmd *cobra.Command, args []string) error {
			p.Name = args[0]
			if cmd.Flags().Changed("since") {
				p.Since = &since
			}
			return runServerLogs(cmd, p)
		},
	})
	cmd.Flags().BoolVarP(&p.Follow, "follow", "f", false, "keep printing new lines")
	cmd.Flags().IntVarP(&p.Lines, "lines", "n", 0, "how many lines (default 100)")
	cmd.Flags().StringVar(&p.Grep, "grep", "", "only lines that match this regular expression, ignoring case")
	cmd.Flags().Int64Var(&since, "since", 0, "start at this cursor from --json; 0 is the start")
	return cmd
}

func runServerLogs(cmd *cobra.Command, p api.ServerLogParams) error {
	printPage := func(page api.ServerLog) error {
		p.Since, p.Lines = &page.Cursor, 0 // After a restart of the daemon, the next call continues from here.
		if wantsJSON(cmd) {
			return printJSON(page)
		}
		if !p.Follow && page.Unfinished != "" {
			page.Text += page.Unfinished + "\n"
		}
		_, err := fmt.Print(page.Text)
		return err
	}
	return acrossRestarts(starting, func(n need) error {
		page, err := stream(cmd, n, api.ServerLogs, p, printPage)
		if err != nil {
			return err
		}
		return printPage(page)
	})
}
