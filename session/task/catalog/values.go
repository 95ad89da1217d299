package catalog

import (
	"maps"
	"regexp"
	"slices"
	"strings"
)

// shellVariable matches a use of a variable in shell code.
var shellVariable = regexp.MustCompile(`\$\{?\w+`)

// variables maps each way to write a variable, such as $NAME, to all the values that a task file gives it. The risk
// check only needs all the text that a command may contain, so it does not matter which value a runner would pick.
type variables map[string]string

// define adds a decoded table of variables, or a list of such tables. Each spelling is a way to write a use of a variable,
// with NAME in place of its name.
func (v variables) define(tables any, spellings ...string) {
	for _, item := range listOf(tables) {
		table, _ := item.(map[string]any)
		for name, value := range table {
			for _, spelling := range spellings {
				v[strings.Replace(spelling, "NAME", name, 1)] += " " + strings.Join(scalars(value), " ")
			}
		}
	}
}

// fillIn replaces each variable that the pattern finds in s with its values, recursively.
func (v variables) fillIn(s string, pattern *regexp.Regexp) string {
	return v.fillOnce(s, pattern, map[string]bool{})
}

// fillOnce fills in each variable only once. That ends cycles, and the result still has all the text that s could expand to.
func (v variables) fillOnce(s string, pattern *regexp.Regexp, filled map[string]bool) string {
	return pattern.ReplaceAllStringFunc(s, func(use string) string {
		value, ok := v[use]
		if !ok || filled[use] {
			return use
		}
		filled[use] = true
		return " " + v.fillOnce(value, pattern, filled) + " "
	})
}

// usedBy returns the values of the variables that the commands use as shell variables.
func (v variables) usedBy(commands []string) (values []string) {
	filled := map[string]bool{}
	for _, use := range shellVariable.FindAllString(strings.Join(commands, "\n"), -1) {
		if value := v.fillOnce(use, shellVariable, filled); value != use {
			values = append(values, value)
		}
	}
	return values
}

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
