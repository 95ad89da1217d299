package vt_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"thole/terminal/vt"
	"thole/test/harness"
)

const cols, rows = 80, 24

// step is keys to type, and text that the screen then comes to show.
type step struct{ keys, shows string }

const progressBar = `
for i in $(seq 1 60); do
  printf '\r\033[K\033[32m✔\033[m fetched \033]8;;https://example.com/%s\033\\包-%s\033]8;;\033\\\n' $i $i
  printf '\033[?25l\033]9;4;1;%s\007\033[44m%*s\033[m▌ %s/60 📦' $i $i '' $i
  printf '\n  \033[2mworking\033[m\r\033[2K\033[A'
done
printf '\033[?25h\nfinished'; read -r _`

func TestRealProgramsAgainstXterm(t *testing.T) {
	for name, c := range map[string]struct {
		argv  []string
		steps []step // the last ends the program
	}{
		"nvim": {[]string{"nvim", "--clean", "-c", "set number cursorline termguicolors title", "sample.c"}, []step{
			{"", "line 1 "},
			{"150G", "line 150 "},
			{":vsplit\r\x05\x05\x05ggOtyped 漢字\x1b", "typed 漢字"},
			{"\x17w\x15\x19/line 290\r", "line 290"},
			{":qa!\r", ""},
		}},
		"top": {[]string{"top", "-d", "0.2"}, []step{{"", "COMMAND"}, {"1", "Cpu0"}, {"h", "Help for"}, {"q", "COMMAND"}, {"q", ""}}},
		"less": {[]string{"less", "-R", "sample.c"}, []step{
			{"", "line 1 "}, {"G", "(END)"}, {"kkkb/line 290\r", "line 290"}, {"100g", "line 100 "}, {"q", ""},
		}},
		"tmux": {[]string{"tmux", "-u", "-S", "socket", "-f", "/dev/null", "new", "sh", ";", "set", "destroy-unattached", ";", "set", "assume-paste-time", "0"}, []step{
			{"", "[0]"},
			{"cat sample.c\r", "line 300 "},
			{"\x02%", "│"},
			{"seq 1000 1100\r", "1099"},
			{"\x02\"", "├"},
			{"echo th''ird\r", "third"},
			{"\x02d", ""},
		}},
		"progress bar": {[]string{"sh", "-c", progressBar}, []step{{"", "finished"}, {"\r", ""}}},
	} {
		if name == "top" && runtime.GOOS == "darwin" {
			continue // A Mac's top is another program.
		}
		t.Run(name, func(t *testing.T) {
			output, lengths := record(t, c.argv, c.steps)
			for i := 1; i < 8; i++ {
				lengths = append(lengths, len(output)*i/8)
			}
			compare(t, cols, rows, output, lengths...)
		})
	}
}

// record runs a program with the emulator as its terminal. It returns the output, and its length after each step.
func record(t *testing.T, argv []string, steps []step) (output []byte, lengths []int) {
	dir := t.TempDir()
	var sample strings.Builder
	for i := 1; i <= 300; i++ {
		fmt.Fprintf(&sample, "int f%d(void) {\treturn %d; } /* line %d %s*/\n", i, i*i, i, strings.Repeat("終端 café 😀 ", i%7))
	}
	if err := os.WriteFile(filepath.Join(dir, "sample.c"), []byte(sample.String()), 0o600); err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir = dir
	cmd.Env = []string{"HOME=" + dir, "PATH=" + os.Getenv("PATH"), "TERM=xterm-256color", "LANG=C.UTF-8", "SHELL=/bin/sh"}
	master := harness.OnTerminal(t, cmd, cols, rows)
	watchdog := time.AfterFunc(time.Minute, func() { _ = cmd.Process.Kill() })
	defer func() {
		watchdog.Stop()
		master.Close()
		_ = cmd.Wait()
	}()

	term, buf := vt.New(cols, rows, 0), make([]byte, 1<<16)
	for _, s := range steps {
		if _, err := master.WriteString(s.keys); err != nil {
			t.Fatal(err)
		}
		for s.shows == "" || !strings.Contains(string(term.AppendScreen(nil, false)), s.shows) {
			n, err := master.Read(buf)
			if err != nil && s.shows == "" {
				break
			} else if err != nil {
				t.Fatalf("the screen never showed %q:\n%s", s.shows, term.AppendScreen(nil, false))
			}
			output = append(output, buf[:n]...)
			_, _ = term.Write(buf[:n])
			replies, _ := term.Drain()
			_, _ = master.Write(replies) // the program may have gone
		}
		lengths = append(lengths, len(output))
	}
	return output, lengths
}
