package vscode

import (
	"fmt"

	"thole/internal/api"
	"thole/test/harness"
)

// Crowd gives a project the sessions work-001 to work-100. In the first it starts a pane that prints and
// changes its title as fast as it can, and returns that pane's id.
func Crowd(project *harness.Home) string {
	project.T.Helper()
	for n := 1; n <= 100; n++ {
		harness.MustCall(project, api.SessionNew, api.NewSessionParams{Name: fmt.Sprintf("work-%03d", n)})
	}
	first := harness.MustCall(project, api.SessionOpen, api.Target{Session: "work-001"})
	return project.In(first.Dir).Thole("new", "--", "awk",
		`BEGIN { for (n = 0; ; n++) printf "\033]0;flood %d\007line %d of the flood\n", n, n }`)
}
