package projects

import (
	"testing"

	"thole/internal/files"
	"thole/test/harness"
)

func TestARunnerIsAskedOnlyInATrustedProject(t *testing.T) {
	t.Parallel()
	h := harness.New(t).Repo("shop", map[string]string{"Makefile": "$(shell touch asked; echo made)-up:\n\t@echo ran $@\n"})
	harness.Contains(t, h.Fails(1, "task", "run", "made-up"), "no task is called", "once the project is trusted")
	h.Thole("trust", "set", ".", "trusted")
	harness.Contains(t, h.Agent().Fails("task_run", harness.Args{"name": "made-up"}), "no task is called")
	if files.Exists(h.Path("asked")) {
		t.Error("the makefile's code ran in an untrusted project, or for an agent")
	}
	harness.Contains(t, h.Thole("task", "run", "made-up"), "ran made-up")
	harness.Contains(t, h.Fails(1, "task", "run", "made-down"), "no task is called")
}

func TestAnAgentAsksBeforeATaskThatOnlyItsRunnerKnows(t *testing.T) {
	t.Parallel()
	h, _ := fixture{name: "rails"}.open(t)
	agent, count := h.Agent(), harness.Args{"name": "shop:count"}
	harness.Contains(t, agent.Fails("task_info", count), "once the project is trusted")
	h.Thole("trust", "set", ".", "trusted")
	harness.Contains(t, agent.Fails("task_run", count), "needs the user's approval", "only rails knows")
}

func TestAnAgentNeedsTrustAndApprovalForFoundTasksAndServers(t *testing.T) {
	t.Parallel()
	h, _ := fixture{name: "cargo-mise", tools: withMise}.open(t)
	h.Write("site/manage.py", "import django")
	agent := h.Agent()
	for _, name := range []string{"ci", "test", "site#test"} {
		harness.Contains(t, agent.Fails("task_run", harness.Args{"name": name}), "thole trust set")
	}
	harness.Contains(t, agent.Fails("server_restart", harness.Args{"name": "site"}), "thole trust set")
	harness.Contains(t, h.Run("task", "run", "ci").Stderr, "mise trust") // Thole does not vouch for an untrusted project.

	h.Thole("trust", "set", ".", "trusted")
	harness.Contains(t, agent.Call("task_run", harness.Args{"name": "ci"}), "linted")
	harness.Contains(t, agent.Fails("task_run", harness.Args{"name": "ship"}), "needs the user's approval", "it runs upload")
}

func TestABrokenEnvFileStopsAProcfileWithoutBeingQuoted(t *testing.T) {
	t.Parallel()
	h := harness.New(t).Repo("shop", map[string]string{"Procfile": "web: true", ".env": "TOKEN=\"made-up-value\n"})
	refusal := h.Fails(1, "server", "start", "web")
	harness.Contains(t, refusal, ".env cannot be read")
	harness.Lacks(t, refusal, "made-up-value")
}
