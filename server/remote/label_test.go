package remote

import (
	"encoding/json"
	"errors"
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

func TestWhatAHostSaysIsLabelled(t *testing.T) {
	l := &link{name: "box"}
	l.attached.Store("a terminal", 41)
	for name, c := range map[string]struct {
		data       string
		into       any
		has, lacks string
	}{
		"a host cannot pose as another":      {`[{"host":"other"}]`, new([]api.Session), `"host":"box"`, "other"},
		"a request's id":                     {`{"requests":[{"id":"7"}]}`, new(api.Waiting), `"id":"box:7"`, `"id":"7"`},
		"a request's text is escaped":        {`{"text":"a\n\u001b"}`, new(api.AskText), `"a\n\\x1b"`, "u001b"},
		"a missing list":                     {`{"id":"7"}`, new(api.Request), `"details":[]`, "null"},
		"a title is one line":                {`{"title":"a\nb"}`, new(api.Pane), `"title":"a`, `"a\nb"`},
		"output keeps its lines":             {`{"text":"a\nb"}`, new(api.ServerLog), `"a\nb"`, "box"},
		"only this machine's terminals show": {`{"clients":[{"pid":41},{"pid":42}]}`, new(api.Pane), `"pid":41`, "42"},
		"an undeclared field":                {`{"command":"x"}`, new(api.Session), `"host":"box"`, "command"},
	} {
		err := l.decode([]byte(c.data), c.into)
		got, _ := api.Marshal(c.into)
		if err != nil || !strings.Contains(string(got), c.has) || strings.Contains(string(got), c.lacks) {
			t.Errorf("%s: %s, %v", name, got, err)
		}
	}
}

func TestTheLimitsOnAMessage(t *testing.T) {
	for name, c := range map[string]struct {
		data    string
		refused bool
	}{
		"too many values":         {"[" + strings.Repeat(`"",`, maxValues+1) + `""]`, true},
		"commas in a string":      {`["\"` + strings.Repeat(",", maxValues+1) + `"]`, false},
		"a value of a wrong type": {`[1]`, true},
	} {
		err := (&link{name: "box"}).decode([]byte(c.data), new([]string))
		if _, refused := errors.AsType[violation](err); refused != c.refused {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestTheDataOfAHostsEvent(t *testing.T) {
	for name, c := range map[string]struct {
		kind       api.EventType
		data, want string
	}{
		"a request's id": {api.EventApprovalAsked, `{"id":"7"}`, `{"host":"box","id":"box:7"}`},
		"any other id":   {api.EventRunEnded, `{"id":"7","host":"other"}`, `{"host":"box","id":"7"}`},
		"a large field":  {api.EventRunEnded, `{"id":7,"text":"` + strings.Repeat("x", maxEventData) + `"}`, `{"host":"box","id":7}`},
		"not an object":  {api.EventRunEnded, `[1]`, `null`},
	} {
		if got, _ := api.Marshal((&link{name: "box"}).eventData(c.kind, []byte(c.data))); string(got) != c.want {
			t.Errorf("%s: %.80s, want %s", name, got, c.want)
		}
	}
}
