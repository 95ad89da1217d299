package main

import (
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"thole/internal/api"
	"thole/internal/text"
)

func taskCmd() *cobra.Command {
	cmd := &cobra.Command{Use: "task", Short: "List and run the project's tasks", Example: "  thole task list\n  thole task run test"}
	cmd.AddCommand(
		withJSON(&cobra.Command{
			Use: "list [QUERY]", Short: "List the tasks, or search them", Example: "  thole task list lint", RunE: runTaskList,
		}),
		withJSON(&cobra.Command{
			Use: "show NAME", Short: "Show what a task runs, and its recent runs", Example: "  thole task show make:test",
			Args: cobra.ExactArgs(1), ValidArgsFunction: completeTask(), RunE: runTaskShow,
		}),
		&cobra.Command{
			Use: "run NAME [-- ARG…]", Short: "Run a task, and exit with its code", Example: "  thole task run test -- --watch",
			Args: cobra.MinimumNArgs(1), ValidArgsFunction: completeTask(), RunE: runTaskRun,
		},
	)
	return cmd
}

func runTaskList(cmd *cobra.Command, args []string) error {
	list, err := call(cmd, starting, api.TaskList, api.TaskListParams{Query: strings.Join(args, " ")})
	if err != nil {
		return err
	}
	for _, problem := range list.Problems {
		fmt.Fprintln(os.Stderr, "thole:", text.Line(problem.String()))
	}
	return printList(cmd, list.Tasks, "TASK SOURCE DESCRIPTION", func(t api.Task) []any { return []any{t.Name, t.Source, t.Description} })
}

func runTaskShow(cmd *cobra.Command, args []string) error {
	t, err := call(cmd, starting, api.TaskInfo, api.TaskParams{Name: args[0]})
	if err != nil {
		return err
	}
	if wantsJSON(cmd) {
		return printJSON(t)
	}
	printFacts("task", t.Name, "description", t.Description, "defined in", api.Location{File: t.File, Line: t.Line}.String(),
		"command", t.Command, "directory", t.Dir, "parameters", t.Parameters, "also runs", strings.Join(t.Needs, ", "),
		"asks first", t.Risk, "cannot run", t.Unrunnable)
	if t.Script != "" && strings.TrimSpace(t.Script) != t.Command {
		fmt.Printf("\n%s\n", text.Lines(t.Script))
	}
	if len(t.Runs) == 0 {
		return nil
	}
	fmt.Println()
	return printRuns(cmd, t.Runs)
}

// printFacts takes alternating names and values. It prints each pair, and leaves out those with no value.
func printFacts(facts ...string) {
	for i := 0; i < len(facts); i += 2 {
		if facts[i+1] != "" {
			say("%-13s %s", facts[i]+":", facts[i+1])
		}
	}
}
