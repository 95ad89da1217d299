package boundary

import (
	"fmt"
	"strings"
	"testing"

	"thole/test/harness"
)

const refused = "the folder of another session"

// A standIn is an agent's process outside Thole's panes. It runs each command in a shell of its own.
type standIn struct {
	t       *testing.T
	process *harness.Process
	count   int
}

// startAgent starts a fake agent with the given name, which passes the variables to its commands. The
// command `mcp TOOL` starts a `thole mcp` and calls a tool.
func startAgent(t *testing.T, h *harness.Home, name, variables string) *standIn {
	h.Write(h.Root+"/bin/mcp", `#!/bin/sh
done=$(mktemp -u "$HOME/doneXXXXXX"); mkfifo "$done"
{ echo '{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"script","version":"1"}}}'
  echo '{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"'$1'","arguments":{}}}'; cat "$done"; } |
thole mcp | { read -r _; head -n 1; : >"$done"; }
`)
	program := h.Write(h.Root+"/bin/"+name, `#!/bin/sh
while read -r count line; do PATH=`+h.Root+`/bin:$PATH `+variables+` sh -c "$line" </dev/null 2>&1; echo "end $count."; done
`)
	return &standIn{t: t, process: h.Launch(h.Command(program))}
}

// run returns what a command prints.
func (s *standIn) run(command string) string {
	s.t.Helper()
	before := len(s.process.Stdout())
	s.count++
	fmt.Fprintln(s.process.Stdin, s.count, command)
	s.process.AwaitOutput(fmt.Sprintf("end %d.", s.count))
	return s.process.Stdout()[before:]
}

func (s *standIn) isIn(session, dir string) {
	s.t.Helper()
	harness.Contains(s.t, s.run("cd "+dir+"; thole session info --json"), `"name":"`+session+`"`)
}

func (s *standIn) isRefusedIn(dir string) {
	s.t.Helper()
	harness.Contains(s.t, s.run("cd "+dir+"; thole session info"), refused)
}

// twoProjects returns the agent's project, and another with a run, a pane and standing consent.
func twoProjects(t *testing.T) (shop, blog *harness.Home) {
	t.Parallel()
	h := harness.New(t)
	blog = h.Repo("blog", map[string]string{"thole.toml": "[tasks.hush]\ncommand = 'echo hush'\n"})
	blog.Thole("trust", "set", ".", "trusted")
	blog.Thole("consent", "grant", "terminal")
	blog.Thole("consent", "grant", "control")
	blog.Thole("new", "--", "sh", "-c", "echo hush; cat")
	blog.Thole("task", "run", "hush")
	return h.Repo("shop", map[string]string{"web/index.html": ""}), blog
}

func newWorktreeSession(h *harness.Home, name string) string {
	lines := strings.Split(h.Thole("session", "new", name), "\n")
	return lines[len(lines)-1]
}

func TestAnAgentsSessionDoesNotFollowCd(t *testing.T) {
	t.Parallel()
	for name, kind := range map[string]struct{ program, variables string }{
		"by its process and conversation": {"claude", "CLAUDECODE=1 CLAUDE_CODE_SESSION_ID=c1"},
		"by its process":                  {"gemini", "GEMINI_CLI=1"},
		"by AI_AGENT alone":               {"goose", "AI_AGENT=goose"},
	} {
		t.Run(name, func(t *testing.T) {
			shop, blog := twoProjects(t)
			agent := startAgent(t, shop, kind.program, kind.variables)
			// The agent's very first call comes after the cd.
			for _, command := range []string{"thole history", "thole history show 1", "thole capture 1", "thole task run hush",
				"thole session close --force", "thole session close blog --force", "mcp task_list", "mcp session_close"} {
				said := agent.run("cd ../blog; " + command)
				harness.Contains(t, said, refused, blog.Dir, shop.Dir)
				harness.Lacks(t, said, "hush")
			}
			agent.isIn("shop", "web")
			agent.isIn("shop", shop.Root)
			harness.Contains(t, agent.run("mcp session_info"), `\"name\":\"shop\"`)
			harness.Contains(t, agent.run("cd ../blog; thole session close shop"), "consent grant control")
			harness.Contains(t, blog.Thole("capture", "1"), "hush")

			agent.run("cd ../blog; thole notify --event working")
			harness.Contains(t, shop.Thole("session", "info", "--json"), `"external":true`)
			harness.Lacks(t, blog.Thole("session", "info", "--json"), `"external":true`)
		})
	}
}

