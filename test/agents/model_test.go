//go:build linux

package agents

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"thole/test/harness"
)

type object = map[string]any

// A model is a fake of the agents' model APIs. When it gets a script's prompt, it takes one of the
// script's steps for each request, and then says that it is finished.
type model struct {
	t   *testing.T
	url string

	mu      sync.Mutex
	scripts []*script
	// requests are all the requests so far.
	requests []string
}

// A step either calls the offered tool whose name ends in tool, or waits for hold.
type step struct {
	tool string
	args object
	hold chan struct{}
}

// A script is what the model does in one turn.
type script struct {
	*model
	prompt string
	steps  []step
	// results are the agent's results for the calls, as JSON. begun says that the agent has sent its
	// first request.
	results []string
	begun   bool
}

// A turn is a request, in a form common to all the APIs.
type turn struct {
	messages []message
	tools    []tool
}

// A message is what the user said, or else a tool's result.
type message struct {
	text   string
	result bool
}

type tool struct{ Name, Namespace string }

// A reply is a call, or else text.
type reply struct {
	tool
	id   string
	args object
	text string
}

func newModel(t *testing.T) *model {
	m := &model{t: t}
	server := httptest.NewServer(m)
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	m.url = server.URL
	return m
}

func (m *model) script(steps ...step) *script {
	m.mu.Lock()
	defer m.mu.Unlock()
	s := &script{model: m, prompt: fmt.Sprintf("do job-%d.", len(m.scripts)), steps: steps}
	m.scripts = append(m.scripts, s)
	return s
}

// ending is what the model says last.
func (s *script) ending() string { return strings.Replace(s.prompt, "do job-", "finished number ", 1) }

func (s *script) awaitBegun() {
	s.t.Helper()
	harness.Until(s.t, "the prompt to reach the model", func() bool {
		s.mu.Lock()
		defer s.mu.Unlock()
		return s.begun
	})
}

// result returns the text that the agent has sent back for a call, with JSON's escapes undone.
func (s *script) result(call int) (text string) {
	s.t.Helper()
	harness.Until(s.t, "a tool's result to reach the model", func() bool {
		s.mu.Lock()
		defer s.mu.Unlock()
		if call < len(s.results) {
			text = strings.ReplaceAll(s.results[call], `\`, "")
		}
		return text != ""
	})
	return text
}

// timesTold returns the most times that any one request has had a text.
func (m *model) timesTold(text string) (times int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, request := range m.requests {
		times = max(times, strings.Count(request, text))
	}
	return times
}

func (m *model) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body) // A truncated body fails to parse later.
	i := slices.IndexFunc(dialects(), func(d dialect) bool { return strings.HasSuffix(r.URL.Path, d.path) })
	if i < 0 || !json.Valid(body) {
		http.NotFound(w, r)
		return
	}
	m.mu.Lock()
	m.requests = append(m.requests, string(body))
	m.mu.Unlock()
	d := dialects()[i]
	answer, hold := m.answer(d.read(body))
	if hold != nil {
		select {
		case <-hold:
		case <-r.Context().Done():
			return
		}
	}
	w.Header().Set("Content-Type", "text/event-stream")
	for _, event := range d.write(answer) {
		if kind, ok := event["type"]; ok {
			fmt.Fprintln(w, "event:", kind)
		}
		fmt.Fprintf(w, "data: %s\n\n", encode(event))
	}
}

func (m *model) answer(t turn) (reply, chan struct{}) {
	m.mu.Lock()
	defer m.mu.Unlock()
	var s *script
	var results []string
	for _, said := range t.messages {
		if said.result {
			results = append(results, said.text)
		} else if prompts := regexp.MustCompile(`do job-\d+\.`).FindAllString(said.text, -1); prompts != nil {
			s, results = m.scripts[slices.IndexFunc(m.scripts, func(s *script) bool { return s.prompt == prompts[len(prompts)-1] })], nil
		}
	}
	if s == nil || len(t.tools) == 0 { // The agent is asking for something else, such as a title.
		return reply{text: "A title"}, nil
	}
	s.results, s.begun = results, true
	if len(results) >= len(s.steps) {
		return reply{text: s.ending()}, nil
	}
	next := s.steps[len(results)]
	if next.hold != nil {
		return reply{text: s.ending()}, next.hold
	}
	i := slices.IndexFunc(t.tools, func(t tool) bool { return t.Name == next.tool || strings.HasSuffix(t.Name, "_"+next.tool) })
	if i < 0 {
		m.t.Errorf("the model is not offered %s, only %v", next.tool, t.tools)
		return reply{text: s.ending()}, nil
	}
	return reply{tool: t.tools[i], id: fmt.Sprintf("call_%d_%d", slices.Index(m.scripts, s), len(results)), args: next.args}, nil
}

func encode(v any) string {
	data, _ := json.Marshal(v) // It is made of strings and numbers.
	return string(data)
}
