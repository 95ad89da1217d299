package view

import (
	"fmt"
	"strings"
	"testing"

	"thole/internal/api"
)

func TestDialogsOfWaitingMessages(t *testing.T) {
	type answers = map[string][]any
	listed := []any{[]api.AgentMessage{waitingReview}}
	var transcript strings.Builder
	for _, c := range []struct {
		name    string
		action  api.ActionID
		answers answers
		replies []string
	}{
		{"a review that waits loses its comments and leaves the keyboard", api.ActSendReview, answers{
			"comment/list": {[]api.Comment{{ID: "a"}}}, "comment/delete": {[]api.Comment{}}, "agent/tell": {api.Told{Pane: 4, Message: 5, Waits: api.ObstacleAsks}},
		}, nil},
		{"a message is edited by the line", api.ActEditMessage, nil, []string{"Review", "Too long", "Split it"}},
		{"sending past unsent text needs a yes", api.ActSendMessage,
			answers{"message/list": listed, "message/send": {api.Told{Pane: 4}}, "pane/attach": {api.Pane{ID: 4}}}, []string{"Review", "Send"}},
		{"a message is removed", api.ActRemoveMessage, answers{"message/list": listed}, []string{"Review", "Remove"}},
	} {
		fmt.Fprintf(&transcript, "# %s\n%s\n", c.name, newFakeDaemon(busyDay(), c.answers).act(t, api.ActParams{Action: c.action}, c.replies...))
	}
	golden(t, "messages", transcript.String())
}
