package secret

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/joho/godotenv"
	"github.com/pelletier/go-toml/v2"
	"github.com/tailscale/hujson"
	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

var (
	// assignment matches a setting in the formats that have one to a line: dotenv, make, INI, .npmrc and
	// tfvars. It also reads JSON, YAML and TOML that has a mistake. The value is quoted or is the rest of the line.
	assignment = regexp.MustCompile(`(?m)^[ \t]*(?:#+[ \t]*)?(?:export[ \t]+|- )?["']?(//[^\s=]+|[\w.@-]+)["']?[ \t]*(?:[:?+]?=|:)[ \t]*` +
		`(?:"((?:[^"\\]|\\(?s:.))*)"|'([^']*)'|` + "`([^`]*)`" + `|(.*))`)
	jsonField     = regexp.MustCompile(`"([\w.-]+)"\s*:\s*"((?:[^"\\]|\\.)*)"`)
	comment       = regexp.MustCompile(`(?:^|\s)#.*`)
	netrcPassword = regexp.MustCompile(`(?:^|\s)(?:password|account)\s+(?:"((?:[^"\\]|\\.)*)"|(\S+))`)
	lastField     = regexp.MustCompile(`(?m)^[^#\n](?:(?:[^:\\\n]|\\.)*:){1,4}(.*)$`)
	// template matches the name of a file that shows how to write a secret file, such as .env.example.
	template = regexp.MustCompile(`(?i)(?:^|[._-])(?:example|sample|template|dist)(?:\.|$)`)
	escaped  = regexp.MustCompile(`\\(.)`)
)

// A fileReader gathers the secrets of one file.
type fileReader struct{ secrets []string }

func (r *fileReader) add(kind nameKind, value string) {
	r.secrets = append(r.secrets, secretsIn(kind, value)...)
}

// parse returns the secrets in a file's content. A syntax error does not keep it from finding the secrets in the rest of the file.
func parse(path string, data []byte) []string {
	data, _, _ = transform.Bytes(unicode.BOMOverride(transform.Nop), data) // After an error, the part that was decoded is used.
	if bytes.IndexByte(data, 0) >= 0 {
		return nil
	}
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data))
	r := fileReader{secrets: privateKeyLines(text)}
	switch name := strings.ToLower(filepath.Base(path)); {
	case name == ".netrc":
		for _, m := range netrcPassword.FindAllStringSubmatch(text, -1) {
			r.add(secretName, escaped.ReplaceAllString(m[1], "$1")+m[2])
		}
	case name == ".pgpass" || name == ".htpasswd":
		for _, m := range lastField.FindAllStringSubmatch(text, -1) {
			r.add(secretName, escaped.ReplaceAllString(m[1], "$1"))
		}
	case r.document(name, text):
	case name == "config" && filepath.Base(filepath.Dir(path)) == ".git":
		// Tools keep commit ids and branch names here, which look like keys.
		for _, m := range assignment.FindAllStringSubmatch(text, -1) {
			if header := strings.Fields(m[2] + m[5]); strings.EqualFold(m[1], "extraheader") && len(header) > 0 {
				r.add(secretName, header[len(header)-1])
			}
		}
		for _, word := range strings.Fields(text) {
			r.add(plainName, strings.Trim(word, `"]`))
		}
	default:
		r.lines(text)
	}
	if template.MatchString(filepath.Base(path)) {
		r.secrets = slices.DeleteFunc(r.secrets, func(s string) bool { return onlyWords.MatchString(s) && !knownToken.MatchString(s) })
	}
	slices.Sort(r.secrets)
	return slices.Compact(r.secrets)
}

// document reads JSON, TOML or YAML, and reports whether the text is one of them.
func (r *fileReader) document(name, text string) bool {
	var tree any
	switch ext := filepath.Ext(name); {
	case strings.HasPrefix(strings.TrimSpace(text), "{") || ext == ".json":
		standard, err := hujson.Standardize([]byte(text))
		decoder := json.NewDecoder(bytes.NewReader(standard))
		decoder.UseNumber()
		if err != nil || decoder.Decode(&tree) != nil {
			return false
		}
	case ext == ".toml":
		if toml.Unmarshal([]byte(text), &tree) != nil {
			return false
		}
	case ext == ".yaml" || ext == ".yml":
		for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
			var node yaml.Node
			if err := decoder.Decode(&node); err != nil {
				return errors.Is(err, io.EOF)
			}
			r.yamlNode(neutralName, &node)
		}
	default:
		return false
	}
	r.tree(neutralName, tree)
	return true
}

// below returns the kind of a name inside a table: every entry in a table of passwords is a password.
func below(outer nameKind, name string) nameKind {
	if kind := kindOf(name); kind == secretName || kind == plainName || !outer.isSecret() {
		return kind
	}
	return outer
}

func (r *fileReader) tree(kind nameKind, tree any) {
	switch tree := tree.(type) {
	case map[string]any:
		for name, inner := range tree {
			r.tree(below(kind, name), inner)
		}
	case []any:
		for _, inner := range tree {
			r.tree(kind, inner)
		}
	case string, json.Number, int64:
		r.add(kind, fmt.Sprint(tree))
	}
}

// yamlNode takes each scalar as it is written, since decoding would turn a password of digits into a number.
func (r *fileReader) yamlNode(kind nameKind, node *yaml.Node) {
	if node.Kind == yaml.AliasNode {
		node = &yaml.Node{Value: node.Alias.Value}
	}
	r.add(kind, node.Value)
	for i, inner := range node.Content {
		if node.Kind != yaml.MappingNode {
			r.yamlNode(kind, inner)
		} else if i%2 == 1 {
			r.yamlNode(below(kind, node.Content[i-1].Value), inner)
		}
	}
}

// lines reads each setting both as it is written, which make prints, and as a dotenv loader decodes it.
func (r *fileReader) lines(text string) {
	for _, m := range assignment.FindAllStringSubmatch(text, -1) {
		kind := kindOf(m[1][strings.LastIndexByte(m[1], ':')+1:])
		written := m[2] + m[3] + m[4] + strings.TrimLeft(comment.ReplaceAllString(m[5], ""), `"'`)
		if r.document("", written) {
			continue
		}
		if strings.HasPrefix(written, "//") { // The line is a URL, which is read below.
			continue
		}
		r.add(kind, written)
		decoded, _ := godotenv.Unmarshal(`VALUE="` + m[2] + `"`) // Only double quotes allow escapes.
		if value := decoded["VALUE"]; value != written && !r.document("", value) {
			r.add(kind, value)
		}
	}
	for _, m := range jsonField.FindAllStringSubmatch(text, -1) { // JSON with a mistake may be all on one line.
		r.add(kindOf(m[1]), m[2])
	}
	text = armored.ReplaceAllString(text, "")
	words := strings.Fields(text)
	if len(words) == 1 && !strings.ContainsAny(words[0], "=:#") {
		r.add(secretName, words[0]) // The whole file is one key.
	}
	for line := range strings.Lines(text) {
		// A line that is not a setting may be a URL, or a key in base64 whose padding looks like an equals sign.
		if m := assignment.FindStringSubmatch(line); m == nil || strings.HasPrefix(m[5], "//") || strings.Trim(strings.Join(m[2:], ""), "=") == "" {
			r.add(neutralName, strings.Trim(line, "\"', \t\n"))
		}
	}
}
