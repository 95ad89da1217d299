package nvim_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"thole/internal/api"
	"thole/internal/proc"
	"thole/test/harness"
	"thole/test/nvim"
)

const site = "../home/.local/share/nvim/site/"

func TestReportsComeBackAfterTheDaemonStops(t *testing.T) {
	d := openScene(t, project(t), "login.lua")
	d.askToRename("lost")
	d.home.Thole("daemon", "stop")
	d.AwaitGone(asksControl)
	d.Keys("4Go-- typed meanwhile", "Escape")
	d.Await("typed meanwhile")
	d.home.Fails(int(api.CodeUnavailable), "daemon", "status")

	d.agent = d.home.Agent()
	harness.Contains(t, d.awaitSymbol(api.Symbol{Name: "M.login", Kind: "function", StartLine: 3, EndLine: 7}).Excerpt, "typed meanwhile")
	call := d.askToRename("back")
	d.Command("Thole deny")
	d.Choose("[shop]") // It asks, because the first request went with the daemon a moment ago.
	harness.Contains(t, call.Fails(), "denied")
}

func TestReportsComeBackAfterTheBridgeDies(t *testing.T) {
	d := openScene(t, project(t), "login.lua")
	d.Keys("4Go-- not saved", "Escape")
	d.awaitLine("login.lua", 5)
	bridge := d.Lua("vim.api.nvim_get_proc_children(vim.fn.getpid())[1]")
	pid, err := strconv.Atoi(bridge)
	harness.Must(t, err)
	harness.Must(t, proc.Signal(pid, syscall.SIGKILL))
	d.AwaitLua("(vim.api.nvim_get_proc_children(vim.fn.getpid())[1] or " + bridge + ") ~= " + bridge)
	d.Type("j")
	harness.Contains(t, d.awaitLine("login.lua", 6).Excerpt, "not saved")
	call := d.askToRename("back")
	d.Command("Thole approve")
	call.Succeeds()
}

func TestNoLanguageServerSeemsToAttach(t *testing.T) {
	home := project(t)
	home.Write("../home/.config/nvim/init.lua", "vim.cmd('autocmd LspAttach * let g:attached = 1')\n")
	d := openScene(t, home, "login.lua")
	d.awaitLine("login.lua", 1)
	equal(t, "the clients and g:attached", d.Lua("{#vim.lsp.get_clients(), vim.g.attached or 0}"), "[0,0]")
}

func TestPanesOutliveTheirBuffersAndCloseWhenTheyEnd(t *testing.T) {
	d := openScene(t, project(t), "notes.txt")
	pane := d.goToNewPane().FocusedTab
	d.Type("hello\r")
	d.Await("agent got <hello>")
	d.Command("bdelete!")
	d.AwaitGone("agent got <hello>")
	d.awaitFocus(api.FocusCode)

	d.Palette("Open pane")
	d.Choose("agent  (shop · pane 1)")
	d.Await("agent got <hello>")
	equal(t, "the focused tab", d.awaitFocus(api.FocusTerminal).FocusedTab, pane)
	d.Keys("C-d")
	d.AwaitLua("vim.fn.winnr('$') == 1")

	d.Palette("Start shell in session")
	d.awaitFocus(api.FocusTerminal)
	d.Type("echo in $(basename $PWD)\r")
	d.Await("in shop")
}

func TestAPaneThatFailsStaysToBeRead(t *testing.T) {
	d := openScene(t, project(t), "notes.txt")
	d.home.Write("broken", "#!/bin/sh\necho no API key\nexit 3\n")
	d.Command("Thole new ./broken")
	d.Await("Process exited")
	d.AwaitLua("vim.fn.execute('messages'):find('pane 1 ended with status 3') ~= nil")
	harness.Contains(t, d.Screen(), "no API key")
}

func TestAPaneInTheUsersOwnTerminalBufferCounts(t *testing.T) {
	d := openScene(t, project(t))
	id := d.home.Thole("new", "--", "./agent")
	d.Command("terminal thole attach " + id)
	d.agent.AwaitScreen("the pane", func(s api.Screen) bool { return fmt.Sprint(s.FocusedTab) == id })
}

