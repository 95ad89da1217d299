package main

import (
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"thole/internal/api"
)

func shareCmd() *cobra.Command {
	var p api.ShareParams
	var list bool
	cmd := withJSON(&cobra.Command{
		Use: "share FILE", Short: "Show a file in the editor, and print the path of the copy that is kept",
		Example: "  thole share report.pdf\n  thole share auth/login.go --line 42 --note 'The check that fails'",
		Args: func(cmd *cobra.Command, args []string) error {
			if list {
				return cobra.ExactArgs(0)(cmd, args)
			}
			return cobra.ExactArgs(1)(cmd, args)
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			if list {
				return runShareList(cmd)
			}
			return runShare(cmd, args[0], p)
		},
	})
	cmd.Flags().IntVar(&p.Line, "line", 0, "show text at this line")
	cmd.Flags().StringVar(&p.Note, "note", "", "one line to show with it")
	cmd.Flags().BoolVar(&list, "list", false, "list the session's shared files instead")
	return cmd
}

func runShare(cmd *cobra.Command, file string, p api.ShareParams) (err error) {
	if err := useSessionsHost(cmd); err != nil {
		return err
	}
	p.Path = file
	if hostOf(cmd) == "" {
		if p.Path, err = filepath.Abs(file); err != nil {
			return err
		}
	}
	return show(cmd, starting, api.SessionShare, p, func(share api.Share) {
		remark(share.Message)
		say("%s", api.OnHost(share.Host, share.Path))
	})
}

func runShareList(cmd *cobra.Command) error {
	return showList(cmd, api.ShareList, api.Target{}, "TIME KIND AGENT PATH NOTE", func(s api.Share) []any {
		return []any{s.Time.Local().Format(time.DateTime), s.Kind, s.Agent, s.Path, s.Note}
	})
}
