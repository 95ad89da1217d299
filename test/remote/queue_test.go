package remote

import (
	"fmt"
	"strings"
	"testing"

	"thole/internal/api"
	"thole/test/harness"
)

func TestAnAgentsOwnRequestOutlastsTheLinkAndIsAnsweredFromHere(t *testing.T) {
	laptop, box, shop := linked(t)
	shop.Thole("session", "list")
	hook := shop.Launch(shop.Command("thole", "hook", "claude", "needs-input"))
	fmt.Fprintln(hook.Stdin, `{"hook_event_name":"PermissionRequest","session_id":"c1","tool_name":"ExitPlanMode","tool_input":{"plan":"Paint it\nred"}}`)
	w := window(box)
	r := w.AwaitRequests(1)[0]
	equal(t, "the request", []any{strings.HasPrefix(r.ID, "box:"), r.Ask.Kind, r.Details}, []any{true, api.AskPlan, []string{"Paint it"}})

	box.Cut()
	w.AwaitRequests(0)
	box.Mend()
	box.AwaitOnline(true)
	equal(t, "the id", w.AwaitRequests(1)[0].ID, r.ID)
	equal(t, "the text", harness.MustCall(laptop, api.ApprovalShow, api.ShowRequestParams{ID: r.ID}).Text, "Paint it\nred")
	harness.MustCall(laptop, api.ApprovalAnswer, api.AnswerParams{ID: r.ID, Approve: true, Text: new("Paint it\ngreen")})
	harness.Contains(t, hook.Wait().Stdout, `"behavior":"allow"`, `"plan":"Paint it\ngreen"`)
}
