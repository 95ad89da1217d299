package nvim_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"thole/internal/api"
	"thole/test/harness"
)

var login = api.Symbol{Name: "M.login", Kind: "function", StartLine: 3, EndLine: 6}

func TestAgentSeesTheCursorAndTheUserAnswersFromThePalette(t *testing.T) {
	d := openScene(t, project(t), "login.lua")
	d.Type("5G^w")
	equal(t, "the editor", d.awaitFocus(api.FocusCode).Editor, "Neovim")
	d.goToNewPane()
	d.awaitSymbol(login)

	info := d.agent.Info()
	file, tab := info.Screen.File, info.Tabs[slices.IndexFunc(info.Tabs, func(tab api.Tab) bool { return tab.ID != 0 })]
	equal(t, "the place", fmt.Sprintf("%s %s %d:%d", file.Path, file.Language, file.Line, file.Column), "login.lua lua 5:10")
	equal(t, "the excerpt", file.Excerpt, strings.Join(strings.Split(loginSource, "\n")[2:6], "\n"))
	equal(t, "the open files", strings.Join(info.Screen.OpenFiles, " "), "login.lua")
	equal(t, "the focused tab", info.Screen.FocusedTab, tab.ID)
	equal(t, "the pane's being visible", tab.Visible, true)

	denied := d.askToRename("first-try")
	d.Palette("Deny permission")
	harness.Contains(t, denied.Fails(), "denied")
	d.AwaitGone(":Thole approve")

	approved := d.agent.Go("session_rename", harness.Args{"name": "fix-login"})
	d.Await("fix-login")
	d.Palette("Approve permission")
	approved.Succeeds()
	d.AwaitGone(":Thole approve")
	equal(t, "the name", d.agent.Info().Name, "fix-login")
}

func TestSelectionStandsWhileTheKeyboardIsInATerminal(t *testing.T) {
	d := openScene(t, project(t), "login.lua")
	d.goToNewPane()
	// The keys arrive all at once, and leave the window straight from Visual mode, as a fast typist's do.
	d.Type("\x1c\x0e\x17h5GVj\x17l")
	file := d.awaitSelection("  return greeting\nend")
	equal(t, "the selected lines", fmt.Sprint(file.Selection.StartLine, file.Selection.EndLine), "5 6")
	d.awaitFocus(api.FocusTerminal)

	d.Type("\x17h8GV")
	d.Command("tab Thole open 1")
	d.AwaitLua("vim.fn.tabpagenr() == 2")
	d.awaitFocus(api.FocusTerminal)
	d.awaitSelection("M.logout = function()")
}

func TestSelectionOutlastsVisualModeUntilTheCursorMoves(t *testing.T) {
	d := openScene(t, project(t), "login.lua")
	d.Keys("5G$viw", "Escape")
	d.AwaitLua(`vim.fn.line("'<") == 5`)
	d.awaitSelection("greeting")
	d.Type("k")
	d.awaitSelection("")

	d.Type("3G0\x16jjll")
	d.awaitSelection("fun\n  l\n  r")
	d.Type("d")
	d.awaitSelection("")
}

func TestOnlyAnOpenFileIsTheFile(t *testing.T) {
	d := openScene(t, project(t), "notes.txt")
	d.Type("j")
	for _, command := range []string{"help", "copen", "Vexplore", "new | set buftype=prompt", "call feedkeys('q:', 'n')"} {
		d.awaitFocus(api.FocusCode)
		d.Command(command)
		screen := d.awaitFocus(api.FocusNone)
		equal(t, "the file beside :"+command, fmt.Sprint(screen.File.Path, screen.File.Line, screen.OpenFiles), "notes.txt2 [notes.txt]")
		d.Type(":quit!\r")
	}
	d.Command("bdelete")
	d.agent.AwaitScreen("no file", func(s api.Screen) bool { return s.File == nil && len(s.OpenFiles) == 0 })
}

func TestTheOtherSideOfADiffCountsAsItsFile(t *testing.T) {
	d := openScene(t, project(t), "notes.txt")
	d.Command("diffthis | vnew | set buftype=nofile | call setline(1, ['zero', 'one', 'two', 'three']) | diffthis")
	d.Type("G")
	d.awaitLine("notes.txt", 3)
	d.awaitFocus(api.FocusCode)
}

