package bridge

import (
	"bytes"
	"encoding/json"
	"testing"

	"thole/internal/api"
)

func FuzzResponseID(f *testing.F) {
	f.Add([]byte(`7`), []byte(`{"id":8,"method":"inner"}`))
	f.Add([]byte(`"a\"b"`), []byte(`[{"id"`))
	f.Fuzz(func(t *testing.T, id, payload []byte) {
		if got, ok := responseID(payload); ok && !json.Valid(got) {
			t.Errorf("the id of %q is %q", payload, got)
		}
		if !json.Valid(id) || !json.Valid(payload) {
			return
		}
		if got, ok := responseID(encode(api.Message{ID: id, Result: payload})); !ok || !bytes.Equal(got, encode(json.RawMessage(id))) {
			t.Errorf("the response's id is %q, %v", got, ok)
		}
		if got, ok := responseID(encode(api.Message{ID: id, Method: "ask", Params: payload})); ok {
			t.Errorf("a request passes for the response %q", got)
		}
	})
}
