package project

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"thole/internal/text"
)

const (
	// maxScript bounds the code that is parsed, because the parser recurses as deeply as the code nests.
	maxScript = 8 << 10
	// maxScripts bounds how many scripts are followed from one.
	maxScripts = 64
)

// A devTool is a program that serves an app during development.
type devTool struct {
	// command is the program and its subcommand.
	command string
	// option gives it a port. It is empty for a program that reads PORT.
	option string
	// repeatable says that --port may be given again, and that the last one counts.
	repeatable bool
	framework  string
}

var devTools = []devTool{
	{command: "vite dev", option: "--port", repeatable: true},
	{command: "vite serve", option: "--port", repeatable: true},
	{command: "vite", option: "--port", repeatable: true},
	{command: "next dev", repeatable: true},
	{command: "next", repeatable: true},
	{command: "astro dev", option: "--port"},
	{command: "ng serve", option: "--port"},
	{command: "ng s", option: "--port"},
	{command: "react-router dev", option: "--port"},
	{command: "remix vite:dev", option: "--port"},
	{command: "vitepress dev", option: "--port"},
	{command: "vuepress dev", option: "--port"},
	{command: "docusaurus start", option: "--port"},
	{command: "storybook dev", option: "--port"},
	{command: "gatsby develop", option: "--port"},
	{command: "webpack serve", option: "--port"},
	{command: "webpack-dev-server", option: "--port"},
	{command: "rspack serve", option: "--port"},
	{command: "rsbuild dev", option: "--port"},
	{command: "vue-cli-service serve", option: "--port"},
	{command: "wrangler dev", option: "--port"},
	{command: "expo start", option: "--port"},
	{command: "ember serve", option: "--port"},
	{command: "email dev", option: "--port", repeatable: true},
	{command: "nuxt dev"},
	{command: "nuxi dev"},
	{command: "react-scripts start"},
	{command: "craco start"},
	{command: "nest start"},
	{command: "rails server", framework: rails},
	{command: "rails s", framework: rails},
	{command: "manage.py runserver", option: " ", framework: django}, // Its port is a plain argument.
	{command: "php artisan serve", option: "--port", framework: laravel},
	{command: "uvicorn", option: "--port", framework: fastAPI},
	{command: "fastapi dev", option: "--port", framework: fastAPI},
	{command: "flask run", option: "--port", framework: flask},
}

var (
	// neverServes matches a command that builds, watches, checks or tidies up.
	neverServes = regexp.MustCompile(`^(?:tsc|tsgo|vue-tsc|tsup|tsup-node|tsdown|rollup|rolldown|unbuild|bunchee|microbundle|pkgroll|tsdx|rslib|` +
		`esbuild|babel|swc|webpack|rspack|svelte-package|svelte-kit|tailwindcss|postcss|sass|jest|vitest|eslint|graphql-codegen|preconstruct|` +
		`vite .* build|cat|tee|pino-pretty|cd|echo|true|exit|export|set|sleep|rm|rimraf|cp|mkdir|wait|wait-on|prisma generate|[\w-]+ build|(?:parcel|mix) watch)(?: |$)`)
	// servesToo matches the options with which a builder also runs something.
	servesToo = regexp.MustCompile(`--(?:serve|onSuccess|on-success)`)
	// wrapper matches the start of a command that runs the rest of its words.
	wrapper = regexp.MustCompile(`^(?:\w+=\S*|env|exec|cross-env|npx|bunx|--bun|(?:npm|pnpm|yarn|bundle) exec(?: --)?|(?:uv|poetry|pdm|pipenv) run|` +
		`python3?(?: -m)?|ruby|(?:dotenv|dotenvx|doppler|infisical|op|env-cmd)(?: \S+)*? --|env-cmd(?: -[fe] \S+)?|-u \w+) `)
	// elsewhere matches the option or command with which a package manager turns to other packages.
	elsewhere = regexp.MustCompile(`^(?:-r|-F|-C|-w|-ws|--(?:recursive|filter|dir|cwd|prefix|workspaces?|parallel)|workspaces?)(?:=|$)`)
	// These match a port that a command names. An option counts only for a known tool, since another program, such as
	// a database, may be expected at its port.
	portVariable = regexp.MustCompile(`(\bPORT=)(\d+)\b`)
	portOption   = regexp.MustCompile(`( --port[= ]+| -p[= ]*|runserver(?: +--\S+)* +(?:[\w.]+:)?)(\d+)(?: |$)`)
	ownPort      = regexp.MustCompile(`\$\{?PORT\b`)
)

