package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"thole/internal/api"
	"thole/internal/socket"
)

func hostCmd() *cobra.Command {
	var p api.AddHostParams
	add := withJSON(&cobra.Command{
		Use: "add NAME SSH-TARGET", Short: "Connect to another machine, and copy Thole there if it is missing or older than this one",
		Example: "  thole host add box me@box.example.com", Args: cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			p.Name, p.Target = args[0], args[1]
			return runHostAdd(cmd, p)
		},
	})
	add.Flags().StringVar(&p.Archives, "archives", "", "the `folder` with the release's archives, for a host of another platform")
	cmd := &cobra.Command{Use: "host", Short: "Work with agents on other machines, through ssh", Example: "  thole host add box me@box.example.com\n  thole attach box:3"}
	cmd.AddCommand(add,
		withJSON(&cobra.Command{Use: "list", Short: "List the hosts, and say why any is offline", Example: "  thole host list", Args: cobra.NoArgs, RunE: runHostList}),
		&cobra.Command{
			Use: "remove NAME", Short: "Forget a host; everything on it keeps running", Example: "  thole host remove box", Args: cobra.ExactArgs(1),
			ValidArgsFunction: completeHost(),
			RunE: func(cmd *cobra.Command, args []string) error {
				_, err := call(cmd, starting, api.HostRemove, api.HostName{Name: args[0]})
				return err
			},
		})
	return cmd
}

func runHostAdd(cmd *cobra.Command, p api.AddHostParams) (err error) {
	if p.Archives != "" {
		if p.Archives, err = filepath.Abs(p.Archives); err != nil {
			return err
		}
	}
	host, err := callSlowly(cmd, "Adding "+p.Name, api.HostAdd, p)
	if err != nil {
		return err
	}
	if wantsJSON(cmd) {
		return printJSON(host)
	}
	say("%s is online.", host.Name)
	return nil
}

func runHostList(cmd *cobra.Command, _ []string) error {
	return showList(cmd, api.HostList, api.None{}, "NAME TARGET STATE WHY", func(h api.Host) []any {
		return []any{h.Name, h.Target, map[bool]string{true: "online", false: "offline"}[h.Online], strings.ReplaceAll(h.Error, "\n", " ")}
	})
}

func completeHost() cobra.CompletionFunc {
	return completes(running, api.HostList, api.None{}, func(hosts []api.Host, offer func(string, string)) {
		for _, h := range hosts {
			offer(h.Name, h.Target)
		}
	})
}

// A hostFlag is the value of --host, HOST or HOST:SESSION, which [dial] passes to the daemon.
type hostFlag string

func (f *hostFlag) String() string { return string(*f) }
func (f *hostFlag) Type() string   { return "string" }

func (f *hostFlag) Set(value string) error {
	// An unset variable in a script must not be taken to mean this machine.
	if host, _ := api.SplitHost(value + ":"); host == "" || strings.HasSuffix(value, ":") {
		return errors.New("give HOST or HOST:SESSION")
	}
	*f = hostFlag(value)
	return nil
}

// withHost gives a verb and its subcommands the --host flag.
func withHost(cmd *cobra.Command) *cobra.Command {
	cmd.PersistentFlags().Var(new(hostFlag), "host", "do it on this `HOST`; HOST:SESSION or HOST:DIR also says where")
	_ = cmd.RegisterFlagCompletionFunc("host", func(cmd *cobra.Command, _ []string, word string) ([]cobra.Completion, cobra.ShellCompDirective) {
		return completeHost()(cmd, nil, word)
	}) // It fails only for an unknown flag.
	return cmd
}

// hostFlagOf returns --host as it was given, and hostOf the host's name alone.
func hostFlagOf(cmd *cobra.Command) string {
	if flag := cmd.Flag("host"); flag != nil {
		return flag.Value.String()
	}
	return ""
}

func hostOf(cmd *cobra.Command) string {
	host, _ := api.SplitHost(hostFlagOf(cmd) + ":")
	return host
}

// parseID parses an id of the form NUMBER or HOST:NUMBER, and sends the verb's calls to that host.
// If ref is not an id, the error's message is format, with ref as its argument.
func parseID(cmd *cobra.Command, ref, format string) (int64, error) {
	host, rest := api.SplitHost(ref)
	if err := useHost(cmd, host); err != nil {
		return 0, err
	}
	id, err := strconv.ParseInt(rest, 10, 64)
	if err != nil {
		return 0, api.Errorf(api.CodeUsage, format, ref)
	}
	return id, nil
}

// useHost sends the verb's calls to a host, unless host is empty.
func useHost(cmd *cobra.Command, host string) error {
	switch given := hostOf(cmd); {
	case host == "" || host == given:
		return nil
	case given != "":
		return api.TwoHosts(given, host)
	}
	return cmd.Flag("host").Value.Set(host)
}

func linkCmd() *cobra.Command {
	return &cobra.Command{
		Use: "link", Short: "Be a host's end of a link; another machine's daemon runs this through ssh", Example: "  ssh box thole link",
		Hidden: true, Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if isTerminal(os.Stdin) || isTerminal(os.Stdout) {
				return errors.New("this is for a daemon to run; use `thole host add` on the other machine")
			}
			conn, err := dial(cmd, starting, api.ConnLink)
			if err != nil {
				return err
			}
			fmt.Println(api.LinkMark, api.Version, api.Protocol)
			if err := socket.SendFiles(conn, []byte{0}, syscall.Stdin, syscall.Stdout); err != nil {
				return err
			}
			_, _ = io.Copy(io.Discard, conn.In) // The daemon says nothing more, and hangs up when the link ends.
			return errors.New("the host's daemon ended the link")
		},
	}
}
