package main

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"thole/internal/api"
	"thole/internal/text"
)

// worktreeCmds are the verbs of `thole session` that start and finish a session.
func worktreeCmds() []*cobra.Command {
	return []*cobra.Command{
		sessionNewCmd(),
		sessionSetupCmd(),
		sessionSyncCmd(),
		sessionLandCmd(),
		sessionCloseCmd(),
		sessionResumeCmd(),
		withJSON(takesClosed(&cobra.Command{
			Use: "restore {NAME | --id ID}", Short: "Undo a close: bring back the branch, the index and all files",
			Example: "  thole session restore fix-login\n  thole session restore --id 7",
		}, runSessionRestore)),
		takesClosed(&cobra.Command{
			Use: "last-screen {NAME | --id ID}", Short: "Print what a closed session's agents last showed", Example: "  thole session last-screen fix-login",
		}, runLastScreen),
		withJSON(takesClosed(&cobra.Command{
			Use: "empty-trash [NAME | --id ID]", Short: "Delete closed sessions permanently", Example: "  thole session empty-trash\n  thole session empty-trash fix-login",
		}, runEmptyTrash)),
		withJSON(&cobra.Command{
			Use: "changes [SESSION]", Short: "List the files that differ from the session's base commit", Example: "  thole session changes fix-login",
			Args: cobra.MaximumNArgs(1), ValidArgsFunction: completeSession(), RunE: runSessionChanges,
		}),
	}
}

func sessionNewCmd() *cobra.Command {
	var p api.PullStartParams
	var wait bool
	cmd := withJSON(&cobra.Command{
		Use: "new NAME [-- AGENT_FLAG…]", Short: "Start a session with its own worktree and branch, and print its directory",
		Example: "  thole session new fix-login --agent claude --prompt 'Fix the login form'\n  thole session new plan --agent claude -- --model sonnet\n  thole session new review --branch feature/cart --wait\n  thole session new --issue 7 --agent claude",
		Args: func(cmd *cobra.Command, args []string) error {
			if startsFromForge(cmd) && (len(args) == 0 || cmd.ArgsLenAtDash() == 0) {
				return nil
			}
			if dash := cmd.ArgsLenAtDash(); dash > 0 {
				args = args[:dash]
			}
			return cobra.ExactArgs(1)(cmd, args)
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			if startsFromForge(cmd) {
				return runSessionNewFromForge(cmd, p, args, wait)
			}
			p.Name, p.Flags = args[0], args[1:]
			return runSessionNew(cmd, p.NewSessionParams, wait)
		},
	})
	cmd.Flags().StringVar(&p.From, "from", "", "start the branch at this `REF` (default: the main checkout's HEAD; HEAD stacks it on this session)")
	cmd.Flags().StringVar(&p.Branch, "branch", "", "create or check out this `BRANCH` (default: from the name)")
	cmd.Flags().IntVar(&p.PR, "pr", 0, "check out the pull request with this `NUMBER`; NAME is then optional")
	cmd.Flags().IntVar(&p.Issue, "issue", 0, "give the agent the issue with this `NUMBER`; NAME is then optional")
	cmd.Flags().StringVar(&p.Agent, "agent", "", "start this `AGENT` in it, after the setup: claude, codex, opencode, gemini, cursor or one from config.toml")
	cmd.Flags().StringVar(&p.Prompt, "prompt", "", "the agent's first `PROMPT`")
	cmd.Flags().BoolVar(&wait, "wait", false, "wait for the setup, and fail if it does")
	return cmd
}

func runSessionNew(cmd *cobra.Command, p api.NewSessionParams, wait bool) error {
	made, err := callSlowly(cmd, "Making the worktree", api.SessionNew, p)
	if err != nil {
		return err
	}
	if made.Base.Commit != "" {
		remark(fmt.Sprintf("It starts from %s.", made.Base))
	}
	return printSetUp(cmd, made, wait)
}

// printOpened prints a session that has been made or restored: as JSON, or else as its directory.
func printOpened(cmd *cobra.Command, session any, dir string, notes []string) error {
	if wantsJSON(cmd) {
		return printJSON(session)
	}
	for _, note := range notes {
		remark(note)
	}
	say("%s", dir)
	return nil
}

func sessionCloseCmd() *cobra.Command {
	var p api.CloseParams
	var dryRun bool
	cmd := withJSON(&cobra.Command{
		Use: "close [SESSION]", Short: "End a session and move its worktree to the trash, unless work would be lost",
		Example: "  thole session close\n  thole session close fix-login --keep-worktree",
		Args:    cobra.MaximumNArgs(1), ValidArgsFunction: completeSession(),
		RunE: func(cmd *cobra.Command, args []string) error {
			p.Target = target(args)
			if dryRun {
				return runCloseCheck(cmd, p)
			}
			return show(cmd, starting, api.SessionClose, p, func(closed api.Closing) { fmt.Println(text.Lines(closed.Message)) })
		},
	})
	cmd.Flags().BoolVar(&p.Force, "force", false, "close despite unsaved or unpushed work")
	cmd.Flags().BoolVar(&p.KeepWorktree, "keep-worktree", false, "leave the worktree and the branch in place")
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "only report what would stop the close, and fail if anything would")
	return cmd
}

