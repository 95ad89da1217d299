package hook

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"thole/internal/api"
	"thole/internal/paths"
	"thole/session/agent/codex"
)

// A stage is a point in a turn, in terms that are the same for every agent.
type stage uint8

const (
	otherStage stage = iota
	atPrompt
	beforeEdit
	afterEdit
	// afterTool follows any tool that is not for edits.
	afterTool
	atTurnEnd
)

// A moment is what a hook says that its agent is doing.
type moment struct {
	stage stage
	// files are the absolute paths that an edit touches or another tool names, and call is the edit's id, if the agent gives one.
	files []string
	call  string
	// subagent is empty for the main agent. said is what opencode itself tells the model after an edit.
	subagent, said string
}

// advice is what to tell an agent at a moment.
type advice struct {
	// context is added to what the model reads next. It works at a prompt and after a tool.
	context string
	// refusal stops an edit before it is made, and says why.
	refusal string
}

// momentOf reads an event of any agent. Thole's plugin for opencode uses the event names of Claude Code.
func momentOf(e event) moment {
	var m moment
	switch {
	case e.Name == "UserPromptSubmit" || e.Name == "BeforeAgent":
		return moment{stage: atPrompt}
	case e.Event == api.NotifyDone || e.Event == api.NotifyIdle:
		return moment{stage: atTurnEnd}
	case e.Name == "PreToolUse" || e.Name == "BeforeTool":
		m.stage = beforeEdit
	case e.Name == "PostToolUse" || e.Name == "AfterTool":
		m.stage = afterEdit
	default:
		return m
	}
	var p struct {
		Dir      string    `json:"cwd"`
		Tool     string    `json:"tool_name"`
		Call     string    `json:"tool_use_id"`
		Input    editInput `json:"tool_input"`
		Subagent string    `json:"agent_id"`
		Said     string    `json:"said"`
	}
	_ = json.Unmarshal(e.Payload, &p) // Other tools have arguments of other types.
	names := p.Input.files(e.Agent, p.Tool)
	if len(names) == 0 && m.stage == afterEdit {
		m.stage, names = afterTool, p.Input.mentioned()
	}
	for _, name := range names {
		if path := paths.Abs(cmp.Or(p.Dir, e.call.Dir), name); name != "" && !slices.Contains(m.files, path) {
			m.files = append(m.files, path)
		}
	}
	if len(m.files) == 0 && m.stage != afterTool {
		return moment{}
	}
	m.call, m.subagent, m.said = p.Call, p.Subagent, p.Said
	return m
}

// editInput has the arguments by which the agents' tools name the files that they edit.
type editInput struct {
	File                               string `json:"file_path"`
	Notebook                           string `json:"notebook_path"`
	FilePath, Path, Command, PatchText string
}

func (in editInput) files(agent, tool string) []string {
	switch agent + " " + tool {
	case "claude Edit", "claude MultiEdit", "claude Write", "claude NotebookEdit", "gemini write_file", "gemini replace",
		"opencode edit", "opencode multiedit", "opencode write":
		return []string{cmp.Or(in.File, in.Notebook, in.FilePath, in.Path)}
	case "opencode patch", "opencode apply_patch":
		return codex.PatchedFiles(in.PatchText)
	case "codex apply_patch":
		return codex.PatchedFiles(in.Command)
	case "codex Bash": // Codex itself applies a patch that is given as a shell command of this form.
		first, patch, _ := strings.Cut(strings.TrimSpace(in.Command), "\n")
		if !strings.Contains(first, "apply_patch") {
			return nil
		}
		found := codex.PatchedFiles(patch)
		if cd := regexp.MustCompile(`^cd\s+['"]?(.*?)['"]?\s*&&`).FindStringSubmatch(first); cd != nil {
			for i, name := range found {
				found[i] = paths.Abs(cd[1], name)
			}
		}
		return found
	}
	return nil
}

// output puts the advice in the form that the event's agent reads. It returns nil if there is nothing to say.
func (a advice) output(e event) any {
	type object = map[string]any
	switch {
	case a == advice{}:
		return nil
	case e.Agent == "opencode":
		return object{"context": a.context, "refusal": a.refusal}
	case a.refusal == "":
		return object{"hookSpecificOutput": object{"hookEventName": e.Name, "additionalContext": a.context}}
	case e.Agent == "gemini":
		return object{"decision": "deny", "reason": a.refusal}
	}
	return object{"hookSpecificOutput": object{"hookEventName": e.Name, "permissionDecision": "deny", "permissionDecisionReason": a.refusal}}
}

// and returns both pieces of advice as one.
func (a advice) and(b advice) advice {
	join := func(x, y string) string { return strings.TrimSpace(x + "\n\n" + y) }
	return advice{context: join(a.context, b.context), refusal: join(a.refusal, b.refusal)}
}
