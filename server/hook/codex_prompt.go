package hook

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/bluekeyes/go-gitdiff/gitdiff"

	"thole/internal/api"
	"thole/session/agent/codex"
	"thole/session/consent"
)

// codexParams has the fields of the app server's requests.
type codexParams struct {
	Kind, Command, Cwd, Reason, GrantRoot string
	AvailableDecisions                    []json.RawMessage
	AdditionalPermissions, Permissions    *json.RawMessage
	NetworkApprovalContext                *json.RawMessage

	Message, ServerName string
	Meta                struct {
		Kind      string          `json:"codex_approval_kind"`
		Arguments json.RawMessage `json:"tool_params"`
	} `json:"_meta"`

	Questions []struct {
		ID, Header, Question string
		IsOther, IsSecret    bool
		Options              []api.QuestionOption
	}
}

// A codexDecider turns the user's answer into a request's result.
type codexDecider func(api.AnswerParams) any

// readCodexRequest works out what to show for a request. The kind is empty if the request is not for the user.
func readCodexRequest(r codex.Request, dir string, isSecret func(...string) bool) (consent.AgentRequest, codexDecider) {
	var p codexParams
	if json.Unmarshal(r.Params, &p) != nil {
		return consent.AgentRequest{}, nil
	}
	own := consent.AgentRequest{Ask: api.Ask{Kind: api.AskPermission}}
	switch r.Method {
	case "item/commandExecution/requestApproval":
		return p.command(dir)
	case "item/fileChange/requestApproval":
		return p.edit(r.Changes, isSecret)
	case "item/tool/requestUserInput":
		return p.questions()
	case "mcpServer/elicitation/request":
		own.Action, own.Line = "use a tool of "+p.ServerName, p.Message
		own.Text = strings.TrimSpace(p.Message + "\n\n" + describeArguments(p.Meta.Arguments))
		own.InTerminal = p.Meta.Kind != "mcp_tool_call" // Any other is a server's own form.
		return own, func(a api.AnswerParams) any {
			if a.Approve {
				return map[string]any{"action": "accept", "content": struct{}{}}
			}
			return map[string]any{"action": "decline"}
		}
	case "item/permissions/requestApproval":
		own.Text, own.InTerminal = strings.TrimSpace(p.Reason+codexNote("Permissions", p.Permissions)), true
		return own, nil
	}
	return consent.AgentRequest{}, nil
}

func codexNote(label string, value *json.RawMessage) string {
	if value == nil {
		return ""
	}
	return "\n\n" + label + ": " + string(*value)
}

func codexDecision(always any) codexDecider {
	return func(a api.AnswerParams) any {
		switch {
		case a.Always:
			return map[string]any{"decision": always}
		case a.Approve:
			return map[string]any{"decision": "accept"}
		}
		return map[string]any{"decision": "decline"}
	}
}

func (p codexParams) command(dir string) (consent.AgentRequest, codexDecider) {
	own := consent.AgentRequest{Ask: api.Ask{Kind: api.AskPermission}, Action: "run a command", Line: cmp.Or(p.Command, p.Reason)}
	if p.Kind == "writeStdin" {
		own.Action = "type into a running command"
	}
	own.Text = p.Command + codexNote("With the permissions", p.AdditionalPermissions) + codexNote("With network access to", p.NetworkApprovalContext)
	if p.Cwd != "" && p.Cwd != dir {
		own.Text += "\n\nIn the folder: " + p.Cwd
	}
	if p.Reason != "" {
		own.Text += "\n\nCodex's reason: " + p.Reason
	}
	var always json.RawMessage
	for _, decision := range p.AvailableDecisions {
		var offer struct {
			Rule struct {
				Prefix []string `json:"execpolicy_amendment"`
			} `json:"acceptWithExecpolicyAmendment"`
		}
		if json.Unmarshal(decision, &offer) == nil && len(offer.Rule.Prefix) > 0 {
			always, own.Always = decision, "commands that start with `"+strings.Join(offer.Rule.Prefix, " ")+"` in all projects"
		}
	}
	return own, codexDecision(always)
}

