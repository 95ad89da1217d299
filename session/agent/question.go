package agent

import (
	"cmp"
	"encoding/json"
	"hash/fnv"
	"strings"

	"thole/internal/api"
	"thole/internal/paths"
	"thole/session/agent/codex"
)

// A payload is what the agents' hooks say of a question or of the end of a turn. Each agent sets a few of the fields.
type payload struct {
	Dir        string `json:"cwd"`
	Transcript string `json:"transcript_path"`
	Tool       string `json:"tool_name"`
	Input      struct {
		Command   string `json:"command"`
		Path      string `json:"file_path"`
		Questions []struct {
			Question string `json:"question"`
		} `json:"questions"`
	} `json:"tool_input"`
	LastMessage string `json:"last_assistant_message"`
	Prompt      string `json:"prompt"`

	// Gemini CLI sets these.
	Details struct {
		Command string `json:"command"`
		Path    string `json:"filePath"`
		Tool    string `json:"toolName"`
		Title   string `json:"title"`
	} `json:"details"`
	Response string `json:"prompt_response"`

	// Thole's plugin for opencode sets these.
	Question string    `json:"question"`
	Usage    api.Usage `json:"usage"`
}

func readPayload(data []byte) (p payload) {
	_ = json.Unmarshal(data, &p) // A field of another type is left empty, and the rest are still read.
	return p
}

// question says what the agent asks. Of an edit it gives only the path, since the file may be secret.
func (p payload) question() string {
	command, path := cmp.Or(p.Input.Command, p.Details.Command), cmp.Or(p.Input.Path, p.Details.Path)
	if relative, inside := paths.Relative(p.Dir, path); p.Dir != "" && inside {
		path = relative
	}
	tool := cmp.Or(p.Tool, p.Details.Tool)
	switch {
	case p.Question != "":
		return p.Question
	case len(p.Input.Questions) > 0:
		return p.Input.Questions[0].Question
	case tool == "ExitPlanMode":
		return "Approve the plan?"
	case tool == "apply_patch" || strings.Contains(command, "*** Begin Patch"):
		return "Edit " + cmp.Or(strings.Join(codex.PatchedFiles(command), ", "), "files") + "?"
	case strings.HasPrefix(tool, "mcp__"):
		return "Use " + tool[strings.LastIndex(tool, "__")+2:] + "?"
	case command != "":
		return "Run " + command + "?"
	case path != "" && tool == "Read":
		return "Read " + path + "?"
	case path != "":
		return "Edit " + path + "?"
	case tool != "":
		return "Use " + tool + "?"
	}
	return p.Details.Title
}

// hasSteps reports whether the question is a form, in which Enter may only lead to the next step.
func (p payload) hasSteps() bool { return len(p.Input.Questions) > 0 }

// questionID identifies a question by its text, so that the report of an answer can name it.
func questionID(question string) uint64 {
	hash := fnv.New64a()
	_, _ = hash.Write([]byte(question)) // It never fails.
	return hash.Sum64()
}

// Resolved records that an agent's question was answered outside its terminal. agent is an id from [All].
func (r *Roster) Resolved(agent, conversation string) {
	r.changing.Lock()
	defer r.changing.Unlock()
	for _, p := range r.all(func(p presence) bool { return p.Agent == agent && p.Conversation == conversation }) {
		if p.apply(api.Report{Event: api.NotifyAnswered}) {
			r.saveLocked(p)
		}
		r.Panes.Answered(p.Pane, 0)
	}
}

// expectTurn makes a pane count as stuck if its agent stops before it has taken the first prompt. That applies only to
// the agents that Thole knows, because any other might neither report a turn nor show its prompt.
func (r *Roster) expectTurn(pane api.PaneID, launch api.Launch) {
	if a, _ := configured(r.Settings().Agents, launch.Agent); a.Package != "" && launch.Prompt != "" {
		// The user may have turned the hooks off, so the screen normally counts as proof of a turn. Gemini CLI's screen
		// proves nothing, so it must run a hook. HasHooks reads files, which should not delay the start.
		r.watchers.Go(func() { r.Panes.ExpectTurn(pane, a.Name, launch.Prompt, a.ID == "gemini" && r.HasHooks(a.ID)) })
	}
}
