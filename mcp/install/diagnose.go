package install

import (
	"context"
	"strings"

	"thole/internal/health"
	"thole/session/agent"
)

// Diagnose checks what Thole has installed in an agent. login is the environment of the login shell.
func Diagnose(ctx context.Context, setup Setup, a agent.Agent, login []string) health.Finding {
	s := installer{setup, a}
	r, again := s.recipe(), "run `thole install "+s.ID+"`"
	if s.find(r) != nil {
		return health.Note.Because("not found")
	}
	var missing []string
	for i, edits := range [][]edit{r.mcp, r.hooks} {
		part := []string{"MCP server", "hooks"}[i]
		switch outdated, err := plan(edits, true); {
		case err != nil:
			return health.Fault.Because("%v", err)
		case !has(edits):
			missing = append(missing, part)
		case len(outdated) > 0:
			return health.Fault.Because("Thole's entry in %s is out of date; %s", outdated[0].path, again)
		}
	}
	var checkErr error
	if has(r.mcp) {
		checkErr = r.check(ctx)
	}
	if isNotConnected(checkErr) {
		return health.Fault.Because("the MCP server does not connect (%v); %s", checkErr, again)
	}
	_, notOnLoginPath := s.Find(login)
	switch {
	case missing != nil:
		return health.Note.Because("Thole has no %s in it; %s", strings.Join(missing, " and no "), again)
	case checkErr != nil:
		return health.Note.Because("Thole could not check that the MCP server connects (%v); start %s and look for thole among its servers", checkErr, s.Program)
	case r.hooksRun != nil && !r.hooksRun():
		return health.Note.Because("its hooks are not trusted yet; start it, and trust them when it asks")
	case notOnLoginPath != nil && r.folder == "":
		return health.Note.Because("editors cannot start it; put %s on the PATH in your shell's profile", s.Program)
	}
	return health.OK.Because("the MCP server connects, and the hooks are installed")
}
