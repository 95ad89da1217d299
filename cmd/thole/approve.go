package main

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"thole/internal/api"
	"thole/internal/text"
)

// answerFlags are the flags of `approve` and `deny`.
type answerFlags struct {
	api.AnswerParams
	watch, list bool
	choices     []string
	file        string
}

// answerCmd is `approve`, or `deny`.
func answerCmd(approve bool) *cobra.Command {
	flags := answerFlags{AnswerParams: api.AnswerParams{Approve: approve}}
	cmd := withJSON(&cobra.Command{
		Use: "deny [ID]", Short: "Deny a waiting request", Args: cobra.MaximumNArgs(1),
		Example: "  thole deny\n  thole deny gfeppc --reason \"Use make clean\"",
	})
	if approve {
		cmd.Use, cmd.Short = "approve [ID]", "Approve a waiting request, or answer an agent's question"
		cmd.Example = "  thole approve\n  thole approve --list\n  thole approve gfeppc --answer 2\n  thole approve --watch"
		cmd.Flags().BoolVar(&flags.Always, "always", false, "also grant this scope for the whole project, or give the agent's own \"always\"")
		cmd.Flags().BoolVar(&flags.watch, "watch", false, "keep running, and ask about each request as it arrives")
		cmd.Flags().BoolVar(&flags.list, "list", false, "show the waiting requests whole, and answer none")
		cmd.Flags().StringArrayVar(&flags.choices, "answer", nil, "an option's number or label, several with commas, or your own words; once for each question")
		cmd.Flags().StringVar(&flags.file, "file", "", "approve this file's text in place of the agent's plan, or of its file's new text")
		for _, other := range []string{"always", "answer", "file"} {
			cmd.MarkFlagsMutuallyExclusive("watch", "list", other)
		}
		cmd.MarkFlagsMutuallyExclusive("watch", "json")
	} else {
		cmd.Flags().StringVar(&flags.Reason, "reason", "", "tell the agent why, or what to do instead")
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if flags.watch {
			return watchRequests(cmd)
		}
		return runAnswer(cmd, args, flags)
	}
	return cmd
}

// waitingRequests returns the request that args name, or else all of them.
func waitingRequests(cmd *cobra.Command, args []string) ([]shownRequest, error) {
	waiting, err := callAloud(cmd, running, api.ApprovalList, api.None{})
	if err != nil {
		return nil, err
	}
	if len(args) > 0 {
		waiting = slices.DeleteFunc(waiting, func(r api.Request) bool { return r.ID != args[0] })
		if len(waiting) == 0 {
			return nil, fmt.Errorf("no request %q is waiting, so nothing was answered", args[0])
		}
	}
	shown := make([]shownRequest, len(waiting))
	for i, r := range waiting {
		shown[i], err = withText(cmd, r)
		if err != nil {
			return nil, err
		}
	}
	return shown, nil
}

func runAnswer(cmd *cobra.Command, args []string, flags answerFlags) error {
	waiting, err := waitingRequests(cmd, args)
	if err != nil {
		return err
	}
	if !wantsJSON(cmd) {
		for _, r := range waiting {
			r.print()
		}
	}
	switch {
	case flags.list && wantsJSON(cmd):
		return printJSON(waiting)
	case flags.list:
		return nil
	case len(waiting) == 0:
		return errors.New("no request is waiting")
	case len(waiting) > 1:
		return fmt.Errorf("%d requests are waiting, so none was answered; name one: `%s ID`", len(waiting), cmd.CommandPath())
	}
	r, answer := waiting[0], flags.AnswerParams
	answer.ID = r.ID
	if flags.Approve && r.Ask != nil && !r.Ask.InTerminal {
		// The agent may have asked something else since the user looked, so the user must name the request's id, or
		// confirm the text that was just printed.
		unnamed, unanswered := len(args) == 0, len(r.Questions) > 0 && len(flags.choices) == 0
		switch {
		case (unnamed || unanswered) && cmd.Flags().NFlag() == 0 && isTerminal(os.Stdin):
			return askOnce(cmd, r)
		case unanswered:
			return api.Errorf(api.CodeUsage, "this is a question; give --answer once for each question: `thole approve %s --answer 1`", r.ID)
		case unnamed:
			return fmt.Errorf("nothing was approved, because an agent's own request must be named: `thole approve %s`", r.ID)
		}
	}
	if len(flags.choices) > len(r.Questions) {
		return api.Errorf(api.CodeUsage, "the request has %s, but --answer was given %s", text.Count(len(r.Questions), "question"), text.Count(len(flags.choices), "time"))
	}
	for i, choice := range flags.choices {
		answer.Answers = append(answer.Answers, parseChoice(r.Questions[i], choice))
	}
	if flags.file != "" {
		answer.Text, err = readChangedText(flags.file)
		if err != nil {
			return err
		}
	}
	return sendAnswer(cmd, answer)
}

