package main

import (
	"github.com/spf13/cobra"

	"thole/internal/api"
)

func dashboardCmd() *cobra.Command {
	return &cobra.Command{
		Use: "dashboard", Short: "Show every session and agent in this terminal, and answer, review and land there",
		Example: "  thole dashboard", Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error { return becomeTholed(api.DashboardVerb) },
	}
}