func TestMistakesAreExplained(t *testing.T) {
	d := openScene(t, project(t))
	for command, complaint := range map[string]string{
		"Thole aprove":              `no command "aprove"`,
		"Thole approve":             "No request is waiting.",
		"Thole open":                "There are no panes.",
		"Thole open 99":             "no pane 99",
		"Thole new no-such-program": "\"no-such-program\"",
	} {
		d.Command(command)
		d.Await(complaint)
	}
	equal(t, "the completions", d.Lua("vim.fn.getcompletion('vertical Thole de', 'cmdline')"), `["deny","details"]`)
	equal(t, "the second words", d.Lua("vim.fn.getcompletion('Thole session r', 'cmdline')"), `["rename","restore","resume"]`)
	d.home.Thole("session", "new", "two words", "--branch", "two")
	d.AwaitLua(`vim.deep_equal(vim.fn.getcompletion('Thole session close t', 'cmdline'), { [[two\ words]] })`)
}

func TestHelpAndHealth(t *testing.T) {
	d := openScene(t, project(t), "login.lua")
	d.Command("help :Thole-approve")
	d.Await("Approve permission. It holds")
	d.Command("let g:thole = {'split': 'sideways'} | checkhealth thole")
	harness.Contains(t, d.Await("connected to the daemon"), `"split" must be left`, "comes from tree-sitter")

	tags := d.home.Read(site + "thole/doc/tags")
	d.home.MustExec("nvim", "--clean", "--headless", "-c", "helptags "+site+"thole/doc", "-c", "quit")
	for _, name := range harness.Decode[[]string](t, d.Lua("vim.tbl_map(function(c) return c.name end, require('thole.catalog'))")) {
		harness.Contains(t, tags, ":Thole-"+strings.ReplaceAll(name, " ", "-")+"\t")
	}
	equal(t, "doc/tags", tags, d.home.Read(site+"thole/doc/tags"))
}

func TestAMissingProgramIsReportedAndNeovimWorks(t *testing.T) {
	home := project(t)
	home.Thole("install", "nvim")
	e := nvim.Start(t, nvim.Options{Dir: home.Dir, Env: home.Env, Args: []string{"--cmd", "let g:thole = {'program': '/gone/thole'}"}})
	e.AwaitLua("require('thole.client').problem() ~= 'not started'")
	e.Command("Thole new")
	e.Await("cannot find /gone/thole")
}

func TestTheInstalledPluginNeedsNeitherPathNorPackpath(t *testing.T) {
	home := project(t)
	bin := home.Path(`../it's "my" \bin`)
	harness.Must(t, os.Mkdir(bin, 0o755))
	home.MustExec("cp", harness.Bin(t)+"/thole", harness.Bin(t)+"/tholed", bin)
	home = home.With("XDG_DATA_HOME="+home.Path("../data, too"), "NVIM_APPNAME=other")
	home.MustExec(filepath.Join(bin, "thole"), "install", "nvim")
	e := nvim.Start(t, nvim.Options{Dir: home.Dir, Env: home.Env, Args: []string{"--cmd", "let $PATH = '/nowhere' | set packpath=$VIMRUNTIME", "notes.txt"}})
	home.Agent().AwaitFile("the file", func(f api.File) bool { return f.Path == "notes.txt" })
	harness.Contains(t, e.Lua("require('thole.config').program()"), "it's")
}

func TestInstallReplacesOnlyItsOwnFilesAndUninstallRemovesThem(t *testing.T) {
	home := project(t)
	home.Thole("install", "nvim")
	stale := home.Write(site+"thole/lua/thole/stale.lua", "")
	home.Thole("install", "nvim")
	if _, err := os.Stat(stale); err == nil {
		t.Error("a file of the old version was kept")
	}
	harness.Contains(t, home.Thole("uninstall", "nvim"), "Removed")
	equal(t, "what is left", home.MustExec("find", site, "-type", "f"), "")
	harness.Contains(t, home.Thole("uninstall", "nvim"), "not installed")

	own := home.Write(site+"plugin/thole.lua", "-- mine\n")
	harness.Contains(t, home.Fails(1, "install", "nvim"), own, "move it away")
	home.Fails(1, "uninstall", "nvim")
	equal(t, "the user's file", home.Read(own), "-- mine\n")
}
