package project

import (
	"errors"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"thole/internal/text"
)

var procfileLine = regexp.MustCompile(`^([\pL\pM\pN_][\pL\pM\pN_.-]*)\s*:\s*(\S.*)$`)

// Servers are the dev servers that a directory declares.
type Servers struct {
	// Source is the file that they come from.
	Source string
	ByName map[string]Server
	// Mistakes has a [*Mistake] for each broken file or line.
	Mistakes []error
	// Dirs are the directories, relative to the session's, in which a change can alter this answer.
	Dirs []string
}

// Servers reads dir's dev servers from the first source that has any: thole.toml, Procfile.dev,
// Procfile, or each package's dev script.
func (r *Reader) Servers(dir string) Servers {
	config, err := r.Config(dir)
	servers := Servers{Source: ConfigFile, ByName: config.Servers, Dirs: []string{"."}}
	if err != nil {
		servers.Mistakes = []error{err}
	}
	if len(config.Servers) > 0 || config.Unknown {
		return servers
	}
	servers.ByName = map[string]Server{}
	for _, name := range []string{"Procfile.dev", "Procfile"} {
		servers.addProcfile(dir, name)
		if len(servers.ByName) > 0 {
			return servers
		}
	}
	servers.addPackages(ReadPackages(dir))
	return servers
}

// Declares reports whether a file of this name can affect [Reader.Servers].
func Declares(name string) bool {
	return name == ConfigFile || name == manifestFile || name == pnpmWorkspaceFile ||
		strings.HasPrefix(name, "Procfile") || strings.Contains(name, "lock")
}

func (s *Servers) addProcfile(dir, file string) {
	s.Source = file
	source, err := ReadText(dir, file)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		s.Mistakes = append(s.Mistakes, err)
	}
	for i, line := range strings.Split(source, "\n") {
		line = strings.TrimSpace(line)
		switch match := procfileLine.FindStringSubmatch(line); {
		case line == "" || line[0] == '#':
		case match == nil:
			s.Mistakes = append(s.Mistakes, &Mistake{file, i + 1, "write each line as NAME: COMMAND"})
		case match[1] == "release": // It is a step of a deployment, not a server.
		case s.ByName[match[1]].Command != "":
			s.Mistakes = append(s.Mistakes, &Mistake{file, i + 1, match[1] + " is defined twice; the first stays in force"})
		default:
			s.ByName[match[1]] = Server{Command: match[2]}
		}
	}
}

// addPackages names each server after its package's folder, or its whole path where two would clash.
// The root package's server is named "dev".
func (s *Servers) addPackages(packages Packages) {
	s.Source, s.Dirs, s.Mistakes = manifestFile, packages.Dirs, append(s.Mistakes, packages.Mistakes...)
	byName := map[string][]Package{}
	for _, p := range packages.All {
		name := path.Base(p.Dir)
		if p.Dir == "." {
			name = "dev"
		}
		if strings.TrimSpace(p.Scripts["dev"]) != "" {
			byName[name] = append(byName[name], p)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		for _, p := range byName[name] {
			key := name
			if p.Dir != "." && (len(byName[name]) > 1 || !usableName(name)) {
				key = "./" + text.Line(p.Dir)
			}
			s.ByName[key] = Server{Command: devCommand(packages.Manager, p.Scripts["dev"]), Cwd: p.Dir}
		}
	}
}

// plainVite matches a script that is Vite's dev server and its options, and no more.
var plainVite = regexp.MustCompile(`^vite( dev| serve)?( -[\w .:/=-]*)?$`)

// devCommand runs a dev script. Vite ignores PORT and takes the first free port from 5173 on, which can
// differ after each restart. So Vite is given its port as an option, unless the script names one.
func devCommand(manager PackageManager, script string) string {
	var args []string
	if plainVite.MatchString(strings.TrimSpace(script)) && !strings.Contains(script, "--port") {
		args = []string{"--port", "$PORT"}
	}
	return strings.Join(manager.Run("dev", args...), " ")
}
