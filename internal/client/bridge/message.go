package bridge

import (
	"bytes"
	"encoding/json"

	"thole/internal/api"
)

// responseID returns the id of a response. If the id comes before the payload, as it does in the
// daemon's messages, the reading stops there, so that a large answer is not scanned.
func responseID(data []byte) (id json.RawMessage, ok bool) {
	dec := json.NewDecoder(bytes.NewReader(data))
	_, err := dec.Token()
	for err == nil && dec.More() {
		key, _ := dec.Token() // After a bad key, Decode fails too.
		if key == "method" {
			return nil, false
		}
		if id != nil && (key == "result" || key == "error") {
			break
		}
		var value json.RawMessage
		err = dec.Decode(&value)
		if key == "id" {
			id = value
		}
	}
	return id, id != nil
}

// encode marshals a value that is made of strings and valid JSON, which cannot fail.
func encode(v any) json.RawMessage {
	if m, ok := v.(api.Message); ok {
		m.JSONRPC = "2.0"
		v = m
	}
	data, _ := api.Marshal(v)
	return data
}

func failure(id json.RawMessage, code api.Code, cause error) api.Message {
	return api.Message{ID: id, Error: &api.Error{Code: code, Message: cause.Error()}}
}
