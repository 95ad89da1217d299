package main

import (
	"errors"
	"fmt"
	"os"
	"syscall"

	"github.com/spf13/cobra"

	"thole/internal/api"
	"thole/internal/client"
	"thole/internal/text"
)

// installCmd is `install`, or `uninstall`.
func installCmd(verb string) *cobra.Command {
	short := map[string]string{"install": "Put Thole into an editor or an agent", "uninstall": "Take Thole out of an editor or an agent"}
	return &cobra.Command{
		Use: verb + " TARGET", Short: short[verb], Example: "  thole " + verb + " claude\n  thole " + verb + " nvim", Args: cobra.ExactArgs(1),
		ValidArgs: []string{"claude", "codex", "opencode", "gemini", "cursor", "nvim", "vscode"},
		RunE: func(cmd *cobra.Command, args []string) error {
			if hostOf(cmd) != "" {
				installed, err := call(cmd, starting, api.AgentInstall, api.AgentInstallParams{Agent: args[0], Remove: verb == "uninstall"})
				if err == nil {
					fmt.Println(text.Lines(installed.Message))
				}
				return err
			}
			if _, err := call(cmd, running, api.InstallCheck, api.None{}); err != nil && !errors.Is(err, client.ErrNoDaemon) {
				return err
			}
			return becomeTholed(verb, args[0])
		},
	}
}

// becomeTholed replaces this process with tholed, which runs the verb in the caller's environment.
func becomeTholed(args ...string) error {
	program, err := client.DaemonProgram()
	if err != nil {
		return err
	}
	return syscall.Exec(program, append([]string{program}, args...), os.Environ())
}
