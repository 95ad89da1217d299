package language

import (
	"encoding/json"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// maxIndirect limits the indirect importers of a file that are checked. They are added only while the check has fewer
// files than this.
const maxIndirect = 25

// These match an import of Python, one of JavaScript or C, and a line that passes an import on.
var (
	pythonImport = regexp.MustCompile(`(?m)^[ \t]*(?:from[ \t]+\S+[ \t]+)?import[ \t]*(?:\([^)]*\)|(?:.*\\\r?\n)*.*)`)
	quotedImport = regexp.MustCompile(`\b(?:from|import|require|include)[\s(]*["'<]([^"'>\n]+)`)
	reExport     = regexp.MustCompile(`\bexport\s+(?:type\s+)?(?:\*|\{)`)
	word         = regexp.MustCompile(`[\pL\pN_]+`)
)

// imports is what a file imports, judged by its text. It may name too much, which only costs time.
type imports struct {
	names []string
	// passesOn says that the file's importers may use what it imports.
	passesOn bool
}

func importsOf(path, content string) *imports {
	found := &imports{passesOn: isIndex(path) || strings.HasPrefix(filepath.Ext(path), ".h") || reExport.MatchString(content)}
	if strings.HasPrefix(filepath.Ext(path), ".py") {
		for _, line := range pythonImport.FindAllString(content, -1) {
			found.names = append(found.names, word.FindAllString(line, -1)...)
			if strings.Contains(line, ". import") {
				found.names = append(found.names, "__init__")
			}
		}
		return found
	}
	for _, match := range quotedImport.FindAllStringSubmatch(content, -1) {
		name := match[1]
		if strings.HasPrefix(name, ".") {
			name = filepath.Join(filepath.Dir(path), name)
		}
		found.names = append(found.names, strings.TrimLeft(stem(name), "@#~$"))
	}
	return found
}

func stem(path string) string {
	name, _, _ := strings.Cut(filepath.Base(path), ".")
	return strings.Clone(name)
}

func isIndex(path string) bool { return stem(path) == "index" || stem(path) == "__init__" }

// namesOf returns the names by which a file may be imported.
func namesOf(path string) []string {
	if !isIndex(path) {
		return []string{stem(path)}
	}
	dir := filepath.Dir(path)
	names := []string{stem(path), stem(dir)}
	if stem(dir) == "src" || stem(dir) == "lib" {
		dir = filepath.Dir(dir)
		names = append(names, stem(dir))
	}
	// A package of a monorepo need not have its folder's name.
	var manifest struct{ Name string }
	if content, err := readSource(filepath.Join(dir, "package.json")); err == nil && json.Unmarshal([]byte(content), &manifest) == nil {
		names = append(names, stem(manifest.Name))
	}
	return names
}

// withImporters returns the named files, followed by the files below root that import them, the direct importers first.
// This is needed because most servers check only the files that they are asked about. cut says that some indirect
// importers were left out.
func (t *tree) withImporters(root string, named []string) (all []string, cut bool) {
	importers := map[string][]string{}
	for _, path := range t.sources(root) {
		s := t.source(path)
		if s.imports == nil {
			content, _ := readSource(path) // An unreadable file imports nothing.
			s.imports = importsOf(path, content)
		}
		for _, name := range s.imports.names {
			importers[name] = append(importers[name], path)
		}
	}
	all, seen := slices.Clone(named), map[string]bool{}
	for _, path := range named {
		seen[path] = true
	}
	add := func(imported string, limit int) {
		for _, name := range namesOf(imported) {
			for _, path := range importers[name] {
				if !seen[path] && len(all) < limit {
					all, seen[path] = append(all, path), true
				}
				cut = cut || !seen[path]
			}
		}
	}
	for i := 0; i < len(all); i++ {
		if i < len(named) || t.source(all[i]).imports.passesOn {
			add(all[i], maxOpen+1)
		}
	}
	for i := len(named); i < len(all); i++ {
		add(all[i], maxIndirect)
	}
	return all, cut
}
