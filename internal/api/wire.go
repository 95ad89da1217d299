package api

import (
	"bytes"
	"context"
	"encoding/json"
)

// A Dispatch checks a call against the route table and runs it. The daemon gives one to each interface.
type Dispatch func(ctx context.Context, caller Caller, method string, params []byte, stream func(any) error) (any, error)

// A Validator is a parameter type that checks itself. The dispatcher calls Validate before it asks the user for approval.
type Validator interface{ Validate() error }

// A Detailer is a parameter type that describes its call for an approval.
// For other types, the approval shows the method and the fields.
type Detailer interface{ Detail() string }

// Content is the result of a method whose MCP answer is plain text, or an image, instead of JSON.
type Content struct {
	Text  string `json:"text"`
	Image []byte `json:"image,omitempty"`
	MIME  string `json:"mime,omitempty"`
	// Whole says that the caller asked for all of the text, so [MaxAnswer] does not apply.
	Whole bool `json:"-"`
}

// PageTag names the element around the part of a [Content]'s text that came from a web page.
const PageTag = "untrusted"

// MaxAnswer is the size limit in bytes of an MCP answer, unless the caller asked for more.
const MaxAnswer = 10_000

// A Message is a JSON-RPC request, notification or response, with its payloads left undecoded.
type Message struct {
	JSONRPC string          `json:"jsonrpc"`
	ID      json.RawMessage `json:"id,omitempty"`
	Method  string          `json:"method,omitempty"`
	Params  json.RawMessage `json:"params,omitempty"`
	Result  json.RawMessage `json:"result,omitempty"`
	Error   *Error          `json:"error,omitempty"`
}

// IsCall reports whether m waits for a response.
func (m Message) IsCall() bool { return m.Method != "" && m.ID != nil }

// Marshal encodes v as compact JSON, leaving <, > and & as they are.
func Marshal(v any) ([]byte, error) {
	var b bytes.Buffer
	enc := json.NewEncoder(&b)
	enc.SetEscapeHTML(false)
	err := enc.Encode(v)
	return bytes.TrimSuffix(b.Bytes(), []byte("\n")), err
}
