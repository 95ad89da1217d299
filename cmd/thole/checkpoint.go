package main

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"thole/internal/api"
	"thole/internal/text"
)

func checkpointCmd() *cobra.Command {
	cmd := &cobra.Command{Use: "checkpoint", Short: "See what each turn changed, and go back", Example: "  thole checkpoint list"}
	cmd.AddCommand(
		withJSON(&cobra.Command{
			Use: "list", Short: "List the session's checkpoints, the oldest first", Example: "  thole checkpoint list",
			Args: cobra.NoArgs, RunE: runCheckpointList,
		}),
		&cobra.Command{
			Use: "diff ID [PATH...]", Short: "Print what changed since the checkpoint before, as a patch", Example: "  thole checkpoint diff 4",
			Args: cobra.MinimumNArgs(1), RunE: runCheckpointDiff,
		},
		withJSON(&cobra.Command{
			Use: "restore ID [PATH...]", Short: "Put the files back as they were at a checkpoint",
			Example: "  thole checkpoint restore 3\n  thole checkpoint restore 3 src/login.js",
			Args:    cobra.MinimumNArgs(1), RunE: runCheckpointRestore,
		}),
		withJSON(&cobra.Command{
			Use: "save [NOTE]", Short: "Take a checkpoint now, and print its id", Example: "  thole checkpoint save 'Before the upgrade'",
			Args: cobra.MaximumNArgs(1), RunE: runCheckpointSave,
		}),
	)
	return cmd
}

func checkpointParams(cmd *cobra.Command, args []string) (api.CheckpointParams, error) {
	id, err := strconv.Atoi(args[0])
	if err != nil {
		return api.CheckpointParams{}, api.Errorf(api.CodeUsage, "%q is not a checkpoint's id; `thole checkpoint list` shows them", args[0])
	}
	p := api.CheckpointParams{Target: sessionOf(cmd), ID: id, Paths: args[1:]}
	if p.Session != "" || hostOf(cmd) != "" {
		return p, nil
	}
	dir, err := os.Getwd()
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	for i, path := range p.Paths {
		if !filepath.IsAbs(path) {
			p.Paths[i] = filepath.Join(dir, path)
		}
	}
	return p, err
}

func runCheckpointList(cmd *cobra.Command, _ []string) error {
	return showList(cmd, api.CheckpointList, api.Target{}, "ID TIME KIND AGENT FILES PROMPT", func(c api.Checkpoint) []any {
		kind, files := string(c.Kind), strconv.Itoa(len(c.Files))
		if c.Late {
			kind += " (late)"
		}
		if len(c.Skipped) > 0 {
			files += " (skipped " + strings.Join(c.Skipped, ", ") + ")"
		}
		return []any{c.ID, c.Time.Local().Format(time.DateTime), kind, c.Agent, files, c.Prompt}
	})
}

func runCheckpointDiff(cmd *cobra.Command, args []string) error {
	p, err := checkpointParams(cmd, args)
	if err != nil {
		return err
	}
	result, err := call(cmd, starting, api.CheckpointDiff, p)
	if err != nil {
		return err
	}
	if term.IsTerminal(int(os.Stdout.Fd())) {
		result.Patch = []byte(text.Lines(string(result.Patch)))
	}
	_, err = os.Stdout.Write(result.Patch)
	return err
}

func runCheckpointRestore(cmd *cobra.Command, args []string) error {
	p, err := checkpointParams(cmd, args)
	if err != nil {
		return err
	}
	return show(cmd, starting, api.CheckpointRestore, p, func(r api.CheckpointRestored) {
		for line := range strings.SplitSeq(r.Message, "\n") {
			say("%s", line)
		}
	})
}

func runCheckpointSave(cmd *cobra.Command, args []string) error {
	p := api.CheckpointSaveParams{Note: strings.Join(args, " ")}
	return show(cmd, starting, api.CheckpointSave, p, func(c api.Checkpoint) {
		if len(c.Skipped) > 0 {
			remark("Not recorded: " + strings.Join(c.Skipped, ", "))
		}
		say("%d", c.ID)
	})
}
