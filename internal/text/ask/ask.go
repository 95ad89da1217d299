// Package ask writes an agent's own request as plain text.
package ask

import (
	"fmt"
	"strings"

	"github.com/rogpeppe/go-internal/diff"

	"thole/internal/api"
	"thole/internal/text"
)

// Plain writes a request for a terminal or a page: its text, a unified diff of each file, and each question
// with numbered options. The only control characters in it are newlines and tabs.
func Plain(t api.AskText) string {
	var parts []string
	if t.Text != "" {
		parts = append(parts, strings.TrimRight(t.Text, "\n"))
	}
	for _, file := range t.Files {
		parts = append(parts, plainFile(file))
	}
	for _, question := range t.Questions {
		parts = append(parts, plainQuestion(question))
	}
	return text.Lines(strings.Join(parts, "\n\n"))
}

func plainFile(f api.FileEdit) string {
	if f.Secret {
		return f.Path + " is a secret file, so only the agent's terminal shows the change."
	}
	if f.Before == f.After {
		return f.Path
	}
	// The first three lines of the diff would only repeat the path.
	lines := strings.SplitN(string(diff.Diff("old", []byte(f.Before), "new", []byte(f.After))), "\n", 4)
	return f.Path + "\n" + strings.TrimSuffix(lines[3], "\n")
}

// plainQuestion writes a question, and below it the options, numbered from 1.
func plainQuestion(q api.AskedQuestion) string {
	var out strings.Builder
	out.WriteString(q.Text)
	if q.Multiple {
		out.WriteString(" (one or more)")
	}
	for i, option := range q.Options {
		fmt.Fprintf(&out, "\n  %d. %s", i+1, option.Label)
		if option.Description != "" {
			out.WriteString(": " + option.Description)
		}
	}
	return out.String()
}
