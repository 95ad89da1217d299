package dashboard

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"thole/internal/api"
	"thole/internal/text"
	"thole/test/demo/shop"
	"thole/test/harness"
	"thole/test/tmux"
)

// click presses and releases the left button on the first place that shows a text.
func click(term *tmux.Terminal, shown string) {
	lines := strings.Split(term.Await(shown), "\n")
	y := slices.IndexFunc(lines, func(line string) bool { return strings.Contains(line, shown) })
	before, _, _ := strings.Cut(lines[y], shown)
	term.Type(fmt.Sprintf("\x1b[<0;%[1]d;%[2]dM\x1b[<0;%[1]d;%[2]dm", len([]rune(before))+1, y+1))
}

func TestQuestionsDenialsAndMessages(t *testing.T) {
	t.Parallel()
	project := shop.New(t)
	project.Thole("session", "new", "orders", "--agent", "claude", "--prompt", "Store the orders.")
	term := shop.Dashboard(project, 80, 24)

	click(term, "a answer")
	click(term, "y answer")
	term.Await("enter choose")
	click(term, "PostgreSQL")
	choose(term, "orders claude")
	term.Await("● The orders are stored.")

	term.Type("m")
	answer(term, "Message for the agent in orders", "Upgrade the packages.")
	term.Await("a answer")
	term.Type("a")
	harness.Contains(t, term.Await("d deny"), "npm update --save")
	term.Type("d")
	answer(term, "Reason for Claude Code", "")
	term.Await("● I have left it as it was.")

	term.Await(listKeys)
	term.Keys("Left", "x")
	answer(term, "Close orders?", "")
	term.Await("1 Restore")
	term.Type("r")
	answer(term, "Session to restore", "orders")
	term.Await("Restored orders")

	term.Await(listKeys)
	term.Type("?")
	term.Await("Land the session.")
	term.Keys("PageDown")
	term.Await("A click selects")
}

func TestItCountsAsAWindowAndKeysTypedAheadApproveNothing(t *testing.T) {
	t.Parallel()
	project := shop.New(t)
	agent := project.Agent()
	term := shop.Dashboard(project, 80, 24)
	rename := agent.Go("session_rename", harness.Args{"name": "renamed"})
	term.Await("a answer")
	term.Type("yYay\ryY")
	harness.Contains(t, term.Await("y approve"), "asks to control this session", "renamed")
	if waiting := harness.MustCall(project, api.ApprovalList, api.None{}); len(waiting) != 1 {
		t.Fatalf("the waiting requests are %+v", waiting)
	}
	term.Type("y")
	rename.Succeeds()
}

func TestAnAgentCanNeitherRunItNorTypeInIt(t *testing.T) {
	t.Parallel()
	project := shop.New(t)
	project.Thole("consent", "grant", "terminal")
	own := project.AsAgent().Thole("new", "--", "sh", "-c", "thole dashboard; exec cat")
	project.Thole("wait", own, "--text", "only the user may open", "--timeout", "1m")
	if windows := harness.MustCall(project, api.DaemonStatus, api.None{}).Windows; windows != 0 {
		t.Errorf("an agent's dashboard made %d windows", windows)
	}

	users := project.Thole("new", "--", "thole", "dashboard")
	project.Thole("wait", users, "--text", regexp.QuoteMeta(listKeys), "--timeout", "1m")
	project.Thole("send", users, "--no-enter", "G")
	project.Thole("wait", users, "--text", "You are in this pane", "--timeout", "1m")
	for range 2 {
		for _, verb := range [][]string{{"send", users, "a"}, {"send-key", users, "enter"}, {"capture", users}, {"attach", users}} {
			harness.Contains(t, project.AsAgent().Fails(1, verb...), "shows the user's dashboard")
		}
		project.AsAgent().Thole("send", own, "still mine")
		project.Thole("daemon", "restart")
	}
}

