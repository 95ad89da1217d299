package daemon

import (
	"fmt"
	"net"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"thole/internal/api"
	"thole/internal/proc"
	"thole/internal/text"
	"thole/test/harness"
)

const showSettings = `echo "umask $(umask), files $(ulimit -Sn), time $(ulimit -St), nice $(ps -o nice= -p $$ | tr -d ' ')."`

// under runs a shell script that has to succeed.
func under(h *harness.Home, script string) string {
	h.T.Helper()
	return h.MustExec("sh", "-ec", script)
}

// outputOf returns what a pane printed before it ended.
func outputOf(h *harness.Home, pane string) string {
	h.T.Helper()
	h.Thole("wait", pane, "--for", "exit")
	return h.Thole("capture", pane)
}

// fromEditor runs a script in a pane that a window starts, and returns its output.
func fromEditor(h *harness.Home, w *harness.Window, script string) string {
	h.T.Helper()
	started := w.Request("thole/pane/new", harness.Args{"session": h.Dir, "command": []string{"sh", "-c", script}})
	return outputOf(h, fmt.Sprint(harness.Decode[api.Pane](h.T, started).ID))
}

func newShop(t *testing.T) *harness.Home {
	t.Parallel()
	return harness.New(t).Repo("shop", map[string]string{"thole.toml": "[tasks.show]\ncommand = 'sh show.sh'\n", "show.sh": showSettings})
}

// sshAgent listens on a socket, as an ssh agent would.
func sshAgent(h *harness.Home, name string) (*net.UnixListener, string) {
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: h.Root + "/" + name})
	harness.Must(h.T, err)
	h.T.Cleanup(func() { listener.Close() })
	return listener, "SSH_AUTH_SOCK=" + h.Root + "/" + name
}

func TestWhatTheCommandLineStartsHasItsCallersSettings(t *testing.T) {
	shop := newShop(t)
	under(shop, "umask 077; ulimit -Sn 200; ulimit -St 900; thole trust set . trusted; thole new -- sleep 600")
	for _, settings := range []string{"", "umask 027; ulimit -Sn 300; ulimit -St 800; nice -n 3 "} {
		want := under(shop, settings+"sh show.sh")
		harness.Contains(t, under(shop, settings+"thole task run show"), want)
		harness.Contains(t, outputOf(shop, under(shop, settings+"thole new -- sh show.sh")), want)
	}
	harness.Contains(t, shop.Exec("sh", "-c", "umask 027; thole new -- ./missing").Stderr, "starting ./missing", "no such file")
}

func TestTheUsersVariablesFollowEachLogin(t *testing.T) {
	shop := newShop(t)
	_, desktop := sshAgent(shop, "desktop")
	forwarded, overSSH := sshAgent(shop, "forwarded")
	killed, abandoned := sshAgent(shop, "killed")
	killed.SetUnlinkOnClose(false)
	killed.Close()
	shop.Agent().Info() // Like Codex, it starts the daemon without an ssh agent.
	window := shop.Window()
	expect := func(socket string) {
		t.Helper()
		harness.Contains(t, fromEditor(shop, window, `echo "SSH_AUTH_SOCK=$SSH_AUTH_SOCK [$OTHER]"`), socket+" []")
	}
	shop.With(desktop, "OTHER=leaked").Thole("list")
	expect(desktop)

	shop.Thole("list")
	shop.With(abandoned).Thole("list")
	shop.With(overSSH).AsAgent().Thole("list")
	shop.With(overSSH).Agent().Info()
	shop.With(overSSH, "CODEX_CI=1").Window()
	shop.With(overSSH).MustExec(shop.Write(shop.Root+"/bin/gemini", "#!/bin/sh\nthole list; true\n"))
	expect(desktop)

	shop.With(overSSH).Thole("list")
	expect(overSSH)
	forwarded.Close()
	expect(desktop)
}

func TestADeletedTemporaryFolderBreaksNothing(t *testing.T) {
	shop := newShop(t)
	scratch := shop.Root + "/scratch"
	harness.Must(t, os.Mkdir(scratch, 0o700))
	shop = shop.With("TMPDIR=" + scratch)
	window := shop.Window()
	const script = `file=$(mktemp) && rm "$file" && echo "made in [$TMPDIR]"`
	harness.Contains(t, fromEditor(shop, window, script), "made in ["+scratch+"]")
	harness.Must(t, os.RemoveAll(scratch))
	harness.Contains(t, fromEditor(shop, window, script), "made in []")
}

