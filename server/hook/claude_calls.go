package hook

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"slices"
	"sync"
)

// maxCalls bounds the calls that are remembered. An agent that is killed never says that its calls have ended.
const maxCalls = 4096

// A caller is the main agent of a conversation, or one of its subagents.
type caller struct{ conversation, subagent string }

// A toolCall is one call of a tool that Claude Code has announced and not yet finished. It keeps only a hash of the input.
type toolCall struct {
	by caller
	// id is empty if the call was announced before this daemon started.
	id, tool string
	input    [sha256.Size]byte
	// open ends when the call does.
	open  context.Context
	close context.CancelFunc

	// claimed says that the call has had a prompt, asking that the prompt is in the queue, and changed that the
	// user approved it with a changed text. The lock of toolCalls guards them.
	claimed, asking, changed bool
}

// toolCalls matches prompts to tool calls. A PermissionRequest has no call id, but the PreToolUse before it has one.
type toolCalls struct {
	mu  sync.Mutex
	all []*toolCall
}

// digest hashes JSON, whatever the order of its keys.
func digest(input json.RawMessage) [sha256.Size]byte {
	var value any
	_ = json.Unmarshal(input, &value) // A call without input has the hash of null.
	data, _ := json.Marshal(value)    // It came from JSON.
	return sha256.Sum256(data)
}

func (t *toolCalls) begin(by caller, id, tool string, input json.RawMessage) {
	call := &toolCall{by: by, id: id, tool: tool, input: digest(input)}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.addLocked(call)
}

func (t *toolCalls) addLocked(call *toolCall) {
	if len(t.all) >= maxCalls {
		if i := slices.IndexFunc(t.all, func(c *toolCall) bool { return !c.asking }); i >= 0 {
			t.all = slices.Delete(t.all, i, i+1)
		}
	}
	call.open, call.close = context.WithCancel(context.Background())
	t.all = append(t.all, call)
}

// claim returns the call that a prompt is about. Of several calls with the same input, Claude Code asks about the oldest first.
func (t *toolCalls) claim(by caller, tool string, input json.RawMessage) *toolCall {
	sum := digest(input)
	t.mu.Lock()
	defer t.mu.Unlock()
	var call *toolCall
	for _, c := range t.all {
		if c.by == by && c.tool == tool && !c.claimed {
			call = c // If no input matches, another hook has changed the input of the latest call.
			if c.input == sum {
				break
			}
		}
	}
	if call == nil {
		call = &toolCall{by: by, tool: tool}
		t.addLocked(call)
	}
	call.input, call.claimed, call.asking = sum, true, true
	return call
}

// release notes that a call's prompt has left the queue. It reports whether that was the last prompt of its conversation.
func (t *toolCalls) release(call *toolCall) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	call.asking = false
	return !slices.ContainsFunc(t.all, func(c *toolCall) bool { return c.asking && c.by.conversation == call.by.conversation })
}

func (t *toolCalls) noteChange(call *toolCall) {
	t.mu.Lock()
	defer t.mu.Unlock()
	call.changed = true
}

// end ends a call whose tool has run. It reports whether the tool ran with a text that the user had changed.
func (t *toolCalls) end(by caller, id, tool string, input json.RawMessage) (changed bool) {
	sum := digest(input)
	t.remove(func(c *toolCall) bool {
		same := c.by == by && (c.id == id || c.id == "" && c.tool == tool && (c.input == sum || c.changed))
		// If the input is still the model's, a Yes in the terminal came before the changed text.
		changed = changed || same && c.changed && c.input != sum
		return same
	})
	return changed
}

func (t *toolCalls) endAll(by caller) {
	t.remove(func(c *toolCall) bool { return c.by == by })
}

func (t *toolCalls) remove(match func(*toolCall) bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.all = slices.DeleteFunc(t.all, func(c *toolCall) bool {
		matches := match(c)
		if matches {
			c.close()
		}
		return matches
	})
}

// isSettledBy reports whether a line of the transcript says that the call has begun to run, or has a result.
func (c *toolCall) isSettledBy(line []byte) bool {
	if !bytes.Contains(line, []byte(c.id)) {
		return false
	}
	type part struct {
		ResultOf string `json:"tool_use_id"`
	}
	var entry struct {
		Type    string
		Started string `json:"toolUseId"`
		Message struct{ Content []part }
	}
	_ = json.Unmarshal(line, &entry) // A line of another shape leaves these fields empty.
	return entry.Type == "call-started" && entry.Started == c.id || slices.Contains(entry.Message.Content, part{c.id})
}
