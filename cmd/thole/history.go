package main

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"thole/internal/api"
	"thole/internal/text"
)

func historyCmd() *cobra.Command {
	var p api.RunListParams
	cmd := withJSON(&cobra.Command{
		Use: "history", Short: "List the project's runs, grouped by conversation", Args: cobra.NoArgs,
		Example: "  thole history --agent claude --failed",
		RunE:    func(cmd *cobra.Command, _ []string) error { return runHistory(cmd, p) },
	})
	cmd.Flags().StringVar(&p.Agent, "agent", "", "only the runs of this agent, or of \"user\"")
	cmd.Flags().BoolVar(&p.Failed, "failed", false, "only the runs that failed")
	cmd.Flags().StringVar(&p.Task, "task", "", "only the runs of this task")
	cmd.Flags().BoolVar(&p.All, "all", false, "the runs of every project")
	cmd.Flags().IntVar(&p.Limit, "limit", 30, "how many runs to list")
	cmd.Flags().Int64Var((*int64)(&p.Before), "before", 0, "only the runs before this one")
	cmd.AddCommand(historyShowCmd(),
		runVerb("diagnose", "Hand a failed run to the session's agent, or print it as a prompt", runDiagnose),
		runVerb("cancel", "End a run and its processes, except shared servers such as tmux", runCancel))
	return cmd
}

func runHistory(cmd *cobra.Command, p api.RunListParams) error {
	page, err := call(cmd, starting, api.RunList, p)
	if err != nil {
		return err
	}
	if !wantsJSON(cmd) {
		page.Runs = slices.Concat(api.ByConversation(page.Runs)...)
	}
	err = printRuns(cmd, page.Runs)
	if page.Next != 0 && isTerminal(os.Stdout) {
		fmt.Fprintf(os.Stderr, "Add --before %d for older runs.\n", page.Next)
	}
	return err
}

// printRuns lists runs. On a terminal, consecutive runs of one conversation name it only on the first row.
func printRuns(cmd *cobra.Command, runs []api.Run) error {
	var last api.Run
	grouped := isTerminal(os.Stdout)
	return printList(cmd, runs, "RUN STATUS EXIT TASK STARTED TOOK SESSION WHO CONVERSATION", func(r api.Run) []any {
		who, conversation := cmp.Or(r.Agent, "user"), r.Conversation
		if grouped && conversation != "" && last.Agent == r.Agent && last.Conversation == conversation {
			who, conversation = "  │", " "
		} else if grouped {
			conversation = text.Shorten(conversation, 16)
		}
		last = r
		return []any{r.ID, r.Status, exitOf(r), r.Task, r.Started.Local().Format(time.DateTime), took(r), r.Session, who, conversation}
	})
}

func exitOf(r api.Run) string {
	if r.ExitCode == nil {
		return ""
	}
	return strconv.Itoa(*r.ExitCode)
}

func took(r api.Run) string {
	if r.Seconds >= 60 {
		return (time.Duration(r.Seconds) * time.Second).String()
	}
	return fmt.Sprintf("%.2fs", r.Seconds)
}

// runVerb makes a verb that takes a run's id.
func runVerb(verb, short string, run func(*cobra.Command, api.RunID) error) *cobra.Command {
	return &cobra.Command{
		Use: verb + " RUN", Short: short, Example: "  thole history " + verb + " 12", Args: cobra.ExactArgs(1), ValidArgsFunction: completeRun(),
		RunE: func(cmd *cobra.Command, args []string) error {
			id, err := parseID(cmd, args[0], "%q is not a run's number; `thole history` lists them")
			if err != nil {
				return err
			}
			return run(cmd, api.RunID(id))
		},
	}
}

func historyShowCmd() *cobra.Command {
	var p api.RunOutputParams
	cmd := withJSON(runVerb("show", "Show a run with its errors and its output", func(cmd *cobra.Command, id api.RunID) error {
		p.ID = id
		return show(cmd, starting, api.RunOutput, p, func(r api.RunReport) {
			printFacts("run", fmt.Sprint(r.ID), "task", r.Task, "status", string(r.Status), "exit code", exitOf(r.Run), "reason", r.Reason,
				"command", r.Command, "directory", r.Dir, "commit", r.Commit, "session", r.Session, "who", cmp.Or(r.Agent, "user"),
				"conversation", r.Conversation, "started", r.Started.Local().Format(time.DateTime), "took", took(r.Run), "note", r.Note)
			for _, at := range r.Errors {
				printFacts("error", at.String())
			}
			if r.Output != "" {
				fmt.Print("\n", text.Lines(r.Output))
			}
		})
	}))
	cmd.Flags().IntVar(&p.Lines, "lines", 0, "print only this many of the last lines")
	cmd.Flags().StringVar(&p.Grep, "grep", "", "only the lines that match this regular expression")
	return cmd
}

func runDiagnose(cmd *cobra.Command, id api.RunID) error {
	d, err := call(cmd, starting, api.RunDiagnose, api.RunParams{ID: id})
	switch {
	case err != nil:
	case d.Pane == 0:
		fmt.Println(text.Lines(d.Prompt))
	case d.Message != 0:
		say("Message %d waits for pane %s: %s.", d.Message, idOn(hostOf(cmd), d.Pane), d.Waits.Explain())
	default:
		say("Handed run %s to the agent in pane %s.", idOn(hostOf(cmd), id), idOn(hostOf(cmd), d.Pane))
	}
	return err
}

func runCancel(cmd *cobra.Command, id api.RunID) error {
	r, err := call(cmd, starting, api.RunCancel, api.RunParams{ID: id})
	if err == nil {
		say("Run %s has ended: %s.", idOn(hostOf(cmd), id), r.Status)
	}
	return err
}
