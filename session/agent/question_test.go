package agent

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"thole/internal/api"
)

func TestTheQuestionInAPayload(t *testing.T) {
	for input, want := range map[string]string{
		`{"tool_name":"Bash","tool_input":{"command":"make"}}`:                                                            "Run make?",
		`{"cwd":"/shop","tool_name":"Write","tool_input":{"file_path":"/shop/.env","content":"A=b"}}`:                     "Edit .env?",
		`{"tool_name":"apply_patch","tool_input":{"command":"*** Begin Patch\n*** Add File: .env\n+A=b\n*** End Patch"}}`: "Edit .env?",
		`{"tool_name":"AskUserQuestion","tool_input":{"questions":[{"question":"Which db?"}]}}`:                           "Which db?",
		`{"tool_name":"mcp__shop__deploy","tool_input":{"command":7}}`:                                                    "Use deploy?",
		`{"details":{"type":"exec","command":"ls"}}`:                                                                      "Run ls?",
		`{"tool_name":"apply_patch","tool_input":{"command":"*** Update File: a.go\n*** Move to: b.go\n"}}`:               "Edit a.go, b.go?",
		`not JSON`: "",
	} {
		if got := readPayload([]byte(input)).question(); got != want {
			t.Errorf("%s asks %q, not %q", input, got, want)
		}
	}
}

func TestTheUsageInATranscript(t *testing.T) {
	claude := `{"message":{"usage":{"input_tokens":1,"cache_read_input_tokens":20,"output_tokens":300}}}`
	for name, c := range map[string]struct {
		lines []string
		want  api.Usage
	}{
		"the last reply":       {[]string{`{"message":{"usage":{"input_tokens":9}}}`, claude, `{"message":"hi"}`, `{"cut`}, api.Usage{ContextTokens: 321}},
		"not a subagent's":     {[]string{claude, `{"isSidechain":true,"message":{"usage":{"input_tokens":9}}}`}, api.Usage{ContextTokens: 321}},
		"after a long history": {[]string{strings.Repeat("x", 2*transcriptTail), claude}, api.Usage{ContextTokens: 321}},
		"Codex": {[]string{`{"payload":{"info":{"total_token_usage":{"total_tokens":99},"last_token_usage":{"total_tokens":7},"model_context_window":100}}}`},
			api.Usage{ContextTokens: 7, ContextWindow: 100}},
		"Gemini CLI": {[]string{`{"type":"gemini","tokens":{"input":4,"total":5}}`}, api.Usage{ContextTokens: 5}},
		"none":       {},
	} {
		path := filepath.Join(t.TempDir(), "transcript")
		if err := os.WriteFile(path, []byte(strings.Join(c.lines, "\r\n")), 0o600); err != nil {
			t.Fatal(err)
		}
		if got := readUsage(path); got != c.want {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}
