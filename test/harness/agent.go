package harness

import (
	"encoding/json"
	"fmt"
	"os/exec"

	"thole/internal/api"
	"thole/internal/frame"
)

// Args are a tool's arguments, or any other JSON object.
type Args = map[string]any

// An Agent is an MCP client.
type Agent struct{ *Peer }

// An Answer is a tool's result.
type Answer struct {
	Text    string
	Image   []byte
	IsError bool
}

// Agent connects over a real `thole mcp`, started in the working directory, and says that it is Claude Code.
func (h *Home) Agent(flags ...string) *Agent {
	h.T.Helper()
	return h.AgentOn(h.Command("thole", append([]string{"mcp"}, flags...)...), "claude-code", Args{})
}

// AgentOn connects to any MCP server, under a client's name and with its capabilities.
func (h *Home) AgentOn(server *exec.Cmd, name string, capabilities Args) *Agent {
	h.T.Helper()
	a := &Agent{h.Connect(server, frame.Lines{})}
	a.Request("initialize", Args{"protocolVersion": "2025-06-18", "capabilities": capabilities, "clientInfo": Args{"name": name, "version": "1"}})
	a.Notify("notifications/initialized", Args{})
	return a
}

// A Pending is a tool call that may still wait for the user.
type Pending struct {
	agent *Agent
	id    int
	wait  func() api.Message
}

// Go starts a tool call without waiting. [Peer.Heard] returns its progress under notifications/progress.
func (a *Agent) Go(tool string, args Args) Pending {
	id, wait := a.Begin("tools/call", Args{"name": tool, "arguments": args, "_meta": Args{"progressToken": tool}})
	return Pending{agent: a, id: id, wait: wait}
}

// Cancel cancels the call, as Esc does.
func (p Pending) Cancel() { p.agent.Notify("notifications/cancelled", Args{"requestId": p.id}) }

// Wait returns the call's answer.
func (p Pending) Wait() (answer Answer) {
	p.agent.t.Helper()
	m := p.wait()
	if m.Error != nil {
		p.agent.t.Fatalf("the call failed as a request: %v", m.Error)
	}
	var result struct {
		IsError bool
		Content []struct {
			Text string
			Data []byte
		}
	}
	Must(p.agent.t, json.Unmarshal(m.Result, &result))
	answer.IsError = result.IsError
	for _, content := range result.Content {
		answer.Text, answer.Image = answer.Text+content.Text, append(answer.Image, content.Data...)
	}
	return answer
}

// Succeeds returns the answer's text, and fails the test if the answer is an error.
func (p Pending) Succeeds() string {
	p.agent.t.Helper()
	answer := p.Wait()
	if answer.IsError {
		p.agent.t.Fatalf("the tool failed: %s", answer.Text)
	}
	return answer.Text
}

// Fails returns the answer's text, and fails the test unless the answer is an error.
func (p Pending) Fails() string {
	p.agent.t.Helper()
	answer := p.Wait()
	if !answer.IsError {
		p.agent.t.Fatalf("the tool succeeded: %s", answer.Text)
	}
	return answer.Text
}

// Call calls a tool that has to succeed.
func (a *Agent) Call(tool string, args Args) string {
	a.t.Helper()
	return a.Go(tool, args).Succeeds()
}

// Fails calls a tool that has to fail.
func (a *Agent) Fails(tool string, args Args) string {
	a.t.Helper()
	return a.Go(tool, args).Fails()
}

// Info calls session_info.
func (a *Agent) Info() api.Info {
	a.t.Helper()
	return Decode[api.Info](a.t, a.Call("session_info", nil))
}

// AwaitScreen calls session_info until holds is true of its screen, and returns that screen.
func (a *Agent) AwaitScreen(what string, holds func(api.Screen) bool) (screen api.Screen) {
	a.t.Helper()
	Await(a.t, what, func() error {
		answer := a.Call("session_info", nil)
		if info := Decode[api.Info](a.t, answer); info.Screen != nil && holds(*info.Screen) {
			screen = *info.Screen
			return nil
		}
		return fmt.Errorf("session_info is %s", answer)
	})
	return screen
}

// AwaitFile is [Agent.AwaitScreen] for the screen's file.
func (a *Agent) AwaitFile(what string, holds func(api.File) bool) api.File {
	a.t.Helper()
	return *a.AwaitScreen(what, func(s api.Screen) bool { return s.File != nil && holds(*s.File) }).File
}

// Prompting is shell code that makes a fake agent accept bracketed pastes, as a real one does at its
// prompt. It defines `next`, which reads a line into $line without the paste's brackets.
const Prompting = `stty -echoctl; printf '\033[?2004h'
next() { IFS= read -r line && line=$(printf '%s\n' "$line" | sed "s/$(printf '\033')\[20[01]~//g; s/^ *//; s/ *$//"); }
`