// askOnce asks about a request that has just been printed.
func askOnce(cmd *cobra.Command, r shownRequest) error {
	asked, input := interview{shownRequest: r}, bufio.NewScanner(os.Stdin)
	for asked.prompt(); input.Scan(); asked.prompt() {
		answer, complete := asked.take(input.Text())
		if complete {
			return sendAnswer(cmd, answer)
		}
	}
	return cmp.Or(input.Err(), errors.New("nothing was answered"))
}

func sendAnswer(cmd *cobra.Command, answer api.AnswerParams) error {
	return show(cmd, running, api.ApprovalAnswer, answer, func(api.Request) {
		switch {
		case len(answer.Answers) > 0:
			say("Answered.")
		case answer.Approve:
			say("Approved.")
		default:
			say("Denied.")
		}
	})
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
	w := watcher{cmd: cmd}
	for first := true; ; {
		select {
		case err := <-ended:
			return err
		case waiting := <-lists:
			if first {
				say("Waiting for requests. Ctrl-C ends this.")
				first = false
			}
			w.update(waiting)
		case line := <-lines:
			w.take(line)
		}
	}
}

// A watcher is the state of `approve --watch`.
type watcher struct {
	cmd   *cobra.Command
	known []api.Request
	asked interview
	// overtaken says that the next line of input may have been meant for a request that has since gone.
	// That line is then ignored, and the current request is asked again.
	overtaken bool
}

func onlyInTerminal(r api.Request) bool { return r.Ask != nil && r.Ask.InTerminal }

func (w *watcher) update(waiting []api.Request) {
	var next api.Request
	interrupted := false
	for _, r := range waiting {
		// A request that can be answered only in the agent's own terminal is shown once, and does not hold up the
		// others.
		if !onlyInTerminal(r) && next.ID == "" {
			next = r
		} else if onlyInTerminal(r) && !slices.ContainsFunc(w.known, func(k api.Request) bool { return k.ID == r.ID }) {
			shown, _ := withText(w.cmd, r) // If the request has just gone, only its summary is printed.
			say("")
			shown.print()
			interrupted = true
		}
	}
	w.known = waiting
	if w.asked.ID != "" && next.ID != w.asked.ID {
		say("")
		say("%s is no longer waiting.", w.asked.ID)
		w.overtaken = next.ID != "" || w.asked.Ask != nil // An agent often asks again soon after an answer in its terminal.
		w.asked = interview{}
	}
	if next.ID == "" || next.ID == w.asked.ID && slices.Equal(next.Details, w.asked.Details) && !interrupted {
		return
	}
	shown, err := withText(w.cmd, next)
	if err != nil {
		fmt.Fprintln(os.Stderr, "thole:", text.Line(err.Error()))
		return
	}
	w.asked = interview{shownRequest: shown}
	w.asked.print()
	w.asked.prompt()
}

func (w *watcher) take(line string) {
	overtaken := w.overtaken
	w.overtaken = false
	if w.asked.ID == "" {
		return
	}
	if overtaken {
		w.asked.print()
		w.asked.prompt()
		return
	}
	answer, complete := w.asked.take(line)
	if complete {
		err := sendAnswer(w.cmd, answer)
		if err == nil {
			w.asked = interview{}
			return
		}
		fmt.Fprintln(os.Stderr, "thole:", text.Line(err.Error()))
	}
	w.asked.prompt()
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
