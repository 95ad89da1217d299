package agent

import (
	"slices"
	"strings"
	"unicode"
)

// A syntax lists an agent's options, so that their values can be told from a prompt. Each field is a list of options,
// separated by spaces. The names of one option are separated by commas.
type syntax struct {
	// The fields group the options by their values. A switch has none, a single option has one, and an optional one has
	// one unless another option follows. A list takes every word up to the next option. A repeated option has one
	// value, and may be given several times.
	switches, single, optional, lists, repeated string
	// once has the first name of each option that a resume leaves out, because it gives a prompt, chooses the
	// conversation, makes a worktree or belongs to a run without a terminal.
	once string
	// explicitSwitches says that the word true or false after a switch is its value.
	explicitSwitches bool
}

func (a Agent) syntax() syntax {
	switch a.ID {
	case "claude":
		return syntax{
			switches: "--allow-account-switch --allow-dangerously-skip-permissions --ax-screen-reader --bg,--background --bare --brief --chrome " +
				"--continue,-c --dangerously-skip-permissions --desktop --disable-slash-commands --exclude-dynamic-system-prompt-sections " +
				"--fork-session --forward-subagent-text --ide --include-hook-events --include-partial-messages --no-chrome " +
				"--no-session-persistence --print,-p --replay-user-messages --restricted --safe-mode --strict-mcp-config --tmux --verbose",
			single: "--agent --agents --append-system-prompt --autocompact --debug-file --effort --environment --fallback-model --input-format " +
				"--json-schema --max-budget-usd --model --name,-n --output-format --permission-mode --permission-prompts " +
				"--remote-control-session-name-prefix --session-id --setting-sources --settings --system-prompt --system-prompt-snapshot",
			optional: "--cloud --debug,-d --from-pr --prompt-suggestions --remote-control --resume,-r --teleport --worktree,-w",
			lists:    "--add-dir --allowedTools,--allowed-tools --betas --disallowedTools,--disallowed-tools --file --mcp-config --tools",
			repeated: "--plugin-dir --plugin-url",
			once: "--bg --cloud --continue --desktop --environment --file --fork-session --forward-subagent-text --from-pr --include-hook-events " +
				"--include-partial-messages --input-format --json-schema --no-session-persistence --output-format --print " +
				"--replay-user-messages --resume --session-id --teleport --tmux --worktree",
		}
	case "codex":
		return syntax{
			switches: "--all --approve-for-me --cloud --dangerously-bypass-approvals-and-sandbox,--yolo --dangerously-bypass-hook-trust --ephemeral " +
				"--include-non-interactive --json --last --no-alt-screen --no-daemon --oss --search --skip-git-repo-check --strict-config --worktree",
			single: "--ask-for-approval,-a --cd,-C --color --env --local-provider --model,-m --output-last-message,-o --output-schema " +
				"--profile,-p --remote --remote-auth-token-env --sandbox,-s",
			lists: "--image,-i", repeated: "--add-dir --config,-c --disable --enable",
			once: "--all --color --ephemeral --image --include-non-interactive --json --last --no-daemon --output-last-message --output-schema " +
				"--skip-git-repo-check --worktree",
		}
	case "gemini":
		return syntax{
			switches: "--accept-raw-output-risk --debug,-d --raw-output --sandbox,-s --screen-reader --skip-trust --yolo,-y",
			single:   "--approval-mode --model,-m --output-format,-o --prompt,-p --prompt-interactive,-i --session-file --session-id",
			optional: "--resume,-r --worktree,-w",
			repeated: "--admin-policy --allowed-mcp-server-names --allowed-tools --extensions,-e --include-directories --policy",
			once:     "--output-format --prompt --prompt-interactive --resume --session-file --session-id --worktree", explicitSwitches: true,
		}
	case "opencode":
		return syntax{
			switches: "--auto --continue,-c --fork --mdns --mini --no-replay --print-logs --pure --standalone --thinking",
			single:   "--agent --command --format --hostname --log-level --mdns-domain --model,-m --port --prompt --replay-limit --server --session,-s --title",
			repeated: "--cors --file,-f",
			once:     "--command --continue --file --fork --format --prompt --session --standalone --thinking --title", explicitSwitches: true,
		}
	case "cursor":
		return syntax{
			switches: "--continue --force,-f --print,-p", single: "--api-key --model,-m --output-format --workspace", optional: "--resume",
			once: "--api-key --continue --output-format --print --resume",
		}
	}
	prompt := strings.TrimSuffix(a.Prompt, "=")
	return syntax{single: prompt, once: prompt}
}

// An argument is an option with its values, or else a word that belongs to no option.
type argument struct {
	// name is the option's first name, or "" for a word.
	name  string
	words []string
	// guessed says that the option is unknown, so that the word after it may not be its value.
	guessed bool
}

// nameIn returns the first name of an option in a list, or "" if the list lacks the option.
func nameIn(list, option string) string {
	for entry := range strings.FieldsSeq(list) {
		names := strings.Split(entry, ",")
		if slices.Contains(names, option) {
			return names[0]
		}
	}
	return ""
}

