//go:build linux

package agents

import (
	"testing"

	"thole/test/harness"
)

const refused = "the folder of another session"

func TestEachAgentIsRefusedInAnotherSessionsFolder(t *testing.T) {
	t.Parallel()
	for _, p := range []program{claude(), codex(), opencode(), gemini()} {
		t.Run(p.id, func(t *testing.T) {
			// Thole is not installed in the agent, so the agent's first call comes after the cd.
			shop, model := p.newProject(t)
			blog := shop.Repo(shop.Root+"/blog", nil)
			blog.Thole("session", "info")
			job := model.script(p.shell("cd ../blog && thole session info"), p.shell("cd "+shop.Path("web")+" && thole session info"),
				p.shell("git worktree add -q "+shop.Root+"/fix && cd "+shop.Root+"/fix && thole session info"))
			shop.MustExec(p.batch[0], append(p.batch[1:], job.prompt)...)
			harness.Contains(t, job.result(0), refused)
			harness.Contains(t, job.result(1), "worktree  "+shop.Dir)
			harness.Contains(t, job.result(2), "worktree  "+shop.Root+"/fix")
		})
	}
}

func TestClaudeCodesToolsFollowItIntoItsOwnWorktreeAndBack(t *testing.T) {
	shop, model := claude().newProject(t)
	shop.Thole("install", "claude")
	shop.Repo("vendor/lib", nil)
	shop = shop.With("ENABLE_TOOL_SEARCH=false") // Otherwise the worktree tools are offered only after a search.
	bash := claude().shell
	job := model.script(bash("cd vendor/lib"), bash("thole session info; cd ../.."), call("EnterWorktree", object{"name": "fix"}),
		call("session_info", nil), bash("thole session info"), call("ExitWorktree", object{"action": "keep"}), call("session_info", nil))
	shop.MustExec("claude", "--allowedTools", "Bash,EnterWorktree,ExitWorktree", "-p", job.prompt)
	harness.Contains(t, job.result(1), refused)
	harness.Contains(t, job.result(3), `"worktree":"`+shop.Path(".claude/worktrees/fix")+`"`)
	harness.Contains(t, job.result(4), "worktree  "+shop.Path(".claude/worktrees/fix"))
	harness.Contains(t, job.result(6), `"worktree":"`+shop.Dir+`"`)
}

func TestAClaudeCodeSubagentsWorktreeDoesNotMoveItsParent(t *testing.T) {
	shop, model := claude().newProject(t)
	shop.Thole("install", "claude")
	inner := model.script(claude().shell("thole session info"))
	job := model.script(call("Agent", object{"description": "Look", "prompt": inner.prompt, "isolation": "worktree", "run_in_background": false}),
		call("session_info", nil))
	shop.MustExec("claude", "--allowedTools", "Bash,Agent", "-p", job.prompt)
	harness.Contains(t, inner.result(0), "worktree  "+shop.Path(".claude/worktrees"))
	harness.Contains(t, job.result(1), `"worktree":"`+shop.Dir+`"`)
}

func TestCodexBeginsInTheFolderThatItIsGiven(t *testing.T) {
	shop, model := codex().newProject(t)
	blog := shop.Repo(shop.Root+"/blog", nil)
	shop.Thole("install", "codex")
	job := model.script(call("session_info", nil), codex().shell("cd ../shop; thole session info"))
	shop.MustExec("codex", append(codex().batch[1:], "-C", "../blog", job.prompt)...)
	harness.Contains(t, job.result(0), `"worktree":"`+blog.Dir+`"`)
	harness.Contains(t, job.result(1), refused)
}

func TestACodexBehindTheSharedServerKeepsItsSessionWithoutHooks(t *testing.T) {
	shop, model := codex().newProject(t)
	blog := shop.Repo(shop.Root+"/blog", nil)
	config := shop.Root + "/home/.codex/config.toml"
	shop.Write(config, "sandbox_mode = \"danger-full-access\"\napproval_policy = \"never\"\n"+shop.Read(config))
	t.Cleanup(func() { shop.In("/").Exec("codex", "app-server", "daemon", "stop") })
	for _, each := range [][2]*harness.Home{{shop, blog}, {blog, shop}} {
		own, other := each[0], each[1]
		agent := start(own, "codex")
		agent.shows("Ask Codex|for shortcuts")
		job := model.script(codex().shell("cd "+other.Dir+"; thole session info"), codex().shell("thole session info"))
		agent.submit(job)
		harness.Contains(t, job.result(0), refused)
		harness.Contains(t, job.result(1), "worktree  "+own.Dir)
	}
	harness.Contains(t, shop.MustExec("codex", "app-server", "daemon", "version"), `"running"`)
}