func TestAProfileThatFailedIsReadAgain(t *testing.T) {
	shop := newShop(t)
	profile := shop.Read(shop.Root + "/home/.profile")
	shop.Write(shop.Root+"/home/.profile", "exit 1\n")
	window := shop.Window()
	harness.Contains(t, fromEditor(shop, window, `echo "[$MENDED]"`), "[]")
	shop.Write(shop.Root+"/home/.profile", profile+"export MENDED=yes\n")
	shop.Thole("list")
	harness.Await(t, "the profile to be read", func() error {
		if out := fromEditor(shop, window, `echo "[$MENDED]"`); out != "[yes]" {
			return fmt.Errorf("the pane printed %q", out)
		}
		return nil
	})
}

func TestAProfileSeesTheNewLoginsAgent(t *testing.T) {
	shop := newShop(t)
	_, fallback := sshAgent(shop, "fallback")
	_, desktop := sshAgent(shop, "desktop")
	shop.Write(shop.Root+"/home/.profile", shop.Read(shop.Root+"/home/.profile")+`[ -n "$SSH_AUTH_SOCK" ] || export `+fallback+"\n")
	window := shop.Window()
	const script = `echo "SSH_AUTH_SOCK=$SSH_AUTH_SOCK"`
	harness.Contains(t, fromEditor(shop, window, script), fallback)
	shop.With(desktop).Thole("list")
	harness.Contains(t, fromEditor(shop, window, script), desktop)
}

func TestAPaneHasAUTF8LocaleUnlessTheUserChoseOne(t *testing.T) {
	shop := newShop(t)
	shop.Env = slices.DeleteFunc(shop.Env, func(entry string) bool { return strings.HasPrefix(entry, "LANG=") })
	window := shop.Window()
	harness.Contains(t, fromEditor(shop, window, "locale charmap"), "UTF-8")
	shop.With("LANG=C").Thole("list")
	harness.Contains(t, fromEditor(shop, window, `echo "[$LANG]"`), "[C]")
}

// typeAtPrompt types a line into a shell that is started as VS Code starts it, and returns the line's output.
func typeAtPrompt(h *harness.Home, line string) string {
	h.T.Helper()
	out := h.Write(h.Root+"/out", "")
	shell := h.Command("bash", "--init-file", h.Write(h.Root+"/integration.sh", ""))
	terminal := harness.OnTerminal(h.T, shell, 80, 24)
	h.T.Cleanup(func() {
		_ = shell.Process.Kill()
		terminal.Close()
		_ = shell.Wait() // It was killed.
	})
	_, err := fmt.Fprintf(terminal, "%s >%s 2>&1; echo \"status $?\" >>%[2]s\n", line, text.ShellWord(out))
	harness.Must(h.T, err)
	harness.Until(h.T, "the command to end", func() bool { return strings.Contains(h.Read(out), "status ") })
	return h.Read(out)
}

func TestClaudeCodesMarkerInTheUsersOwnTerminal(t *testing.T) {
	shop := newShop(t)
	const trust = "thole trust set . trusted"
	marked := shop.AsAgent()
	harness.Contains(t, typeAtPrompt(marked, trust), "status 0")
	harness.Contains(t, typeAtPrompt(marked, "sh -c '"+trust+" && true'"), "status 0")
	pane, _, _ := strings.Cut(typeAtPrompt(marked, `thole new -- sh -c 'echo "[$CLAUDECODE]"'`), "\n")
	harness.Contains(t, outputOf(shop, pane), "[]")

	claude := shop.Write(shop.Root+"/bin/claude", "#!/bin/sh\n"+trust+" && true\n")
	for _, refused := range []string{
		marked.Fails(1, strings.Fields(trust)[1:]...),
		typeAtPrompt(marked, claude),
		typeAtPrompt(marked.With("CLAUDE_CODE_CHILD_SESSION=1"), trust),
		typeAtPrompt(marked.With("CODEX_CI=1"), trust),
		typeAtPrompt(shop, "sh -c 'CLAUDECODE=1 "+trust+" && true'"),
	} {
		harness.Contains(t, refused, "only the user")
	}
}

