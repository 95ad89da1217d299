package main

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"thole/internal/api"
	"thole/internal/client"
	"thole/internal/client/bridge"
)

func mcpCmd() *cobra.Command {
	var dir string
	cmd := &cobra.Command{
		Use: "mcp", Short: "Serve Thole's tools to an agent on standard input and output", Args: cobra.NoArgs,
		Example: `  {"command": "thole", "args": ["mcp"]}`,
		RunE: func(cmd *cobra.Command, _ []string) error {
			dialer, err := client.Here()
			if err == nil && dir != "" {
				if dialer.Dir, err = filepath.Abs(dir); err == nil {
					_, err = os.Stat(dialer.Dir)
				}
			}
			if err != nil {
				return fmt.Errorf("finding the agent's directory: %w", err)
			}
			return bridge.MCP(cmd.Context(), dialer, os.Stdin, os.Stdout)
		},
	}
	cmd.Flags().StringVar(&dir, "dir", "", "the project's `folder`, for a client that starts its servers elsewhere")
	return cmd
}

func lspCmd() *cobra.Command {
	cmd := &cobra.Command{
		Use: "lsp", Short: "Connect an editor on standard input and output", Example: "  thole lsp", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			dialer, err := client.Here()
			if err != nil {
				return err
			}
			return bridge.LSP(cmd.Context(), dialer, api.ConnLSP, os.Stdin, os.Stdout)
		},
	}
	cmd.Flags().Bool("stdio", true, "accepted because language clients pass it")
	return cmd
}
