package project

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"

	"thole/internal/text"
)

var (
	portReference = regexp.MustCompile(`\$\{servers\.([^}]*)\}`)
	variableName  = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)
	// goType matches how the decoder names the type that it wanted.
	goType = regexp.MustCompile(`^cannot decode TOML (.*?) into (?:.* of type )?(\S+)$`)
)

// ExpandPorts replaces each ${servers.NAME.port} in s with what port returns for NAME.
func ExpandPorts(s string, port func(server string) string) string {
	return portReference.ReplaceAllStringFunc(s, func(ref string) string {
		return port(strings.TrimSuffix(portReference.FindStringSubmatch(ref)[1], ".port"))
	})
}

// DecodeTOML fills v from the text of a file. The error is a [*Mistake]. For a key that v does not
// have, the function unknown supplies the message. If unknown is nil, such keys are skipped.
func DecodeTOML(file, source string, v any, unknown func(key []string) string) error {
	decoder := toml.NewDecoder(strings.NewReader(source))
	if unknown != nil {
		decoder.DisallowUnknownFields()
	}
	err := decoder.Decode(v)
	if strict, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		line, _ := strict.Errors[0].Position()
		return &Mistake{file, line, unknown(strict.Errors[0].Key())}
	}
	if bad, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := bad.Position()
		return &Mistake{file, line, explain(bad, source)}
	}
	if err != nil {
		return &Mistake{File: file, Message: strings.TrimPrefix(err.Error(), "toml: ")}
	}
	return nil
}

func parseConfig(source string, config *Config) error {
	unknown := func(key []string) string { return "unknown key " + strings.Join(key, ".") + "; " + knownKeys(key) }
	if err := DecodeTOML(ConfigFile, source, config, unknown); err != nil {
		return err
	}
	if key, problem := config.check(); problem != "" {
		return &Mistake{ConfigFile, lineOfKey(source, key), strings.Join(key, ".") + " " + problem}
	}
	return nil
}

func knownKeys(key []string) string {
	switch key[0] {
	case "worktree":
		return "[worktree] takes copy, setup and teardown"
	case "land":
		return "[land] takes check"
	case "servers":
		return "a server takes command, cwd, env, env_file, usual_port, autostart and watch"
	case "tasks":
		return "a task takes command, description, cwd, env and confirm"
	}
	return "the tables are [worktree], [land], [servers.NAME] and [tasks.NAME]"
}

// explain describes a decoding error without Go's names for types. It also names a non-ASCII character
// in full, such as a pasted no-break space or curly quote, where the decoder shows only its first byte.
func explain(bad *toml.DecodeError, source string) string {
	line, column := bad.Position()
	if lines := strings.Split(source, "\n"); line <= len(lines) && column <= len(lines[line-1]) {
		if r, size := utf8.DecodeRuneInString(lines[line-1][column-1:]); size > 1 {
			return fmt.Sprintf("%#U can stand only inside quotes; use plain spaces and straight quotes", r)
		}
	}
	message := strings.TrimPrefix(bad.Error(), "toml: ")
	match := goType.FindStringSubmatch(message)
	if match == nil {
		return message
	}
	want, ok := map[string]string{"string": "text in quotes", "bool": "true or false", "int": "a whole number", "[]string": `a list such as ["a", "b"]`}[match[2]]
	if !ok {
		want = "a table"
	}
	return fmt.Sprintf("%s takes %s, not this %s", strings.Join(bad.Key(), "."), want, match[1])
}

// check returns the first key whose value cannot work, and why.
func (c *Config) check() (key []string, problem string) {
	for _, pattern := range c.Worktree.Copy {
		if !filepath.IsLocal(strings.TrimLeft(pattern, "!/")) {
			return []string{"worktree", "copy"}, fmt.Sprintf("has %q, which is not a pattern inside the project", pattern)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(c.Servers)) {
		if field, problem := c.checkServer(name); problem != "" {
			return append([]string{"servers", name}, field...), problem
		}
	}
	for _, name := range slices.Sorted(maps.Keys(c.Tasks)) {
		if field, problem := checkEntry(name, c.Tasks[name].Cwd, c.Tasks[name].Env); problem != "" {
			return append([]string{"tasks", name}, field...), problem
		}
	}
	return nil, ""
}

func (c *Config) checkServer(name string) (field []string, problem string) {
	server := c.Servers[name]
	if strings.TrimSpace(server.Command) == "" {
		return nil, `needs a command, such as command = "npm run dev"`
	}
	if server.EnvFile != "" && !filepath.IsLocal(filepath.Join(server.Cwd, server.EnvFile)) || filepath.IsAbs(server.EnvFile) {
		return []string{"env_file"}, "must be a relative path inside the project"
	}
	if server.UsualPort < 0 || server.UsualPort > 65535 {
		return []string{"usual_port"}, "must be a number from 1 to 65535"
	}
	for _, glob := range server.Watch {
		if !filepath.IsLocal(glob) || !doublestar.ValidatePattern(glob) {
			return []string{"watch"}, fmt.Sprintf("has %q, which is not a glob inside the project", glob)
		}
	}
	if problem := c.checkPorts(server.Command); problem != "" {
		return []string{"command"}, problem
	}
	for _, variable := range slices.Sorted(maps.Keys(server.Env)) {
		if problem := c.checkPorts(server.Env[variable]); problem != "" {
			return []string{"env", variable}, problem
		}
	}
	return checkEntry(name, server.Cwd, server.Env)
}

func (c *Config) checkPorts(value string) (problem string) {
	for _, match := range portReference.FindAllStringSubmatch(value, -1) {
		name, ok := strings.CutSuffix(match[1], ".port")
		if _, known := c.Servers[name]; !ok || !known {
			return fmt.Sprintf("has %s; write ${servers.NAME.port} with one of: %s", match[0], strings.Join(slices.Sorted(maps.Keys(c.Servers)), ", "))
		}
	}
	return ""
}

func checkEntry(name, cwd string, env map[string]string) (field []string, problem string) {
	if !UsableName(name) {
		return nil, "needs a name of printable characters that does not start with -"
	}
	if cwd != "" && !filepath.IsLocal(cwd) {
		return []string{"cwd"}, "must be a relative path inside the project"
	}
	for _, variable := range slices.Sorted(maps.Keys(env)) {
		if !variableName.MatchString(variable) {
			return []string{"env", variable}, "is not the name of an environment variable"
		}
	}
	return nil, ""
}

// UsableName reports whether a name can be shown on one line and passed as an argument.
func UsableName(name string) bool {
	return name != "" && name[0] != '-' && text.Line(name) == name
}

// lineOfKey returns the first line whose key has the longest prefix in common with key.
func lineOfKey(source string, key []string) (line int) {
	var parser unstable.Parser
	parser.Reset([]byte(source))
	var table []string
	longest := 0
	for parser.NextExpression() {
		node := parser.Expression()
		var path []string
		if node.Kind == unstable.KeyValue {
			path = slices.Clone(table)
		}
		offset := 0
		for parts := node.Key(); parts.Next(); {
			path, offset = append(path, string(parts.Node().Data)), int(parts.Node().Raw.Offset)
		}
		if node.Kind != unstable.KeyValue {
			table = path
		}
		shared := 0
		for shared < min(len(path), len(key)) && path[shared] == key[shared] {
			shared++
		}
		if shared > longest {
			longest, line = shared, lineAt(source, offset)
		}
	}
	return line
}
