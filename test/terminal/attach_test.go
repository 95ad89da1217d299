package terminal

import (
	"bytes"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"thole/internal/api"
	"thole/internal/proc"
	"thole/terminal/vt"
	"thole/test/harness"
)

const (
	richModes = `printf '\033[>1u\033[?2004h\033[?1002h\033[?1006h'`
	fiveMB    = `yes 'fifty bytes of output, give or take a few of them' | head -c 5000000`
)

func hasRichModes(t *vt.Terminal) bool {
	m := t.Modes()
	return m.KittyFlags == 1 && m.Paste && m.Mouse == 1002 && m.MouseEncoding == 1006
}

func TestAttachPaintsScrollbackAndThenPassesThrough(t *testing.T) {
	p := script(project(t), `seq 500; printf '\033[1;32mgreen 漢字\033[m\n'; exec cat`)
	p.shows("green")
	o := p.attach(80, 24)
	o.press("typed\r")
	o.shows("typed\ntyped")
	equal(t, "the terminal's text", o.text(), numbers(1, 500)+"\ngreen 漢字\ntyped\ntyped")
	o.mirrors(p)
	o.press("\x04")
	equal(t, "the exit code", o.wait(), 0)
}

func TestAttachRestoresModesAfterMuchOutput(t *testing.T) {
	r := record(project(t), richModes+"; "+fiveMB)
	o := r.attach(80, 24)
	o.until("the modes", hasRichModes)
	const shiftEnter = "\x1b[13;2u"
	o.press(shiftEnter)
	r.got(shiftEnter)
}

func TestAQueryGetsOneReplyWhoeverIsAttached(t *testing.T) {
	h := project(t)
	for clients := range 3 {
		g, file := newGate(h), h.Write("replies", "")
		r := recorder{script(h, "stty raw -echo; echo ready; "+g.String()+`; printf '\033[3;5H\033[6nasked'; exec cat >`+file), file}
		r.shows("ready")
		var outers []*outer
		for range clients {
			outers = append(outers, r.attach(80, 24))
		}
		g.open()
		want := "\x1b[3;5R"
		r.got(want)
		for _, o := range outers {
			o.shows("asked")
			o.press("\x1b[I\x1b[O.") // A reply from the terminal would come before the dot.
			want += "."
			r.got(want)
		}
	}
}

func TestAProgramLearnsTheTerminalsColours(t *testing.T) {
	h := project(t)
	file := h.Write("replies", "")
	r := recorder{script(h, `stty raw -echo; echo ready; head -c1; printf '\033]11;?\033\\'; exec cat >`+file), file}
	r.shows("ready")
	r.attach(80, 24).press(".")
	r.got("\x1b]11;rgb:eeee/eeee/eeee\x1b\\")
}

func TestFocusIsReportedAndReachesOnlyAProgramThatAsked(t *testing.T) {
	h := project(t)
	r := record(h, `printf '\033[?1004h'`)
	o := r.attach(80, 24)
	o.press("\x1b[I")
	r.until("the focus", func(p api.Pane) bool { return p.Clients[0].Focused && p.Clients[0].PID == o.cmd.Process.Pid })
	r.got("\x1b[I")
	o.press("\x1b[O")
	r.got("\x1b[I\x1b[O")

	p := script(h, `read _; printf '\033[?1004h\033[?1004loff'; exec cat`)
	o = p.attach(80, 24)
	o.press("\r")
	o.shows("off")
	o.until("reports to stay on", func(t *vt.Terminal) bool { return t.Modes().Focus })
}

func TestTheTerminalThatWasUsedLastSetsTheSize(t *testing.T) {
	p := script(project(t), `seq -s ' ' 200; while read _; do stty size; done`)
	hasSize := func(cols, rows int) {
		p.until("the size", func(p api.Pane) bool { return p.Size == api.Size{Cols: cols, Rows: rows} })
	}
	wide := p.attach(100, 30)
	wide.press("\r")
	p.shows("^30 100$")
	editor := p.attach(60, 20, "--no-detach-key")
	hasSize(100, 30)
	editor.shows("30 100")
	editor.press("\x1b[I")
	hasSize(60, 20)
	editor.mirrors(p)
	editor.resize(70, 21)
	hasSize(70, 21)
	wide.press("\r")
	p.shows("(?s)^30 100$.*^30 100$")
	wide.mirrors(p)
	narrow := p.attach(50, 10)
	hasSize(50, 10)
	narrow.press("\x1c")
	hasSize(100, 30)
	wide.mirrors(p)
	equal(t, "the text", wide.text(), p.do("capture"))
}

