package agent

import (
	"strings"
	"testing"

	"thole/internal/config"
)

// words splits a command line at spaces. An underscore stands for a space within a word.
func words(line string) []string {
	all := strings.Fields(line)
	for i := range all {
		all[i] = strings.ReplaceAll(all[i], "_", " ")
	}
	return all
}

func TestAResumeKeepsTheFlagsAndNeverAPrompt(t *testing.T) {
	settings := map[string]config.Agent{"aider": {PromptFlag: "--message"}, "plain": {PromptFlag: "--"}}
	for _, c := range []struct{ line, want string }{
		{"claude --permission-mode plan", "--permission-mode plan"},
		{"claude fix_it --permission-mode=plan", "--permission-mode=plan"},
		{"claude --verbose continue --model sonnet go", "--verbose --model sonnet"},
		{"claude --disallowedTools Bash Edit -- --model", "--disallowedTools Bash Edit"},
		{"claude --append-system-prompt -_be_brief hello", "--append-system-prompt -_be_brief"},
		{"claude -pc hello --output-format json --restricted", "--restricted"},
		{"claude -r old --fork-session -w tree --session-id 7 -d", "-d"},
		{"claude --max-turns 3 --new fix_it", "--max-turns=3 --new"},
		{"claude --new-file my_notes --restricted", "--restricted --new-file"},
		{"codex --no-daemon -s read-only resume old go_on -mo3 -c a=1 -c b=2", "-s read-only -mo3 -c a=1 -c b=2"},
		{"codex exec --json -a never hello -i a.png b.png", "-a never"},
		{"gemini --yolo false -i hello --approval-mode plan --prompt-interactive=again -s query", "--yolo false --approval-mode plan -s"},
		{"opencode --standalone --agent plan --prompt=hello -s old ../shop", "--agent plan"},
		{"aider --model o3 cart.py --message fix_it --message=again --yes", "--model o3 cart.py --yes"},
		{"plain hello --model o3 -- again", "--model=o3"},
	} {
		argv := words(c.line)
		a, err := configured(settings, argv[0])
		if err != nil {
			t.Fatal(err)
		}
		if got := a.lasting(argv[1:]); strings.Join(got, "|") != strings.Join(words(c.want), "|") {
			t.Errorf("%s keeps %q, want %s", c.line, got, c.want)
		}
	}
}

func TestAFlagReplacesItsDefaultUnlessItAddsToAList(t *testing.T) {
	a, err := configured(map[string]config.Agent{"fast": {Command: "/opt/codex", Flags: words("--model a -c x=1 --search -s read-only")}}, "fast")
	if err != nil {
		t.Fatal(err)
	}
	const want = "-c x=1 -s read-only -m b --search -c y=2"
	if got := strings.Join(a.withDefaults(words("-m b --search -c y=2")), " "); got != want || a.ID != "codex" || a.Program != "/opt/codex" {
		t.Errorf("%s as %s gets %s, want %s", a.ID, a.Program, got, want)
	}
}

func TestTheFirstPromptOfATypedCommand(t *testing.T) {
	for line, want := range map[string]string{
		"claude --model sonnet fix_it": "fix it", "node /bin/gemini -i fix_it": "fix it", "gemini --prompt-interactive=fix_it": "fix it",
		"codex -- fix_it": "fix it", "claude": "", "claude mcp": "", "claude -p fix_it": "", "codex exec fix_it": "",
		"claude --append-system-prompt be_brief": "", "claude /review_all": "", "opencode my_shop": "", "vim my_notes": "",
	} {
		if _, _, got := FirstPrompt(words(line)); got != want {
			t.Errorf("%s gives the prompt %q, want %q", line, got, want)
		}
	}
}