// A step is a command of a script that may be a server.
type step struct {
	// source is the command as it is written.
	source string
	// tool is the zero value for a program that is not in devTools.
	tool devTool
	// last says that arguments which are added to the script reach this command, if they come after separators.
	last       bool
	separators []string
	// moved says that it comes after a cd.
	moved bool
}

// A script is what shell code starts, through any of its package's scripts that it calls.
type script struct {
	scripts  map[string]string
	followed int
	steps    []step
	// delegates says that it also starts commands in other folders.
	delegates bool
	// parts are the commands that it runs side by side.
	parts []part
}

func readScript(code string, scripts map[string]string) *script {
	s := &script{scripts: scripts}
	s.code(code, step{last: true})
	return s
}

// code reads shell code. at says how added arguments reach its end.
func (s *script) code(code string, at step) {
	s.followed++
	if s.followed > maxScripts {
		return
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(code[:min(len(code), maxScript)]), "")
	if err != nil || len(code) > maxScript {
		s.steps = append(s.steps, step{})
		return
	}
	moved := at.moved
	syntax.Walk(file, func(node syntax.Node) bool {
		call, ok := node.(*syntax.CallExpr)
		if !ok || len(call.Args) == 0 {
			return !ok
		}
		var words []string
		for _, word := range call.Args {
			words = append(words, unquoted(code[word.Pos().Offset():word.End().Offset()]))
		}
		moved = moved || words[0] == "cd"
		s.command(words, step{
			source: code[call.Pos().Offset():call.End().Offset()], separators: at.separators, moved: moved,
			last: at.last && strings.TrimSpace(code[call.End().Offset():]) == "",
		})
		return false
	})
}

func unquoted(word string) string {
	if len(word) > 1 && strings.ContainsAny(word[:1], `"'`) && word[0] == word[len(word)-1] {
		return word[1 : len(word)-1]
	}
	return word
}

// command reads the words of one command.
func (s *script) command(words []string, at step) {
	words = unwrapped(words)
	words[0] = path.Base(words[0])
	line := strings.Join(words, " ")
	switch words[0] {
	case "turbo", "lerna":
		s.delegates = true
	case "npm", "pnpm", "yarn", "bun":
		s.manager(words, at)
	case "concurrently", "conc", "run-p", "run-s", "npm-run-all", "npm-run-all2":
		s.several(words)
	default:
		i := slices.IndexFunc(devTools, func(tool devTool) bool { return tool.starts(line) })
		if i >= 0 {
			at.tool = devTools[i]
		}
		if words[0] == "nx" && slices.Contains(words, "run-many") || at.moved && i >= 0 && at.tool.framework == "" {
			s.delegates = true
		} else if i >= 0 || !neverServes.MatchString(line) || servesToo.MatchString(line) {
			s.steps = append(s.steps, at)
		}
	}
}

// unwrapped drops the words that only prepare the environment of the rest.
func unwrapped(words []string) []string {
	for {
		var joined strings.Builder
		for _, word := range words {
			joined.WriteString(strings.ReplaceAll(word, " ", "_") + " ")
		}
		n := strings.Count(wrapper.FindString(joined.String()), " ")
		if n == 0 || n == len(words) {
			return words
		}
		words = words[n:]
	}
}

func (t devTool) starts(line string) bool {
	rest, ok := strings.CutPrefix(line+" ", t.command+" ")
	if t.command == "vite" || t.command == "next" { // They serve unless a subcommand follows.
		return ok && !slices.ContainsFunc(strings.Fields(rest), func(word string) bool {
			return slices.Contains([]string{"build", "preview", "optimize", "start", "lint", "export", "typegen", "telemetry"}, word)
		})
	}
	return ok
}

