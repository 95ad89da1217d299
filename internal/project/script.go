package project

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

const (
	// maxScript bounds the code that is parsed, because the parser recurses as deeply as the code nests.
	maxScript = 8 << 10
	// maxScripts bounds how many scripts are followed from one.
	maxScripts = 64
)

// A devTool describes programs that serve an app during development, and that all take their port in the same way.
type devTool struct {
	// commands has each program with its subcommand.
	commands []string
	// option sets the port. It is empty for programs that read PORT.
	option string
	// repeatable says that --port may be given again, and that the last one counts.
	repeatable bool
	framework  string
}

var devTools = []devTool{
	{commands: []string{"vite dev", "vite serve", "vite", "email dev"}, option: "--port", repeatable: true},
	{commands: []string{"next dev", "next"}, repeatable: true},
	{option: "--port", commands: []string{
		"astro dev", "ng serve", "ng s", "react-router dev", "remix vite:dev", "vitepress dev", "vuepress dev",
		"docusaurus start", "storybook dev", "gatsby develop", "webpack serve", "webpack-dev-server", "rspack serve",
		"rsbuild dev", "vue-cli-service serve", "wrangler dev", "expo start", "ember serve",
	}},
	{commands: []string{"nuxt dev", "nuxi dev", "react-scripts start", "craco start", "nest start"}},
	{commands: []string{"rails server", "rails s"}, framework: rails},
	{commands: []string{"manage.py runserver"}, option: " ", framework: django}, // Its port is a plain argument.
	{commands: []string{"php artisan serve"}, option: "--port", framework: laravel},
	{commands: []string{"uvicorn", "fastapi dev"}, option: "--port", framework: fastAPI},
	{commands: []string{"flask run"}, option: "--port", framework: flask},
}

var (
	// neverServes matches a command that builds, watches, checks or tidies up.
	neverServes = regexp.MustCompile(`^(?:tsc|tsgo|vue-tsc|tsup|tsup-node|tsdown|rollup|rolldown|unbuild|bunchee|microbundle|pkgroll|tsdx|rslib|` +
		`esbuild|babel|swc|webpack|rspack|svelte-package|svelte-kit|tailwindcss|postcss|sass|jest|vitest|eslint|graphql-codegen|preconstruct|` +
		`vite .* build|cat|tee|pino-pretty|cd|echo|true|exit|export|set|sleep|rm|rimraf|cp|mkdir|wait|wait-on|prisma generate|[\w-]+ build|(?:parcel|mix) watch)(?: |$)`)
	// otherSubcommand matches a subcommand with which vite or next does something other than serve.
	otherSubcommand = regexp.MustCompile(`(?:^|\s)(?:build|preview|optimize|start|lint|export|typegen|telemetry)\s`)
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
	// last says that arguments which are appended to the script reach this command.
	last bool
	// separators has the "--" words that must come before such arguments, one for each npm on the way.
	separators []string
	// afterCd says that it comes after a cd.
	afterCd bool
}

// A script describes what some shell code starts, including what it starts by calling its package's other scripts.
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

// code reads shell code. Each step that it finds inherits last, separators and afterCd from at.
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
	afterCd := at.afterCd
	syntax.Walk(file, func(node syntax.Node) bool {
		call, ok := node.(*syntax.CallExpr)
		if !ok || len(call.Args) == 0 {
			return !ok
		}
		var words []string
		for _, word := range call.Args {
			words = append(words, unquoted(code[word.Pos().Offset():word.End().Offset()]))
		}
		afterCd = afterCd || words[0] == "cd"
		s.command(words, step{
			source: code[call.Pos().Offset():call.End().Offset()], separators: at.separators, afterCd: afterCd,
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
		if words[0] == "nx" && slices.Contains(words, "run-many") || at.afterCd && i >= 0 && at.tool.framework == "" {
			s.delegates = true
		} else if i >= 0 || !neverServes.MatchString(line) || servesToo.MatchString(line) {
			s.steps = append(s.steps, at)
		}
	}
}

// unwrapped drops the first words of a command if they only prepare the environment for the rest, as env and npx do.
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

// starts reports whether a command line starts one of the tool's commands.
func (t devTool) starts(line string) bool {
	return slices.ContainsFunc(t.commands, func(command string) bool {
		rest, ok := strings.CutPrefix(line+" ", command+" ")
		servesByDefault := command == "vite" || command == "next"
		return ok && (!servesByDefault || !otherSubcommand.MatchString(rest))
	})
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
	case at.afterCd || slices.ContainsFunc(own, elsewhere.MatchString):
		s.delegates = true
	case isScript:
		s.code(strings.Join(append([]string{called}, args...), " "), at)
	default:
		s.command(rest, at)
	}
}

// main returns the step that serves: the first that runs a known tool, or else the last.
func (s *script) main() step {
	if i := slices.IndexFunc(s.steps, func(st step) bool { return st.tool.commands != nil }); i >= 0 {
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
