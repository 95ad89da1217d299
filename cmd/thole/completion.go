package main

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"thole/internal/api"
	"thole/internal/text"
)

// completes returns a function that completes a verb's first argument from the daemon's answer to a method. With
// no daemon it offers nothing, unless n says to start one.
func completes[P, R any](n need, method api.Method[P, R], params P, offers func(answer R, offer func(word, about string))) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, _ string) (words []cobra.Completion, _ cobra.ShellCompDirective) {
		if len(args) > 0 {
			return nil, cobra.ShellCompDirectiveDefault
		}
		answer, _ := call(cmd, n, method, params) // A failure completes nothing.
		offers(answer, func(word, about string) {
			// Names come from repositories, and the shells' scripts do not quote everything, so names with shell syntax are left out.
			if word != "" && text.Line(word) == word && !strings.ContainsAny(word, "$`\\;&|<>()'\"!") {
				words = append(words, cobra.CompletionWithDesc(word, strings.Map(dropExpansion, text.Line(about))))
			}
		})
		return words, cobra.ShellCompDirectiveNoFileComp
	}
}

func dropExpansion(r rune) rune {
	if r == '$' || r == '`' {
		return -1
	}
	return r
}

func completePane() cobra.CompletionFunc {
	return completes(running, api.PaneList, api.None{}, func(all []api.Pane, offer func(string, string)) {
		for _, p := range all {
			offer(idOn(p.Host, p.ID), p.Title)
		}
	})
}

func completeServer() cobra.CompletionFunc {
	return completes(running, api.ServerList, api.Target{}, func(list api.Servers, offer func(string, string)) {
		for _, s := range list.Servers {
			offer(s.Name, string(s.State))
		}
	})
}

func completeSession() cobra.CompletionFunc {
	return completes(running, api.SessionList, api.None{}, func(all []api.Session, offer func(string, string)) {
		for _, s := range all {
			name := s.Name
			if slices.ContainsFunc(all, func(o api.Session) bool { return o.Name == s.Name && o.Host == s.Host && o.ID != s.ID }) {
				name = s.Project.Name + "/" + name
			}
			offer(api.OnHost(s.Host, name), s.Dir)
		}
	})
}

func completeClosed() cobra.CompletionFunc {
	return completes(running, api.SessionClosed, api.ClosedParams{}, func(all []api.ClosedSession, offer func(string, string)) {
		for _, s := range all {
			offer(s.Name, s.Project.Name)
		}
	})
}

func completeTask() cobra.CompletionFunc {
	return completes(starting, api.TaskList, api.TaskListParams{}, func(list api.Tasks, offer func(string, string)) {
		for _, t := range list.Tasks {
			offer(t.Name, t.Description)
		}
	})
}

func completeRun() cobra.CompletionFunc {
	return completes(running, api.RunList, api.RunListParams{}, func(page api.Runs, offer func(string, string)) {
		for _, r := range page.Runs {
			offer(fmt.Sprint(r.ID), r.Task+" "+string(r.Status))
		}
	})
}

func completionCmd() *cobra.Command {
	return &cobra.Command{
		Use: "completion SHELL", Short: "Print the completion script for bash, zsh or fish",
		Example:   "  source <(thole completion bash)\n  thole completion fish > ~/.config/fish/completions/thole.fish",
		ValidArgs: []string{"bash", "zsh", "fish"}, Args: cobra.MatchAll(cobra.ExactArgs(1), cobra.OnlyValidArgs),
		RunE: func(cmd *cobra.Command, args []string) error {
			switch args[0] {
			case "zsh":
				return cmd.Root().GenZshCompletion(os.Stdout)
			case "fish":
				return cmd.Root().GenFishCompletion(os.Stdout, true)
			}
			return cmd.Root().GenBashCompletionV2(os.Stdout, true)
		},
	}
}
