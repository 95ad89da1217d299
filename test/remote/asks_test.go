package remote

import (
	"encoding/json"
	"fmt"
	"io"
	"testing"

	"thole/internal/api"
	"thole/internal/frame"
	"thole/test/harness"
)

// An asker is a stand-in for Claude Code on a host. It hands each file that it is sent to its hook, and prints the reply.
type asker struct {
	shop, laptop *harness.Home
	pane         string
}

// ask raises a prompt, and returns the request's id once the laptop lists it.
func (a asker) ask(tool string, input harness.Args) (id string) {
	a.shop.T.Helper()
	payload, err := json.Marshal(harness.Args{"session_id": "c", "cwd": a.shop.Dir, "hook_event_name": "PermissionRequest", "tool_name": tool, "tool_input": input})
	harness.Must(a.shop.T, err)
	a.shop.Thole("send", a.pane, a.shop.Write("../payload", string(payload)))
	harness.Until(a.shop.T, "the request", func() bool {
		for _, r := range harness.Decode[[]api.Request](a.shop.T, a.laptop.Thole("approve", "--list", "--json")) {
			id = r.ID
		}
		return id != ""
	})
	return id
}

func (a asker) isTold(text string) {
	a.shop.T.Helper()
	a.shop.Thole("wait", a.pane, "--text", `\Q`+text+`\E`, "--timeout", harness.Patience.String())
	harness.Until(a.shop.T, "the request to go", func() bool { return a.laptop.Thole("approve", "--list") == "" })
}

func TestAnAgentOnAHostIsAnsweredFromATerminalAndAPlainEditor(t *testing.T) {
	laptop, _, shop := linked(t)
	program := shop.Write("../claude", fmt.Sprintf(`#!/bin/sh
echo '{"session_id":"c"}' | %[1]s hook claude working
while read -r file; do %[1]s hook claude <"$file" | sed 's/.*"decision"://'; echo; done
`, harness.Bin(t)+"/thole"))
	agent := asker{shop, laptop, shop.Thole("new", "--", program)}

	id := agent.ask("Bash", harness.Args{"command": "make\nrm \x1b[2Jx"})
	unnamed := laptop.Run("approve")
	harness.Contains(t, unnamed.Stdout, "    > make\n    > rm \\x1b[2Jx\n")
	harness.Contains(t, unnamed.Stderr, "nothing was approved", id)
	harness.Contains(t, laptop.Thole("deny", id, "--reason", "use npm", "--json"), `"host":"box"`)
	agent.isTold("use npm")

	id = agent.ask("Write", harness.Args{"file_path": shop.Path("readme"), "content": "A shop.\n"})
	harness.Contains(t, laptop.Fails(2, "approve", id, "--answer", "1"), "0 questions")
	harness.Contains(t, laptop.Thole("approve", id, "--file", laptop.Write("mine", "My shop.\n")), "> -The shop.\n    > +A shop.\n", "Approved.")
	agent.isTold("My shop.")

	options := []harness.Args{{"label": "2"}, {"label": "Heavy"}, {"label": "Lite"}}
	which, extras := harness.Args{"question": "A?", "options": options}, harness.Args{"question": "B?", "options": options, "multiSelect": true}
	id = agent.ask("AskUserQuestion", harness.Args{"questions": []harness.Args{which, extras}})
	harness.Contains(t, laptop.Fails(2, "approve", id), "--answer")
	laptop.Thole("approve", id, "--answer", "2", "--answer", "heavy,3")
	agent.isTold(`{"A?":"2","B?":"Heavy, Lite"}`)

	agent.ask("AskUserQuestion", harness.Args{"questions": []harness.Args{which, extras}})
	watch := laptop.Start("approve", "--watch")
	watch.AwaitOutput("A? (a number")
	_, err := io.WriteString(watch.Stdin, "no, files\n3\n")
	harness.Must(t, err)
	agent.isTold(`{"A?":"no, files","B?":"Lite"}`)

	agent.ask("AskUserQuestion", harness.Args{"questions": []harness.Args{which}})
	editor := laptop.Connect(laptop.Command("thole", "lsp"), frame.Headers{})
	editor.Request("initialize", harness.Args{"capabilities": harness.Args{}})
	editor.Notify("initialized", harness.Args{})
	actions := harness.Decode[[]harness.Args](t, editor.Request("textDocument/codeAction", harness.Args{"textDocument": harness.Args{"uri": "file:///a"}}))
	equal(t, "the number of code actions", len(actions), 4)
	harness.Contains(t, fmt.Sprint(actions[2]["title"]), `Answer "Heavy"`, "A?")
	editor.Request("workspace/executeCommand", actions[2])
	agent.isTold(`{"A?":"Heavy"}`)
}
