package main

import (
	"cmp"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"thole/internal/api"
	"thole/internal/text"
)

func sessionCmd() *cobra.Command {
	cmd := &cobra.Command{Use: "session", Short: "Work with sessions, one for each directory of a project", Example: "  thole session list"}
	list := withJSON(&cobra.Command{
		Use: "list", Short: "List the open sessions, and the worktrees that have none", Example: "  thole session list --json\n  thole session list --closed",
		Args: cobra.NoArgs, RunE: runSessionList,
	})
	list.Flags().Bool("closed", false, "list the closed sessions that can be restored")
	cmd.AddCommand(worktreeCmds()...)
	cmd.AddCommand(pullCmds()...)
	cmd.AddCommand(
		list,
		withJSON(&cobra.Command{
			Use: "info [SESSION]", Short: "Show a session as its agent sees it", Example: "  thole session info\n  thole session info shop/fix-login --json",
			Args: cobra.MaximumNArgs(1), ValidArgsFunction: completeSession(), RunE: runSessionInfo,
		}),
		withJSON(&cobra.Command{
			Use: "rename [SESSION] NAME", Short: "Change a session's name; no folder or branch moves", Example: "  thole session rename fix-login",
			Args: cobra.RangeArgs(1, 2), ValidArgsFunction: completeSession(), RunE: runSessionRename,
		}),
		&cobra.Command{
			Use: "path [SESSION]", Short: "Print a session's folder", Example: "  cd \"$(thole session path fix-login)\"",
			Args: cobra.MaximumNArgs(1), ValidArgsFunction: completeSession(), RunE: runSessionPath,
		},
	)
	for _, verb := range cmd.Commands() {
		// For `session new`, --session chooses the project: the new session joins the project of the named session.
		if strings.Contains(verb.Use, "[SESSION") || verb.Name() == "new" {
			withSession(verb)
		}
	}
	return cmd
}

// runSessionPath prints a host's folder as HOST:PATH, so that cd does not enter a local folder with the same path.
func runSessionPath(cmd *cobra.Command, args []string) error {
	info, err := call(cmd, starting, api.SessionInfo, target(args))
	if err != nil {
		return err
	}
	path := info.Worktree
	if named, _ := api.SplitHost(cmp.Or(target(args).Session, sessionOf(cmd).Session)); named != "" && named == info.Host || hostOf(cmd) != "" {
		path = api.OnHost(cmp.Or(hostOf(cmd), named), path)
	}
	if isTerminal(os.Stdout) {
		path = text.Line(path)
	}
	_, err = fmt.Println(path)
	return err
}

func runSessionList(cmd *cobra.Command, _ []string) error {
	if closed, _ := cmd.Flags().GetBool("closed"); closed {
		return runClosedList(cmd)
	}
	listed, err := callAloud(cmd, starting, api.SessionStandings, api.None{})
	if err != nil {
		return err
	}
	worktrees, err := call(cmd, running, api.WorktreeList, api.None{})
	if err != nil {
		return err
	}
	if !wantsJSON(cmd) {
		var sessions []api.Session
		for _, s := range listed {
			sessions = append(sessions, s.Session)
		}
		defer remarkOnSetups(sessions)
		defer remarkOnResumable(sessions)
	}
	type row struct {
		api.Session
		*api.Standing
		Unopened bool `json:"unopened,omitzero"`
	}
	var rows []row
	for _, s := range listed {
		rows = append(rows, row{Session: s.Session, Standing: &s.Standing})
	}
	for _, w := range worktrees {
		rows = append(rows, row{Session: api.Session{Host: hostOf(cmd), Project: w.Project, Kind: api.KindWorktree, Dir: w.Dir, Branch: w.Branch}, Unopened: true})
	}
	return printList(cmd, rows, "NAME PROJECT BRANCH DIRECTORY STANDING", func(r row) []any {
		var phrases []string
		if r.Unopened {
			r.Name = "(not open)"
		} else {
			phrases = r.Phrases()
			if r.Pull != nil {
				phrases = append(phrases, "pull request "+r.Pull.Summary())
			}
			if r.Paused != nil {
				r.Branch = cmp.Or(r.Paused.Branch, r.Branch)
			}
		}
		return []any{api.OnHost(r.Host, r.Name), r.Project.Name, r.Branch, r.Dir, strings.Join(phrases, "; ")}
	})
}

func runSessionInfo(cmd *cobra.Command, args []string) error {
	return show(cmd, starting, api.SessionInfo, target(args), func(info api.Info) {
		say("name      %s", info.Name)
		say("host      %s", info.Host)
		say("project   %s", info.Project)
		if info.Branch != "" {
			say("branch    %s", info.Branch)
		}
		if info.Base != "" {
			say("base      %s", info.Base)
		}
		say("worktree  %s", info.Worktree)
		if info.Setup.State != "" {
			say("setup     %s", cmp.Or(info.Setup.Reason, string(info.Setup.State)))
		}
		for _, tab := range info.Tabs {
			say("tab       %d %s %s %s", tab.ID, tab.Kind, tab.State, tab.Title)
		}
		if info.Screen == nil {
			return
		}
		say("editor    %s (focused: %s)", info.Screen.Editor, info.Screen.Focused)
		if file := info.Screen.File; file != nil {
			say("file      %s:%d:%d", file.Path, file.Line, file.Column)
		}
		if page := info.Screen.Page; page != nil {
			say("page      %s", page.URL)
		}
	})
}

func runSessionRename(cmd *cobra.Command, args []string) error {
	last := len(args) - 1
	return show(cmd, starting, api.SessionRename, api.RenameParams{Target: target(args[:last]), Name: args[last]}, func(s api.Session) {
		say("The session in %s is now called %s.", s.Dir, s.Name)
	})
}