func TestAPreviewKeepsColorsUnlessTheyAreTurnedOff(t *testing.T) {
	t.Parallel()
	project := shop.New(t)
	project.Thole("new", "--", "sh", "-c", `printf '\033[31mred\033[0m \033]8;;https://example.com\033\\link\033]8;;\033\\ end\n'; exec cat`)
	color, reverse := regexp.MustCompile(`\x1b\[(\d+;)*[349]\d[;m]`), regexp.MustCompile(`\x1b\[(\d+;)*7m`)

	term := shop.Dashboard(project, 80, 24)
	term.Await("red link end")
	harness.Contains(t, term.ColorScreen(), "\x1b[31mred")
	harness.Lacks(t, term.ColorScreen(), "example.com\x1b")

	plain := shop.Dashboard(project.With("NO_COLOR=please"), 80, 24)
	plain.Await("red link end")
	if screen := plain.ColorScreen(); color.MatchString(screen) || !reverse.MatchString(screen) {
		t.Errorf("with NO_COLOR, want no colour and the selection in reverse, but the screen is %q", screen)
	}
}

func TestALightBackgroundGetsDarkerColors(t *testing.T) {
	t.Parallel()
	project := shop.New(t)
	project.Thole("new", "--", "sh", "-c", "thole notify --event needs-input; exec cat")
	for background, want := range map[string]string{"#000000": "\x1b[33m", "#ffffff": "\x1b[38;5;130m"} {
		term := tmux.New(t, project.Env)
		term.Start(project.Dir, 80, 24, "sh", "-c", `tmux set window-style "bg=$0" && exec thole dashboard`, background)
		term.Until(fmt.Sprintf("%q on %s", want, background), func() bool {
			header, _, _ := strings.Cut(term.ColorScreen(), "1 needs you")
			return strings.HasSuffix(header, want)
		})
	}
}

func TestOtherHostsAndOverSSH(t *testing.T) {
	t.Parallel()
	project := shop.New(t)
	box := project.AddHost("box")
	blog := box.Repo("blog", map[string]string{"post.md": "Draft\n"})
	blog.Thole("new", "--", "sh", "-c", "echo far away; exec cat")
	blog.Write("post.md", "Final\n")

	term := shop.Dashboard(project, 80, 24)
	term.Await("○ sh ")
	choose(term, "box blog sh")
	term.Await("far away")
	enter(term, "far away")
	term.Type("hello\r")
	term.Await("hello\nhello")
	leave(term)
	term.Keys("Left")
	term.Await("+Final")

	there := tmux.New(t, project.Env)
	there.Start(project.Dir, 80, 24, project.SSH(), "-t", "box", text.ShellWord(harness.Bin(t)+"/thole")+" dashboard")
	there.Await("hello")
	there.Await(listKeys)
	enter(there, "far away")
	leave(there)

	box.Cut()
	term.Await("offline")
}

func TestItOpensTheCheckoutThatItStartsInAndNoOtherFolder(t *testing.T) {
	t.Parallel()
	project := shop.New(t)
	project.Thole("new", "--", "cat")
	blog := project.Repo("blog", map[string]string{"posts/first.md": "Draft\n"})
	term := shop.Dashboard(blog.In("posts"), 80, 24)
	term.Await("│ blog")
	term.Type("t")
	term.AwaitGone("────")
	if pane := harness.MustCall(blog, api.PaneOfSession, api.Target{Session: "blog"}); pane.ID == 0 {
		t.Errorf("the shell was not started in blog")
	}

	project.Write("../notes/list", "")
	notes := project.In("../notes")
	term = shop.Dashboard(notes, 80, 24)
	harness.Lacks(t, term.Await("○ blog"), "notes")
	notes.Thole("session", "info")
	choose(term, "notes")
	term.Await("│ notes")
	term.Type("c")
	answer(term, "Name of the new session", "tidy")
	answer(term, "Agent to start in it", "")
	term.Await("is not in a git repository")
}

func TestItNeedsATerminal(t *testing.T) {
	t.Parallel()
	harness.Contains(t, harness.New(t).Fails(2, "dashboard"), "needs a terminal")
}

func TestInAPaneItSwitchesTheTerminal(t *testing.T) {
	t.Parallel()
	project := shop.New(t)
	project.Thole("new", "--title", "other", "--", "sh", "-c", "echo far away; exec cat")
	own := project.Thole("new", "--", "thole", "dashboard")
	term := tmux.New(t, project.Env)
	term.Start(project.Dir, 80, 24, "sh", "-c", `thole attach "$0"; exec cat`, own)
	choose(term, "other")
	enter(term, "far away")
	project.Thole("wait", own, "--text", regexp.QuoteMeta(listKeys), "--timeout", "1m")
	term.Keys(detachKey)
	harness.Lacks(t, term.Await("Detached from pane"), "Detached from pane "+own)
}
