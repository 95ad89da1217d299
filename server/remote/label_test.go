package remote

import (
	"encoding/json"
	"strings"
	"testing"

	"thole/internal/api"
)

func FuzzWhatAHostSaysIsLabelled(f *testing.F) {
	f.Add(`{"projects":[{"name":"a,\"\u001b","host":"other","sessions":[{"host":""}]}],"id":"1"}`)
	f.Add(`{"id":7,"title":"` + strings.Repeat("long", maxEventData/4) + `"}`)
	f.Fuzz(func(t *testing.T, data string) {
		l := &link{name: "box"}
		var overview api.Overview
		if l.decode([]byte(data), &overview) == nil {
			for _, p := range overview.Projects {
				if p.Host != "box" || strings.Contains(p.Name, "\x1b") {
					t.Errorf("the project is %+v", p)
				}
			}
		}
		if fields, ok := l.eventData(api.EventRunEnded, []byte(data)).(map[string]any); ok && fields["host"] != "box" {
			t.Errorf("the event has %v", fields)
		}
		if kept := trimmed([]byte(data)); len(data) > maxEventData && kept != nil && !json.Valid(kept) {
			t.Errorf("trimmed to %q", kept)
		}
	})
}
