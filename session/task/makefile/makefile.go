// Package makefile reads GNU makefiles without running anything: their rules, the variables that the rules use, and
// their comments.
package makefile

import (
	"cmp"
	"errors"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"thole/internal/api"
	"thole/internal/paths"
)

var shellVariable = regexp.MustCompile(`\$\w+|\$\{\w+\}`)

// Files is how a makefile's includes and wildcards reach the disk.
type Files interface {
	// Read returns a file's text, with LF line ends.
	Read(path string) (string, error)
	Glob(pattern string) []string
}

// A Rule is all that a makefile says of one target or pattern.
type Rule struct {
	Target      string
	Description string
	File        string
	Line        int
	Needs       []string
	// Recipe is as written, with its variables unexpanded.
	Recipe []string

	stem      string
	variables []assignment
}

// A Makefile is a parsed makefile with its includes.
type Makefile struct {
	// Rules are in the order of their first mention. They leave out patterns.
	Rules []*Rule
	// Errors are the mistakes in the makefile. Their paths are absolute.
	Errors []api.Location

	dir, path string
	settings  []string
	files     Files
	// cautious says that every branch of each conditional is read.
	cautious bool
	// branched says that the makefile has a conditional, so a cautious reading would differ.
	branched  bool
	byTarget  map[string]*Rule
	patterns  []*Rule
	variables map[string]variable
	// shells are the commands that make runs as it reads the file, whatever the goal.
	shells []string
	// included are the makefiles that it includes. make brings them up to date before it builds any goal.
	included []string
	// reading is the active parser, from which $(eval) takes its file and line.
	reading *parser
	// steps and depth bound the work that a runaway expansion or include can cause.
	steps, depth int
}

// Parse reads the makefile at path as make would in dir, with an empty environment. If a conditional depends on a
// command's output, Parse takes every branch. Each setting is a NAME=VALUE of make's command line.
func Parse(files Files, dir, path string, settings ...string) *Makefile {
	return parse(files, dir, path, settings, false)
}

// Cautious returns a reading of the makefile that shows all that a target could run, in any environment. It takes every
// branch of every conditional, and gives each variable the values from all branches. It may return m itself.
func (m *Makefile) Cautious() *Makefile {
	if m.branched {
		return parse(m.files, m.dir, m.path, m.settings, true)
	}
	m.cautious = true
	return m
}

func parse(files Files, dir, path string, settings []string, cautious bool) *Makefile {
	m := &Makefile{dir: dir, path: path, settings: settings, files: files, cautious: cautious, byTarget: map[string]*Rule{}, variables: map[string]variable{
		"MAKE": {text: "make"}, "CURDIR": {text: dir, simple: true}, "PWD": {text: dir, simple: true},
	}}
	for _, setting := range settings {
		name, value, _ := strings.Cut(setting, "=")
		m.variables[name] = variable{text: value, simple: true, fixed: true}
	}
	if err := m.include(path); err != nil {
		m.Errors = append(m.Errors, api.Location{File: path, Message: err.Error()})
	}
	return m
}

func (m *Makefile) include(path string) error {
	path = paths.Abs(m.dir, path)
	name, _ := filepath.Rel(m.dir, path) // Both are absolute.
	m.included = append(m.included, name)
	text, err := m.files.Read(path)
	if err != nil {
		return err
	}
	m.variables["MAKEFILE_LIST"] = variable{text: m.variables["MAKEFILE_LIST"].text + " " + name, simple: true}
	(&parser{Makefile: m, file: path}).read(text)
	return nil
}

// rule returns the rule for a target, and creates it if there is none. For a pattern it always creates a new rule.
func (m *Makefile) rule(target string) *Rule {
	if strings.Contains(target, "%") {
		m.patterns = append(m.patterns, &Rule{Target: target})
		return m.patterns[len(m.patterns)-1]
	}
	if m.byTarget[target] == nil {
		m.byTarget[target] = &Rule{Target: target}
	}
	return m.byTarget[target]
}

// Listed reports whether the rule is one that a person would name on make's command line.
func (r *Rule) Listed() bool {
	return !strings.ContainsAny(r.Target[:1], ".-") && !strings.ContainsAny(r.Target, unknown+"=")
}

