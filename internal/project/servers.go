package project

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"thole/internal/text"
)

var procfileLine = regexp.MustCompile(`^([\pL\pM\pN_][\pL\pM\pN_.-]*)\s*:\s*(\S.*)$`)

// Servers are the dev servers that a directory declares.
type Servers struct {
	// Source is the file that they come from, or the first of those files.
	Source string
	ByName map[string]Server
	// Mistakes has a [*Mistake] for each broken file or line.
	Mistakes []error
	// Dirs are the directories, relative to the session's, in which a change can alter this answer.
	Dirs []string
}

// Servers reads dir's dev servers from the first source that has any: thole.toml, Procfile.dev,
// Procfile, or the scripts and frameworks of its apps.
func (r *Reader) Servers(dir string) Servers {
	config, err := r.Config(dir)
	servers := Servers{Source: ConfigFile, ByName: config.Servers, Dirs: []string{"."}}
	if err != nil {
		servers.Mistakes = []error{err}
	}
	if len(config.Servers) > 0 || config.Unknown {
		return servers
	}
	for _, name := range []string{"Procfile.dev", "Procfile"} {
		servers.Source, servers.ByName = name, servers.readProcfile(dir, name)
		if name == "Procfile" {
			servers.replaceProductionServer(dir)
		}
		if len(servers.ByName) > 0 {
			return servers
		}
	}
	servers.Source = ""
	servers.addApps(dir)
	return servers
}

// Declares reports whether a file of this name can affect [Reader.Servers].
func Declares(name string) bool {
	return slices.Contains([]string{ConfigFile, manifestFile, pnpmWorkspaceFile, PyprojectFile, "manage.py", "Gemfile", "Pipfile", "artisan", "go.mod"}, name) ||
		strings.HasPrefix(name, "Procfile") || strings.HasPrefix(name, "requirements") || strings.Contains(name, "lock")
}

// readProcfile returns the servers of a Procfile. Like foreman, they run in its folder, with the .env that is there.
func (s *Servers) readProcfile(top, file string) map[string]Server {
	servers := map[string]Server{}
	source, err := ReadText(top, file)
	if errors.Is(err, fs.ErrNotExist) {
		return servers
	} else if err != nil {
		s.Mistakes = append(s.Mistakes, err)
	}
	beside, _ := readManifest(top, path.Dir(file)) // A missing or broken package.json has no scripts.
	scripts := beside.scripts()
	for i, line := range strings.Split(source, "\n") {
		line = strings.TrimSpace(line)
		switch match := procfileLine.FindStringSubmatch(line); {
		case line == "" || line[0] == '#':
		case match == nil:
			s.Mistakes = append(s.Mistakes, &Mistake{file, i + 1, "write each line as NAME: COMMAND"})
		case match[1] == "release": // It is a step of a deployment, not a server.
		case servers[match[1]].Command != "":
			s.Mistakes = append(s.Mistakes, &Mistake{file, i + 1, match[1] + " is defined twice; the first stays in force"})
		default:
			server := procfileServer(match[2], scripts)
			server.Command, server.EnvFile = forDevelopment(top, path.Dir(file), server.Command), ".env"
			servers[match[1]] = server
		}
	}
	return servers
}

// A candidate is a server that was found in an app's folder, which is its Cwd.
type candidate struct {
	Server
	file string
	// role is the server's name if it is at the top of the checkout. In a subfolder, role tells that folder's servers apart.
	role string
	// frameworks has the framework of each server command that the candidate runs.
	frameworks []string
	// onlyDelegates marks a script that only starts the servers of other folders.
	onlyDelegates bool
}

// addApps adds the servers of each app: those of its Procfile.dev, or else of its scripts and its framework.
func (s *Servers) addApps(top string) {
	apps, listed := Apps(top)
	var found []candidate
	var declared []string
	for _, app := range apps {
		s.watch(app.Dir)
		file := path.Join(app.Dir, "Procfile.dev")
		if app.Dir != "." {
			processes := s.readProcfile(top, file)
			for _, name := range slices.Sorted(maps.Keys(processes)) {
				c := candidate{Server: processes[name], file: file, role: name}
				c.Cwd = app.Dir
				declared = append(declared, app.Dir)
				found = append(found, c)
			}
		}
		if slices.Contains(declared, app.Dir) {
			continue
		}
		if app.Dir == "." || app.Has(Node) {
			found = append(found, s.scriptServers(top, app.Dir)...)
		}
		if framework, file, command := frameworkServer(filepath.Join(top, app.Dir)); framework != "" {
			found = addFramework(found, framework, app.Dir, file, command)
		}
	}
	for _, p := range PythonProjects(top, apps, listed) {
		s.watch(p.Dir)
		framework, argv := p.server(top)
		if framework != "" && !slices.Contains(declared, p.Dir) {
			found = addFramework(found, framework, p.Dir, "", strings.Join(argv, " "))
		}
	}
	if slices.ContainsFunc(found, func(c candidate) bool { return !c.onlyDelegates }) {
		found = slices.DeleteFunc(found, func(c candidate) bool { return c.onlyDelegates })
	}
	s.name(found)
	slices.Sort(s.Dirs)
	s.Dirs = slices.Compact(s.Dirs)
}

