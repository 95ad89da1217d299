package main

import (
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"thole/internal/api"
)

func trustCmd() *cobra.Command {
	cmd := &cobra.Command{Use: "trust", Short: "Say which projects' commands may run for an agent or automatically", Example: "  thole trust set . trusted"}
	set := withJSON(&cobra.Command{
		Use: "set PROJECT trusted|untrusted [--confirm GLOB...]", Short: "Set the trust of a project, given by its name or a path",
		Example: "  thole trust set . trusted\n  thole trust set shop trusted --confirm deploy 'db:*'",
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) < 2 || args[1] != trustWord(true) && args[1] != trustWord(false) || len(args) > 2 && !cmd.Flags().Changed("confirm") {
				return errors.New("give a project, then trusted or untrusted")
			}
			return nil
		},
		RunE: runTrustSet,
	})
	set.Flags().StringArray("confirm", nil, "tasks that match a `GLOB` ask each time an agent runs them (default: deploy publish release)")
	cmd.AddCommand(set, withJSON(&cobra.Command{
		Use: "list", Short: "List the projects and their trust", Example: "  thole trust list", Args: cobra.NoArgs, RunE: runTrustList,
	}))
	return cmd
}

func trustWord(trusted bool) string {
	if trusted {
		return "trusted"
	}
	return "untrusted"
}

func runTrustList(cmd *cobra.Command, _ []string) error {
	return showList(cmd, api.TrustList, api.None{}, "PROJECT TRUST CONFIRM DIRECTORY", func(t api.Trust) []any {
		return []any{t.Project.Name, trustWord(t.Trusted), strings.Join(t.Confirm, ","), t.Project.Dir}
	})
}

func runTrustSet(cmd *cobra.Command, args []string) error {
	confirm, _ := cmd.Flags().GetStringArray("confirm") // It is declared above.
	return show(cmd, starting, api.TrustSet, api.TrustParams{Project: args[0], Trusted: args[1] == trustWord(true), Confirm: append(confirm, args[2:]...)}, func(t api.Trust) {
		say("%s (%s) is now %s.", t.Project.Name, t.Project.Dir, trustWord(t.Trusted))
		if t.Trusted {
			say("Agents still ask before tasks that match: %s", strings.Join(t.Confirm, ", "))
		}
		for _, step := range t.Accepted {
			say("A new session will not ask before: %s", step)
		}
	})
}
