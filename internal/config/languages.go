package config

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

// A Language is one [languages.NAME] table. It changes a language server that Thole knows, or describes another.
type Language struct {
	Command    []string       `toml:"command"`
	Extensions []string       `toml:"extensions"`
	Roots      []string       `toml:"roots"`
	Settings   map[string]any `toml:"settings"`
	Disabled   bool           `toml:"disabled"`
}

func (s Settings) checkLanguages() error {
	if s.MaxLanguageServers < 0 {
		return fmt.Errorf("max_language_servers must be 0 or more, not %d", s.MaxLanguageServers)
	}
	for _, name := range slices.Sorted(maps.Keys(s.Languages)) {
		l := s.Languages[name]
		known := slices.Contains([]string{"go", "typescript", "python", "rust", "c"}, name)
		switch {
		case !known && (len(l.Command) == 0 || len(l.Extensions) == 0):
			return fmt.Errorf("languages.%s needs command and extensions, because only go, typescript, python, rust and c are built in", name)
		case len(l.Command) > 0 && !filepath.IsAbs(l.Command[0]) && (l.Command[0] == "" || strings.ContainsAny(l.Command[0], "/ \t\n")):
			return fmt.Errorf(`languages.%s.command must start with a program's name or its absolute path, as in ["zls", "--flag"], not with %q`, name, l.Command[0])
		case slices.ContainsFunc(l.Extensions, func(e string) bool { return len(e) < 2 || filepath.Ext(e) != e }):
			return fmt.Errorf(`each of languages.%s.extensions must be a dot and one word, such as ".zig"`, name)
		}
	}
	return nil
}