// DefaultGoals returns what make builds when it is given no goal.
func (m *Makefile) DefaultGoals() []string {
	if goals := strings.Fields(m.expand("$(.DEFAULT_GOAL)")); len(goals) > 0 {
		return goals
	}
	if i := slices.IndexFunc(m.Rules, (*Rule).Listed); i >= 0 {
		return []string{m.Rules[i].Target}
	}
	return nil
}

// Known returns the prerequisites whose names are known without running a command.
func (r *Rule) Known() []string {
	return slices.DeleteFunc(slices.Clone(r.Needs), func(need string) bool { return strings.Contains(need, unknown) })
}

// Plan merges all the rules that apply to a goal into one, and expands its recipe. It returns nil if no rule applies.
// In the recipe, $? stands for text that only running a command would give.
// The variables set for the goal stay set, since make passes them on to its prerequisites.
func (m *Makefile) Plan(goal string) (*Rule, error) {
	goal = strings.TrimPrefix(goal, "./")
	rules := m.matching(goal)
	var commands, needs []string
	for _, r := range rules {
		needs = append(needs, r.Needs...)
		for _, a := range r.variables {
			m.assign(a, true)
		}
	}
	for _, r := range rules {
		all := strings.Join(needs, " ")
		first, _, _ := strings.Cut(all, " ")
		restore := m.bind([]string{"@", "MAKECMDGOALS", "*", "<", "^", "?"}, []string{goal, goal, r.stem, first, all, all})
		for _, line := range r.Recipe {
			commands = append(commands, shellVariable.ReplaceAllStringFunc(m.expand(line), func(use string) string {
				return cmp.Or(m.value(strings.Trim(use, "${}")), use) // It may be one that make exports.
			}))
		}
		for _, need := range r.Needs { // Under .SECONDEXPANSION, they are expanded again.
			if strings.Contains(need, "$") {
				needs = append(needs, strings.Fields(m.expand(need))...)
			}
		}
		restore()
	}
	if m.steps > maxSteps {
		return nil, errors.New("its makefile " + tooComplex)
	}
	if len(commands)+len(needs) == 0 && m.byTarget[goal] == nil {
		return nil, nil
	}
	// make runs these for every goal, so only the first plan needs to have them.
	commands = append(commands, m.shells...)
	needs = append(needs, slices.DeleteFunc(m.included, func(name string) bool { return m.byTarget[name] == nil })...)
	m.shells, m.included = nil, nil
	for i, command := range commands {
		commands[i] = strings.ReplaceAll(command, unknown, "$?")
	}
	return &Rule{Target: goal, Recipe: commands, Needs: needs}, nil
}

// matching returns the rules that make could use for a goal, with the patterns filled in.
func (m *Makefile) matching(goal string) []*Rule {
	var rules []*Rule
	own := m.byTarget[goal]
	if own != nil {
		rules = append(rules, own)
	}
	for _, r := range m.patterns {
		stem, ok := match(r.Target, goal)
		if !ok || stem == "" {
			continue
		}
		filled := Rule{stem: stem, variables: r.variables}
		if own == nil || len(own.Recipe) == 0 && !m.phony(goal) {
			filled.Recipe = r.Recipe
			for _, need := range r.Needs {
				// A pattern that matches its own prerequisite, as `%: %.in` does, would chain for ever.
				if _, again := match(r.Target, need); !again || !strings.Contains(need, "%") || m.byTarget[fill(need, stem)] != nil {
					filled.Needs = append(filled.Needs, fill(need, stem))
				}
			}
		}
		rules = append(rules, &filled)
	}
	if fallback := m.byTarget[".DEFAULT"]; len(rules) == 0 && fallback != nil {
		rules = append(rules, fallback)
	}
	return rules
}

func (m *Makefile) phony(goal string) bool {
	r := m.byTarget[".PHONY"]
	return r != nil && slices.Contains(r.Needs, goal)
}

// match matches a word against a pattern with at most one %, and returns the text that the % matched.
func match(pattern, word string) (stem string, ok bool) {
	prefix, suffix, wild := strings.Cut(pattern, "%")
	if !wild {
		return "", pattern == word
	}
	stem, ok = strings.CutPrefix(word, prefix)
	if !ok {
		return "", false
	}
	return strings.CutSuffix(stem, suffix)
}

func fill(pattern, stem string) string { return strings.Replace(pattern, "%", stem, 1) }
