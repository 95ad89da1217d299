package catalog

import (
	"maps"
	"slices"
	"strings"
)

// fields are the settings of a task or of one of its steps, as decoded from TOML or YAML.
type fields map[string]any

// fieldsOf returns the settings of a task. If the task is written as a bare value, that value is its only setting, under key.
func fieldsOf(task any, key string) fields {
	if table, ok := task.(map[string]any); ok {
		return table
	}
	return fields{key: task}
}

// values returns all the strings under the given keys.
func (f fields) values(keys ...string) (all []string) {
	for _, key := range keys {
		all = append(all, scalars(f[key])...)
	}
	return all
}

// text returns the strings under the given keys, one on each line.
func (f fields) text(keys ...string) string { return strings.Join(f.values(keys...), "\n") }

// listOf returns a decoded list, or a list of one value.
func listOf(value any) []any {
	if list, ok := value.([]any); ok || value == nil {
		return list
	}
	return []any{value}
}

// scalars returns the strings in a decoded value, in a fixed order.
func scalars(value any) (all []string) {
	switch v := value.(type) {
	case string:
		return []string{v}
	case []any:
		for _, item := range v {
			all = append(all, scalars(item)...)
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			all = append(all, scalars(v[key])...)
		}
	}
	return all
}