func TestAStalledClientHoldsNothingUpAndRecovers(t *testing.T) {
	const effects = `printf '\033]2;halfway\a\033]52;c;aGk=\a\033]9;look\a'`
	p := script(project(t), `read _; seq 1000000; `+effects+"; "+richModes+`; seq 1000001 2000000; echo over; exec cat`)
	stalled, lively := p.attach(80, 24), p.attach(80, 24)
	func() {
		stalled.mu.Lock()
		defer stalled.mu.Unlock()
		lively.press("\r")
		lively.shows("over")
	}()
	for _, o := range []*outer{stalled, lively} {
		o.until("the pane's scrollback", func(*vt.Terminal) bool {
			return strings.HasSuffix(string(o.term.AppendLines(nil, 20_000, false)), "\n"+numbers(1990000, 2000000)+"\nover\n")
		})
		o.mirrors(p)
		o.press("\x1b[I") // Until the user looks, the title tells of the notification.
		o.until("the modes and the title", func(t *vt.Terminal) bool { return hasRichModes(t) && t.Title() == "halfway" })
		last := 0
		for _, word := range strings.Fields(o.text()) {
			if n, err := strconv.Atoi(word); err == nil && n <= last {
				t.Fatalf("%d follows %d", n, last)
			} else if err == nil {
				last = n
			}
		}
		o.mu.Lock()
		equal(t, "the copies to the clipboard", bytes.Count(o.received, []byte("\x1b]52;c;aGk=\a")), 1)
		equal(t, "the notifications", bytes.Count(o.received, []byte("\x1b]9;look\a")), 1)
		o.mu.Unlock()
	}
}

func TestLeavingPutsTheTerminalBack(t *testing.T) {
	h := project(t)
	for how, leave := range map[string]func(*outer, pane){
		"the detach key":      func(o *outer, _ pane) { o.press("\x1c") },
		"that key from kitty": func(o *outer, _ pane) { o.press("\x1b[92;5u") },
		"the pane's end":      func(_ *outer, p pane) { p.do("kill") },
		"a signal":            func(_ *outer, p pane) { harness.Must(t, proc.Signal(p.info().Clients[0].PID, syscall.SIGTERM)) },
	} {
		r := record(h, `printf '\033[?1049h\033[?1h\033[?25l\033[4 q\033[2;9r\033[31m'; `+richModes)
		o := open(h, 80, 24, h.Command("sh", "-c", `echo before; was=$(stty -g); thole attach `+r.id+` && [ "$was" = "$(stty -g)" ] && echo same`))
		o.until("the modes", hasRichModes)
		leave(o, r.pane)
		equal(t, "the exit code after "+how, o.wait(), 0)
		equal(t, "the modes after "+how, o.term.Modes(), vt.Modes{})
		harness.Contains(t, string(o.term.AppendLines(nil, 100, true)), "before\n", "\nsame\n")
		if how != "the pane's end" {
			r.until("the client to go", func(p api.Pane) bool { return len(p.Clients) == 0 })
		}
	}
}

func TestTheDetachKeyIsPassedOnInAPasteAndForEditors(t *testing.T) {
	r := record(project(t), ":")
	const paste = "\x1b[200~\x1c\x1b[201~"
	r.attach(80, 24).press(paste)
	r.got(paste)
	r.attach(80, 24, "--no-detach-key").press("\x1c")
	r.got(paste + "\x1c")
}

func TestAPaneCannotAttachToItself(t *testing.T) {
	p := script(project(t), `thole attach $THOLE_PANE`)
	equal(t, "the exit code", p.exitCode(), "1")
	harness.Contains(t, p.do("capture"), "cannot show itself")
}

func TestNeovimLooksTheSameAfterAReattach(t *testing.T) {
	h := project(t)
	p := start(h, "nvim", "--clean", h.Write("main.go", "package main\n\n// héllo 世界\nfunc main() {}\n"))
	p.shows("func main")
	first := p.attach(90, 30)
	first.press(":vsplit | set number\r")
	first.shows("4 func main")
	first.mirrors(p)
	first.press("\x1c")
	first.wait()
	p.attach(90, 30).mirrors(p)
}
