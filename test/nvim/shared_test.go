package nvim_test

import (
	"os"
	"strings"
	"testing"

	"thole/internal/api"
	"thole/test/harness"
)

// splits counts the windows that do not float.
const splits = "#vim.tbl_filter(function(w) return vim.fn.win_gettype(w) == '' end, vim.api.nvim_list_wins())"

func TestASharedFileOpensBesideTheOnlyWindowATerminal(t *testing.T) {
	home := project(t)
	home.Write("long #1.txt", strings.Repeat("filler\n", 200)+"the bug\n"+strings.Repeat("filler\n", 200))
	d := openScene(t, home)
	d.goToNewPane()
	equal(t, "the number of windows", d.Lua(splits), "1")

	d.agent.Call("session_share", harness.Args{"path": "long #1.txt", "line": 201, "note": "look here"})
	harness.Contains(t, d.Await("the bug"), "look here")
	d.agent.Call("session_share", harness.Args{"path": "login.lua"})
	d.Await("function M.login")
	d.Type("still here\r")
	d.Await("agent got <still here>")
	equal(t, "the number of windows", d.Lua(splits), "2")

	screen := d.agent.AwaitScreen("the open files", func(s api.Screen) bool { return len(s.OpenFiles) == 2 })
	if screen.File != nil {
		t.Errorf("the user has not gone to %s", screen.File.Path)
	}
	d.Command("wincmd w")
	d.awaitLine("login.lua", 1)
}

func TestSharingTheUsersOwnFileLeavesTheirCursor(t *testing.T) {
	d := openScene(t, project(t), "login.lua")
	d.Type("9GA -- half")
	d.Await("-- half")
	d.home.Thole("share", "login.lua", "--line", "3", "--note", "this one")
	d.Await("this one")
	d.Type(" typed")
	d.Await("return nil -- half typed")
}

func TestOtherKindsGoToTheSystemsViewer(t *testing.T) {
	home := project(t)
	for _, opener := range []string{"xdg-open", "open"} {
		home.Write("../viewer/"+opener, "#!/bin/sh\necho \"$1\" >>"+home.Write("../opened", "")+"\n")
	}
	home.Write("shot.png", "\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR")
	home.Write("program.bin", "\x7fELF\x00\x00\x01\x02")
	d := openScene(t, home, "--cmd", "let $PATH = '"+home.Path("../viewer")+"'")
	d.agent.Call("session_share", harness.Args{"path": "program.bin"})
	d.Await("program.bin")
	d.agent.Call("session_share", harness.Args{"path": "shot.png"})
	harness.Until(t, "the viewer", func() bool { return strings.Contains(home.Read("../opened"), "shot.png") })
	harness.Lacks(t, home.Read("../opened"), "program.bin")
}

func TestAReportReopensWholeAndRunsInTheSessionsBrowser(t *testing.T) {
	home := project(t)
	home.OfflineBrowser()
	home.Write("out/report.html", `<body><script src=draw.js></script>`)
	home.Write("out/draw.js", `document.body.append("Passed: " + 6 * 7)`)
	d := openScene(t, home)
	d.Command("lua require('thole').setup({ viewer = function(path) vim.g.viewed = path end })")
	d.agent.Call("session_share", harness.Args{"path": "out/report.html"})
	harness.Must(t, os.RemoveAll(home.Path("out")))

	d.Type(":Thole shared\r")
	d.Choose("report.html")
	d.AwaitLua("(vim.g.viewed or ''):find('/shares/') ~= nil")
	harness.Contains(t, d.Lua("vim.fn.readfile(vim.fs.dirname(vim.g.viewed) .. '/draw.js')"), "Passed")

	d.Type(":Thole shared-page\r")
	d.Choose("report.html")
	d.Await("Passed: 42")
}