func TestColumnsCountCodePointsAndCharactersStayWhole(t *testing.T) {
	home := project(t)
	home.Write("crlf.lua", "\ufeff"+strings.ReplaceAll(loginSource, "\n", "\r\n"))
	home.Write("chinese.txt", strings.Repeat("你好世界", 5000)+"\n")
	d := openScene(t, home)
	for _, name := range []string{"login.lua", "crlf.lua"} {
		d.Command("edit " + name)
		d.Type("4Gfx")
		d.agent.AwaitFile("column 23", func(f api.File) bool { return f.Path == name && f.Column == 23 })
		harness.Lacks(t, d.awaitSymbol(login).Excerpt, "\r")
		d.Type("hvh")
		d.awaitSelection("é😀")
	}
	d.Command("edit chinese.txt")
	d.Type("lv$")
	text := d.agent.AwaitFile("a long selection", func(f api.File) bool { return f.Selection != nil && len(f.Selection.Text) > 100 }).Selection.Text
	if whole := strings.Repeat("好世界你", 5000); !utf8.ValidString(text) || !strings.HasPrefix(whole, text) || len(text) > 10_000 {
		t.Errorf("the selection is not a start of the text: %q", text)
	}
}

func TestBytesThatAreNotTextDoNotStopTheReports(t *testing.T) {
	home := project(t)
	home.Write("raw.txt", "bad \xff\xfe byte\nlone \r return, nul \x00\nlast line\n")
	d := openScene(t, home, "-b", "raw.txt")
	d.Type("GV")
	harness.Contains(t, d.awaitSelection("last line").Excerpt, "bad ", "lone ")
}

func TestASymlinkIsTheSameSessionAndANamesakeIsNot(t *testing.T) {
	home := project(t)
	namesake := home.Repo("../shop-two", map[string]string{"other.txt": "other\n"}).Agent()
	harness.Must(t, os.Symlink(home.Dir, home.Path("../link")))
	d := openScene(t, home.In("../link"), "login.lua")
	d.agent = home.Agent()
	d.Type("5G")
	d.awaitSymbol(login)
	if screen := namesake.Info().Screen; screen.File != nil || len(screen.OpenFiles) > 0 || screen.Focused != api.FocusNone {
		t.Errorf("the agent of shop-two sees %+v", screen)
	}
}

func TestTwoAgentsInOneWindowEachSeeTheirOwnSession(t *testing.T) {
	d := openScene(t, project(t), "login.lua")
	blog := d
	blog.agent = d.home.Repo("../blog", map[string]string{"post.txt": "title\nbody\n"}).Agent()
	d.Type("5G")
	d.awaitLine("login.lua", 5)
	d.Command("split +2 ../blog/post.txt")
	blog.awaitLine("post.txt", 2)
	equal(t, "blog's open files", fmt.Sprint(blog.awaitFocus(api.FocusCode).OpenFiles), "[post.txt]")
	shop := d.awaitFocus(api.FocusNone)
	equal(t, "shop's files", fmt.Sprint(shop.File.Path, shop.File.Line, shop.OpenFiles), "login.lua5 [login.lua]")
}

func TestTheWindowUsedLastWins(t *testing.T) {
	home := project(t)
	first, second := openScene(t, home, "login.lua"), openScene(t, home, "notes.txt")
	first.Type("5G")
	first.awaitLine("login.lua", 5)
	second.Type("j")
	first.awaitLine("notes.txt", 2)
	first.Type("\x1b[I") // The terminal says that it has gained the focus.
	first.awaitLine("login.lua", 5)
	first.Type("\x1b[O")
	first.awaitFocus(api.FocusNone)
	first.Close()
	first.awaitLine("notes.txt", 2)
}

func TestUnsavedTextIsGivenAndASecretIsNot(t *testing.T) {
	home := project(t)
	home.Write(".env", "TOKEN=hunter2\n")
	d := openScene(t, home, "notes.txt")
	d.Keys("o", "not saved yet", "Escape")
	d.agent.AwaitFile("the unsaved text", func(f api.File) bool { return f.Unsaved && strings.Contains(f.Excerpt, "one\nnot saved yet\ntwo") })
	d.Command("edit!")
	d.agent.AwaitFile("the saved text", func(f api.File) bool { return !f.Unsaved && strings.Contains(f.Excerpt, "one\ntwo") })

	d.Command("edit .env")
	d.Type("V")
	d.agent.AwaitFile("a selection in .env", func(f api.File) bool { return f.Path == ".env" && f.Selection != nil })
	harness.Lacks(t, d.agent.Call("session_info", nil), "hunter2")
}

