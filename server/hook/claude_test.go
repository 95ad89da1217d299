package hook

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"thole/internal/api"
)

func TestThePreviewOfClaudesEdit(t *testing.T) {
	const unsure = "shown as arguments"
	for name, c := range map[string]struct{ before, input, after string }{
		"one place":       {"a b a", `"old_string":"b","new_string":"$&"`, "a $& a"},
		"every place":     {"a b a", `"old_string":"a","new_string":"c","replace_all":true`, "c b c"},
		"several places":  {"a b a", `"old_string":"a","new_string":"c"`, unsure},
		"other quotes":    {"“a”", `"old_string":"\"a\"","new_string":"c"`, unsure},
		"a deleted line":  {"a\nb\nc\n", `"old_string":"b","new_string":""`, "a\nc\n"},
		"CRLF":            {"a\r\nb\r\n", `"old_string":"a\nb","new_string":"c\nd"`, "c\r\nd\r\n"},
		"an empty file":   {"", `"old_string":"","new_string":"c"`, "c"},
		"a file too long": {"a" + strings.Repeat("b", api.MaxAskText), `"old_string":"a","new_string":"c"`, unsure},
	} {
		dir := t.TempDir()
		if err := os.WriteFile(filepath.Join(dir, "f"), []byte(c.before), 0o600); err != nil {
			t.Fatal(err)
		}
		prompt := readClaudePrompt(claudePayload{Tool: "Edit", Input: []byte(`{"file_path":"f",` + c.input + `}`)}, dir, func(...string) bool { return false })
		got := unsure
		if prompt.Kind == api.AskEdit {
			got = prompt.Files[0].After
		}
		if got != c.after {
			t.Errorf("%s: %q", name, got)
		}
	}
}

func TestClaudesAlwaysIsOfferedOnlyIfAllOfItCanBeSaid(t *testing.T) {
	const edits = `{"type":"setMode","mode":"acceptEdits","destination":"session"}`
	for suggestions, want := range map[string]string{
		edits: "all edits in this conversation",
		`{"type":"addRules","behavior":"allow","rules":[{"toolName":"WebSearch"}],"destination":"userSettings"}`: "WebSearch in all projects",
		`{"type":"addDirectories","directories":["/srv"],"destination":"session"},` + edits:                      "access to /srv in this conversation; all edits in this conversation",
		edits + `,{"type":"removeRules","destination":"session"}`:                                                "",
		`{"type":"setMode","mode":"acceptEdits","destination":"elsewhere"}`:                                      "",
	} {
		var list []json.RawMessage
		if err := json.Unmarshal([]byte("["+suggestions+"]"), &list); err != nil {
			t.Fatal(err)
		}
		if got := describeSuggestions(list); got != want {
			t.Errorf("%s: %q", suggestions, got)
		}
	}
}

func TestAnArgumentCannotPoseAsAnother(t *testing.T) {
	if got := describeArguments([]byte(`{"sql":"drop\ndry_run: true","dry_run":false,"none":null}`)); got != "dry_run: false\nnone: null\nsql: drop\n    dry_run: true" {
		t.Errorf("%q", got)
	}
}

func TestEachOfClaudesPromptsEndsWithItsOwnCall(t *testing.T) {
	var calls toolCalls
	main, subagent := caller{conversation: "c"}, caller{"c", "helper"}
	a, b := []byte(`{"file_path":"a","limit":1}`), []byte(`{"file_path":"b"}`)
	calls.begin(main, "1", "Read", a)
	calls.begin(main, "2", "Read", b)
	calls.begin(subagent, "3", "Read", a)
	first, second, third := calls.claim(main, "Read", []byte(`{"limit":1,"file_path":"a"}`)), calls.claim(main, "Read", b), calls.claim(subagent, "Read", a)
	unannounced := calls.claim(main, "Bash", b)
	expect := func(after, want string) {
		t.Helper()
		open := ""
		for _, call := range []*toolCall{first, second, third, unannounced} {
			if call.open.Err() == nil {
				open += call.tool + call.id + " "
			}
		}
		if open != want {
			t.Errorf("after %s, these are open: %s", after, open)
		}
	}
	calls.noteChange(second)
	if calls.end(main, "2", "Read", b) {
		t.Error("the model is told of a change that lost to the terminal")
	}
	expect("one of two parallel calls", "Read1 Read3 Bash ")
	calls.end(main, "4", "Bash", b)
	expect("a call from before the daemon", "Read1 Read3 ")
	calls.endAll(main)
	expect("the parent's stop", "Read3 ")
}

func TestTheLinesThatSettleACall(t *testing.T) {
	call := &toolCall{id: "call_1"}
	for line, want := range map[string]bool{
		`{"type":"call-started","toolUseId":"call_1"}`:                                          true,
		`{"type":"call-started","toolUseId":"call_10"}`:                                         false,
		`{"type":"user","message":{"content":[{"type":"tool_result","tool_use_id":"call_1"}]}}`: true,
		`{"type":"assistant","message":{"content":[{"type":"tool_use","id":"call_1"}]}}`:        false,
		`{"type":"progress","toolUseID":"call_1"}`:                                              false,
		`{"type":"user","message":{"content":"call_1"}}`:                                        false,
	} {
		if call.isSettledBy([]byte(line)) != want {
			t.Errorf("%s: not %v", line, want)
		}
	}
}
