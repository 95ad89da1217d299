//go:build linux

package agents

import (
	"os"
	"strings"
	"testing"

	"thole/internal/api"
	"thole/internal/health"
	"thole/test/harness"
	"thole/test/nvim"
)

func TestTheReadmesCommandsRunTheMainJob(t *testing.T) {
	t.Parallel()
	for _, p := range []program{claude(), codex()} {
		t.Run(p.id, func(t *testing.T) {
			shop, model := p.newProject(t)
			harness.Contains(t, shop.Thole("install", p.id), "The server connects.")
			shop.Thole("trust", "set", ".", "trusted")
			made, agent := newSession(shop, "fix", "--agent", p.id)
			if p.id == "codex" {
				trustHooks(agent)
			}
			agent.shows("for shortcuts")
			equal(t, diagnose(shop)[p.name].Verdict, health.OK)

			fix := shop.In(made.Dir)
			editor := nvim.Start(t, nvim.Options{Dir: fix.Dir, Env: fix.Env, Thole: harness.Bin(t) + "/thole", Args: []string{"cart.lua"}})
			editor.Type("2G9l")
			harness.Until(t, "the cursor", func() bool {
				screen := harness.MustCall(fix, api.SessionInfo, api.Target{}).Screen
				return screen != nil && screen.File != nil && screen.File.Column == 10
			})

			job := model.script(call("session_info", nil), call("task_run", object{"name": "tool"}))
			agent.submit(job)
			harness.Contains(t, job.result(0), `"name":"fix"`, `"path":"cart.lua"`, `"line":2,"column":10`)
			agent.shows(p.question)
			agent.press("enter", job.ending())
			harness.Contains(t, job.result(1), "made tool")

			window := shop.Window()
			agent.submit(model.script(call("session_close", nil)))
			equal(t, window.Answer(true).Title, p.name+" asks to control this session")
			harness.Until(t, "the session to close", func() bool { return !strings.Contains(shop.Thole("session", "list"), "fix") })
			if _, err := os.Stat(made.Dir); err == nil {
				t.Errorf("%s is still there", made.Dir)
			}
		})
	}
}
