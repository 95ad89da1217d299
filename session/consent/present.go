package consent

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"thole/internal/api"
	"thole/internal/paths"
	"thole/internal/text"
)

// maxLine is the size in bytes of the line that stands for an agent's own request in rows and events.
const maxLine = 300

// present turns an agent's own request into what the user sees.
func (a *Approvals) present(o AgentRequest) *request {
	o.Files = slices.Clone(o.Files)
	for i, f := range o.Files {
		f.Path = paths.Abs(o.Session.Dir, f.Path)
		if f.Secret || a.Secret(f.Path) {
			// The agent's own text and line may quote the file.
			f, o.Text, o.Line, o.Editable = api.FileEdit{Path: f.Path, Secret: true}, "", "", false
		}
		// JSON would replace the bytes that are not UTF-8, and a changed text would then damage the file.
		o.Editable = o.Editable && len(o.Files) == 1 && utf8.ValidString(f.Before) && utf8.ValidString(f.After)
		o.Files[i] = f
	}
	r := &request{session: o.Session, own: &relayed{text: o.Escaped(text.Line, text.Lines)}}
	line := a.line(o.Session, cmp.Or(o.Line, o.summary()))
	if size(r.own.text) > api.MaxAskText {
		r.own.text, o.InTerminal = api.AskText{Text: "The request is too long to show here."}, true
	}
	if o.InTerminal {
		o.Always, o.TakesReason, o.Editable = "", false, false
	}
	o.Always = text.Line(a.Mask(o.Session, o.Always))
	r.Request = newRequest(o.Session, api.ScopeAgent, o.Agent, a.line(o.Session, o.does()))
	r.Details, r.Ask = []string{line}, new(o.Ask)
	return r
}

// line masks a text before it shortens it, so that no part of a secret value is left at the cut.
func (a *Approvals) line(s api.Session, whole string) string {
	return text.Line(text.Shorten(a.Mask(s, strings.TrimSpace(text.Head(whole, maxDetail))), maxLine))
}

// does returns the words that follow the agent's name in the title.
func (o AgentRequest) does() string {
	if o.Action != "" {
		return "asks to " + o.Action
	}
	return map[api.AskKind]string{
		api.AskPermission: "asks for permission", api.AskEdit: "asks to edit " + text.Count(max(1, len(o.Files)), "file"),
		api.AskQuestion: "has a question", api.AskPlan: "asks to go ahead with a plan",
	}[o.Kind]
}

func (o AgentRequest) summary() string {
	var parts []string
	for _, f := range o.Files {
		relative, inside := paths.Relative(o.Session.Dir, f.Path)
		if !inside {
			relative = f.Path
		}
		parts = append(parts, relative)
	}
	for _, q := range o.Questions {
		parts = append(parts, q.Text)
	}
	if o.Kind == api.AskPlan {
		heading, _, _ := strings.Cut(strings.TrimSpace(o.Text), "\n")
		return strings.TrimLeft(heading, "# ")
	}
	return cmp.Or(strings.Join(parts, ", "), o.Text)
}

func size(t api.AskText) int {
	n := len(t.Text)
	for _, f := range t.Files {
		n += len(f.Path) + len(f.Before) + len(f.After)
	}
	for _, q := range t.Questions {
		n += len(q.Text) + len(q.Header)
		for _, option := range q.Options {
			n += len(option.Label) + len(option.Description)
		}
	}
	return n
}