// edit never reads a secret file.
func (p codexParams) edit(changes []codex.Change, isSecret func(...string) bool) (consent.AgentRequest, codexDecider) {
	own := consent.AgentRequest{Ask: api.Ask{Kind: api.AskEdit, Always: "edits of these files in this conversation"}}
	known := len(changes) > 0 && p.GrantRoot == ""
	var notes, names []string
	for _, change := range changes {
		edit := api.FileEdit{Path: change.Path, Secret: isSecret(change.Path)}
		known = known && (edit.Secret || readBefore(&edit) && applyCodexChange(&edit, change))
		names = append(names, change.Path)
		if target := change.Kind.MovePath; target != "" {
			moved := api.FileEdit{Path: target, After: edit.After, Secret: edit.Secret || isSecret(target)}
			known = known && (moved.Secret || readBefore(&moved))
			edit.After = ""
			own.Files, notes = append(own.Files, moved), append(notes, "Moves "+change.Path+" to "+target)
		} else if change.Kind.Type == "delete" {
			notes = append(notes, "Deletes "+change.Path)
		}
		own.Files = append(own.Files, edit)
	}
	if !known {
		return unseenEdit(names), nil
	}
	own.Text = strings.Join(notes, "\n")
	return own, codexDecision("acceptForSession")
}

// unseenEdit is an edit whose text Thole does not have. It is left to the terminal, which shows the text.
func unseenEdit(paths []string) consent.AgentRequest {
	return consent.AgentRequest{
		Ask: api.Ask{Kind: api.AskPermission, InTerminal: true}, Action: "edit files",
		AskText: api.AskText{Text: cmp.Or(strings.Join(paths, "\n"), "Its terminal shows the edit.")},
	}
}

// applyCodexChange fills in a file's new text. It reports false if the change does not fit the file.
func applyCodexChange(edit *api.FileEdit, change codex.Change) bool {
	if change.Kind.Type != "update" {
		if change.Kind.Type == "add" {
			edit.After = change.Diff
		}
		return change.Kind.Type == "add" || change.Kind.Type == "delete"
	}
	hunks := strings.TrimSuffix(change.Diff, "\n\nMoved to: "+change.Kind.MovePath)
	if hunks == "" {
		edit.After = edit.Before
		return true
	}
	patches, _, err := gitdiff.Parse(strings.NewReader("--- file\n+++ file\n" + hunks))
	var after strings.Builder
	if err != nil || len(patches) != 1 || gitdiff.Apply(&after, strings.NewReader(edit.Before), patches[0]) != nil {
		return false
	}
	edit.After = after.String()
	return true
}

func (p codexParams) questions() (own consent.AgentRequest, _ codexDecider) {
	for _, q := range p.Questions {
		// A picker would show a secret answer as it is typed.
		own.Kind, own.InTerminal = api.AskQuestion, own.InTerminal || q.IsSecret
		own.Questions = append(own.Questions, api.AskedQuestion{Text: q.Question, Header: q.Header, Options: q.Options, FreeText: q.IsOther || len(q.Options) == 0})
	}
	return own, func(a api.AnswerParams) any {
		answers := map[string]any{}
		for i, answer := range a.Answers {
			answers[p.Questions[i].ID] = map[string]any{"answers": own.Questions[i].Labels(answer)}
		}
		return map[string]any{"answers": answers}
	}
}

// shownCodexPrompt describes a prompt from its hook alone, for a Codex that has no server.
func shownCodexPrompt(tool string, input json.RawMessage) consent.AgentRequest {
	var in struct{ Command string }
	_ = json.Unmarshal(input, &in) // Other tools have other arguments.
	if tool == "apply_patch" || slices.Contains(strings.Split(in.Command, "\n"), "*** End Patch") {
		return unseenEdit(nil) // The patch may quote a secret file.
	}
	own := consent.AgentRequest{Ask: api.Ask{Kind: api.AskPermission}, Action: "use " + tool, AskText: api.AskText{Text: describeArguments(input)}}
	if tool == "Bash" {
		own.Action, own.Text = "run a command", in.Command
	}
	return own
}
