// Package screen tests what the daemon makes of an editor's reports, with a scripted editor.
package screen

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"thole/internal/api"
	"thole/internal/frame"
	"thole/test/harness"
)

type args = harness.Args

func at(line, character int) args { return args{"line": line, "character": character} }

func selectAll(w *harness.Window, path string, lines int) {
	w.Tell("thole/cursor", args{"uri": w.URI(path), "position": at(0, 0), "selections": []args{{"start": at(0, 0), "end": at(lines, 0)}},
		"symbol": args{"name": "hunter2", "kind": "variable", "start_line": 0, "end_line": lines}})
}

func TestTextThatIsWithheld(t *testing.T) {
	t.Parallel()
	h := harness.New(t)
	h.Configure(`secret_files = ["vault/", "!.env.example"]`)
	shop := h.Repo("shop", map[string]string{".gitignore": "build/\n", ".env": "", "prod.TFVARS": "", "plain.txt": "", ":(top)odd*": ""})
	harness.Must(t, os.Symlink(".env", shop.Path("settings.txt")))
	harness.Must(t, os.Symlink(h.Write("outside.txt", ""), shop.Path("link.txt")))
	w, agent := shop.Window(), shop.Agent()
	for path, reason := range map[string]string{
		".env": "secret", ".env.local": "secret", "prod.TFVARS": "secret", "settings.txt": "secret", "keys/id_rsa": "secret", "vault/a/b.txt": "secret",
		"build/out.js": "git ignores", "../outside.txt": "outside", "link.txt": "outside", "../shop-two/a.txt": "outside",
		"plain.txt": "", ".env.example": "", ":(top)odd*": "",
	} {
		w.Open(path, "KEY=hunter2\n", false)
		w.Notify("thole/diagnostics", args{"uri": w.URI(path), "diagnostics": []args{{"line": 0, "severity": 1, "message": "hunter2 is weak"}}})
		selectAll(w, path, 1)
		answer := agent.Call("session_info", nil)
		file := harness.Decode[api.Info](t, answer).Screen.File
		if strings.Contains(answer, "hunter2") != (reason == "") || !strings.Contains(file.Withheld, reason) || file.Selection.EndLine != 1 {
			t.Errorf("%s gives %s", path, answer)
		}
	}

	w.Open("new.txt", "hunter2", true)
	harness.Contains(t, agent.Call("session_info", nil), "hunter2")
	shop.Write(".gitignore", "*.txt\n")
	harness.Lacks(t, agent.Call("session_info", nil), "hunter2")
}

func TestTheAnswerStaysWithinTenKilobytes(t *testing.T) {
	t.Parallel()
	shop := harness.New(t).Repo("shop", nil)
	w, agent := shop.Window(), shop.Agent()
	for i := range 200 {
		w.Open(fmt.Sprintf("a/long/way/down/%d.txt", i), "", false)
	}
	for name, line := range map[string]string{"chinese": "中文😀", "escapes": "\x01\"\\", "minified": strings.Repeat("é", 20_000)} {
		lines := min(5000, 1_000_000/len(line))
		w.Open(name, strings.Repeat(line+"\n", lines), false)
		w.Notify("thole/diagnostics", args{"uri": w.URI(name), "diagnostics": slices.Repeat([]args{{"line": 3, "message": strings.Repeat(line, 10)}}, 20)})
		selectAll(w, name, lines)
		answer := agent.Call("session_info", nil)
		info := harness.Decode[api.Info](t, answer)
		file := info.Screen.File
		if len(answer) > api.MaxAnswer || file.Selection.Text == "" || file.Excerpt == "" || strings.ContainsRune(answer, utf8.RuneError) {
			t.Errorf("%s gives %d bytes: %s", name, len(answer), answer)
		}
		harness.Contains(t, info.Omitted, "selection", "excerpt", "diagnostics", "open files")
	}
}

func TestABurstOfEditsIsAppliedInOrderAndReplayed(t *testing.T) {
	t.Parallel()
	shop := harness.New(t).Repo("shop", nil)
	w, agent := shop.Window(), shop.Agent()
	w.Open("n.txt", "", true)
	w.Notify("$/unknown", args{})
	w.Notify("textDocument/didChange", []int{1})
	for i := range 5000 {
		w.Notify("textDocument/didChange", args{"textDocument": args{"uri": w.URI("n.txt"), "version": i + 2},
			"contentChanges": []args{{"range": args{"start": at(i, 0), "end": at(i, 0)}, "text": fmt.Sprintln(i)}}})
	}
	w.Move("n.txt", 4000, 0)
	right := func(f api.File) bool {
		return f.Unsaved && f.ExcerptLine == 3986 && strings.Contains(f.Excerpt, "\n3999\n4000\n4001\n")
	}
	if file := agent.Info().Screen.File; !right(*file) {
		t.Fatalf("the file is %+v", file)
	}
	shop.Thole("daemon", "stop")
	agent.AwaitFile("the replay", right)
	harness.Until(t, "the editor to be told", func() bool { return len(w.Heard("thole/connection")) == 2 })
	harness.Contains(t, strings.Join(w.Heard("thole/connection"), ""), `"connected":false`, `{"connected":true}`)
}

