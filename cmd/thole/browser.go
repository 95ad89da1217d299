package main

import (
	"time"

	"github.com/spf13/cobra"

	"thole/internal/api"
)

func browserCmd() *cobra.Command {
	cmd := &cobra.Command{Use: "browser", Short: "Share a login between sessions' browsers, or stop faking responses", Example: "  thole browser share-login"}
	loginVerb := func(name, short string, method api.Method[api.Target, api.SharedLogin], describe func(api.SharedLogin)) *cobra.Command {
		return withJSON(&cobra.Command{
			Use: name, Short: short, Example: "  thole browser " + name, Args: cobra.NoArgs,
			RunE: func(cmd *cobra.Command, _ []string) error { return show(cmd, starting, method, api.Target{}, describe) },
		})
	}
	cmd.AddCommand(
		loginVerb("share-login", "Start the project's new sessions with this session's cookies and storage", api.LoginShare, sayLogin),
		loginVerb("unshare-login", "Start the project's new sessions logged out again", api.LoginUnshare, func(was api.SharedLogin) {
			sayLogin(api.SharedLogin{Project: was.Project})
		}),
		loginVerb("shared-login", "Say whose login the project's new sessions start with", api.LoginStatus, sayLogin),
		&cobra.Command{
			Use: "reset", Short: "End the faked responses and the emulation in the session's browser", Example: "  thole browser reset", Args: cobra.NoArgs,
			RunE: func(cmd *cobra.Command, _ []string) error {
				_, err := call(cmd, starting, api.BrowserReset, api.Target{})
				return err
			},
		},
	)
	return cmd
}

func sayLogin(login api.SharedLogin) {
	if login.Session == "" {
		say("New sessions of %s start logged out.", login.Project)
		return
	}
	say("New sessions of %s start with the login that %s had at %s.", login.Project, login.Session, login.Time.Local().Format(time.DateTime))
}
