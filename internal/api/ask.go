package api

import (
	"slices"
	"strings"
)

// ApprovalShow returns the whole text of a waiting request. The text never changes while the request has its id.
const ApprovalShow Method[ShowRequestParams, AskText] = "approval/show"

// ScopeAgent marks an agent's own request, which has an [Ask]. It is not a scope that can be granted.
const ScopeAgent Scope = "agent"

// MaxAskText is the size in bytes of the longest [AskText]. A longer request is answered in the agent's terminal.
const MaxAskText = 2 << 20

// An AskKind says what an agent's own request is about.
type AskKind string

// The kinds of an agent's own request.
const (
	// AskPermission is for a command or any other call of a tool.
	AskPermission AskKind = "permission"
	AskEdit       AskKind = "edit"
	AskQuestion   AskKind = "question"
	AskPlan       AskKind = "plan"
)

// An Ask says how an agent's own request can be answered. [ApprovalShow] returns its text.
type Ask struct {
	Kind AskKind `json:"kind"`
	// Pane is where the agent shows its own prompt. It is 0 for an agent that runs outside every pane.
	Pane PaneID `json:"pane,omitzero"`
	// Always says what the agent's own "always" would allow from now on. It is empty if the agent offers none.
	Always string `json:"always,omitempty"`
	// TakesReason says that a denial can carry a reason for the agent.
	TakesReason bool `json:"takes_reason,omitzero"`
	// Editable says that an approval can carry a changed text for a plan, or for the file of a one-file edit.
	Editable bool `json:"editable,omitzero"`
	// InTerminal says that only the agent's own prompt can take the answer. The user is shown the request,
	// and is taken to the agent's terminal.
	InTerminal bool `json:"in_terminal,omitzero"`
}

// ShowRequestParams are the parameters of [ApprovalShow].
type ShowRequestParams struct {
	// Plain asks for [AskText.Plain] too.
	Plain bool   `json:"plain,omitzero"`
	ID    string `json:"id"`
}

// AskText is all that there is to read of a request. It is kept only in memory.
type AskText struct {
	// Text is a command, a tool's arguments or a plan. It keeps its line breaks and tabs, and other control characters are escaped.
	Text      string          `json:"text,omitempty"`
	Files     []FileEdit      `json:"files,omitempty"`
	Questions []AskedQuestion `json:"questions,omitempty"`
	// Plain is all of the above as text for a terminal, with a unified diff of each file.
	Plain string `json:"plain,omitempty"`
}

// A FileEdit is the change that an agent wants to make to one file.
type FileEdit struct {
	// Path is absolute.
	Path string `json:"path"`
	// Before and After are the file's whole text, byte for byte. Escape them before printing them to a terminal.
	Before string `json:"before,omitempty"`
	After  string `json:"after,omitempty"`
	// Secret says that the file is a secret file. Before and After are then empty.
	Secret bool `json:"secret,omitzero"`
}

// An AskedQuestion is one of the questions in a request.
type AskedQuestion struct {
	Text    string           `json:"text"`
	Header  string           `json:"header,omitempty"`
	Options []QuestionOption `json:"options,omitempty"`
	// Multiple allows more than one option, and FreeText allows an answer in the user's own words.
	Multiple bool `json:"multiple,omitzero"`
	FreeText bool `json:"free_text,omitzero"`
}

// A QuestionOption is one of the answers that an [AskedQuestion] offers.
type QuestionOption struct {
	Label       string `json:"label"`
	Description string `json:"description,omitempty"`
}

// A QuestionAnswer answers one [AskedQuestion].
type QuestionAnswer struct {
	// Options are indexes into the question's options, from 0.
	Options []int `json:"options,omitempty"`
	// Text is an answer in the user's own words.
	Text string `json:"text,omitempty"`
}

// Labels returns the labels of the chosen options, followed by the user's own words. The answer must fit the question.
func (q AskedQuestion) Labels(a QuestionAnswer) []string {
	var labels []string
	for i, option := range q.Options {
		if slices.Contains(a.Options, i) {
			labels = append(labels, option.Label)
		}
	}
	if strings.TrimSpace(a.Text) != "" {
		labels = append(labels, a.Text)
	}
	return labels
}

// Escaped returns a copy with the texts escaped, except for the files' contents. The function lines escapes Text and
// each question's text, which keep their line breaks. The function line escapes the rest.
func (t AskText) Escaped(line, lines func(string) string) AskText {
	t.Text, t.Files, t.Questions = lines(t.Text), slices.Clone(t.Files), slices.Clone(t.Questions)
	for i := range t.Files {
		t.Files[i].Path = line(t.Files[i].Path)
	}
	for i, q := range t.Questions {
		q.Text, q.Header, q.Options = lines(q.Text), line(q.Header), slices.Clone(q.Options)
		for j, option := range q.Options {
			q.Options[j] = QuestionOption{Label: line(option.Label), Description: line(option.Description)}
		}
		t.Questions[i] = q
	}
	return t
}
