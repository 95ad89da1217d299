package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"thole/internal/api"
	"thole/internal/client"
	"thole/internal/client/attach"
)

// attachFlags are the flags of `attach` and `next`.
type attachFlags struct {
	embedded, exitStatus bool
	detachKey            string
	reportFD             int
}

func (f *attachFlags) addTo(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().StringVar(&f.detachKey, "detach-key", "", "detach with this `KEY`, such as c-], in place of the detach_key setting")
	cmd.Flags().IntVar(&f.reportFD, "report-fd", 0, "for the dashboard: write why it ended to this descriptor, as JSON, and not to the terminal")
	_ = cmd.Flags().MarkHidden("report-fd") // It fails only for an unknown flag.
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) error {
		if err := api.DetachKey(f.detachKey).Check("--detach-key"); err != nil && cmd.Flags().Changed("detach-key") {
			return api.Errorf(api.CodeUsage, "%v", err)
		}
		return nil
	}
	return withHost(cmd)
}

func attachCmd() *cobra.Command {
	var flags attachFlags
	cmd := &cobra.Command{
		Use: "attach [SESSION | PANE]", Short: "Show a session's agent, or a pane, in this terminal; Ctrl-\\ detaches",
		Example: "  thole attach              # this folder's agent\n  thole attach fix-login\n  thole attach 3",
		Args:    cobra.MaximumNArgs(1), ValidArgsFunction: completeSessionOrPane,
		RunE: func(cmd *cobra.Command, args []string) error {
			pane, err := paneToAttach(cmd, args)
			if err != nil {
				return err
			}
			return runAttach(cmd, pane, flags)
		},
	}
	cmd.Flags().BoolVar(&flags.embedded, "no-detach-key", false, "for editors: send the detach key to the program, and keep the pane's attention state until this terminal has the focus")
	cmd.Flags().BoolVar(&flags.exitStatus, "exit-status", false, "if the pane ends, exit with its program's code")
	return flags.addTo(cmd)
}

func nextCmd() *cobra.Command {
	var flags attachFlags
	return flags.addTo(&cobra.Command{
		Use: "next", Short: "Attach to the pane that needs you most", Example: "  thole next", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			pane, err := callAloud(cmd, running, api.PaneNext, api.None{})
			if err != nil {
				return err
			}
			return runAttach(cmd, api.PaneRef{Host: pane.Host, Pane: pane.ID}, flags)
		},
	})
}

func completeSessionOrPane(cmd *cobra.Command, args []string, word string) ([]cobra.Completion, cobra.ShellCompDirective) {
	sessions, _ := completeSession()(cmd, args, word)
	panes, directive := completePane()(cmd, args, word)
	return append(sessions, panes...), directive
}

// paneToAttach returns the pane whose id is in args. If args name a session or are empty, it asks the daemon for the
// session's pane.
func paneToAttach(cmd *cobra.Command, args []string) (api.PaneRef, error) {
	if len(args) == 1 {
		if args[0] == "" { // An unset variable in a script must not be taken to mean this folder.
			return api.PaneRef{}, api.Errorf(api.CodeUsage, "the name is empty")
		}
		host, rest := api.SplitHost(args[0])
		if id, err := strconv.ParseInt(rest, 10, 64); err == nil {
			if cmd.Flags().Changed("session") {
				return api.PaneRef{}, api.Errorf(api.CodeUsage, "give a pane or --session, not both")
			}
			err := useHost(cmd, host)
			return api.PaneRef{Host: hostOf(cmd), Pane: api.PaneID(id)}, err
		}
	}
	pane, err := call(cmd, running, api.PaneOfSession, target(args))
	return api.PaneRef{Host: pane.Host, Pane: pane.ID}, err
}

func runAttach(cmd *cobra.Command, pane api.PaneRef, flags attachFlags) error {
	opts := attach.Options{PaneRef: pane, In: os.Stdin, Out: os.Stdout, Embedded: flags.embedded}
	opts.Dial = func(_ context.Context, host string) (io.Reader, io.WriteCloser, error) {
		conn, err := connect(cmd, running, api.ConnAttach, host, false)
		if err != nil {
			return nil, nil, err
		}
		return conn.In, conn, conn.Block()
	}
	var terminal api.Terminal
	atTerminal := !flags.embedded && isTerminal(os.Stdin) && isTerminal(os.Stdout)
	if !flags.embedded {
		var params api.TerminalParams
		if atTerminal {
			params.To = pane
		}
		// Ignore an error here: attach.Run will meet the same error and report it.
		terminal, _ = streamHere(cmd.Context(), cmd, api.TerminalOpen, params, func(any) {})
	}
	if terminal.Switched {
		if flags.reportFD == 0 {
			say("Switched to pane %v.", pane)
		}
		return flags.report(api.AttachEnd{Reason: api.EndSwitched, PaneRef: pane})
	}
	opts.DetachKey = cmp.Or(api.DetachKey(flags.detachKey), terminal.DetachKey, api.DefaultDetachKey)
	if atTerminal && !terminal.InPane {
		opts.Calls = func(ctx context.Context, p api.CallsParams, each func(api.AttentionCalls)) error {
			p.InDashboard = flags.reportFD != 0
			_, err := streamHere(ctx, cmd, api.TerminalCalls, p, each)
			return err
		}
	}
	end, err := attach.Run(cmd.Context(), opts)
	if err != nil {
		return err
	}
	if !flags.embedded && flags.reportFD == 0 && isTerminal(os.Stdout) {
		sayWhyEnded(end)
	}
	err = flags.report(end.AttachEnd)
	if err == nil && flags.exitStatus && end.Reason == api.EndExited && end.ExitCode != 0 {
		return exitCode(end.ExitCode)
	}
	return err
}

// streamHere calls this machine's daemon, whichever host the pane is on.
func streamHere[P, R, V any](ctx context.Context, cmd *cobra.Command, method api.Method[P, R], params P, each func(V)) (result R, err error) {
	conn, err := connect(cmd, running, api.ConnControl, "", false)
	if err != nil {
		return result, err
	}
	defer conn.Close()
	if err := conn.Block(); err != nil { // A read that waits in Go's network poller would make the scheduler poll at each key.
		return result, err
	}
	return client.Stream(ctx, conn, method, params, func(value V) error {
		each(value)
		return nil
	})
}

func sayWhyEnded(end attach.End) {
	fmt.Println() // What follows starts on a line of its own.
	switch {
	case end.Reason == api.EndDetached:
		fmt.Print("\x1b[J") // The pane's cursor may have been above the end of its text.
		say("Detached from pane %v. It keeps running, and `thole attach %[1]v` shows it again.", end.PaneRef)
	case end.Reason != api.EndExited:
		return
	default:
		say("%s", end.Exit())
	}
	for line := range strings.Lines(end.Advice) {
		say("%s", strings.TrimSuffix(line, "\n"))
	}
}

func (f attachFlags) report(end api.AttachEnd) error {
	if f.reportFD == 0 {
		return nil
	}
	return json.NewEncoder(os.NewFile(uintptr(f.reportFD), "--report-fd")).Encode(end)
}
