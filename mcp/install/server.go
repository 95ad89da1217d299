package install

import (
	"maps"
	"slices"
)

// setServer puts Thole's server entry at a path, or removes it if on is false. An existing entry keeps what
// the user has added: other keys, such as tools to leave out, and arguments after mcp, such as --dir.
func (d *document) setServer(on bool, server object, path ...string) {
	old := at(&d.root, path...)
	if !on || at(old, "command") == nil {
		d.set(on, server, path...)
		return
	}
	for _, key := range slices.Sorted(maps.Keys(server)) {
		value := server[key]
		if words, ok := value.([]string); ok {
			var had []string
			for _, word := range itemsOf(at(old, key)) {
				had = append(had, stringOf(word.value))
			}
			if i := slices.Index(had, "mcp"); i >= 0 {
				value = slices.Concat(words, had[i+1:])
			}
		}
		d.set(true, value, slices.Concat(path, []string{key})...)
	}
}