func TestBytesThatAreNotUTF8DoNotLoseTheEdit(t *testing.T) {
	t.Parallel()
	shop := harness.New(t).Repo("shop", nil)
	w, agent := shop.Window(), shop.Agent()
	w.Open("old.txt", "", false)
	for _, message := range []string{
		`"textDocument/didChange","params":{"textDocument":{"uri":%q,"version":2},"contentChanges":[{"text":"caf` + "\xe9" + ` \ud83d!"}]}`,
		`"thole/diagnostics","params":{"uri":%q,"diagnostics":[{"line":0,"message":"bad ` + "\xff" + `"}]}`,
	} {
		_, err := w.Stdin.Write(frame.Headers{}.Wrap(fmt.Appendf(nil, `{"jsonrpc":"2.0","method":`+message+`}`, w.URI("old.txt"))))
		harness.Must(t, err)
	}
	w.Move("old.txt", 0, 0)
	if file := agent.Info().Screen.File; file.Excerpt != "caf\uFFFD \uFFFD!" || len(file.Diagnostics) != 1 {
		t.Errorf("the file is %+v", file)
	}
}

func TestABufferPastTheLimitGivesItsPosition(t *testing.T) {
	t.Parallel()
	shop := harness.New(t).Repo("shop", nil)
	w, agent := shop.Window(), shop.Agent()
	w.Open("grown.txt", "stale", false)
	w.Notify("textDocument/didChange", args{"textDocument": args{"uri": w.URI("grown.txt"), "version": 2},
		"contentChanges": []args{{"text": strings.Repeat("x", api.MaxMessage)}}})
	w.Move("grown.txt", 0, 7)
	if file := agent.Info().Screen.File; file.Path != "grown.txt" || file.Column != 8 || file.Excerpt != "" || !strings.Contains(file.Withheld, "4 MiB") {
		t.Errorf("the file is %+v", file)
	}
}

func TestEachAgentSeesItsOwnSessionInTheWindowUsedLast(t *testing.T) {
	t.Parallel()
	h := harness.New(t)
	shop := h.Repo("shop", nil)
	shop.Git("worktree", "add", "-q", ".trees/fix")
	main, fix, stranger := shop.Agent(), shop.In(".trees/fix").Agent(), h.Repo("blog", nil).Agent()
	main.Info()
	fix.Info()
	one, two := shop.WindowCalled("One"), shop.WindowCalled("Two")
	expect := func(agent *harness.Agent, want string) {
		t.Helper()
		s := agent.Info().Screen
		path := "-"
		if s.File != nil {
			path = s.File.Path
		}
		if got := fmt.Sprint(s.Editor, " ", s.Focused, " ", path, " ", s.OpenFiles); got != want {
			t.Errorf("the screen is %q, not %q", got, want)
		}
	}
	one.Open("a.go", "", false)
	one.Open(".trees/fix/b.go", "", false)
	expect(main, "One none a.go [a.go]")
	expect(fix, "One code b.go [b.go]")
	two.Open("c.go", "", false)
	expect(main, "Two code c.go [c.go]")
	expect(fix, "One none b.go [b.go]")
	two.Open("../notes.txt", "", false)
	expect(stranger, "Two none - []")

	pane := harness.Decode[api.Pane](t, one.Request("thole/pane/new", args{"session": shop.Dir}))
	one.Screen = args{"active": true, "focus": "terminal", "pane": pane.ID, "terminals": []args{{"pane": pane.ID, "visible": true}}}
	one.Report()
	expect(main, "One terminal a.go [a.go]")
	expect(fix, "One none b.go [b.go]")
	if info := main.Info(); info.Screen.FocusedTab != pane.ID || !info.Tabs[0].Visible || fix.Info().Tabs[0].ID != 0 {
		t.Errorf("the tabs are %+v", info)
	}
	one.Kill()
	two.Kill()
	harness.Until(t, "the screen to be null", func() bool { return main.Info().Screen == nil })
}