func runCloseCheck(cmd *cobra.Command, p api.CloseParams) error {
	check, err := call(cmd, starting, api.SessionCloseCheck, p)
	if err != nil {
		return err
	}
	if wantsJSON(cmd) {
		err = printJSON(check)
	} else {
		for _, blocker := range check.Blockers {
			say("%s", blocker)
		}
	}
	switch {
	case check.Obstacle != "":
		return errors.New("a close would be refused: " + check.Obstacle)
	case len(check.Blockers) > 0 && !p.Force:
		return errors.New("a close would be refused without --force")
	}
	remark("It can be closed.")
	return err
}

// takesClosed makes a verb take a closed session by its name or by --id.
func takesClosed(cmd *cobra.Command, run func(*cobra.Command, api.ClosedParams) error) *cobra.Command {
	id := cmd.Flags().String("id", "", "take the closed session with this `ID`, which session list --closed shows")
	cmd.Args, cmd.ValidArgsFunction = cobra.MaximumNArgs(1), completeClosed()
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		// An unset variable in a script must not be taken to mean every closed session.
		if len(args) == 1 && args[0] == "" {
			return api.Errorf(api.CodeUsage, "the name is empty")
		}
		p := api.ClosedParams{Name: target(args).Session}
		if cmd.Flags().Changed("id") {
			number, err := parseID(cmd, *id, "--id takes a number, not %q; `thole session list --closed` shows the ids")
			if err != nil {
				return err
			}
			p.ID = new(api.SessionID(number))
		}
		if err := p.Validate(); err != nil {
			return err
		}
		return run(cmd, p)
	}
	return cmd
}

// findClosed returns the closed sessions that a name or an id stands for.
func findClosed(cmd *cobra.Command, p api.ClosedParams) ([]api.ClosedSession, error) {
	closed, err := call(cmd, starting, api.SessionClosed, p)
	if p.ID != nil && slices.ContainsFunc(closed, func(s api.ClosedSession) bool { return s.ID != *p.ID }) {
		return nil, errors.New("the daemon is of an older release, which does not know --id; upgrade Thole where it runs, then run `thole daemon restart` there")
	}
	return closed, err
}

func runSessionRestore(cmd *cobra.Command, p api.ClosedParams) error {
	if err := api.RestoreParams(p).Validate(); err != nil {
		return err
	}
	restored, err := call(cmd, starting, api.SessionRestore, api.RestoreParams(p))
	if err != nil {
		return err
	}
	if restored.Resumable != "" {
		restored.Notes = append(restored.Notes, fmt.Sprintf("It had conversations with %s. To continue them, run: thole session resume %s",
			restored.Resumable, text.ShownWord(api.OnHost(restored.Host, restored.Name))))
	}
	return printOpened(cmd, restored, restored.Dir, restored.Notes)
}

func runClosedList(cmd *cobra.Command) error {
	return showList(cmd, api.SessionClosed, api.ClosedParams{}, "NAME PROJECT BRANCH SIZE CLOSED UNTIL ID", func(s api.ClosedSession) []any {
		size := "in place"
		if s.Size > 0 {
			size = text.Size(s.Size)
		}
		return []any{s.Name, s.Project.Name, s.Branch, size, s.Closed.Local().Format("2006-01-02 15:04"), s.Expires.Local().Format(time.DateOnly), s.ID}
	})
}

func runLastScreen(cmd *cobra.Command, p api.ClosedParams) error {
	if err := api.RestoreParams(p).Validate(); err != nil {
		return err
	}
	closed, err := findClosed(cmd, p)
	if err != nil {
		return err
	}
	if len(closed) == 0 || closed[0].LastScreen == "" {
		return errors.New("there is no screen to show: one is kept only of an agent in a pane, and only for the user")
	}
	fmt.Print(text.Lines(closed[0].LastScreen))
	return nil
}

func runEmptyTrash(cmd *cobra.Command, p api.ClosedParams) error {
	// A daemon that does not know ids would take the call to mean every closed session.
	if p.ID != nil {
		if _, err := findClosed(cmd, p); err != nil {
			return err
		}
	}
	return show(cmd, starting, api.TrashEmpty, p, func(deleted []api.ClosedSession) {
		var size int64
		for _, s := range deleted {
			size += s.Size
		}
		say("Deleted %s (%s).", text.Count(len(deleted), "closed session"), text.Size(size))
	})
}

func runSessionChanges(cmd *cobra.Command, args []string) error {
	changes, err := call(cmd, starting, api.SessionChanges, target(args))
	if err != nil {
		return err
	}
	if wantsJSON(cmd) {
		return printJSON(changes)
	}
	if changes.Omitted > 0 {
		defer remark(fmt.Sprintf("%s left out; see `git status`.", text.Count(changes.Omitted, "more file")))
	}
	return printList(cmd, changes.Files, "STATUS ADDED REMOVED PATH", func(f api.ChangedFile) []any {
		if f.Binary {
			return []any{f.Status, "", "", f.Path}
		}
		return []any{f.Status, f.Added, f.Removed, f.Path}
	})
}