// manager reads a call of a package manager.
func (s *script) manager(words []string, at step) {
	rest := words[1:]
	for len(rest) > 0 && !elsewhere.MatchString(rest[0]) && (rest[0] == "run" || strings.HasPrefix(rest[0], "-")) {
		rest = rest[1:]
	}
	if len(rest) == 0 || rest[0] == "install" || rest[0] == "i" || rest[0] == "ci" {
		return
	}
	// npm takes its own options from anywhere before --. The others pass on whatever follows the script's name.
	own, args := rest[:1], rest[1:]
	if words[0] == string(NPM) {
		own, args = rest, nil
		if i := slices.Index(rest, "--"); i >= 0 {
			own, args = rest[:i], rest[i+1:]
		} else {
			at.separators = append(slices.Clip(at.separators), "--")
		}
	}
	called, isScript := s.scripts[rest[0]]
	switch {
	case at.moved || slices.ContainsFunc(own, elsewhere.MatchString):
		s.delegates = true
	case isScript:
		s.code(strings.Join(append([]string{called}, args...), " "), at)
	default:
		s.command(rest, at)
	}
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

// main returns the step that serves: the first that runs a known tool, or else the last.
func (s *script) main() step {
	if i := slices.IndexFunc(s.steps, func(st step) bool { return st.tool.command != "" }); i >= 0 {
		return s.steps[i]
	}
	if len(s.steps) == 0 {
		return step{}
	}
	return s.steps[len(s.steps)-1]
}

// frameworks returns the framework of each step.
func (s *script) frameworks() (all []string) {
	for _, st := range s.steps {
		all = append(all, st.tool.framework)
	}
	return all
}

// withPort returns the step's command, changed to listen on $PORT, and the port that it named instead, if any.
func (st step) withPort() (command string, usual int) {
	at := portVariable.FindStringSubmatchIndex(st.source)
	if at == nil && st.tool.command != "" {
		at = portOption.FindStringSubmatchIndex(st.source)
	}
	switch {
	case ownPort.MatchString(st.source):
	case at != nil:
		port, err := strconv.ParseUint(st.source[at[4]:at[5]], 10, 16)
		if err == nil && port != 0 { // With 0, the system picks a free port.
			return st.source[:at[4]] + "$PORT" + st.source[at[5]:], int(port)
		}
	case st.tool.option != "" && !strings.Contains(st.source, "--port") && !strings.Contains(st.source, "runserver $"):
		return st.source + " " + strings.TrimSpace(st.tool.option+" $PORT"), 0
	}
	return st.source, 0
}

// portArguments returns what to add to the script so that its server listens on $PORT, or nil if that cannot work.
func (st step) portArguments() []string {
	_, usual := st.withPort()
	switch {
	case !st.last:
	case usual == 0:
		return slices.Concat(st.separators, strings.Fields(st.tool.option), []string{"$PORT"})
	case st.tool.repeatable && !portVariable.MatchString(st.source):
		return slices.Concat(st.separators, []string{"--port", "$PORT"})
	}
	return nil
}

// rewritten returns code with its server's command changed to listen on $PORT. It fails if that command is in another
// script, or if a second command may listen on PORT as well.
func (s *script) rewritten(code string) (_ string, ok bool) {
	st := s.main()
	command, _ := st.withPort()
	whole := regexp.MustCompile(`(^|[\s"'&;(])` + regexp.QuoteMeta(strings.ToValidUTF8(st.source, "")) + `(\s*(?:$|["'&;|)<>]|\d>))`)
	at := whole.FindStringSubmatchIndex(code)
	if at == nil || len(s.steps) > 1 && !st.last {
		return code, false
	}
	return code[:at[3]] + command + code[at[4]:], true
}

// procfileServer returns the server for a Procfile's command.
func procfileServer(code string, scripts map[string]string) Server {
	s := readScript(code, scripts)
	st := s.main()
	command, usual := st.withPort()
	if command == st.source {
		return Server{Command: code}
	}
	if changed, ok := s.rewritten(code); ok {
		return Server{Command: changed, UsualPort: usual}
	}
	if args := st.portArguments(); args != nil {
		return Server{Command: code + " " + strings.Join(args, " "), UsualPort: usual}
	}
	return Server{Command: code}
}

// server returns the server that runs a package's script, which s has read. Many tools ignore PORT, and a port that the
// script names can serve only one session. So the port is added as an option, or else a changed copy of the script runs.
func (s *script) server(manager PackageManager, name string) Server {
	run := func(name string, args ...string) string { return strings.Join(manager.Run(name, args...), " ") }
	st := s.main()
	command, usual := st.withPort()
	if command == st.source {
		return Server{Command: run(name)}
	}
	if args := st.portArguments(); args != nil {
		return Server{Command: run(name, args...), UsualPort: usual}
	}
	changed, ok := s.rewritten(s.scripts[name])
	shell := manager.shell()
	if !ok || shell == "" {
		return Server{Command: run(name)}
	}
	if _, ok := s.scripts["pre"+name]; ok {
		shell = run("pre"+name) + " && " + shell
	}
	return Server{Command: shell + text.ShellWord(changed), UsualPort: usual}
}
