package api

import "testing"

func TestWhoACallerIsAndWhatItSees(t *testing.T) {
	own := Session{ID: 1}
	for name, c := range map[string]struct {
		call                            Call
		user, agent, seesOwn, seesOther bool
	}{
		"the zero call":            {call: Call{}},
		"a session and no caller":  {call: Call{Session: own}},
		"MCP with no agent's name": {call: Call{Caller: Caller{Via: ViaMCP}, Session: own}},
		"the user's command line":  {call: Call{Caller: Caller{Via: ViaCLI}}, user: true, seesOwn: true, seesOther: true},
		"the user's editor":        {call: Call{Caller: Caller{Via: ViaEditor}}, user: true, seesOwn: true, seesOther: true},
		"the user on another host": {call: Call{Caller: Caller{Via: ViaLink}}, user: true, seesOwn: true, seesOther: true},
		"an agent's command line":  {call: Call{Caller: Caller{Agent: "Codex", Via: ViaCLI}, Session: own}, agent: true, seesOwn: true},
	} {
		got := [4]bool{c.call.IsUser(), c.call.IsAgent(), c.call.Sees(own.ID), c.call.Sees(2)}
		if want := [4]bool{c.user, c.agent, c.seesOwn, c.seesOther}; got != want {
			t.Errorf("%s: user, agent, sees its own, sees another = %v, want %v", name, got, want)
		}
	}
	if (Call{}).Sees(0) {
		t.Error("the zero call sees what belongs to no session")
	}
}
