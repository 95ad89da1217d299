package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"thole/internal/api"
	"thole/internal/text"
)

func sessionResumeCmd() *cobra.Command {
	cmd := withJSON(&cobra.Command{
		Use: "resume [SESSION | --all]", Short: "Bring back a session's agents, shells and autostart servers after a reboot or a restore",
		Example: "  thole session resume fix-login\n  thole session resume --all",
		Args:    cobra.MaximumNArgs(1), ValidArgsFunction: completeSession(), RunE: runSessionResume,
	})
	cmd.Flags().Bool("all", false, "resume every session that had something running")
	return cmd
}

func runSessionResume(cmd *cobra.Command, args []string) (err error) {
	sessions := make([]api.Resumed, 1)
	switch all, _ := cmd.Flags().GetBool("all"); {
	case all && (len(args) > 0 || cmd.Flags().Changed("session")):
		return api.Errorf(api.CodeUsage, "name a session or give --all, not both")
	case all:
		sessions, err = call(cmd, starting, api.SessionResumeAll, api.None{})
	default:
		sessions[0], err = call(cmd, starting, api.SessionResume, target(args))
	}
	if err != nil {
		return err
	}
	panes := []api.Pane{}
	var outcome error
	for _, s := range sessions {
		for _, pane := range s.Panes {
			pane.Host = s.Host
			panes = append(panes, pane)
		}
		for _, failure := range s.Failures {
			remark(s.Name + ": " + failure)
			outcome = exitCode(1)
		}
	}
	switch {
	case wantsJSON(cmd):
		err = printJSON(sessions)
	case len(panes) > 0:
		err = printList(cmd, panes, "PANE SESSION KIND TITLE", func(p api.Pane) []any {
			return []any{api.OnHost(p.Host, fmt.Sprint(p.ID)), p.Session, p.Kind, p.Title}
		})
	case outcome == nil:
		remark("There is nothing to resume.")
	}
	if err != nil {
		return err
	}
	return outcome
}

func remarkOnResumable(sessions []api.Session) {
	for _, s := range sessions {
		if name := api.OnHost(s.Host, s.Name); s.Resumable != "" {
			remark(fmt.Sprintf("%s had %s. To resume it, run: thole session resume %s", name, s.Resumable, text.ShownWord(name)))
		}
	}
}
