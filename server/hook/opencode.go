package hook

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"

	"thole/internal/api"
	"thole/internal/git"
	"thole/internal/paths"
	"thole/session/consent"
)

// An opencodeRequest is a permission or a question, as Thole's plugin passes it on from either version of opencode.
type opencodeRequest struct {
	Permission       string
	Patterns, Always []string
	Metadata         json.RawMessage
	// Tool and Input are the call that needs the permission.
	Tool  string
	Input json.RawMessage

	Questions []struct {
		Question, Header string
		Options          []api.QuestionOption
		Multiple         bool
		Custom           *bool
	}
	InTerminal bool `json:"in_terminal"`
}

// opencodeInput has the arguments of opencode's own tools. Version 1 calls a file's path filePath.
type opencodeInput struct {
	Command, Workdir              string
	Path, FilePath                string
	Content, OldString, NewString string
	ReplaceAll                    bool
}

// An opencodeAnswer is the body of opencode's reply to a permission or a question.
type opencodeAnswer struct {
	Reply   string     `json:"reply,omitempty"`
	Message string     `json:"message,omitempty"`
	Answers [][]string `json:"answers,omitempty"`
}

// opencode waits for the answer to a request. The plugin withdraws the request by ending the hook.
func (h *Hooks) opencode(ctx context.Context, e event) any {
	var r opencodeRequest
	if e.Event != "" || json.Unmarshal(e.Payload, &r) != nil || r.Permission == "" && len(r.Questions) == 0 {
		return nil
	}
	instance, found := h.instanceOf(e)
	if !found {
		return nil
	}
	e.hold("open") // Any ticket will do: the plugin ends the hook when the request is over, so a hook that comes back is still waiting.
	own := r.present(e.call.Dir, h.Approvals.Secret)
	answer, answered := h.ask(ctx, instance, own)
	switch {
	case !answered:
		return nil
	case !answer.Approve:
		return opencodeAnswer{Reply: "reject", Message: answer.Reason}
	case own.Kind == api.AskQuestion:
		var reply opencodeAnswer
		for i, q := range own.Questions {
			reply.Answers = append(reply.Answers, q.Labels(answer.Answers[i]))
		}
		return reply
	case answer.Always:
		return opencodeAnswer{Reply: "always"}
	}
	return opencodeAnswer{Reply: "once"}
}

// present works out what to show for a request. It never reads a secret file.
func (r opencodeRequest) present(dir string, isSecret func(...string) bool) consent.AgentRequest {
	if len(r.Questions) > 0 {
		own := consent.AgentRequest{Ask: api.Ask{Kind: api.AskQuestion, InTerminal: r.InTerminal}}
		for _, q := range r.Questions {
			own.Questions = append(own.Questions, api.AskedQuestion{
				Text: q.Question, Header: q.Header, Options: q.Options, Multiple: q.Multiple, FreeText: q.Custom == nil || *q.Custom,
			})
		}
		return own
	}
	own := consent.AgentRequest{Ask: api.Ask{Kind: api.AskPermission, TakesReason: true}}
	if len(r.Always) > 0 {
		own.Always = r.Permission + " " + strings.Join(r.Always, ", ")
	}
	var in opencodeInput
	_ = json.Unmarshal(r.Input, &in) // Another tool's arguments may have other types, and are shown as they are.
	switch {
	case r.Permission == "edit":
		r.presentEdit(&own, in, dir, isSecret)
	case (r.Permission == "bash" || r.Permission == "shell") && r.Tool == r.Permission && in.Command != "":
		own.Action, own.Text = "run a command", in.Command
		if in.Workdir != "" {
			own.Action += " in " + in.Workdir
		}
	default:
		own.Action, own.Line = "use "+r.Permission, strings.Join(r.Patterns, ", ")
		own.Text = own.Line
		// The call may be an edit that first needs another permission. Its arguments may then be a secret file's text.
		if !slices.Contains([]string{"edit", "write", "patch", "apply_patch", "multiedit"}, r.Tool) {
			own.Text = strings.TrimSpace(own.Line + "\n" + describeArguments(r.Input))
		}
		if own.Line == "*" {
			own.Line = r.Permission
		}
	}
	return own
}

// presentEdit gives the file's whole text before and after if those are certain, and otherwise opencode's own diff.
func (r opencodeRequest) presentEdit(own *consent.AgentRequest, in opencodeInput, dir string, isSecret func(...string) bool) {
	var meta struct {
		Diff  string
		Files []struct{ File, FilePath, MovePath, Patch string }
	}
	_ = json.Unmarshal(r.Metadata, &meta) // Without a diff, the request is left to the terminal.
	path := cmp.Or(in.FilePath, in.Path)
	touched, patches := []string{path}, ""
	for _, f := range meta.Files {
		touched, patches = append(touched, f.File, f.FilePath, f.MovePath), patches+f.Patch
	}
	if path == "" && len(meta.Files) == 0 { // The patterns of version 1 are relative to the checkout.
		checkout, _ := git.Find(dir)
		for _, pattern := range r.Patterns {
			touched = append(touched, paths.Abs(cmp.Or(checkout.Top, "/"), pattern))
		}
	}
	for _, name := range touched {
		if name != "" && isSecret(paths.Abs(dir, name)) {
			// The other files of a patch would be approved unseen.
			own.Kind, own.Files, own.InTerminal = api.AskEdit, []api.FileEdit{{Path: paths.Abs(dir, name), Secret: true}}, path == ""
			return
		}
	}
	edit := api.FileEdit{Path: paths.Abs(dir, path)}
	if path != "" && in.preview(r.Tool, &edit) {
		own.Kind, own.Files = api.AskEdit, []api.FileEdit{edit}
		return
	}
	own.Action, own.Line, own.Text = "edit files", strings.Join(r.Patterns, ", "), cmp.Or(meta.Diff, patches)
	own.InTerminal = own.Text == ""
}

// preview fills in a file's text before and after an edit. It reports false if it cannot be sure of them, as when
// opencode would match the old text loosely.
func (in opencodeInput) preview(tool string, edit *api.FileEdit) bool {
	if tool != "write" && tool != "edit" || !readBefore(edit) {
		return false
	}
	if tool == "write" {
		edit.After = withMarkOf(edit.Before, in.Content)
		return true
	}
	old, replacement := strings.ReplaceAll(in.OldString, "\r\n", "\n"), strings.ReplaceAll(in.NewString, "\r\n", "\n")
	if strings.Contains(edit.Before, "\r\n") {
		old, replacement = strings.ReplaceAll(old, "\n", "\r\n"), strings.ReplaceAll(replacement, "\n", "\r\n")
	}
	count := strings.Count(edit.Before, old)
	edit.After = strings.ReplaceAll(edit.Before, old, replacement)
	// JavaScript's replaceAll gives $ a meaning in the new text.
	return count == 1 && !in.ReplaceAll || old != "" && count > 0 && in.ReplaceAll && !strings.Contains(replacement, "$")
}
