package main

import (
	"errors"

	"github.com/spf13/cobra"

	"thole/internal/api"
)

// A sessionFlag is the value of --session.
type sessionFlag string

func (f *sessionFlag) String() string { return string(*f) }
func (f *sessionFlag) Type() string   { return "string" }

func (f *sessionFlag) Set(value string) error {
	// An unset variable in a script must not be taken to mean this folder.
	if value == "" {
		return errors.New("give a session's name or folder")
	}
	*f = sessionFlag(value)
	return nil
}

// withSession adds the --session flag to a verb that otherwise finds its session from the current directory. If cmd is
// only a group of verbs, each verb gets the flag. [stream] puts the flag's value into the verb's calls.
func withSession(cmd *cobra.Command) *cobra.Command {
	if !cmd.Runnable() {
		for _, verb := range cmd.Commands() {
			withSession(verb)
		}
		return cmd
	}
	cmd.Flags().Var(new(sessionFlag), "session", "act on this `SESSION` instead of the directory's")
	_ = cmd.RegisterFlagCompletionFunc("session", func(cmd *cobra.Command, _ []string, word string) ([]cobra.Completion, cobra.ShellCompDirective) {
		return completeSession()(cmd, nil, word)
	}) // It fails only for an unknown flag.
	return cmd
}

// sessionOf returns the session that --session names, or the caller's.
func sessionOf(cmd *cobra.Command) api.Target {
	if flag := cmd.Flag("session"); flag != nil {
		return target([]string{flag.Value.String()})
	}
	return api.Target{}
}

// applySession puts --session into the parameters of a call that acts on a session.
func applySession(cmd *cobra.Command, params any) error {
	aimed, actsOnSession := params.(interface{ EditTarget() *api.Target })
	flag := sessionOf(cmd)
	if !actsOnSession || flag.Session == "" {
		return nil
	}
	target := aimed.EditTarget()
	if target.Session != "" && target.Session != flag.Session {
		return api.Errorf(api.CodeUsage, "both %q and --session %q are given; name the session once", target.Session, flag.Session)
	}
	*target = flag
	return nil
}

// useSessionsHost sends the verb's calls to the host in --session HOST:SESSION. That includes calls whose parameters
// have no session.
func useSessionsHost(cmd *cobra.Command) error {
	host, _ := api.SplitHost(sessionOf(cmd).Session)
	return useHost(cmd, host)
}
