package browser

import (
	"encoding/json"
	"net/url"
	"strings"
	"testing"
)

func FuzzRedact(f *testing.F) {
	f.Add(`a "b\" & c`, "é'; }")
	f.Fuzz(func(t *testing.T, other, secret string) {
		const mark = "hunter2hunter2"
		if len(other)+len(secret) > 200 || strings.Contains(other, mark) {
			return
		}
		body, _ := json.Marshal(map[string]string{"name": other, "password": secret + mark})
		query := url.Values{"name": {other}, "token": {secret + mark}}.Encode()
		for _, shown := range []string{redact(string(body)), redact(query), shownURL("http://localhost/?" + query)} {
			if strings.Contains(shown, mark) {
				t.Errorf("the secret shows in %s", shown)
			}
		}
	})
}