func TestAwkwardPaths(t *testing.T) {
	const name = "my app/[id]/#1 100%25 café.txt"
	d := openScene(t, project(t).Repo("../a b#c%d [é]", map[string]string{name: "first\nsecond\n"}), name)
	d.Type("j")
	harness.Contains(t, d.awaitLine(name, 2).Excerpt, "second")
}

func TestPressEnterDoesNotHoldUpTheAgent(t *testing.T) {
	d := openScene(t, project(t), "login.lua")
	d.Type("5G:echo \"one\\ntwo\"\r")
	d.Await("Press ENTER")
	d.awaitLine("login.lua", 5)
	harness.Contains(t, d.Screen(), "Press ENTER")
}

func TestSymbolsFromTreeSitter(t *testing.T) {
	home := project(t)
	home.Write("list.c", "struct node {\n  int value;\n};\n\nstatic struct node *first(struct node *list) {\n  struct node *n = list;\n  return n;\n}\n")
	d := openScene(t, home, "login.lua")
	d.Type("9G0")
	d.awaitSymbol(api.Symbol{Name: "M.logout", Kind: "function", StartLine: 8, EndLine: 10})
	d.Keys("ggO-- a new line", "Escape", "5G")
	d.awaitSymbol(api.Symbol{Name: "M.login", Kind: "function", StartLine: 4, EndLine: 7})
	d.Command("edit +2 list.c")
	d.awaitSymbol(api.Symbol{Name: "node", Kind: "struct", StartLine: 1, EndLine: 3})
	d.Type("6G^")
	d.awaitSymbol(api.Symbol{Name: "first", Kind: "function", StartLine: 5, EndLine: 8})
}

func TestSymbolAndDiagnosticsFromTheUsersLanguageServer(t *testing.T) {
	d := openScene(t, project(t), "notes.txt")
	d.Type("j")
	d.awaitLine("notes.txt", 2)
	d.Command("luafile " + harness.Root() + "/test/nvim/testdata/server.lua")
	d.awaitSymbol(api.Symbol{Name: "inner", Kind: "method", StartLine: 2, EndLine: 2})
	d.Type("j")
	d.awaitSymbol(api.Symbol{Name: "Outer", Kind: "class", StartLine: 1, EndLine: 3})
	d.agent.AwaitFile("the diagnostic", func(f api.File) bool {
		return slices.Equal(f.Diagnostics, []api.Diagnostic{{Line: 2, Severity: "warning", Message: "two is too many"}})
	})
	d.Command("lua vim.diagnostic.reset()")
	d.agent.AwaitFile("no diagnostic", func(f api.File) bool { return len(f.Diagnostics) == 0 })
}

func TestTheDaemonsTextFollowsAnyEdits(t *testing.T) {
	d := openScene(t, project(t), "notes.txt")
	harness.Contains(t, d.Lua(fmt.Sprintf("dofile(%q)", harness.Root()+"/test/nvim/testdata/edits.lua")), "the copy was right 400 times")
}

func TestLongAndOversizedFiles(t *testing.T) {
	home := project(t)
	var long strings.Builder
	for i := range 50_000 {
		fmt.Fprintln(&long, "line", i+1)
	}
	home.Write("long.txt", long.String())
	home.Write("huge.txt", strings.Repeat(strings.Repeat("x", 99)+"\n", 50_000))
	d := openScene(t, home, "+$", "long.txt")
	harness.Contains(t, d.awaitLine("long.txt", 50_000).Excerpt, "line 49999\nline 50000")
	d.Command("edit +7 huge.txt")
	harness.Contains(t, d.awaitLine("huge.txt", 7).Withheld, "4 MiB")
}

func TestAReloadedBufferDropsItsSelection(t *testing.T) {
	d := openScene(t, project(t), "notes.txt")
	d.Type("jV")
	d.goToNewPane()
	d.awaitSelection("two")
	d.home.Write("notes.txt", "the agent\nwrote this\n")
	d.Command("checktime")
	d.agent.AwaitFile("the new text", func(f api.File) bool {
		return f.Selection == nil && strings.HasPrefix(f.Excerpt, "the agent\nwrote this")
	})
}
