package main

import "github.com/spf13/cobra"

func doctorCmd() *cobra.Command {
	return withJSON(&cobra.Command{
		Use: "doctor", Short: "Check the daemon, git, the browser, editors and agents, and say how to fix each fault",
		Example: "  thole doctor", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if wantsJSON(cmd) {
				return becomeTholed("doctor", "--json")
			}
			return becomeTholed("doctor")
		},
	})
}
