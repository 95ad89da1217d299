//go:build linux

package agents

import (
	"os"
	"testing"

	"thole/internal/health"
	"thole/test/harness"
)

func TestACheckThatCouldNotRunIsNotAFailure(t *testing.T) {
	h := newHome(t)
	programs := []program{claude(), codex(), opencode(), gemini()}
	for _, p := range programs {
		fixedAnswerAgent(h, p.id, "Not checked (folder not trusted)")
		said := h.Thole("install", p.id)
		harness.Contains(t, said, "could not check that the server connects", "Restart "+p.name)
		harness.Lacks(t, said, "The server connects.")
	}
	findings := diagnose(h)
	for _, p := range programs {
		equal(t, findings[p.name].Verdict, health.Note)
		harness.Contains(t, findings[p.name].Detail, "could not check")
	}
}

func TestEachAgentReportsAServerThatDoesNotStart(t *testing.T) {
	t.Parallel()
	for _, p := range []program{claude(), codex(), opencode(), gemini()} {
		t.Run(p.id, func(t *testing.T) {
			shop, _ := p.newProject(t)
			// Only the agent gets a home in which no daemon can start.
			harness.Must(t, os.Remove(shop.Root+"/bin/"+p.id))
			shop.Write(shop.Root+"/bin/"+p.id, "#!/bin/sh\nTHOLE_HOME="+shop.Path("Makefile")+" exec "+installed(t, p.path)+` "$@"`+"\n")
			harness.Contains(t, shop.Fails(1, "install", p.id), "does not connect")
		})
	}
}