func isOption(word string) bool { return len(word) > 1 && word[0] == '-' }

// parse splits a command line, up to any --. The rest is returned with that --.
func (s syntax) parse(args []string) (parsed []argument, rest []string) {
	known := strings.Join([]string{s.switches, s.single, s.optional, s.lists, s.repeated}, " ")
	for len(args) > 0 && args[0] != "--" {
		word := args[0]
		option, _, joined := strings.Cut(word, "=")
		if !isOption(word) || strings.ContainsFunc(option, unicode.IsSpace) && nameIn(known, word[:2]) == "" {
			parsed, args = append(parsed, argument{words: args[:1]}), args[1:]
			continue
		}
		if word[1] != '-' && len(option) > 2 && nameIn(known, word[:2]) != "" {
			if nameIn(s.switches, word[:2]) != "" { // Several short options share one dash.
				args = append([]string{word[:2], "-" + word[2:]}, args[1:]...)
				continue
			}
			option, joined = word[:2], true
		}
		free := slices.IndexFunc(args[1:], isOption)
		if free < 0 {
			free = len(args) - 1
		}
		arg, values := argument{name: nameIn(known, option)}, min(free, 1)
		switch {
		case joined:
			values = 0
		case arg.name == "":
			arg.guessed = values == 1
		case nameIn(s.switches, option) != "":
			if values == 1 && (!s.explicitSwitches || args[1] != "true" && args[1] != "false") {
				values = 0
			}
		case nameIn(s.lists, option) != "":
			values = free
		case nameIn(s.optional, option) == "":
			values = min(len(args)-1, 1)
		}
		if arg.name == "" {
			arg.name = option
		}
		arg.words = args[:1+values]
		parsed, args = append(parsed, arg), args[1+values:]
	}
	return parsed, args
}

// withDefaults puts the user's default flags before those of one start. Some agents refuse an option that is given
// twice, so a default gives way to the same option, unless that option adds to a list.
func (a Agent) withDefaults(flags []string) []string {
	s := a.syntax()
	given, _ := s.parse(flags)
	defaults, rest := s.parse(a.Defaults)
	var all []string
	for _, d := range defaults {
		replaceable := nameIn(s.switches+" "+s.single+" "+s.optional, d.name) != ""
		if !replaceable || !slices.ContainsFunc(given, func(g argument) bool { return g.name == d.name }) {
			all = append(all, d.words...)
		}
	}
	return slices.Concat(all, rest, flags)
}

// lasting returns the arguments that are passed again when a conversation is resumed. They never include a prompt, or
// any of the options in without.
func (a Agent) lasting(args []string, without ...string) []string {
	s := a.syntax()
	// An agent from the settings takes its prompt after its own option, so its other words are files or subcommands.
	wordsLast := a.Package == "" && a.Prompt != "--"
	parsed, _ := s.parse(args)
	var kept, last []string
	for _, arg := range parsed {
		switch {
		case nameIn(s.once, arg.name) != "" || slices.Contains(without, arg.name):
		case wordsLast || arg.name != "" && !arg.guessed:
			kept = append(kept, arg.words...)
		case arg.guessed && strings.ContainsFunc(arg.words[1], unicode.IsSpace):
			// The word looks like a prompt, so it is dropped. But it may have been the option's value. So the option
			// goes last, where it cannot swallow another option, such as one that limits the agent's rights.
			last = append(last, arg.words[0])
		case arg.guessed:
			// Joined to its option, the word cannot become a prompt. At worst the agent refuses to start.
			kept = append(kept, arg.words[0]+"="+arg.words[1])
		}
	}
	return append(kept, last...)
}

// argumentsOf returns what follows the agent's program or script in a command line that [OfCommand] recognises.
func argumentsOf(argv []string) []string {
	if !isInterpreter(argv[0]) {
		return argv[1:]
	}
	return argv[2+slices.IndexFunc(argv[1:], func(arg string) bool { return !strings.HasPrefix(arg, "-") }):]
}

// FirstPrompt returns the agent's name, program and first prompt, if a command line starts an interactive agent with a
// prompt. Otherwise the results are empty. A prompt of one word does not count, because it may be a subcommand.
func FirstPrompt(argv []string) (name, program, prompt string) {
	a, known := OfCommand(argv)
	if !known || a.ID == "opencode" { // Its argument is a folder, and no dialog can hold up its start.
		return "", "", ""
	}
	parsed, rest := a.syntax().parse(argumentsOf(argv))
	prompts := slices.Clone(rest[min(1, len(rest)):])
	for _, arg := range parsed {
		switch arg.name {
		case "", "--prompt-interactive":
			prompts = append(prompts, strings.TrimPrefix(arg.words[len(arg.words)-1], arg.name+"="))
		case "--print", "--prompt", "--bg":
			return "", "", ""
		}
	}
	// A command such as /review does not appear on the screen as it was typed, and fires no hook.
	if len(prompts) != 1 || !strings.ContainsFunc(prompts[0], unicode.IsSpace) || strings.HasPrefix(prompts[0], "/") {
		return "", "", ""
	}
	return a.Name, a.Program, prompts[0]
}
