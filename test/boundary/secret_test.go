package boundary

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"thole/internal/api"
	"thole/test/harness"
)

const (
	password = "hunter2-xyzzy-plugh"
	dotenv   = "DB_PASSWORD=" + password + "\nHOST=localhost\nPORT=3000\nDEBUG=true\n"
)

// shopWithPassword returns a project whose .env holds the password.
func shopWithPassword(t *testing.T, files map[string]string) *harness.Home {
	t.Parallel()
	files[".gitignore"] = ".env*\n"
	shop := harness.New(t).Repo("shop", files)
	shop.Write(".env", dotenv)
	return shop
}

// masked fails unless text has the parts, and no piece of the password.
func masked(t *testing.T, text string, parts ...string) {
	t.Helper()
	harness.Contains(t, text, parts...)
	harness.Lacks(t, text, "hunt", "xyzz", "plugh")
}

func TestARunsOutputIsMaskedForAnAgentOnly(t *testing.T) {
	shop := shopWithPassword(t, map[string]string{
		"Makefile": "include .env\ndb:\n\techo db.c:1: $(DB_PASSWORD) $(HOST):$(PORT) $(DEBUG); false\n", "db.c": "// " + password + "\n",
	})
	harness.Contains(t, shop.Run("task", "run", "db", "--", "X="+password).Stdout, password)
	harness.Contains(t, shop.Thole("history", "show", "1"), password)

	agent := shop.Agent()
	masked(t, agent.Call("run_output", harness.Args{"id": 1}), "*** localhost:3000 true", `"message":"***`, "X=***")
	masked(t, shop.AsAgent().Thole("history", "show", "1"), "*** localhost:3000 true")
	masked(t, shop.AsAgent().Thole("history", "--json"), "X=***")
	masked(t, agent.Call("run_output", harness.Args{"id": 1, "grep": "1: hu"}), `"output":""`)

	masked(t, shop.Thole("history", "diagnose", "1"), "Error: db.c:1: ***", "X=***")

	window := shop.Window()
	window.Open("db.c", "// "+password+"\n", true)
	harness.Await(t, "the source text", func() error {
		if answer := agent.Go("editor_read", harness.Args{"path": "db.c"}).Wait(); !strings.Contains(fmt.Sprint(answer), password) {
			return fmt.Errorf("%v", answer)
		}
		return nil
	})
}

func TestAValueStaysMaskedAfterItHasLeftItsFile(t *testing.T) {
	shop := shopWithPassword(t, map[string]string{"thole.toml": "[tasks.show]\ncommand = 'cat .env'\n"})
	shop.Thole("task", "run", "show")
	fingerprints := filepath.Join(harness.MustCall(shop, api.DaemonStatus, api.None{}).Data, "fingerprints", "*.json")
	var saved []string
	harness.Until(t, "the fingerprints", func() bool {
		saved, _ = filepath.Glob(fingerprints)
		return len(saved) == 1
	})
	masked(t, shop.Read(saved[0]))
	shop.Write(".env", "DB_PASSWORD=the-next-one\n")
	shop.Thole("task", "run", "show")
	masked(t, shop.AsAgent().Thole("history", "show", "1"), "DB_PASSWORD=***")
	harness.Must(t, os.Remove(shop.Path(".env")))
	shop.Thole("daemon", "restart")
	masked(t, shop.AsAgent().Thole("history", "show", "1"), "DB_PASSWORD=***")
	harness.Contains(t, shop.AsAgent().Thole("history", "show", "2"), "DB_PASSWORD=***")

	shop.Configure(`secret_files = ["!.env"]`)
	harness.Contains(t, shop.AsAgent().Thole("history", "show", "1"), password)
}

func TestAWorktreeMasksSubfoldersTheMainCheckoutAndIncludedFiles(t *testing.T) {
	shop := shopWithPassword(t, map[string]string{
		"Makefile":     "UP = ..\ninclude $(UP)/make.env\nall:\n\t@echo $(A_TOKEN) >&2; cat ../shop/.env api/deep/.env.local ../task.env\n",
		"Taskfile.yml": "version: '3'\ndotenv: ['{{.ROOT_DIR}}/../task.env']\n",
	})
	shop.Thole("trust", "set", shop.Dir, "trusted")
	shop.Git("worktree", "add", "-q", "../fix")
	fix := shop.In("../fix")
	fix.Write("../make.env", "A_TOKEN=from-make\n")
	fix.Write("../task.env", "B_TOKEN=from-task\n")
	fix.Write("api/deep/.env.local", "C_TOKEN=from-below\n")
	got := fix.AsAgent().Run("task", "run", "all")
	masked(t, got.Stdout, "DB_PASSWORD=***", "B_TOKEN=***", "C_TOKEN=***")
	if got.Stderr != "***\n" {
		t.Errorf("standard error is %q", got.Stderr)
	}
}