// watch adds a folder and those above it to Dirs.
func (s *Servers) watch(dir string) {
	for ; dir != "."; dir = path.Dir(dir) {
		s.Dirs = append(s.Dirs, dir)
	}
}

// addFramework adds a framework's server, unless a script in its folder or above it already runs that framework.
func addFramework(found []candidate, framework, dir, file, command string) []candidate {
	if slices.ContainsFunc(found, func(c candidate) bool {
		return slices.Contains(c.frameworks, framework) && (c.Cwd == dir || c.Cwd == "." && c.file == manifestFile)
	}) {
		return found
	}
	role := "web"
	if framework == fastAPI {
		role = "api"
	}
	return append(found, candidate{Server: Server{Command: command, Cwd: dir}, file: file, role: role, frameworks: []string{framework}})
}

// scriptServers returns a server for each package of the app in dir that has a script for one.
func (s *Servers) scriptServers(top, dir string) (found []candidate) {
	packages := ReadPackages(filepath.Join(top, dir))
	for _, err := range packages.Mistakes {
		s.Mistakes = append(s.Mistakes, Below(dir, err))
	}
	for _, watched := range packages.Dirs {
		s.Dirs = append(s.Dirs, path.Join(dir, watched))
	}
	for _, p := range packages.All {
		cwd := path.Join(dir, p.Dir)
		for _, c := range packageServers(filepath.Join(top, cwd), p.Scripts, packages.Manager) {
			c.Cwd = cwd
			found = append(found, c)
		}
	}
	return found
}

// packageServers returns the servers that the first suitable script of the package in dir starts.
func packageServers(dir string, scripts map[string]string, manager PackageManager) []candidate {
	for _, name := range []string{"dev", "start:dev", "develop", "start", "serve"} {
		script := readScript(scripts[name], scripts)
		if parts := script.split(manager, name); parts != nil {
			return parts
		}
		// Unless the script is called dev, an unknown program in it is as likely to be a command-line tool as a server.
		hasSteps := len(script.steps) > 0
		if name == "dev" && (hasSteps || script.delegates) || script.main().tool.commands != nil || hasSteps && usesHTTPLibrary(dir) {
			return []candidate{{
				Server: script.server(manager, name), file: manifestFile, role: "dev", frameworks: script.frameworks(), onlyDelegates: !hasSteps,
			}}
		}
	}
	return nil
}

var httpLibrary = regexp.MustCompile(`"(?:express|fastify|koa|hono|@hapi/hapi)"\s*:`)

func usesHTTPLibrary(dir string) bool {
	source, _ := ReadText(dir, manifestFile) // It has just been read.
	return httpLibrary.MatchString(source)
}

// name adds the candidates to ByName. It names each after its folder, or after the folder's whole path if two names
// would clash. If a folder has several servers, the one whose role is web gets that name, and the others get their role
// appended.
func (s *Servers) name(found []candidate) {
	short := func(c candidate) string {
		if c.Cwd == "." {
			return c.role
		}
		return path.Base(c.Cwd)
	}
	for _, c := range found {
		name := short(c)
		clashes := slices.ContainsFunc(found, func(other candidate) bool { return other.Cwd != c.Cwd && short(other) == name })
		if c.Cwd != "." && (clashes || !UsableName(name)) {
			name = "./" + text.Line(c.Cwd)
		}
		shares := slices.ContainsFunc(found, func(other candidate) bool { return other.Cwd == c.Cwd && other.role != c.role })
		if c.Cwd != "." && shares && c.role != "web" {
			name += "-" + c.role
		}
		if _, taken := s.ByName[name]; taken {
			name += "-" + cmp.Or(cmp.Or(c.frameworks...), c.role)
		}
		s.ByName[name], s.Source = c.Server, cmp.Or(s.Source, c.file)
	}
}

// Below takes a [*Mistake] that was found in the subfolder dir, and puts dir before the path of its file.
func Below(dir string, err error) error {
	if m, ok := errors.AsType[*Mistake](err); ok {
		return &Mistake{path.Join(dir, m.File), m.Line, m.Message}
	}
	return err
}
