package browser

import (
	"errors"
	"regexp"
	"strings"

	"thole/browser/chromium"
	"thole/internal/api"
	"thole/internal/text"
)

// toolName matches the name of an agent's tool in a sentence.
var toolName = regexp.MustCompile(`(?:^| )((?:browser|server)_[a-z_]+)`)

// rephrase rewrites the advice that [ForUser] cannot translate from a tool's name alone.
var rephrase = strings.NewReplacer("; call again", "; try again", passwordAdvice, "sign in to see the page", "its tab with browser_tabs", "its tab")

// failureOf describes a failed start of Chromium for a pane. It returns nil for nil.
func failureOf(err error) *api.PageFailure {
	if exit, ok := errors.AsType[*chromium.StartError](err); ok {
		return &api.PageFailure{Cause: exit.Cause(), Log: text.Lines(exit.Output)}
	} else if err != nil {
		return &api.PageFailure{Cause: text.Line(ForUser(err).Error())}
	}
	return nil
}

// ForUser rewords an operation's error for a person. Errors are written for agents, as "CAUSE; ADVICE", with the page's
// state on further lines. A person gets the first line, and advice that names no tool.
func ForUser(err error) error {
	if err == nil {
		return nil
	}
	line, _, _ := strings.Cut(err.Error(), "\n")
	line, _, _ = strings.Cut(line, chromium.PassOn)
	clauses := strings.Split(rephrase.Replace(line), "; ")
	kept := clauses[:1:1]
	for _, clause := range clauses[1:] {
		if tool := toolName.FindStringSubmatch(clause); tool != nil {
			clause = map[string]string{
				"browser_navigate": "enter an address",
				"browser_snapshot": "try again",
				"browser_tabs":     "close a tab",
				"browser_dialog":   "answer that first",
				"server_logs":      "see the server's log",
				"server_list":      "check that the server is running",
				"server_restart":   "start one, or enter a full address",
			}[tool[1]]
		}
		if clause != "" {
			kept = append(kept, clause)
		}
	}
	if message := strings.Join(kept, "; "); message != err.Error() {
		return api.Errorf(api.CodeOf(err), "%s", message)
	}
	return err
}
