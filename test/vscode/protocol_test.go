package vscode_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// The extension's types, the protocol's page and the daemon's wire types must use the same names.
func TestProtocolAgreesWithTheDocs(t *testing.T) {
	types := sources(t, "extensions/vscode/src/protocol.ts") + sources(t, "extensions/vscode/src/api.ts")
	docs := sources(t, "docs/editor-protocol.md")
	_, messages, _ := strings.Cut(docs, "\n## Reports from the editor")
	messages, _, _ = strings.Cut(messages, "\n## Calls")

	const method, key = `(thole/[a-z_/-]+)`, `[{,]\s*"([a-z_]+)"`
	typedMethods, typedFields := names(t, types, `"`+method+`"`), names(t, types, `\b([a-z_]+)\??: `)
	wireFields := names(t, sources(t, "internal/api/*.go"), `json:"(\w+)`)
	var routes []string
	for _, route := range names(t, sources(t, "internal/api/*.go"), `Method\[.*= "(.+)"`) {
		routes = append(routes, "thole/"+route)
	}
	// The Language Server Protocol's own, which the page does not repeat.
	standard := []string{"added", "capabilities", "event", "params", "range", "removed", "result", "text", "version"}

	within(t, "documented message", names(t, messages, method), "protocol.ts", typedMethods)
	within(t, "documented field", names(t, messages, key), "protocol.ts", typedFields)
	within(t, "typed message", typedMethods, "the docs or internal/api", slices.Concat(names(t, docs, method), routes))
	within(t, "typed field", typedFields, "the docs or internal/api", slices.Concat(names(t, docs, key), names(t, docs, `\n\| .([a-z_]+). \|`), wireFields, standard))
}

func within(t *testing.T, what string, some []string, where string, all []string) {
	t.Helper()
	for _, name := range some {
		if !slices.Contains(all, name) {
			t.Errorf("the %s %s is not in %s", what, name, where)
		}
	}
}

func names(t *testing.T, source, pattern string) (found []string) {
	t.Helper()
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(source, -1) {
		found = append(found, match[1])
	}
	if found == nil {
		t.Fatalf("nothing matches %s", pattern)
	}
	slices.Sort(found)
	return slices.Compact(found)
}

// sources returns the text of the repository's files that match a pattern.
func sources(t *testing.T, pattern string) string {
	t.Helper()
	paths, _ := filepath.Glob(filepath.Join("..", "..", pattern))
	var all strings.Builder
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		all.Write(data)
	}
	return all.String()
}