func TestAValueThatIsPrintedInTwoPiecesIsMaskedInAFollowedRunThroughARestart(t *testing.T) {
	shop := shopWithPassword(t, map[string]string{
		"thole.toml": "[tasks.slow]\ncommand = 'sh slow.sh'\n",
		"slow.sh":    `printf 'first hunter2-xy'; until [ -e go ]; do sleep 0.02; done; printf '\033[1mzzy-plugh last h'`,
	})
	shop.Thole("trust", "set", shop.Dir, "trusted")
	run := shop.AsAgent().Start("task", "run", "slow")
	run.AwaitOutput("first ")
	masked(t, shop.Agent().Call("run_output", harness.Args{"id": 1}), "first ***")
	waiting := shop.Agent()
	call := waiting.Go("run_output", harness.Args{"id": 1, "wait_seconds": 100})
	harness.Until(t, "progress", func() bool { return len(waiting.Heard("notifications/progress")) > 0 })
	masked(t, fmt.Sprint(waiting.Heard("notifications/progress")), "first ***")
	call.Cancel()
	shop.Thole("daemon", "restart")
	shop.Write("go", "")
	if got := run.Wait().Stdout; got != "first ***\x1b[1m last h" {
		t.Errorf("the agent got %q", got)
	}
}

func TestAServersLogIsMasked(t *testing.T) {
	shop := shopWithPassword(t, map[string]string{"thole.toml": "[servers.web]\ncommand = 'cat .env; exit 3'\n"})
	shop.Thole("trust", "set", shop.Dir, "trusted")
	shop.Thole("consent", "grant", "control")
	agent := shop.Agent()
	masked(t, agent.Fails("server_restart", harness.Args{"name": "web"}), "DB_PASSWORD=***")
	masked(t, agent.Call("server_logs", harness.Args{"name": "web"}), "DB_PASSWORD=***", "PORT=3000")
	masked(t, agent.Call("server_logs", harness.Args{"name": "web", "grep": "=hu"}), `"text":""`)
	whole := harness.MustCall(shop, api.ServerLogs, api.ServerLogParams{Name: "web", Since: new(int64)})
	inside := strings.Index(whole.Text, password) + 2
	masked(t, agent.Call("server_logs", harness.Args{"name": "web", "since": inside}), `"text":"***\n`, fmt.Sprintf(`"cursor":%d`, whole.Cursor))

	follow := shop.AsAgent().Start("server", "logs", "web", "--follow")
	follow.AwaitOutput("DEBUG=true")
	shop.Write(".env", "NEW_TOKEN=xyzzy-again\nDONE=yes\n")
	shop.Run("server", "start", "web")
	follow.AwaitOutput("DONE=yes")
	masked(t, follow.Stdout(), "DB_PASSWORD=***", "NEW_TOKEN=***")
}

func TestAPaneIsMasked(t *testing.T) {
	shop := shopWithPassword(t, map[string]string{"show.sh": `. ./.env; printf '\033]0;%070d %s\007' 0 $DB_PASSWORD
		printf '%030d %s\nready\n' 0 $DB_PASSWORD; read line; echo again $DB_PASSWORD over; read line`})
	shop.Thole("consent", "grant", "terminal")
	inShell := shop.AsAgent()
	events := inShell.Start("events")
	events.AwaitOutput("stream.ready")
	pane := harness.MustCall(shop, api.PaneNew, api.NewPaneParams{Command: []string{"sh", "show.sh"}, Size: api.Size{Cols: 40, Rows: 10}})
	id := fmt.Sprint(pane.ID)
	shop.Thole("wait", id, "--text", "ready")
	harness.Contains(t, shop.Thole("capture", id), password)

	masked(t, inShell.Thole("capture", id), "0 ***\nready")
	masked(t, inShell.Thole("capture", id, "--screen"), "0 ***\n")
	masked(t, inShell.Thole("list", "--json"), "0 ***")
	masked(t, fmt.Sprint(shop.Agent().Info().Tabs), "0 ***")
	events.AwaitOutput("0 ***")
	masked(t, events.Stdout())
	inShell.Thole("wait", id, "--text", `0 \*\*\*`)
	inShell.Fails(3, "wait", id, "--text", "0 hu", "--timeout", "200ms")

	terminal := harness.OnTerminal(t, inShell.Command("thole", "attach", id), 40, 10)
	var shown []byte
	readUntil := func(part string) {
		for buffer := make([]byte, 4096); !strings.Contains(string(shown), part); {
			n, err := terminal.Read(buffer)
			harness.Must(t, err)
			shown = append(shown, buffer[:n]...)
		}
	}
	readUntil("ready")
	shop.Thole("send", id, "go")
	readUntil("over")
	masked(t, string(shown), "again *** over")
}

