package overview

import (
	"fmt"
	"path/filepath"
	"strconv"
	"strings"

	"thole/internal/api"
	"thole/internal/files"
	"thole/internal/paths"
	"thole/internal/text"
)

// Message writes a message for an agent that works in dir. submit says that the message is a whole prompt. Otherwise
// it is one line, after which the user goes on typing.
func Message(p api.TellParams, dir string) (message string, submit bool) {
	parts := make([]string, len(p.Remarks))
	for i, r := range p.Remarks {
		place := reference(r, dir)
		switch p.Kind {
		case api.TellReview:
			comment := strings.ReplaceAll(strings.TrimSpace(r.Text), "\r\n", "\n")
			parts[i] = fmt.Sprintf("%d. %s%s\n   %s", i+1, place, quotation(r), strings.ReplaceAll(text.Lines(comment), "\n", "\n   "))
		case api.TellDiagnostics:
			// Quote the language server's message, which can contain any text, so that the agent does not take it for
			// the user's words.
			parts[i] = place + " " + strconv.Quote(strings.Join(strings.Fields(r.Text), " "))
		default:
			parts[i] = strings.TrimSpace(place + " " + text.Line(r.Text))
		}
	}
	switch p.Kind {
	case api.TellReview:
		return "I have reviewed your changes. Please address these comments:\n\n" + strings.Join(parts, "\n\n"), true
	case api.TellPrompt:
		return strings.Join(parts, " "), true
	case api.TellDiagnostics:
		return "The editor reports: " + strings.Join(parts, "; ") + " ", false
	}
	return strings.Join(parts, " ") + " ", false
}

// quotation shows the start of the text that a comment is on, and says if the file no longer has that text.
func quotation(r api.Remark) string {
	const mostLines, longestLine = 8, 200
	var quoted strings.Builder
	if r.Gone {
		quoted.WriteString(" (this text has since been changed or removed)")
	}
	count := 0
	for line := range strings.Lines(r.Quote) {
		if count == mostLines {
			quoted.WriteString("\n   > …")
			break
		}
		count++
		quoted.WriteString("\n   > " + text.Shorten(text.Lines(strings.TrimRight(line, "\r\n")), longestLine))
	}
	return quoted.String()
}

// Title returns the name that a kind of message has in the list of waiting messages.
func Title(kind api.TellKind) string {
	return map[api.TellKind]string{
		api.TellReference: "Selection", api.TellDiagnostics: "Problems", api.TellReview: "Review", api.TellText: "Text", api.TellPrompt: "Message",
	}[kind]
}

// previews shortens messages to what a row and its tooltip show, because an overview is sent at every change.
func previews(messages []api.AgentMessage) []api.AgentMessage {
	const longest = 1000
	for i := range messages {
		messages[i].Text = text.Shorten(messages[i].Text, longest)
	}
	return messages
}

func reference(r api.Remark, dir string) string {
	if r.Path == "" {
		return ""
	}
	path := r.Path
	if folder, err := files.RealPath(filepath.Dir(path)); err == nil {
		path = filepath.Join(folder, filepath.Base(path))
	}
	if relative, ok := paths.Relative(dir, path); ok {
		path = relative
	}
	// Quote a path that could be misread. At the start of a prompt, agents take / for a command, ! for a shell line and
	// # for a note.
	path = text.Line(path)
	if strings.ContainsAny(path, " `") || strings.ContainsAny(path[:1], "/!#@") {
		path = strconv.Quote(path)
	}
	if r.StartLine > 0 {
		path += ":" + strconv.Itoa(r.StartLine)
	}
	if r.EndLine > r.StartLine {
		path += "-" + strconv.Itoa(r.EndLine)
	}
	if r.Base {
		path += " (before your changes)"
	}
	return path
}
