package hook

import (
	"cmp"
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"thole/internal/api"
	"thole/internal/files"
	"thole/internal/paths"
	"thole/session/consent"
)

// A claudePrompt is one of Claude Code's prompts, as a request for the queue.
type claudePrompt struct {
	consent.AgentRequest
	payload claudePayload
}

// claudeInput has the arguments of the tools whose prompts have a form of their own.
type claudeInput struct {
	Command     string `json:"command"`
	Unsandboxed bool   `json:"dangerouslyDisableSandbox"`
	Path        string `json:"file_path"`
	Notebook    string `json:"notebook_path"`
	Content     string `json:"content"`
	Old         string `json:"old_string"`
	New         string `json:"new_string"`
	All         bool   `json:"replace_all"`
	Plan        string `json:"plan"`
	Questions   []struct {
		Question, Header string
		MultiSelect      bool
		Options          []api.QuestionOption
	} `json:"questions"`
}

// A claudeDecision answers a PermissionRequest.
type claudeDecision struct {
	Behavior    string            `json:"behavior"`
	Message     string            `json:"message,omitempty"`
	Input       map[string]any    `json:"updatedInput,omitempty"`
	Permissions []json.RawMessage `json:"updatedPermissions,omitempty"`
}

// readClaudePrompt works out what to show for a prompt. It never reads a secret file.
func readClaudePrompt(p claudePayload, dir string, isSecret func(...string) bool) claudePrompt {
	var in claudeInput
	understood := json.Unmarshal(p.Input, &in) == nil
	own := consent.AgentRequest{Ask: api.Ask{Kind: api.AskPermission, TakesReason: true, Always: describeSuggestions(p.Suggestions)}}
	path := paths.Abs(dir, cmp.Or(in.Path, in.Notebook))
	edit, previewed := api.FileEdit{Path: path}, false
	if slices.Contains([]string{"Edit", "Write", "MultiEdit", "NotebookEdit"}, p.Tool) {
		edit.Secret = isSecret(path)
		previewed = edit.Secret || understood && in.preview(p.Tool, &edit)
	}
	switch {
	case previewed:
		own.Kind, own.Files, own.Editable = api.AskEdit, []api.FileEdit{edit}, true
	case understood && p.Tool == "Bash":
		own.Action, own.Text = "run a command", in.Command
		if in.Unsandboxed {
			own.Action += " outside its sandbox"
		}
	case understood && p.Tool == "ExitPlanMode":
		own.Kind, own.Text, own.Editable = api.AskPlan, in.Plan, true
	case understood && p.Tool == "AskUserQuestion" && len(in.Questions) > 0:
		own.Kind, own.Always = api.AskQuestion, ""
		for _, q := range in.Questions {
			own.Questions = append(own.Questions, api.AskedQuestion{Text: q.Question, Header: q.Header, Options: q.Options, Multiple: q.MultiSelect, FreeText: true})
		}
	default:
		own.Action, own.Text = "use "+p.Tool, describeArguments(p.Input)
		own.Line = cmp.Or(own.Text, p.Tool)
		// A question or a plan in a form that Thole does not know cannot be answered with a bare approval.
		own.InTerminal = p.Tool == "AskUserQuestion" || p.Tool == "ExitPlanMode"
	}
	return claudePrompt{own, p}
}

// preview fills in a file's text before and after an edit. It reports false if it cannot be sure of them.
func (in claudeInput) preview(tool string, edit *api.FileEdit) bool {
	if !readBefore(edit) {
		return false
	}
	if tool != "Edit" {
		edit.After = withMarkOf(edit.Before, in.Content)
		return tool == "Write"
	}
	before, old := asEdited(edit.Before), in.Old
	if in.New == "" && !strings.HasSuffix(old, "\n") && strings.Contains(before, old+"\n") {
		old += "\n" // Deleting a line's text deletes the line.
	}
	switch count := strings.Count(before, old); {
	case in.Old == "" && strings.TrimSpace(before) == "":
		edit.After = in.New
	case in.Old != "" && (count == 1 || count > 1 && in.All):
		edit.After = strings.ReplaceAll(before, old, in.New)
	default:
		return false
	}
	if 2*strings.Count(edit.Before, "\r\n") > strings.Count(edit.Before, "\n") {
		edit.After = strings.ReplaceAll(asEdited(edit.After), "\n", "\r\n")
	}
	edit.After = withMarkOf(edit.Before, edit.After)
	return true
}

const byteOrderMark = "\ufeff"

