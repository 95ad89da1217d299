package project

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"thole/internal/text"
)

var (
	// onlyParallel matches a script that does nothing but run commands side by side.
	onlyParallel = regexp.MustCompile(`^(?:npx )?(?:concurrently|conc|run-p|npm-run-all2? (?:-p|--parallel)) (?:"[^"]*"|'[^']*'|[^"'&;|<>\n])*$`)
	// inOrder matches the option with which npm-run-all runs some of its scripts one after another.
	inOrder     = regexp.MustCompile(` (?:-s|--serial|--sequential) `)
	callsScript = regexp.MustCompile(`^(?:npm|pnpm|yarn|bun)(?: run)? (\w[\w:.-]*)$`)
	plainName   = regexp.MustCompile(`^\w[\w:.-]*$`)
)

// A part is one of the commands that a script runs side by side.
type part struct {
	// name is set if the command only runs one of the package's scripts. It is that script's name.
	name string
	code string
}

// split returns a server for each command of a script that runs several servers side by side, so that each gets a port of
// its own. It returns nil if the script does anything else, such as running a watcher that a server needs.
func (s *script) split(manager PackageManager, name string) (found []candidate) {
	code := s.scripts[name]
	// Unknown programs may be the workers of a single server. A program that uses wait-on expects another at a fixed port.
	if !s.delegates && s.main().tool.commands == nil || s.scripts["pre"+name] != "" || strings.Contains(code, "--teardown") ||
		slices.ContainsFunc(s.parts, func(p part) bool { return strings.Contains(p.code, "wait-on") }) {
		return nil
	}
	if len(s.parts) < 2 || !onlyParallel.MatchString(code) || strings.Contains(code, "npm-run-all") && inOrder.MatchString(code) {
		return nil
	}
	for _, p := range s.parts {
		one := readScript(p.code, s.scripts)
		c := candidate{file: manifestFile, role: p.name, frameworks: one.frameworks(), onlyDelegates: len(one.steps) == 0}
		switch {
		case len(one.steps) == 0 && !one.delegates:
			return nil
		case plainName.MatchString(p.name):
			c.Server = one.server(manager, p.name)
		case manager.shell() != "":
			c.Server = procfileServer(p.code, s.scripts)
			c.Command = manager.shell() + text.ShellWord(c.Command)
			c.role, _, _ = strings.Cut(strings.TrimSpace(p.code), " ")
		}
		if c.Command == "" || !UsableName(c.role) || slices.ContainsFunc(found, func(other candidate) bool { return other.role == c.role }) {
			return nil
		}
		found = append(found, c)
	}
	return found
}

// addPart records a command that runs beside others, and reads it.
func (s *script) addPart(p part) {
	if call := callsScript.FindStringSubmatch(p.code); p.name == "" && call != nil && s.scripts[call[1]] != "" {
		p = part{call[1], s.scripts[call[1]]}
	}
	before := s.parts
	s.code(p.code, step{})
	s.parts = append(before, p) // If p itself runs commands side by side, they are not split further.
}

// several reads a program whose arguments are commands, or patterns of scripts' names.
func (s *script) several(words []string) {
	takesCommands := strings.HasPrefix(words[0], "conc")
	for i, word := range words[1:] {
		takesValue := slices.Contains([]string{
			"-n", "--names", "--name-separator", "-c", "--prefix-colors", "-p", "--prefix", "-l", "--prefix-length", "-t", "--timestamp-format",
			"-s", "--success", "-m", "--max-processes", "--restart-tries", "--restart-after", "--kill-signal", "--kill-timeout", "--hide",
			"--teardown", "--default-input-target",
		}, words[i])
		if strings.HasPrefix(word, "-") || takesCommands && takesValue {
			continue
		}
		manager, pattern, _ := strings.Cut(word, ":")
		if !takesCommands {
			pattern = word
		} else if !slices.Contains([]PackageManager{NPM, PNPM, Yarn, Bun}, PackageManager(manager)) {
			s.addPart(part{code: word})
			continue
		}
		pattern, args, _ := strings.Cut(pattern, " ")
		for _, name := range slices.Sorted(maps.Keys(s.scripts)) {
			switch matches, _ := path.Match(pattern, name); { // A malformed pattern matches nothing.
			case matches && args != "":
				s.addPart(part{code: "npm run " + name + " " + args})
			case matches:
				s.addPart(part{name, s.scripts[name]})
			}
		}
	}
}
