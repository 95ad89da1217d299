package main

import (
	"github.com/spf13/cobra"

	"thole/internal/api"
)

func consentCmd() *cobra.Command {
	cmd := &cobra.Command{Use: "consent", Short: "See and change what agents may do in this project without asking", Example: "  thole consent grant browser"}
	cmd.AddCommand(
		withJSON(&cobra.Command{
			Use: "list", Short: "List the project's standing consent and its sessions' approvals", Example: "  thole consent list",
			Args: cobra.NoArgs, RunE: runConsentList,
		}),
		consentChangeCmd("grant", "Allow a scope from now on", api.ConsentGrant, "Agents in %s may now use %s without asking."),
		consentChangeCmd("revoke", "Make agents ask for a scope again", api.ConsentRevoke, "Agents in %s must ask for %s again."),
	)
	return cmd
}

func runConsentList(cmd *cobra.Command, _ []string) error {
	return showList(cmd, api.ConsentList, api.Target{}, "SCOPE HOLDS", func(c api.Consent) []any {
		if c.Session == "" {
			return []any{c.Scope, "always"}
		}
		return []any{c.Scope, "in session " + c.Session}
	})
}

func consentChangeCmd(verb, short string, method api.Method[api.ConsentParams, api.Project], done string) *cobra.Command {
	return &cobra.Command{
		Use: verb + " SCOPE", Short: short, Example: "  thole consent " + verb + " browser", Args: cobra.ExactArgs(1),
		ValidArgs: []string{string(api.ScopeControl), string(api.ScopeBrowser), string(api.ScopeEvaluate), string(api.ScopeTerminal)},
		RunE: func(cmd *cobra.Command, args []string) error {
			project, err := call(cmd, starting, method, api.ConsentParams{Scope: api.Scope(args[0])})
			if err == nil {
				say(done, project.Dir, args[0])
			}
			return err
		},
	}
}
