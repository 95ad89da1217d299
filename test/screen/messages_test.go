package screen

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"thole/internal/api"
	"thole/test/harness"
)

// A listener is a fake agent that writes down each line that it gets. The line "then EVENT" makes it report that event.
type listener struct {
	*harness.Home
	pane string
}

func startListener(t *testing.T) listener {
	t.Parallel()
	h := harness.New(t)
	shop := h.Repo("shop", nil)
	agent := h.Write("bin/claude", "#!/bin/sh\n"+harness.Prompting+`: >../heard; echo ready
while next; do
	case $line in then\ *) thole notify --event "${line#then }" </dev/null;; esac
	printf '%s\n' "$line" >>../heard
done
`)
	l := listener{shop, shop.Thole("new", "--", agent)}
	shop.Thole("wait", l.pane, "--text", "ready")
	return l
}

func (l listener) hears(lines string) {
	l.T.Helper()
	harness.Await(l.T, "the agent to get "+lines, func() error {
		if heard := l.Read("../heard"); !strings.HasSuffix(heard, lines+"\n") {
			return fmt.Errorf("it got %q", heard)
		}
		return nil
	})
}

func (l listener) reports(event string) {
	l.T.Helper()
	l.Thole("send", l.pane, "then "+event)
	l.hears("then " + event)
}

func (l listener) review(comment string) api.Told {
	return harness.MustCall(l.Home, api.AgentTell, api.TellParams{Kind: api.TellReview, Remarks: []api.Remark{{Path: l.Path("a.txt"), Text: comment}}})
}

func (l listener) awaitWaiting(want string) {
	l.T.Helper()
	harness.Await(l.T, "these messages to wait: "+want, func() error {
		var got []string
		for _, m := range harness.Decode[[]api.AgentMessage](l.T, l.Thole("message", "list", "--json")) {
			got = append(got, fmt.Sprint(m.ID, " ", m.Waits))
		}
		if strings.Join(got, ", ") != want {
			return fmt.Errorf("they are %q", got)
		}
		return nil
	})
}

func TestMessagesWaitThroughAQuestionAndARestartAndGoOnce(t *testing.T) {
	l := startListener(t)
	l.reports("needs-input")
	for _, comment := range []string{"first", "first", "second", "third"} {
		if told := l.review(comment); told.Waits != api.ObstacleAsks {
			t.Fatalf("at a question: %+v", told)
		}
	}
	harness.Contains(t, l.Fails(1, "message", "send", "1"), "waiting for your answer")
	harness.Contains(t, l.Fails(1, "session", "close"), "3 messages")
	harness.Contains(t, l.Fails(2, "message", "edit", "3", " "), "cannot be empty")
	harness.Contains(t, l.Fails(1, "message", "edit", "3", "a\x1b[201~"), "control character")
	l.AsAgent().Fails(1, "message", "edit", "3", "from an agent")
	l.Thole("message", "remove", "2")
	l.Thole("message", "edit", "3", "changed")
	l.Thole("daemon", "restart")
	l.awaitWaiting("1 asks, 3 asks")
	harness.Contains(t, l.Thole("message", "show", "1"), "1. a.txt\n   first")

	l.Thole("send", l.pane, "yes")
	l.hears("then needs-input\nyes\nI have reviewed your changes. Please address these comments:\n\n1. a.txt\nfirst\nchanged")
	l.awaitWaiting("")
	harness.Contains(t, l.Fails(1, "message", "remove", "1"), "not waiting")

	l.reports("working")
	if told := l.review("urgent"); told.Waits != api.ObstacleBusy {
		t.Fatalf("during a turn: %+v", told)
	}
	l.Thole("message", "send", "4")
	l.hears("urgent")
}

func TestAReviewWaitsForAnEmptyPromptAndADoubleClickSendsOnce(t *testing.T) {
	l := startListener(t)
	l.Thole("send", l.pane, "--no-enter", "half typed")
	l.Thole("daemon", "restart")
	l.review("later")
	l.awaitWaiting("1 draft")
	l.Thole("send-key", l.pane, "enter")
	l.hears("half typed\nI have reviewed your changes. Please address these comments:\n\n1. a.txt\nlater")

	var clicks sync.WaitGroup
	for range 2 {
		clicks.Go(func() { l.review("twice") })
	}
	clicks.Wait()
	l.awaitWaiting("")
	l.reports("done")
	if heard := l.Read("../heard"); strings.Count(heard, "twice") != 1 {
		t.Errorf("the agent got %q", heard)
	}
}

func TestOnlyTheUserTypesIntoAQuestion(t *testing.T) {
	l := startListener(t)
	l.Thole("consent", "grant", "terminal")
	l.reports("needs-input")
	for _, args := range [][]string{{"send", l.pane, "yes"}, {"send", l.pane, "--no-enter", "1"}, {"send-key", l.pane, "enter"}} {
		harness.Contains(t, l.AsAgent().Fails(1, args...), "only the user may answer")
	}
	attached := l.AsAgent().Thole("new", "--", "sh", "-c", "thole attach "+l.pane+"; echo left; cat")
	l.Thole("wait", attached, "--text", "ready")
	l.Thole("send-key", attached, "enter")
	l.Thole("wait", attached, "--text", "only the user")

	l.Thole("send", l.pane, "no")
	l.hears("then needs-input\nno")
	l.Thole("wait", l.pane, "--for", "idle")
	l.AsAgent().Thole("send", l.pane, "go on")
	l.hears("go on")
}

func TestAMessageWaitsWhileADialogOutlivesItsEnter(t *testing.T) {
	t.Parallel()
	h := harness.New(t)
	shop := h.Repo("shop", nil)
	l := listener{shop, shop.Thole("new", "--", h.Write("bin/claude", `#!/bin/sh
stty raw -echo; printf '\033[?2004hProceed?'; thole notify --event needs-input </dev/null; cat >/dev/null
`))}
	shop.Thole("wait", l.pane, "--for", "attention")
	shop.Thole("send-key", l.pane, "enter")
	if told := l.review("later"); told.Waits != api.ObstacleAsks {
		t.Errorf("after a dropped Enter: %+v", told)
	}
}
