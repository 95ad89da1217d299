package main

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"thole/internal/api"
	"thole/internal/text"
)

// A shownRequest is a request together with its full text. Only an agent's own request has such a text.
type shownRequest struct {
	api.Request
	api.AskText
	// plain is kept out of the JSON, where it would repeat the rest.
	plain string
}

func withText(cmd *cobra.Command, r api.Request) (shownRequest, error) {
	if r.Ask == nil {
		return shownRequest{Request: r}, nil
	}
	whole, err := call(cmd, running, api.ApprovalShow, api.ShowRequestParams{ID: r.ID, Plain: true})
	shown := shownRequest{r, whole, whole.Plain}
	shown.Plain = ""
	return shown, err
}

// print prints the request. It starts each line of the details with ">", so that an agent's text cannot pose as another
// request.
func (r shownRequest) print() {
	say("%s  %s/%s  %s", r.ID, r.Project, r.Session, r.Title)
	lines := r.Details
	if r.plain != "" {
		lines = strings.Split(r.plain, "\n")
	}
	for _, line := range lines {
		fmt.Println("    > " + text.Lines(line))
	}
	switch {
	case r.Ask == nil:
	case r.Ask.InTerminal && r.Ask.Pane != 0:
		say("    Answer it in its terminal: thole attach %s", api.OnHost(r.Host, fmt.Sprint(r.Ask.Pane)))
	case r.Ask.InTerminal:
		say("    Answer it in its terminal.")
	case r.Ask.Always != "":
		say("    Always: %s", r.Ask.Always)
	}
}

// parseChoice reads the answer to a question: options' numbers or labels with commas between them, or else the
// user's own words. A label wins over a number, because an option may be called "3".
func parseChoice(q api.AskedQuestion, line string) api.QuestionAnswer {
	find := func(word string) int {
		word = strings.TrimSpace(word)
		i := slices.IndexFunc(q.Options, func(o api.QuestionOption) bool { return strings.EqualFold(o.Label, word) })
		number, err := strconv.Atoi(word)
		if i < 0 && err == nil && number >= 1 && number <= len(q.Options) {
			return number - 1
		}
		return i
	}
	if i := find(line); i >= 0 {
		return api.QuestionAnswer{Options: []int{i}}
	}
	var answer api.QuestionAnswer
	for word := range strings.SplitSeq(line, ",") {
		i := find(word)
		if i < 0 {
			return api.QuestionAnswer{Text: strings.TrimSpace(line)}
		}
		answer.Options = append(answer.Options, i)
	}
	return answer
}

// readChangedText reads the file of --file.
func readChangedText(path string) (*string, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() || info.Size() > api.MaxAskText {
		return nil, api.Errorf(api.CodeUsage, "%s is not a file of at most %s", path, text.Size(api.MaxAskText))
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	if !utf8.Valid(content) {
		return nil, api.Errorf(api.CodeUsage, "%s is not UTF-8 text", path)
	}
	return new(string(content)), nil
}

// An interview collects the answer to one request from lines that the user types.
type interview struct {
	shownRequest
	answers []api.QuestionAnswer
}

func (v *interview) prompt() {
	switch {
	case len(v.Questions) > 0:
		q := v.Questions[len(v.answers)]
		fmt.Printf("%s (a number", text.Line(q.Text))
		if q.Multiple {
			fmt.Print(", or several with commas")
		}
		if q.FreeText {
			fmt.Print(", or your own words")
		}
		fmt.Print("; /no declines): ")
	case v.Ask != nil:
		fmt.Print("Approve? [y]es, [n]o")
		if v.Ask.TakesReason {
			fmt.Print(" [REASON]")
		}
		if v.Ask.Always != "" {
			fmt.Print(", [a]lways")
		}
		fmt.Print(": ")
	case v.Scope == api.ScopeConfirm:
		fmt.Print("Approve? [y]es, [n]o: ")
	default:
		fmt.Print("Approve? [y]es, [n]o, [a]lways for this project: ")
	}
}

// take reads a line, and reports whether the answer is now complete.
func (v *interview) take(line string) (api.AnswerParams, bool) {
	answer := api.AnswerParams{ID: v.ID}
	word, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
	word = strings.ToLower(word)
	switch isQuestion := len(v.Questions) > 0; {
	case word == "":
		return answer, false
	case word == "/no" || !isQuestion && (word == "n" || word == "no"):
		answer.Reason = strings.TrimSpace(rest)
		return answer, rest == "" || v.Ask != nil && v.Ask.TakesReason
	case isQuestion:
		v.answers = append(v.answers, parseChoice(v.Questions[len(v.answers)], line))
		if len(v.answers) < len(v.Questions) {
			return answer, false
		}
		answer.Approve, answer.Answers, v.answers = true, v.answers, nil
		return answer, true
	}
	answer.Always = word == "a" || word == "always"
	answer.Approve = answer.Always || word == "y" || word == "yes"
	return answer, answer.Approve && rest == ""
}
