package terminal

import (
	"strings"
	"testing"

	"thole/internal/api"
	"thole/test/harness"
)

func TestStateFollowsTheForegroundProcess(t *testing.T) {
	p := shell(project(t), "bash", "--norc")
	p.do("send", "sleep 600")
	p.Fails(3, "wait", p.id, "--for", "idle", "--timeout", "2s")
	p.do("send-key", "c-c")
	p.becomes(api.PaneIdle)
	for _, waitsForInput := range []string{"cat", "stty raw; head -c1; stty sane"} {
		p.do("send", waitsForInput, "--wait")
		p.is(api.PaneIdle)
		p.do("send-key", "c-d")
	}
}

func TestPromptMarksShowWorkBehindARemoteShell(t *testing.T) {
	h := project(t)
	g := newGate(h)
	p := script(h, `stty raw; printf '\033]133;A\007$ \033]133;C\007'; `+g.String()+`; printf '\033]133;D;0\007'; exec cat`)
	p.Fails(3, "wait", p.id, "--for", "idle", "--timeout", "2500ms")
	g.open()
	p.becomes(api.PaneIdle)
}

func TestWhatRaisesAttention(t *testing.T) {
	h := project(t)
	for call, message := range map[string]string{
		`printf '\a'`:                                                    "",
		`printf '\033]9;nine\007'`:                                       "nine",
		`printf '\033]99;;kitty\033\\'`:                                  "kitty",
		`printf '\033]777;notify;Build;over\007'`:                        "Build: over",
		`thole notify --event done --message "$(printf 'a\033b')"`:       `a\x1bb`,
		`echo '{"message":"may I?"}' | thole notify --event needs-input`: "may I?",
	} {
		r := record(h, call)
		r.is(api.PaneAttention)
		equal(t, "the message", r.info().Message, message)
	}
}

func TestWhatClearsAttention(t *testing.T) {
	h := project(t)
	for _, look := range []func(pane){
		func(p pane) { p.do("send-key", "space") },
		func(p pane) { p.attach(80, 24) },
		func(p pane) { harness.MustCall(h, api.PaneSeen, api.PaneTarget{Pane: p.info().ID}) },
		func(p pane) {
			hidden := p.attach(80, 24, "--no-detach-key")
			p.do("capture")
			p.is(api.PaneAttention)
			hidden.press("\x1b[I")
		},
	} {
		p := script(h, `printf '\a'; exec cat`)
		p.becomes(api.PaneAttention)
		look(p)
		p.becomes(api.PaneIdle)
	}
}

func TestABellIsNotAttentionWhileTheUserIsThere(t *testing.T) {
	p := script(project(t), `read _; printf 'rang\a'; exec cat`)
	p.attach(80, 24).press("\x1b[I\r")
	p.shows("rang")
	p.becomes(api.PaneIdle)
}

func TestAnInterruptedAgentLeavesBusy(t *testing.T) {
	r := record(project(t), "CLAUDECODE=1 thole notify --event working")
	r.Fails(3, "wait", r.id, "--for", "idle", "--timeout", "2s")
	r.do("send-key", "escape")
	r.becomes(api.PaneIdle)
}

func TestAttentionEndsWithTheAgentButNotWithAScript(t *testing.T) {
	h := project(t)
	p, g := shell(h, "bash", "--norc"), newGate(h)
	p.do("send", "CLAUDECODE=1 sh -c 'thole notify --event needs-input; "+g.String()+"'")
	p.becomes(api.PaneAttention)
	g.open()
	p.becomes(api.PaneIdle)
	p.do("send", "thole notify --event done", "--wait")
	p.is(api.PaneAttention)
}

func TestNotifyAlwaysSucceedsSilently(t *testing.T) {
	h := project(t)
	for range 2 {
		for _, flags := range []string{"", "--event done", "--event nonsense", "--event", "--what ever", "stray words"} {
			// Its input stays open and silent.
			equal(t, "notify "+flags, h.Start(append([]string{"notify"}, strings.Fields(flags)...)...).Wait(), harness.Result{})
		}
		start(h, "cat").becomes(api.PaneIdle)
	}
}
