package terminal

import (
	"os"
	"strings"
	"testing"

	"thole/internal/api"
	"thole/test/harness"
)

func (p pane) sendInput(input string, flags ...string) harness.Result {
	cmd := p.Command("thole", append([]string{"send", p.id, "-"}, flags...)...)
	cmd.Stdin = strings.NewReader(input)
	return p.Launch(cmd).Wait()
}

func TestSendSubmitsOnceToAProgramThatWatchesForBursts(t *testing.T) {
	self, err := os.Executable()
	harness.Must(t, err)
	p := start(project(t), self, "composer")
	p.shows("ready")
	p.do("send", "fix the login")
	p.do("send", "and then", "--no-enter")
	p.do("send-key", "enter")
	p.shows("then")
	equal(t, "the output", p.do("capture"), "ready\nsubmitted \"fix the login\"\nsubmitted \"and then\"")
}

func TestSendIsOnePasteAndThenEnter(t *testing.T) {
	r := record(project(t), `printf '\033[?2004h'`)
	const paste = "\x1b[200~one\r\ttwo é\x1b[201~\r"
	r.do("send", "one\n\ttwo é")
	r.got(paste)
	equal(t, "the exit code", r.sendInput("\ufeffone\r\n\ttwo é\r\n").Code, 0)
	r.got(paste + paste)
	harness.Contains(t, r.sendInput("ends the paste \x1b[201~").Stderr, "control character")
	harness.Contains(t, r.sendInput(strings.Repeat("x", 3<<20)).Stderr, "limit")
	r.do("send", "")
	r.got(paste + paste + "\r")
}

func TestOneCharacterWithoutEnterIsTyped(t *testing.T) {
	r := record(project(t), `printf '\033[?2004h'`)
	for _, text := range []string{"2", "é", "no", "\n"} {
		r.do("send", text, "--no-enter")
	}
	r.do("send", "y")
	r.got("2é" + "\x1b[200~no\x1b[201~" + "\x1b[200~\r\x1b[201~" + "\x1b[200~y\x1b[201~\r")
}

func TestSendsAtOneTimeDoNotMix(t *testing.T) {
	r := record(project(t), ":")
	var sends []*harness.Process
	for _, letter := range []string{"a", "b", "c"} {
		sends = append(sends, r.Start("send", r.id, strings.Repeat(letter, 100_000)))
	}
	for _, send := range sends {
		equal(t, "the exit code", send.Wait().Code, 0)
	}
	harness.Until(t, "all the input", func() bool { return len(r.Read(r.file)) == 300_003 })
	for _, line := range strings.Fields(r.Read(r.file)) {
		equal(t, "a line", line, strings.Repeat(line[:1], 100_000))
	}
}

func TestALongLineInCanonicalModeArrivesWholeOrFails(t *testing.T) {
	p := script(project(t), `stty -echo; echo ready; while read -r line; do echo "got ${#line}"; done`)
	p.shows("ready")
	harness.Contains(t, p.Fails(1, "send", p.id, strings.Repeat("x", 5000)), "nothing was sent")
	p.do("send", strings.Repeat("x", 4000), "--no-enter")
	p.Fails(1, "send", p.id, strings.Repeat("x", 96))
	p.do("send", strings.Repeat("x", 95), "--wait")
	equal(t, "the output", p.do("capture"), "ready\ngot 4095")
}

func TestKeysThatAnEarlierProgramReadMakeNoLineLonger(t *testing.T) {
	p := script(project(t), `stty raw -echo; echo keys; head -c 5000 >/dev/null; stty sane -echo; echo lines; read -r line; echo "got $line"`)
	p.shows("keys")
	p.do("send", strings.Repeat("x", 5000), "--no-enter")
	p.shows("lines")
	p.do("send", "short")
	p.shows("^got short$")
}

func TestKeysFollowTheModes(t *testing.T) {
	h := project(t)
	const controls = "\x02\x03\x04\x0c\x0f\x12\x14\x15\x1a"
	for setup, want := range map[string]string{
		":":                 "\r\t\x1b[Z\x1b\x7f\x1b[3~ \x1b[A\x1b[B\x1b[D\x1b[C\x1b[H\x1b[F\x1b[5~\x1b[6~" + controls,
		`printf '\033[?1h'`: "\r\t\x1b[Z\x1b\x7f\x1b[3~ \x1bOA\x1bOB\x1bOD\x1bOC\x1bOH\x1bOF\x1b[5~\x1b[6~" + controls,
		`printf '\033[>1u'`: "\r\t\x1b[9;2u\x1b[27u\x7f\x1b[3~ \x1b[A\x1b[B\x1b[D\x1b[C\x1b[H\x1b[F\x1b[5~\x1b[6~" +
			"\x1b[98;5u\x1b[99;5u\x1b[100;5u\x1b[108;5u\x1b[111;5u\x1b[114;5u\x1b[116;5u\x1b[117;5u\x1b[122;5u",
	} {
		r := record(h, setup)
		for key := range strings.FieldsSeq(api.Keys) {
			r.do("send-key", key)
		}
		r.got(want)
	}
}

func TestSendWaitsForTheWorkThatItStarts(t *testing.T) {
	h := project(t)
	for _, argv := range [][]string{{"sh"}, {"bash", "--norc"}} {
		p := shell(h, argv...)
		p.do("send", `printf '\a'; sleep 0.3; echo $((6*7))`, "--wait")
		harness.Contains(t, p.do("capture"), "\n42\n")
		p.do("send", "exit", "--wait")
	}
}