// withMarkOf gives a file's new text the old text's byte order mark, as Claude Code does.
func withMarkOf(before, after string) string {
	if strings.HasPrefix(before, byteOrderMark) {
		return byteOrderMark + strings.TrimPrefix(after, byteOrderMark)
	}
	return after
}

// asEdited returns a file's text as Claude Code's Edit sees it: with LF, and without a byte order mark. Edit then
// puts back the mark and the file's usual line ending.
func asEdited(s string) string {
	return strings.ReplaceAll(strings.TrimPrefix(s, byteOrderMark), "\r\n", "\n")
}

// decide turns the user's answer into Claude Code's terms.
func (p claudePrompt) decide(answer api.AnswerParams) *claudeDecision {
	if !answer.Approve {
		denial := &claudeDecision{Behavior: "deny", Message: consent.ErrDenied.Error()}
		if answer.Reason != "" {
			denial.Message = "The user denied this request, and said: " + answer.Reason
		}
		return denial
	}
	changes := map[string]any{}
	switch {
	case p.Kind == api.AskQuestion:
		answers := map[string]string{}
		for i, q := range p.Questions {
			answers[q.Text] = strings.Join(q.Labels(answer.Answers[i]), ", ")
		}
		changes["answers"] = answers
	case answer.Text == nil:
	case p.Kind == api.AskPlan:
		changes["plan"] = *answer.Text
	case p.payload.Tool == "Write":
		changes["content"] = *answer.Text
	default:
		changes = map[string]any{"old_string": asEdited(p.Files[0].Before), "new_string": asEdited(*answer.Text), "replace_all": false}
	}
	decision := &claudeDecision{Behavior: "allow"}
	// A plan, like a question, ignores an approval that does not send the input back.
	if len(changes) > 0 || p.Kind == api.AskPlan {
		var input map[string]any
		_ = json.Unmarshal(p.payload.Input, &input) // It has been read before.
		decision.Input = map[string]any{}
		maps.Copy(decision.Input, input)
		maps.Copy(decision.Input, changes)
	}
	if answer.Always {
		decision.Permissions = p.payload.Suggestions
	}
	return decision
}

// describeSuggestions says what Claude Code's "always" would allow. It returns "" if it cannot say all of it, since
// the user must not grant what was not shown.
func describeSuggestions(suggestions []json.RawMessage) string {
	var parts []string
	for _, raw := range suggestions {
		var s struct {
			Type, Mode, Behavior, Destination string
			Directories                       []string
			Rules                             []struct{ ToolName, RuleContent string }
		}
		if json.Unmarshal(raw, &s) != nil {
			return ""
		}
		var what []string
		switch {
		case s.Type == "addRules" && s.Behavior == "allow":
			for _, rule := range s.Rules {
				what = append(what, strings.TrimSuffix(rule.ToolName+"("+rule.RuleContent+")", "()"))
			}
		case s.Type == "addDirectories":
			what = []string{"access to " + strings.Join(s.Directories, ", ")}
		case s.Type == "setMode" && s.Mode == "acceptEdits":
			what = []string{"all edits"}
		case s.Type == "setMode":
			what = []string{"the mode " + s.Mode}
		}
		where := map[string]string{
			"session": "in this conversation", "localSettings": "in this project",
			"projectSettings": "in this project's shared settings", "userSettings": "in all projects",
		}[s.Destination]
		if len(what) == 0 || where == "" {
			return ""
		}
		parts = append(parts, strings.Join(what, ", ")+" "+where)
	}
	return strings.Join(parts, "; ")
}

// describeArguments shows a tool's arguments one below the other. A text keeps its line breaks, and is indented so
// that none of its lines can pose as another argument.
func describeArguments(input json.RawMessage) string {
	var arguments map[string]json.RawMessage
	if json.Unmarshal(input, &arguments) != nil {
		return string(input)
	}
	var lines []string
	for _, name := range slices.Sorted(maps.Keys(arguments)) {
		value := string(arguments[name])
		_ = json.Unmarshal(arguments[name], &value) // Anything but a string stays as JSON.
		lines = append(lines, strings.ReplaceAll(name+": "+value, "\n", "\n    "))
	}
	return strings.Join(lines, "\n")
}

// readBefore fills in the present text of a file, which may not exist yet. It reports false if the text cannot be shown.
func readBefore(edit *api.FileEdit) bool {
	content, err := files.ReadSmall(edit.Path, api.MaxAskText)
	edit.Before = string(content)
	return err == nil || errors.Is(err, fs.ErrNotExist)
}
