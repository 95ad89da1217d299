package terminal

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"thole/test/harness"
)

func TestTcdChangesToASessionsFolder(t *testing.T) {
	t.Parallel()
	h := harness.New(t)
	folders := map[string]string{"spaces": " two  words ", "quotes": `it's "$(touch x)" *\n`, "dash": "-p é:[a]", "lines": "one\ntwo\n"}
	for name, folder := range folders {
		h.Repo(folder, nil).Thole("session", "rename", name)
	}
	for _, shell := range []struct {
		argv []string
		init string
	}{
		{[]string{"bash", "--norc"}, `eval "$(thole shell-init bash)"`},
		{[]string{"zsh", "-f"}, `autoload compinit; compinit -u -D; eval "$(thole shell-init zsh)"`},
		{[]string{"fish", "--no-config"}, `thole shell-init fish | source`},
	} {
		script, want := shell.init, ""
		for name, folder := range folders {
			script += fmt.Sprintf(`; tcd %s; printf '<%%s>' "$PWD"`, name)
			want += "<" + h.Path(folder) + ">"
		}
		r := h.Exec(shell.argv[0], shell.argv[1], "-c", script+`; cd /; tcd nope || printf 'still in %s' "$PWD"`)
		equal(t, "the folders in "+shell.argv[0], r.Stdout, want+"still in /")
		harness.Contains(t, r.Stderr, "nope")

		p := start(h, shell.argv...)
		o := p.attach(80, 24)
		o.press(shell.init + "; echo loaded $THOLE_PANE\r")
		p.shows("loaded " + p.id)
		o.press("tcd das\t")
		p.shows("tcd dash")
	}
	harness.Contains(t, h.With("SHELL=/usr/bin/fish").Thole("shell-init"), "function tcd")
	harness.Contains(t, h.Fails(2, "shell-init", "csh"), "bash, zsh or fish")
}

func TestTheSessionFlagStandsInForTheDirectory(t *testing.T) {
	t.Parallel()
	h := harness.New(t)
	shop := h.Repo("shop", map[string]string{"Makefile": "where:\n\t@pwd\n", "thole.toml": "[servers.web]\ncommand = \"cat\"\n"})
	fix, elsewhere := shop.In(shop.Thole("session", "new", "fix")), h.Repo("blog", nil)
	fix.Write("notes", "new\n")
	inFix := func(args ...string) string {
		return elsewhere.Thole(append(args, "--session", "fix")...)
	}
	equal(t, "the path", inFix("session", "path"), fix.Dir)
	harness.Contains(t, inFix("task", "run", "where"), fix.Dir)
	pane{h, elsewhere.Thole("new", "--session", "fix", "--", "sh", "-c", "pwd; cat")}.shows(regexp.QuoteMeta(fix.Dir))
	inFix("consent", "grant", "browser")
	inFix("checkpoint", "save", "mine")
	for _, verb := range []string{"session path", "session changes", "task list", "task show where", "history", "server list", "checkpoint list", "consent list"} {
		equal(t, verb, inFix(strings.Fields(verb)...), fix.Thole(strings.Fields(verb)...))
		if inFix(strings.Fields(verb)...) == elsewhere.Run(strings.Fields(verb)...).Stdout {
			t.Errorf("%s prints the same for any session", verb)
		}
	}
	harness.Contains(t, inFix("session", "new", "more"), "/shop/more")
	harness.Contains(t, elsewhere.Fails(2, "session", "info", "shop", "--session", "fix"), "name the session once")
	elsewhere.Fails(2, "session", "close", "--session", "")
	elsewhere.Fails(2, ".", "--session", "fix")
	equal(t, "the editor's folder", elsewhere.With("VISUAL=pwd;:").Thole("--session", "fix"), fix.Dir)

	// A verb that has the flag must not ignore it. Those that take arguments are tried above.
	h.EachVerb(func(verb []string, help string) {
		takesNothing := regexp.MustCompile(`(?m)^  thole ` + strings.Join(verb, " ") + `( \[[^f]\S*)* \[flags\]$`).MatchString(help)
		if takesNothing && strings.Contains(help, "--session SESSION") {
			harness.Contains(t, elsewhere.Fails(1, append(slices.Clone(verb), "--session", "nope")...), "nope")
		}
	})
}

func TestHelpGroupsTheVerbsByJob(t *testing.T) {
	help := project(t).Thole("--help")
	if !regexp.MustCompile(`(?s)Work with agents:\n  attach .*\nPlumbing:\n  daemon [^:]*\n\nFlags:`).MatchString(help) {
		t.Errorf("the help is:\n%s", help)
	}
	harness.Lacks(t, help, "Additional Commands")
}

func TestSlowVerbsShowTheirProgressOnlyOnATerminal(t *testing.T) {
	t.Parallel()
	h := harness.New(t)
	g := newGate(h)
	shop := h.Repo("shop", map[string]string{
		"thole.toml": "[worktree]\nsetup = \"echo fetching packages; " + g.String() + "\"\n",
		"Makefile":   "test:\n\t@echo testing the cart; " + g.String() + "\n",
	})
	shop.Thole("trust", "set", ".", "trusted")
	o := run(shop, "session", "new", "fix", "--wait")
	o.shows("Setting up: fetching packages")
	g.open()
	equal(t, "the exit code", o.wait(), 0)
	harness.Lacks(t, o.text(), "Setting up")

	fix := shop.In(shop.Thole("session", "path", "fix"))
	fix.Write("cart", "")
	fix.Git("add", "cart")
	fix.Git("commit", "-m", "Add a cart")
	o = run(shop, "session", "land", "fix")
	o.shows("testing the cart")
	g.open()
	equal(t, "the exit code", o.wait(), 0)
	harness.Lacks(t, o.text(), "testing the cart")

	piped := shop.Start("session", "new", "other", "--wait")
	g.open()
	harness.Lacks(t, piped.Wait().Stderr, "\r", "\x1b")
}
