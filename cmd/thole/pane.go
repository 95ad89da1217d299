package main

import (
	"strconv"

	"github.com/spf13/cobra"

	"thole/internal/api"
)

func paneCmds() []*cobra.Command {
	return []*cobra.Command{withSession(withHost(newCmd())), withHost(listCmd()), withSession(attachCmd()), nextCmd(), sendCmd(), sendKeyCmd(), captureCmd(), waitCmd(), killCmd(), notifyCmd()}
}

// onPane makes cmd take a pane followed by a number of further arguments, and passes them to run.
func onPane(cmd *cobra.Command, more int, run func(pane api.PaneTarget, args []string) error) *cobra.Command {
	cmd.Args = cobra.ExactArgs(1 + more)
	cmd.ValidArgsFunction = completePane()
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		id, err := parseID(cmd, args[0], "%q is not a pane's id; `thole list` shows them")
		if err != nil {
			return err
		}
		return run(api.PaneTarget{Pane: api.PaneID(id)}, args[1:])
	}
	return withHost(cmd)
}

// idOn formats the id of a pane or a run as the verbs accept it: NUMBER or HOST:NUMBER.
func idOn[ID api.PaneID | api.RunID](host string, id ID) string {
	return api.OnHost(host, strconv.FormatInt(int64(id), 10))
}

// callChecked validates the parameters before it calls a running daemon, so that a mistake is reported even if none runs.
func callChecked[P api.Validator, R any](cmd *cobra.Command, method api.Method[P, R], params P) (result R, err error) {
	if err := params.Validate(); err != nil {
		return result, err
	}
	return call(cmd, running, method, params)
}

func listCmd() *cobra.Command {
	return withJSON(&cobra.Command{
		Use: "list", Short: "List the live panes", Example: "  thole list | grep attention", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			panes, err := callAloud(cmd, running, api.PaneList, api.None{})
			if err != nil {
				return err
			}
			return printList(cmd, panes, "ID SIZE STATE SESSION TITLE", func(p api.Pane) []any {
				return []any{idOn(p.Host, p.ID), p.Size, p.State, api.OnHost(p.Host, p.Session), p.Title}
			})
		},
	})
}

func killCmd() *cobra.Command {
	cmd := &cobra.Command{Use: "kill PANE", Short: "End a pane and its processes, except shared servers such as tmux", Example: "  thole kill 3"}
	return onPane(cmd, 0, func(pane api.PaneTarget, _ []string) error {
		killed, err := call(cmd, running, api.PaneKill, pane)
		remark(killed.Message)
		return err
	})
}
