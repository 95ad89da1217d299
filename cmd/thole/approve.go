package main

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"thole/internal/api"
	"thole/internal/text"
)

// answerCmd is `approve`, or `deny`.
func answerCmd(approve bool) *cobra.Command {
	answer, watch := api.AnswerParams{Approve: approve}, false
	cmd := &cobra.Command{Use: "deny [ID]", Short: "Deny a waiting request", Example: "  thole deny", Args: cobra.MaximumNArgs(1)}
	if approve {
		cmd.Use, cmd.Short, cmd.Example = "approve [ID]", "Approve a waiting request", "  thole approve\n  thole approve --watch"
		cmd.Flags().BoolVar(&answer.Always, "always", false, "also grant this scope for the whole project")
		cmd.Flags().BoolVar(&watch, "watch", false, "keep running, and ask about each request as it arrives")
		cmd.MarkFlagsMutuallyExclusive("always", "watch")
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if watch {
			return watchRequests(cmd)
		}
		return runAnswer(cmd, args, answer)
	}
	return cmd
}

func runAnswer(cmd *cobra.Command, args []string, answer api.AnswerParams) error {
	waiting, err := callAloud(cmd, running, api.ApprovalList, api.None{})
	if err != nil {
		return err
	}
	if len(args) > 0 {
		waiting = slices.DeleteFunc(waiting, func(r api.Request) bool { return r.ID != args[0] })
		if len(waiting) == 0 {
			return fmt.Errorf("no request %q is waiting, so nothing was answered", args[0])
		}
	}
	for _, r := range waiting {
		printRequest(r)
	}
	switch len(waiting) {
	case 0:
		return errors.New("no request is waiting")
	case 1:
		answer.ID = waiting[0].ID
		return sendAnswer(cmd, answer)
	}
	return fmt.Errorf("%d requests are waiting, so none was answered; name one: `%s ID`", len(waiting), cmd.CommandPath())
}

func printRequest(r api.Request) {
	say("%s  %s/%s  %s", r.ID, r.Project, r.Session, r.Title)
	for _, detail := range r.Details {
		say("    > %s", detail)
	}
}

func sendAnswer(cmd *cobra.Command, answer api.AnswerParams) error {
	if _, err := call(cmd, running, api.ApprovalAnswer, answer); err != nil {
		return err
	}
	if answer.Approve {
		say("Approved.")
	} else {
		say("Denied.")
	}
	return nil
}

// watchRequests is `approve --watch`, which the daemon counts as a window. It asks about one request at a time, the oldest first.
func watchRequests(cmd *cobra.Command) error {
	lists, lines, ended := make(chan []api.Request), make(chan string), make(chan error, 2)
	go func() { ended <- followRequests(cmd, lists) }()
	go func() {
		input := bufio.NewScanner(os.Stdin)
		for input.Scan() {
			lines <- input.Text()
		}
		ended <- input.Err()
	}()
	var asked api.Request
	// overtaken says that the next line of input may have been meant for a request that has since gone.
	// That line is then ignored, and the current request is asked again.
	for overtaken, first := false, true; ; {
		select {
		case err := <-ended:
			return err
		case waiting := <-lists:
			if first {
				say("Waiting for requests. Ctrl-C ends this.")
				first = false
			}
			next := api.Request{}
			if len(waiting) > 0 {
				next = waiting[0]
			}
			if asked.ID != "" && next.ID != asked.ID {
				say("")
				say("%s is no longer waiting.", asked.ID)
				overtaken = next.ID != ""
			}
			if next.ID != "" && (next.ID != asked.ID || !slices.Equal(next.Details, asked.Details)) {
				ask(next)
			}
			asked = next
		case line := <-lines:
			answer, ok := parseAnswer(line)
			answer.ID = asked.ID
			if asked.ID == "" {
				continue
			}
			if !ok || overtaken {
				overtaken = false
				ask(asked)
			} else if err := sendAnswer(cmd, answer); err != nil {
				fmt.Fprintln(os.Stderr, "thole:", text.Line(err.Error()))
			} else {
				asked = api.Request{}
			}
		}
	}
}

// followRequests sends the waiting requests whenever they change, also across a daemon's restart.
func followRequests(cmd *cobra.Command, lists chan<- []api.Request) error {
	return acrossRestarts(starting, func(n need) error {
		_, err := stream(cmd, n, api.ApprovalWatch, api.None{}, func(w api.Waiting) error {
			lists <- w.Requests
			return nil
		})
		return err
	})
}

func ask(r api.Request) {
	printRequest(r)
	if r.Scope == api.ScopeConfirm {
		fmt.Print("Approve? [y]es, [n]o: ")
	} else {
		fmt.Print("Approve? [y]es, [n]o, [a]lways for this project: ")
	}
}

func parseAnswer(line string) (api.AnswerParams, bool) {
	switch strings.ToLower(strings.TrimSpace(line)) {
	case "y", "yes":
		return api.AnswerParams{Approve: true}, true
	case "a", "always":
		return api.AnswerParams{Approve: true, Always: true}, true
	case "n", "no":
		return api.AnswerParams{}, true
	}
	return api.AnswerParams{}, false
}
