//go:build linux

package agents

import (
	"encoding/json"
	"strings"
)

// A dialect is the part of one provider's streaming API that the agents need. Decoding errors are
// ignored, because missing or differently shaped fields do not matter here.
type dialect struct {
	path  string
	read  func(body []byte) turn
	write func(reply) []object
}

func dialects() []dialect {
	return []dialect{
		{"/v1/messages", readMessages, writeMessages},
		{"/v1/responses", readResponses, writeResponses},
		{"/v1/chat/completions", readChat, writeChat},
		{":streamGenerateContent", readContents, writeContents},
	}
}

// An entry is a message, or a part of one, in any of the dialects.
type entry struct {
	Role, Type, Text                  string
	Content, Output, FunctionResponse json.RawMessage
	Parts                             []entry
}

func readMessages(body []byte) turn {
	var request struct {
		Messages []entry
		Tools    []tool
	}
	_ = json.Unmarshal(body, &request)
	t := turn{tools: request.Tools}
	for _, m := range request.Messages {
		if m.Role != "user" {
			continue
		}
		if json.Unmarshal(m.Content, &m.Parts) != nil {
			m.Parts = []entry{{Text: string(m.Content)}}
		}
		for _, part := range m.Parts {
			t.messages = append(t.messages, message{part.Text + string(part.Content), part.Type == "tool_result"})
		}
	}
	return t
}

func writeMessages(r reply) []object {
	block, delta, stop := object{"type": "text", "text": ""}, object{"type": "text_delta", "text": r.text}, "end_turn"
	if r.id != "" {
		block = object{"type": "tool_use", "id": r.id, "name": r.Name, "input": object{}}
		delta, stop = object{"type": "input_json_delta", "partial_json": encode(r.args)}, "tool_use"
	}
	usage := object{"input_tokens": 1, "output_tokens": 1}
	return []object{
		{"type": "message_start", "message": object{"id": "msg_" + r.id + r.text, "type": "message", "role": "assistant", "model": "scripted", "content": []any{}, "usage": usage}},
		{"type": "content_block_start", "index": 0, "content_block": block},
		{"type": "content_block_delta", "index": 0, "delta": delta},
		{"type": "content_block_stop", "index": 0},
		{"type": "message_delta", "delta": object{"stop_reason": stop}, "usage": usage},
		{"type": "message_stop"},
	}
}

func readResponses(body []byte) (t turn) {
	var request struct {
		Input []entry
		Tools []struct {
			Name  string
			Tools []tool
		}
	}
	_ = json.Unmarshal(body, &request)
	for _, offered := range request.Tools {
		t.tools = append(t.tools, tool{Name: offered.Name})
		for _, member := range offered.Tools {
			t.tools = append(t.tools, tool{member.Name, offered.Name})
		}
	}
	for _, m := range request.Input {
		if result := strings.HasSuffix(m.Type, "_call_output"); result || m.Role == "user" {
			t.messages = append(t.messages, message{string(m.Content) + string(m.Output), result})
		}
	}
	return t
}

func writeResponses(r reply) []object {
	item := object{"type": "message", "role": "assistant", "content": []object{{"type": "output_text", "text": r.text}}}
	if r.id != "" {
		item = object{"type": "function_call", "call_id": r.id, "name": r.Name, "arguments": encode(r.args)}
	}
	if r.Namespace != "" {
		item["namespace"] = r.Namespace
	}
	return []object{
		{"type": "response.created", "response": object{"id": "response"}},
		{"type": "response.output_item.done", "item": item},
		{"type": "response.completed", "response": object{"id": "response", "usage": object{"input_tokens": 1, "output_tokens": 1, "total_tokens": 2}}},
	}
}

func readChat(body []byte) (t turn) {
	var request struct {
		Messages []entry
		Tools    []struct{ Function tool }
	}
	_ = json.Unmarshal(body, &request)
	for _, offered := range request.Tools {
		t.tools = append(t.tools, offered.Function)
	}
	for _, m := range request.Messages {
		if m.Role == "user" || m.Role == "tool" {
			t.messages = append(t.messages, message{string(m.Content), m.Role == "tool"})
		}
	}
	return t
}

func writeChat(r reply) []object {
	delta, stop := object{"role": "assistant", "content": r.text}, "stop"
	if r.id != "" {
		call := object{"index": 0, "id": r.id, "type": "function", "function": object{"name": r.Name, "arguments": encode(r.args)}}
		delta, stop = object{"role": "assistant", "tool_calls": []object{call}}, "tool_calls"
	}
	return []object{{"id": "chat", "choices": []object{{"index": 0, "delta": delta, "finish_reason": stop}},
		"usage": object{"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}}}
}

func readContents(body []byte) (t turn) {
	var request struct {
		Contents []entry
		Tools    []struct{ FunctionDeclarations []tool }
	}
	_ = json.Unmarshal(body, &request)
	for _, group := range request.Tools {
		t.tools = append(t.tools, group.FunctionDeclarations...)
	}
	for _, m := range request.Contents {
		for _, part := range m.Parts {
			if m.Role == "user" {
				t.messages = append(t.messages, message{part.Text + string(part.FunctionResponse), part.FunctionResponse != nil})
			}
		}
	}
	return t
}

func writeContents(r reply) []object {
	part := object{"text": r.text}
	if r.id != "" {
		part = object{"functionCall": object{"name": r.Name, "args": r.args}}
	}
	return []object{{"candidates": []object{{"content": object{"role": "model", "parts": []object{part}}, "finishReason": "STOP"}},
		"usageMetadata": object{"promptTokenCount": 1, "candidatesTokenCount": 1, "totalTokenCount": 2}}}
}
