package main

import (
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"thole/internal/api"
)

func rootCmd() *cobra.Command {
	root := &cobra.Command{
		Use:  "thole [DIR]",
		Args: directoryArg, RunE: runOpen,
		Short:   "Connect coding agents to your editor",
		Example: "  thole .    # show this directory's session in your editor\n  thole new -- claude\n  thole session list",
	}
	// Scripts call the pane verbs in loops. To start faster, a pane verb skips declaring all the other verbs.
	root.AddCommand(paneCmds()...)
	if verb, _, err := root.Find(os.Args[1:]); err == nil && verb != root {
		return root
	}
	root.AddCommand(
		withHost(sessionCmd()), withHost(initCmd()),
		withHost(serverCmd()), withHost(checkpointCmd()), withHost(shareCmd()), withHost(trustCmd()),
		withHost(taskCmd()), withHost(historyCmd()), withHost(messageCmd()),
		eventsCmd(),
		answerCmd(true), answerCmd(false), withHost(consentCmd()),
		hostCmd(), linkCmd(),
		withHost(installCmd("install")), withHost(installCmd("uninstall")), doctorCmd(), afterSetupCmd(), awaitToolsCmd(),
		mcpCmd(), lspCmd(),
		daemonCmd(), versionCmd(),
	)
	return root
}

// execute runs the verb. Whatever goes wrong before the verb itself starts is a usage error.
func execute() error {
	root := rootCmd()
	// Setting any of cobra's templates would make the program a third larger, and each call slower.
	root.SilenceErrors, root.SilenceUsage, root.Version = true, true, api.Version
	started := false
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		if err := cmd.ValidateRequiredFlags(); err != nil {
			return err
		}
		err := cmd.ValidateFlagGroups()
		started = err == nil
		return err
	}
	root.AddCommand(completionCmd())
	refuseUnknownVerbs(root)
	cmd, err := root.ExecuteC()
	if err != nil && !started {
		return api.Errorf(api.CodeUsage, "%v; see `%s --help`", err, cmd.CommandPath())
	}
	return err
}

// refuseUnknownVerbs makes each group of verbs fail on an unknown subcommand.
func refuseUnknownVerbs(cmd *cobra.Command) {
	for _, sub := range cmd.Commands() {
		refuseUnknownVerbs(sub)
	}
	if cmd.Runnable() {
		return
	}
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 {
			return nil
		}
		return unknownVerb(cmd, "verb", args[0])
	}
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
}

func unknownVerb(cmd *cobra.Command, what, word string) error {
	cmd.SuggestionsMinimumDistance = 2
	if like := cmd.SuggestionsFor(word); len(like) > 0 {
		return fmt.Errorf("there is no %s %q (did you mean %s?)", what, word, strings.Join(like, " or "))
	}
	return fmt.Errorf("there is no %s %q", what, word)
}

func versionCmd() *cobra.Command {
	return &cobra.Command{
		Use: "version", Short: "Print the version", Example: "  thole version", Args: cobra.NoArgs,
		Run: func(*cobra.Command, []string) { fmt.Println("thole", api.Version) },
	}
}
