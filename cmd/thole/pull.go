package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"thole/internal/api"
	"thole/internal/text"
)

// pullCmds are the verbs of `thole session` for a pull request that exists.
func pullCmds() []*cobra.Command {
	return []*cobra.Command{
		withJSON(&cobra.Command{
			Use: "pr [SESSION]", Short: "Show the state and the checks of the session's pull request", Example: "  thole session pr fix-login",
			Args: cobra.MaximumNArgs(1), ValidArgsFunction: completeSession(), RunE: runSessionPull,
		}),
		withJSON(&cobra.Command{
			Use: "feedback [SESSION]", Short: "Send the pull request's failed checks and comments to the session's agent", Example: "  thole session feedback fix-login",
			Args: cobra.MaximumNArgs(1), ValidArgsFunction: completeSession(), RunE: runSessionFeedback,
		}),
	}
}

func runSessionPull(cmd *cobra.Command, args []string) error {
	return show(cmd, starting, api.PullStatus, target(args), func(pull api.PullRequest) {
		say("%s: %s", pull.Summary(), pull.Title)
		say("%s", pull.URL)
		if pull.State == api.PullStateMerged {
			remark("`thole session close` closes the session.")
		}
	})
}

func runSessionFeedback(cmd *cobra.Command, args []string) error {
	return show(cmd, starting, api.PullFeedback, target(args), func(told api.Told) {
		switch {
		case told.Pane == 0:
			remark("No agent in a pane of the session can take it, so here it is.")
			fmt.Println(text.Lines(told.Text))
		case told.Message != 0:
			say("The message waits: %s.", told.Waits.Explain())
		default:
			say("Sent to the agent in pane %d.", told.Pane)
		}
	})
}

// runLandPull is `thole session land --pr`.
func runLandPull(cmd *cobra.Command, p api.LandParams) error {
	opened, err := callSlowly(cmd, "Opening the pull request", api.PullOpen, api.PullOpenParams{Target: p.Target, Message: p.Message, Squash: p.Squash})
	if err != nil {
		return err
	}
	if wantsJSON(cmd) {
		return printJSON(opened)
	}
	fmt.Println(text.Lines(opened.Message))
	return nil
}

// startsFromForge reports whether `thole session new` was given a pull request or an issue.
func startsFromForge(cmd *cobra.Command) bool {
	return cmd.Flags().Changed("pr") || cmd.Flags().Changed("issue")
}

func runSessionNewFromForge(cmd *cobra.Command, p api.PullStartParams, args []string, wait bool) error {
	p.Name, p.Flags = p.DefaultName(), args
	if len(args) > 0 && cmd.ArgsLenAtDash() != 0 {
		p.Name, p.Flags = args[0], args[1:]
	}
	made, err := callSlowly(cmd, "Making the worktree", api.PullStart, p)
	if err != nil {
		return err
	}
	return printSetUp(cmd, made, wait)
}