func TestAPaneIsNoChildSessionOfClaudeCode(t *testing.T) {
	shop := newShop(t)
	shop.Thole("consent", "grant", "terminal")
	pane := shop.AsAgent().With("CLAUDE_CODE_CHILD_SESSION=1").Thole("new", "--", "sh", "-c", `echo "[$CLAUDE_CODE_CHILD_SESSION]"`)
	harness.Contains(t, outputOf(shop, pane), "[]")
}

func TestClaudeCodesSandboxGetsAdviceAndStartsNoDaemon(t *testing.T) {
	shop := newShop(t)
	sandboxed := shop.AsAgent().With("SANDBOX_RUNTIME=1")
	harness.Contains(t, sandboxed.Fails(3, "task", "list"), "Claude Code's sandbox", "call the MCP tool task_list")
	shop.Fails(3, "daemon", "status")
	shop.Thole("session", "list")
	harness.Contains(t, sandboxed.Thole("task", "list"), "show") // Its settings may allow the socket.
}

func TestAllElseHasTheUsersPresentSettings(t *testing.T) {
	shop := newShop(t)
	under(shop.AsAgent(), "umask 077; ulimit -Sn 200; ulimit -St 900; thole session list")
	shop.Thole("trust", "set", ".", "trusted")
	want := under(shop, "umask 027; sh show.sh")
	under(shop, "umask 027; ulimit -Sn 100; ulimit -St 700; nice thole list") // The limits are for this command alone.
	under(shop.AsAgent(), "umask 0; thole session list")
	harness.Contains(t, shop.Agent().Call("task_run", harness.Args{"name": "show"}), want)

	window := shop.Window()
	harness.Contains(t, fromEditor(shop, window, showSettings), under(shop, "sh show.sh"))
}

func TestANewWorktreeHasTheUsersUmask(t *testing.T) {
	shop := newShop(t)
	under(shop, "umask 077; thole session list")
	made := harness.Decode[api.NewSession](t, under(shop, "umask 022; thole session new fix --json"))
	info, err := os.Stat(made.Dir + "/show.sh")
	harness.Must(t, err)
	if info.Mode() != 0o644 {
		t.Errorf("the file has mode %v", info.Mode())
	}
}

func TestARestartShedsWhatTheDoctorReports(t *testing.T) {
	shop := newShop(t)
	shop = shop.With("PATH=" + harness.Bin(t) + ":/usr/bin:/bin") // The doctor need not ask any agents.
	old := under(shop, "ulimit -t 900; nice -n 5 thole new -- sleep 600")
	harness.Contains(t, shop.Run("doctor").Stdout, "note   limits", "nice value", "ulimit -t", "thole daemon restart")
	shop.Thole("daemon", "restart")
	harness.Contains(t, shop.Run("doctor").Stdout, "ok     limits")
	harness.Contains(t, outputOf(shop, shop.Thole("new", "--", "sh", "show.sh")), under(shop, "sh show.sh"))
	harness.Contains(t, shop.Thole("list"), old+"\t")
}

func TestTheDoctorReportsAKeeperThatIsWorseOffThanItsDaemon(t *testing.T) {
	shop := newShop(t)
	shop = shop.With("PATH=" + harness.Bin(t) + ":/usr/bin:/bin")
	under(shop, "ulimit -t 900; thole new -- sleep 600")
	// A client starts the next daemon before the keeper can.
	old := status(shop)
	harness.Must(t, proc.Signal(old.Keeper, syscall.SIGSTOP))
	harness.Must(t, proc.Signal(old.PID, syscall.SIGKILL))
	harness.Until(t, "the daemon to end", func() bool { return !proc.Alive(old.PID) })
	harness.Contains(t, shop.Run("doctor").Stdout, "note   limits", "the keeper was started with a lower hard limit on CPU time")
	shop.Thole("daemon", "restart")
	harness.Contains(t, shop.Run("doctor").Stdout, "ok     limits")
}

func TestTheDoctorReportsAProfileThatFails(t *testing.T) {
	shop := newShop(t)
	shop = shop.With("PATH=" + harness.Bin(t) + ":/usr/bin:/bin")
	harness.Contains(t, shop.Run("doctor").Stdout, "ok     login shell")
	shop.Write(shop.Root+"/home/.profile", "exit 1\n")
	harness.Contains(t, shop.Run("doctor").Stdout, "note   login shell", "failed as an interactive login shell", "correct its profile")
}