func TestAnArgumentThatNamesASecretFileMakesARunRisky(t *testing.T) {
	shop := shopWithPassword(t, map[string]string{
		"thole.toml": "[tasks.search]\ncommand = 'echo'\n[tasks.below]\ncommand = 'echo'\ncwd = 'api'\n",
		"Makefile":   "show: ; @true\n", "api/dev.key": "key-text\n", "api/notes.txt": "",
	})
	shop.Thole("trust", "set", shop.Dir, "trusted")
	harness.Must(t, os.Symlink(".env", shop.Path("link")))
	agent := shop.Agent()
	for _, run := range [][2]string{
		{"search", ".env"}, {"search", "--file=.env"}, {"search", "-f.env"}, {"search", "link"}, {"search", "HEAD:api/dev.key"},
		{"search", shop.Path(".env")}, {"below", "dev.key"}, {"below", "../link"}, {"show", ".e*"}, {"show", "api/*"},
	} {
		harness.Contains(t, agent.Fails("task_run", harness.Args{"name": run[0], "args": run[1:]}), "names a secret file")
	}
	for _, run := range [][2]string{{"search", "process.env"}, {"search", "credentials"}, {"search", "api/*"}, {"show", "api/*.txt"}} {
		agent.Call("task_run", harness.Args{"name": run[0], "args": run[1:]})
	}
}

func TestASecretNameInTheMiddleOfAChainOfLinksCounts(t *testing.T) {
	shop := shopWithPassword(t, map[string]string{"settings.txt": "text of the file\n"})
	harness.Must(t, os.Symlink("settings.txt", shop.Path(".env.local")))
	harness.Must(t, os.Symlink(".env.local", shop.Path("first.txt")))
	shop.Window().Open("first.txt", "text of the file\n", true)
	harness.Contains(t, fmt.Sprint(shop.Agent().Go("editor_read", harness.Args{"path": "first.txt"}).Wait()), "secret file")
}

func TestAValueThatHasLeftItsFileStaysMaskedAfterTheProjectIsRenamed(t *testing.T) {
	shop := shopWithPassword(t, map[string]string{"thole.toml": "[tasks.show]\ncommand = 'cat .env'\n"})
	shop.Thole("task", "run", "show")
	masked(t, shop.AsAgent().Thole("history", "show", "1"), "DB_PASSWORD=***")
	harness.Must(t, os.Remove(shop.Path(".env")))
	for _, name := range []string{"store", "market", "shop"} {
		renamed := shop.In("../" + name)
		harness.Must(t, os.Rename(shop.Dir, renamed.Dir))
		shop = renamed
		if name == "market" {
			shop.Thole("daemon", "restart")
		}
		masked(t, shop.AsAgent().Thole("history", "show", "1"), "DB_PASSWORD=***")
	}
}

func TestASecretFileThatATaskMakesInALargeTreeIsMaskedAtOnce(t *testing.T) {
	shop := shopWithPassword(t, map[string]string{"thole.toml": "[tasks.setup]\ncommand = 'sh setup.sh'\n"})
	shop.Write("setup.sh", "echo TOKEN=fresh-$1 >parts/$1/.env; cat parts/$1/.env")
	for i := range 3000 {
		harness.Must(t, os.MkdirAll(shop.Path(fmt.Sprint("parts/", i)), 0o700))
	}
	shop.Thole("trust", "set", shop.Dir, "trusted")
	agent := shop.Agent()
	for _, part := range []string{"1", "2"} {
		harness.Contains(t, agent.Call("task_run", harness.Args{"name": "setup", "args": []string{part}}), "TOKEN=***")
	}
	harness.Contains(t, shop.AsAgent().Thole("task", "run", "setup", "3"), "TOKEN=***")
}

func TestAMessageFromTheEditorIsMaskedUnlessItIsTheUsersReview(t *testing.T) {
	shop := shopWithPassword(t, map[string]string{})
	shop.Window()
	tell := func(kind api.TellKind) string {
		remarks := []api.Remark{{Path: shop.Path("db.c"), StartLine: 1, Text: "cannot log in with " + password}}
		return harness.MustCall(shop, api.AgentTell, api.TellParams{Kind: kind, Remarks: remarks}).Text
	}
	masked(t, tell(api.TellDiagnostics), "with ***")
	masked(t, tell(api.TellText), "with ***")
	harness.Contains(t, tell(api.TellReview), password)
}
