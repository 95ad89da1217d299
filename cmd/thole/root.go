package main

import (
	"fmt"
	"os"
	"slices"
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
		withHost(sessionCmd()), withSession(withHost(initCmd())),
		withSession(withHost(serverCmd())), withSession(withHost(checkpointCmd())), withSession(withHost(shareCmd())), withHost(trustCmd()),
		withSession(withHost(taskCmd())), withSession(withHost(historyCmd())), withHost(messageCmd()),
		eventsCmd(), dashboardCmd(),
		withSession(withHost(browserCmd())),
		answerCmd(true), answerCmd(false), withSession(withHost(consentCmd())),
		hostCmd(), linkCmd(),
		withHost(installCmd("install")), withHost(installCmd("uninstall")), doctorCmd(), afterSetupCmd(), awaitToolsCmd(),
		mcpCmd(), lspCmd(),
		daemonCmd(), versionCmd(), completionCmd(), shellInitCmd(),
	)
	groupVerbs(root)
	return withSession(root)
}

// groupVerbs lists the verbs in the help by their job, with the plumbing last.
func groupVerbs(root *cobra.Command) {
	const plumbing = "Plumbing:"
	for _, group := range []struct{ title, verbs string }{
		{"Work with agents:", "dashboard attach next session message"},
		{"Answer their requests:", "approve deny consent trust"},
		{"Run and review:", "task history server browser checkpoint share"},
		{"Start and script panes:", "new list kill send send-key capture wait notify"},
		{"Set up:", "install uninstall doctor init host shell-init completion"},
		{plumbing, "daemon events mcp lsp version"},
	} {
		root.AddGroup(&cobra.Group{ID: group.title, Title: group.title})
		for _, verb := range root.Commands() {
			if slices.Contains(strings.Fields(group.verbs), verb.Name()) {
				verb.GroupID = group.title
			}
		}
	}
	root.SetHelpCommandGroupID(plumbing)
}

// execute runs the verb. Whatever goes wrong before the verb itself starts is a usage error.
func execute() error {
	root := rootCmd()
	// Keep cobra's default templates, including the one for --version. Setting any template would make the program
	// a third larger, and each call slower.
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