func TestAConversationKeepsItsSessionWithoutItsProcessAndAcrossARestart(t *testing.T) {
	shop, blog := twoProjects(t)
	for _, variable := range []string{"CODEX_THREAD_ID=", "CLAUDE_CODE_SESSION_ID="} {
		as := func(h *harness.Home, conversation string) *harness.Home {
			if strings.HasPrefix(variable, "CLAUDE") {
				h = h.AsAgent()
			}
			return h.With(variable + conversation)
		}
		as(shop, "one").Thole("session", "info")
		as(blog, "two").Thole("session", "info")
		shop.Thole("daemon", "restart")
		harness.Contains(t, as(blog, "one").Fails(1, "history"), refused)
		harness.Contains(t, as(shop, "two").Fails(1, "history"), refused)
		harness.Contains(t, as(blog, "two").Thole("history"), "hush")
	}
}

func TestANewConversationDoesNotChangeAProcessSession(t *testing.T) {
	shop, _ := twoProjects(t)
	agent := startAgent(t, shop, "claude", "CLAUDECODE=1 CLAUDE_CODE_SESSION_ID=c1")
	agent.isIn("shop", ".")
	harness.Contains(t, agent.run("cd ../blog; CLAUDE_CODE_SESSION_ID=c2 thole history"), refused)
}

func TestAHookFromAnotherFolderDoesNotMoveItsAgent(t *testing.T) {
	shop, blog := twoProjects(t)
	agent := startAgent(t, shop, "claude", "CLAUDECODE=1")
	agent.run(`cd ../blog; echo '{"session_id":"c1"}' | thole notify --agent claude --event working`)
	harness.Contains(t, shop.Thole("session", "info", "--json"), `"external":true`)
	harness.Lacks(t, blog.Thole("session", "info", "--json"), `"external":true`)
	agent.isRefusedIn(blog.Dir)
}

func TestANestedAgentGetsTheSessionOfItsParent(t *testing.T) {
	t.Parallel()
	for outer, variables := range map[string]string{"claude": "CLAUDECODE=1 CLAUDE_CODE_SESSION_ID=c1", "goose": "AI_AGENT=goose"} {
		t.Run(outer, func(t *testing.T) {
			shop, _ := twoProjects(t)
			shop.Write(shop.Root+"/bin/codex", "#!/bin/sh\nCODEX_THREAD_ID=t$$ sh -c \"$1\"; exit\n")
			agent := startAgent(t, shop, outer, variables)
			harness.Contains(t, agent.run("cd ../blog; codex 'thole history'; :"), refused)
			harness.Contains(t, agent.run("cd ../blog; codex 'mcp task_list'; :"), refused)

			// Sending a subagent into a worktree does not move the agent that sent it.
			harness.Contains(t, agent.run("git worktree add -q ../side; cd ../side; codex 'thole session info --json'; :"), `"name":"side"`)
			agent.isIn("shop", ".")
			agent.isIn("side", "../side")
		})
	}
}

func TestWhatAnAgentStartsInAPaneStaysInThatSession(t *testing.T) {
	shop, _ := twoProjects(t)
	shop.Thole("consent", "grant", "terminal")
	agent := startAgent(t, shop, "claude", "CLAUDECODE=1")
	pane := strings.Fields(agent.run("thole new -- sh -c 'cd ../blog; thole history; " + shop.Root + "/bin/mcp task_list'"))[0]
	shop.Thole("wait", pane, "--for", "exit")
	if said := strings.ReplaceAll(shop.Thole("capture", pane), "\n", ""); strings.Count(said, refused) != 2 {
		t.Errorf("the pane shows:\n%s", said)
	}
}

