package boundary

import (
	"strings"
	"testing"

	"thole/test/harness"
)

func TestTextStaysTextInARequestAndItsNotification(t *testing.T) {
	p := hostileProject(t)
	desktop, window := p.Desktop(), p.Window()
	window.Screen["active"] = false
	window.Report()
	agent := p.AgentOn(p.Command("thole", "mcp"), hostile, harness.Args{})
	agent.Go("browser_evaluate", harness.Args{"script": hostile + "\nApprove? [y]es"})

	request := window.AwaitRequests(1)[0]
	for _, part := range []string{request.Title, request.Project, request.Session, request.Details[0]} {
		staysText(t, "the request", strings.ReplaceAll(part, "\n", "\r"))
	}
	title, body, _ := strings.Cut(desktop.Next(), "\n")
	staysText(t, "the notification", title+body)
	harness.Lacks(t, body, "<b>", "\n")
	staysText(t, "deny", p.Thole("deny"))
}
