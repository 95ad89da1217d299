package hook

import (
	"encoding/json"
	"strings"
	"testing"

	"thole/internal/api"
)

func TestTheFilesOfAnEdit(t *testing.T) {
	const patch = `*** Begin Patch\n*** Update File: a\n*** Move to: b c\n@@\n+*** Add File: no\n*** Delete File: /d\r\n*** End Patch`
	for _, c := range []struct{ agent, tool, input, want string }{
		{"claude", "Edit", `{"file_path":"/x/a"}`, "/x/a"},
		{"claude", "NotebookEdit", `{"notebook_path":"n"}`, "/w/n"},
		{"claude", "Read", `{"file_path":"/x/a"}`, ""},
		{"claude", "Write", `{"file_path":7}`, ""},
		{"gemini", "replace", `{"file_path":"a"}`, "/w/a"},
		{"opencode", "write", `{"filePath":"a"}`, "/w/a"},
		{"opencode", "edit", `{"path":"a"}`, "/w/a"},
		{"opencode", "patch", `{"patchText":"` + patch + `"}`, "/w/a,/w/b c,/d"},
		{"codex", "apply_patch", `{"command":"` + patch + `"}`, "/w/a,/w/b c,/d"},
		{"codex", "Bash", `{"command":"cd 's t' && apply_patch <<EOF\n` + patch + `"}`, "/w/s t/a,/w/s t/b c,/d"},
		{"codex", "Bash", `{"command":"cat <<EOF\n` + patch + `"}`, ""},
	} {
		payload := json.RawMessage(`{"cwd":"/w","tool_name":"` + c.tool + `","tool_input":` + c.input + `}`)
		for name, want := range map[string]stage{"PreToolUse": beforeEdit, "AfterTool": afterEdit} {
			m := momentOf(event{HookParams: api.HookParams{Agent: c.agent, Payload: payload}, common: common{Name: name}})
			if m.stage == afterTool {
				m.files = nil // These are not edited.
			}
			if got := strings.Join(m.files, ","); got != c.want || (m.stage == want) != (c.want != "") {
				t.Errorf("%s %s %s: stage %d, files %q, want %q", c.agent, c.tool, c.input, m.stage, got, c.want)
			}
		}
	}
}