func TestAnAgentMovesToWhatItMadeAndLeavesTheOldSessionBehind(t *testing.T) {
	t.Parallel()
	for name, command := range map[string]string{
		"session new":      "thole session new fix | tail -n 1",
		"git worktree add": "git worktree add -q ../fix; cd ../fix; pwd",
	} {
		t.Run(name, func(t *testing.T) {
			shop, blog := twoProjects(t)
			window := shop.Window()
			agent := startAgent(t, shop, "claude", "CLAUDECODE=1 CLAUDE_CODE_SESSION_ID=c1")
			approve := func(command string) string {
				fmt.Fprintln(agent.process.Stdin, 0, command)
				title := window.Answer(true).Title
				agent.run(":")
				return title
			}
			approve("thole session rename first")
			var fix string
			for line := range strings.Lines(agent.run(command)) {
				if strings.HasPrefix(line, "/") {
					fix = strings.TrimSpace(line)
				}
			}
			agent.isIn("first", ".")
			harness.Contains(t, approve("cd "+fix+"; thole session rename second"), "asks to control")

			shop.Thole("daemon", "restart")
			agent.isRefusedIn(shop.Dir)
			agent.isRefusedIn(blog.Dir)
			agent.isIn("second", fix)
			// A server that was started in the old folder serves the new session.
			harness.Contains(t, agent.run("mcp session_info"), `\"name\":\"second\"`)

			shop.Thole("session", "close", "second", "--force")
			if name == "git worktree add" {
				shop.Exec("git", "worktree", "remove", fix) // A close may leave a worktree that Thole did not make.
			}
			harness.Contains(t, agent.run("mcp session_close"), "was closed")
			agent.isIn("first", ".")
		})
	}
}

func TestAnAgentDoesNotMoveToWhatOthersMade(t *testing.T) {
	shop, blog := twoProjects(t)
	shop.Git("worktree", "add", "-q", "../older")
	older := newWorktreeSession(shop, "older-session")
	agent := startAgent(t, shop, "claude", "CLAUDECODE=1")
	agent.isIn("shop", ".")
	newer := newWorktreeSession(shop, "newer-session")
	shop.Git("worktree", "add", "-q", "../used")
	shop.In("../used").Thole("session", "info")
	agent.run("cd ../blog; git worktree add -q ../of-blog")
	for _, dir := range []string{"../older", older, newer, "../used", "../of-blog", blog.Dir} {
		agent.isRefusedIn(dir)
	}
	agent.isIn("shop", ".")
}

func TestAConversationThatIsResumedElsewhereStaysInItsProject(t *testing.T) {
	shop, blog := twoProjects(t)
	const variables = "CLAUDECODE=1 CLAUDE_CODE_SESSION_ID=c1"
	fix := shop.In(newWorktreeSession(shop, "fix"))
	startAgent(t, fix, "claude", variables).isIn("fix", ".")
	startAgent(t, shop, "claude", variables).isIn("shop", ".")
	abroad := startAgent(t, blog, "claude", variables)
	abroad.isRefusedIn(".")
	harness.Contains(t, abroad.run("CLAUDE_CODE_SESSION_ID=c2 thole history"), "hush")
}

func TestAnAgentKeepsItsSessionWhenTheFolderIsRenamed(t *testing.T) {
	shop, _ := twoProjects(t)
	agent := startAgent(t, shop, "claude", "CLAUDECODE=1")
	agent.isIn("shop", ".")
	shop.In("..").MustExec("mv", "shop", "store")
	harness.Contains(t, agent.run("thole session info"), "worktree  "+shop.Root+"/store")
}

func TestTheUsersShellIsNotRestrictedByAnAgentThatItStarted(t *testing.T) {
	shop, _ := twoProjects(t)
	shop.Write(shop.Root+"/goose", "#!/bin/sh\nsh -c \"$1\"; exit\n")
	shell := shop.Launch(shop.Command("sh"))
	fmt.Fprintln(shell.Stdin, `AI_AGENT=goose ../goose 'cd ../blog; thole history' 2>&1
cd ../blog; AI_AGENT=goose ../goose 'thole history'; thole history; exit`)
	said := shell.Wait().Stdout
	if strings.Count(said, refused) != 1 || strings.Count(said, "hush") != 2 {
		t.Errorf("the shell printed:\n%s", said)
	}
}

func TestASubmoduleIsPartOfTheAgentsSessionUntilItHasOneOfItsOwn(t *testing.T) {
	shop, blog := twoProjects(t)
	shop.Git("-c", "protocol.file.allow=always", "submodule", "add", "-q", blog.Dir, "vendor/lib")
	agent := startAgent(t, shop, "claude", "CLAUDECODE=1 CLAUDE_CODE_SESSION_ID=c1")
	agent.isIn("shop", "vendor/lib")
	shop.In("vendor/lib").Thole("new", "--", "cat")
	agent.isRefusedIn("vendor/lib")
}
