package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"thole/internal/api"
	"thole/internal/client"
	"thole/internal/text"
)

func sessionSyncCmd() *cobra.Command {
	var p api.SyncParams
	var handOver bool
	cmd := withJSON(&cobra.Command{
		Use: "sync [SESSION]", Short: "Fetch, and bring a session up to date with the branch that it started from",
		Example: "  thole session sync\n  thole session sync fix-login --stop",
		Args:    cobra.MaximumNArgs(1), ValidArgsFunction: completeSession(),
		RunE: func(cmd *cobra.Command, args []string) error {
			p.Target = target(args)
			synced, err := callToIntegrate(cmd, "Syncing", api.SessionSync, p)
			if err != nil {
				return err
			}
			if handOver && synced.Outcome.Failed() {
				defer tellAgentOf(cmd, api.HandOverParams{Target: p.Target, Conflicts: synced.Conflicts})
			}
			return printOutcome(cmd, synced, synced.Outcome, synced.Message)
		},
	})
	cmd.Flags().BoolVar(&p.Stop, "stop", false, "stop in a conflict, so that it can be resolved")
	cmd.Flags().BoolVar(&handOver, "hand-over", false, "hand a conflict to the session's agent")
	return cmd
}

func sessionLandCmd() *cobra.Command {
	var p api.LandParams
	var dryRun, handOver, pull bool
	cmd := withJSON(&cobra.Command{
		Use: "land [SESSION]", Short: "Put a session's work on top of its target, check it, fast-forward the target and close the session",
		Example: "  thole session land\n  thole session land fix-login -m 'Fix the login form' --squash --push",
		Args:    cobra.MaximumNArgs(1), ValidArgsFunction: completeSession(),
		RunE: func(cmd *cobra.Command, args []string) error {
			p.Target = target(args)
			if pull && (dryRun || handOver) {
				return api.Errorf(api.CodeUsage, "--dry-run and --hand-over are for a landing; leave them out with --pr")
			}
			if dryRun {
				return show(cmd, starting, api.SessionLandPreview, p, func(preview api.LandPreview) { fmt.Println(text.Lines(preview.Summary)) })
			}
			if pull {
				return runLandPull(cmd, p)
			}
			return runSessionLand(cmd, p, handOver)
		},
	})
	cmd.Flags().StringVarP(&p.Message, "message", "m", "", "commit the uncommitted work, or the squashed work, with this `MESSAGE`")
	cmd.Flags().BoolVar(&p.Squash, "squash", false, "land one commit")
	cmd.Flags().BoolVar(&p.NoCheck, "no-check", false, "skip the project's check")
	cmd.Flags().BoolVar(&p.Keep, "keep", false, "leave the session open")
	cmd.Flags().BoolVar(&p.Push, "push", false, "push the target afterwards, never by force")
	cmd.Flags().BoolVar(&pull, "pr", false, "push the branch and open a pull request instead")
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "only show what would land")
	cmd.Flags().BoolVar(&handOver, "hand-over", false, "hand a conflict or a failed check to the session's agent")
	return cmd
}

func runSessionLand(cmd *cobra.Command, p api.LandParams, handOver bool) error {
	landing, err := callToIntegrate(cmd, "Landing", api.SessionLand, p)
	if err != nil {
		return err
	}
	problem := api.HandOverParams{Target: p.Target, Conflicts: landing.Conflicts}
	if run := landing.FailedRun; run != nil {
		problem.Run = run.ID
		if !wantsJSON(cmd) {
			remark(strings.TrimRight(run.Output, "\n"))
		}
	}
	if handOver && landing.Outcome.Failed() {
		tellAgentOf(cmd, problem)
	}
	if err := printOutcome(cmd, landing, landing.Outcome, landing.Message); err != nil {
		return err
	}
	if p.Push && !landing.Pushed {
		return errors.New("the work has landed, but the push failed")
	}
	return nil
}

// printOutcome prints the answer of a sync or a landing, and returns an error if the outcome is a failure, such as a
// conflict.
func printOutcome(cmd *cobra.Command, answer any, outcome api.Outcome, message string) (err error) {
	if wantsJSON(cmd) {
		err = printJSON(answer)
	} else if !outcome.Failed() {
		fmt.Println(text.Lines(message))
	}
	if outcome.Failed() {
		return errors.New(message)
	}
	return err
}

func tellAgentOf(cmd *cobra.Command, p api.HandOverParams) {
	switch told, err := call(cmd, running, api.SessionLandHandOver, p); {
	case err != nil:
		remark("The agent was not told: " + err.Error())
	case told.Pane == 0:
		remark("The session has no agent in a pane to hand this to.")
	case told.Message != 0:
		remark("The message to the agent waits: " + told.Waits.Explain() + ".")
	default:
		remark(fmt.Sprintf("Handed to the agent in pane %d.", told.Pane))
	}
}

// callToIntegrate is [callSlowly] for a sync or a landing, which must not be left halfway if the daemon crashes.
func callToIntegrate[P, R any](cmd *cobra.Command, step string, method api.Method[P, R], params P) (R, error) {
	result, err := callSlowly(cmd, step, method, params)
	if dialer, failure := client.Here(); errors.Is(err, client.ErrLost) && failure == nil && dialer.Crashed() {
		// Start a new daemon. It undoes or finishes the operation before it answers, so the session is not left half
		// synced or half landed.
		if _, failure := call(cmd, starting, api.DaemonStatus, api.None{}); failure == nil {
			err = api.Errorf(api.CodeUnavailable, "the daemon went away, and a new one has undone the work, or finished it if it had come far enough; `thole session list` shows which")
		}
	}
	return result, err
}
