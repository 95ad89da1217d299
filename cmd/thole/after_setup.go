package main

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"syscall"

	"github.com/spf13/cobra"

	"thole/internal/api"
)

// afterSetupCmd holds an agent's pane until the session's setup has succeeded, and then becomes the agent.
func afterSetupCmd() *cobra.Command {
	return &cobra.Command{
		Use: "after-setup -- PROGRAM [ARG…]", Short: "Run a program once this session's setup has succeeded",
		Example: "  thole after-setup -- claude", Hidden: true, Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, argv []string) error {
			say("%s starts when the setup is done.", argv[0])
			_, err := call(cmd, running, api.SessionReady, api.Target{})
			for comesBack(cmd, err) {
				_, err = call(cmd, running, api.SessionReady, api.Target{})
			}
			// Giving up would lose the prompt, and the agent may be just what mends the setup.
			if err != nil {
				say("Not started: %v.", err)
				fmt.Print("Press Enter to start it all the same, or Ctrl-C to leave it.\a")
				if _, err := bufio.NewReader(os.Stdin).ReadString('\n'); err != nil {
					return exitCode(1)
				}
			}
			program, err := exec.LookPath(argv[0])
			if err != nil {
				return err
			}
			return syscall.Exec(program, argv, os.Environ())
		},
	}
}
