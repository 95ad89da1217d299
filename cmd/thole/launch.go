package main

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"syscall"

	"github.com/spf13/cobra"

	"thole/internal/api"
	"thole/internal/client"
)

// afterSetupCmd runs in an agent's pane. It waits until the session's setup has succeeded, and then replaces itself
// with the agent.
func afterSetupCmd() *cobra.Command {
	return &cobra.Command{
		Use: "after-setup -- PROGRAM [ARG…]", Short: "Run a program once this session's setup has succeeded",
		Example: "  thole after-setup -- claude", Hidden: true, Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, argv []string) error {
			say("%s starts when the setup is done.", argv[0])
			first := true
			err := acrossRestarts(running, func(n need) error {
				_, err := call(cmd, n, api.SessionReady, api.Target{})
				if first && errors.Is(err, client.ErrNoDaemon) { // A daemon has just started this pane, so it must be restarting.
					err = client.ErrLost
				}
				first = false
				return err
			})
			// Offer to start the agent anyway: exiting would lose its prompt, and it may be able to fix the setup.
			if err != nil {
				say("Not started: %v.", err)
				fmt.Print("It starts once the setup succeeds. Press Enter to start it all the same, or Ctrl-C to leave it.\a")
				if !awaitMendOrEnter(cmd) {
					return exitCode(1)
				}
			}
			_, _ = call(cmd, running, api.AgentRelease, api.None{}) // The agent starts either way.
			program, err := exec.LookPath(argv[0])
			if err != nil {
				return err
			}
			return syscall.Exec(program, argv, os.Environ())
		},
	}
}

// awaitMendOrEnter waits until a later setup succeeds or the user presses Enter. It reports false if the input ends.
func awaitMendOrEnter(cmd *cobra.Command) bool {
	proceed := make(chan bool, 2)
	go func() {
		_, err := bufio.NewReader(os.Stdin).ReadString('\n')
		proceed <- err == nil
	}()
	go func() {
		err := acrossRestarts(running, func(n need) error {
			_, err := call(cmd, n, api.SessionMended, api.Target{})
			return err
		})
		if err == nil {
			fmt.Println()
			proceed <- true
		}
	}()
	return <-proceed
}

// awaitToolsCmd is the hook that holds back the first prompt of an agent that Thole has started.
func awaitToolsCmd() *cobra.Command {
	return &cobra.Command{
		Use: "await-tools", Short: "Wait, for a few seconds at most, until this pane's agent has Thole's tools",
		Example: "  thole await-tools", Hidden: true, Args: cobra.NoArgs,
		Run: func(cmd *cobra.Command, _ []string) {
			readHook(agentInputLimit)
			_, _ = call(cmd, running, api.AgentAwaitTools, api.None{}) // The prompt goes ahead either way.
		},
	}
}
