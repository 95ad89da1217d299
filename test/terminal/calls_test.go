package terminal

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"thole/internal/api"
	"thole/terminal/vt"
	"thole/test/harness"
)

func (o *outer) titled(want string) {
	o.t.Helper()
	harness.Await(o.t, "the title "+want, func() error {
		o.mu.Lock()
		defer o.mu.Unlock()
		if got := o.term.Title(); got != want {
			return fmt.Errorf("it is %q", got)
		}
		return nil
	})
}

// count returns how often the terminal has received these bytes.
func (o *outer) count(sequence string) int {
	o.mu.Lock()
	defer o.mu.Unlock()
	return bytes.Count(o.received, []byte(sequence))
}

// notified waits for a notification, with the bell after it.
func (o *outer) notified(text string) {
	o.t.Helper()
	o.until("the notification "+text, func(*vt.Terminal) bool { return bytes.Contains(o.received, []byte("\x1b]9;Thole: "+text+"\x1b\\\a")) })
}

func awaitWindows(h *harness.Home, n int) {
	h.T.Helper()
	harness.Until(h.T, fmt.Sprint(n, " windows"), func() bool { return harness.MustCall(h, api.DaemonStatus, api.None{}).Windows == n })
}

// notifier starts a pane with a title, which runs each line that it is sent.
func notifier(h *harness.Home, title string) pane {
	h.T.Helper()
	p := pane{h, h.Thole("new", "--size", "80x24", "--title", title, "--", "sh", "-c", `stty -echo; echo "this is `+title+`"; while read -r line; do eval "$line" </dev/null; done`)}
	p.shows("this is")
	return p
}

func (p pane) asks(question string) {
	p.T.Helper()
	p.do("send", "thole notify --event needs-input --message "+question)
	p.until("the question", func(p api.Pane) bool { return p.Reason == api.ReasonAsks })
}

func TestARequestWaitsWhileTheUserIsAttachedAndSaysHowToAnswer(t *testing.T) {
	h := project(t)
	p := notifier(h, "work")
	o := p.attach(120, 24)
	awaitWindows(h, 1)
	rename := h.AsAgent().Start("session", "rename", "store")
	const request = `[shop] Claude Code asks to control this session: rename it to "store"`
	o.notified(request + ` (Ctrl-\, then thole approve)`)
	o.titled(`1 needs you (Ctrl-\, then thole approve) · ` + request)
	o.mirrors(p)

	o.press("\x1c")
	equal(t, "the exit code", o.wait(), 0)
	id := harness.MustCall(h, api.ApprovalList, api.None{})[0].ID
	harness.Contains(t, o.text(), "Detached from pane "+p.id+". It keeps running", "1 needs you: "+request, "`thole approve "+id+"` or `thole deny "+id+"`")
	o.titled("")
	awaitWindows(h, 0)
	h.Thole("approve", id)
	equal(t, "the agent's exit code", rename.Wait().Code, 0)
}

func TestOnlyTheUsersOwnTerminalIsSomebodyToAsk(t *testing.T) {
	h := project(t)
	p := notifier(h, "work")
	h.Thole("consent", "grant", "terminal")
	p.do("send", "thole notify --event done")
	p.becomes(api.PaneAttention)

	agents := pane{h.AsAgent(), p.id}.attach(80, 24)
	agents.press("\x1b[I")
	agents.resize(70, 20) // The daemon has read the focus report once it has read this.
	p.until("the new size", func(p api.Pane) bool { return p.Size == api.Size{Cols: 70, Rows: 20} })
	p.is(api.PaneAttention)

	p.attach(80, 24, "--no-detach-key")
	start(h, "thole", "attach", p.id).shows("this is work")
	harness.Contains(t, h.AsAgent().Fails(1, "session", "rename", "store"), "no editor window is connected")
	harness.Contains(t, h.AsAgent().Fails(1, "next"), "only the user")
}

func TestACallFromAnotherPaneIsAnnouncedOnceAndDrawsNothing(t *testing.T) {
	h := project(t)
	here, there, earlier := notifier(h, "here"), notifier(h, "there"), notifier(h, "earlier")
	earlier.do("send", "thole notify --event done")
	earlier.becomes(api.PaneAttention)
	here.do("send", `printf '\033]2;my title\007'`)
	o := here.attach(80, 24)
	o.titled(`1 needs you (Ctrl-\, then thole next) · earlier in shop is done.`)
	earlier.do("kill")
	o.titled("my title")

	there.asks(`"$(printf 'Go\007\033]52;c;aGk=\033\\\302\234?')"`)
	question := "there in shop asks: " + there.info().Question
	o.notified(question + ` (Ctrl-\, then thole next)`)
	o.titled(`1 needs you (Ctrl-\, then thole next) · ` + question)
	equal(t, "the copies to the clipboard", o.count("\x1b]52"), 0)
	equal(t, "the terminators in the question", o.count("\u009c"), 0)

	h.Thole("daemon", "restart")
	awaitWindows(h, 1)
	here.do("send", `printf '\033]2;new title\007'; echo retitled`)
	o.shows("retitled")
	o.titled(`1 needs you (Ctrl-\, then thole next) · there in shop asks you something.`) // A question is not stored.
	o.mirrors(here)
	there.do("kill")
	o.titled("new title")
	equal(t, "the notifications", o.count("\x1b]9;"), 1)
}

func TestThePanesOwnCallIsAnnouncedOnlyWithoutTheFocus(t *testing.T) {
	p := notifier(project(t), "here")
	o := p.attach(80, 24)
	o.press("\x1b[I")
	p.until("the focus", func(p api.Pane) bool { return p.Clients[0].Focused })
	p.asks("First?")
	o.titled("1 needs you · here in shop asks: First?")
	p.do("send", "thole notify --event idle")
	o.titled("")
	o.press("\x1b[O")
	p.until("the focus to go", func(p api.Pane) bool { return !p.Clients[0].Focused })
	p.asks("Second?")
	o.notified("here in shop asks: Second?")
	equal(t, "the notifications", o.count("\x1b]9;"), 1)
}

func TestTmuxShowsACall(t *testing.T) {
	h := project(t)
	here, there := notifier(h, "here"), notifier(h, "there")
	tmux := func(args ...string) string {
		return h.MustExec("tmux", append([]string{"-S", h.Root + "/tmux"}, args...)...)
	}
	config := h.Write("tmux.conf", "set -g allow-passthrough all\n")
	o := open(h, 80, 25, h.Command("tmux", "-S", h.Root+"/tmux", "-f", config, "new-session", "thole attach "+here.id))
	o.shows("this is here")
	t.Cleanup(func() { tmux("kill-server") })
	awaitWindows(h, 1)
	tmux("new-window", "cat")
	there.asks("Go?")
	harness.Until(t, "tmux to mark the window", func() bool {
		return strings.HasPrefix(tmux("display-message", "-p", "-t", ":0", "#{window_bell_flag} #{pane_title}"), "1 1 needs you")
	})
	harness.Until(t, "the notification", func() bool { return o.count("\x1b]9;Thole: there in shop asks: Go?") == 1 })
}
