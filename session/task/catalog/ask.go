package catalog

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"thole/internal/files"
	"thole/internal/project"
)

// A Lister runs a program in a folder, and returns its standard output even if the program fails.
type Lister func(dir string, argv []string) (string, error)

// A listing says how to ask a runner for its tasks: argv prints them, names parses that output, and runner followed by
// a name runs one.
type listing struct {
	argv, runner []string
	names        func(output string) []string
}

// listingOf returns the listing of a set's runner, or nil if the set's folder does not use that runner.
func (c *Catalog) listingOf(set *taskSet) *listing {
	used := set.inUse()
	switch {
	// Only the user's calls, for which c.disk.secret is nil, ask make. Even for a listing, make runs the recipes that
	// build its included files, and the risk check has not seen those.
	case set.source == sourceMake && c.disk.secret == nil && findMakefile(c.disk, set.dir) != "":
		// The goal has no rule, so that make prints its database and builds nothing.
		return &listing{[]string{"make", "-npRrq", ".DEFAULT"}, []string{"make"}, makeTargets}
	case set.source == sourceMise && (used || slices.ContainsFunc(miseFiles, func(name string) bool { return files.Reachable(set.dir, name) })):
		return &listing{[]string{"mise", "tasks", "ls", "--json", "--hidden", "--local", "--all"}, []string{"mise", "run"}, miseNames}
	case set.source == sourceRails && used:
		return &listing{[]string{"bin/rails", "--tasks", "--all"}, []string{"bin/rails"}, rakeNames}
	case set.source == sourceDjango && used:
		manage := project.ReadPython(c.disk.root, c.disk.rel(set.dir)).Run("python", "manage.py")
		return &listing{append(slices.Clip(manage), "help", "--commands"), manage, strings.Fields}
	case set.source == sourceCargo && used:
		return &listing{[]string{"cargo", "--list"}, []string{"cargo"}, cargoNames}
	}
	return nil
}

// CanAsk reports whether [Catalog.Ask] has any runner to ask about the name.
func (c *Catalog) CanAsk(name string) bool {
	return slices.ContainsFunc(c.listed, func(set *taskSet) bool {
		_, ok := set.localName(name)
		return ok && c.listingOf(set) != nil
	})
}

// Ask looks for a name in the runners' own listings, after [Catalog.Find] has failed. Those listings run the project's
// code, so the project must be trusted. If no runner has the task, Ask returns nil and the first failure of a runner,
// if any.
func (c *Catalog) Ask(name string, list Lister) (*Task, error) {
	var found []*Task
	var failure error
	for _, set := range c.listed {
		local, ok := set.localName(name)
		if !ok {
			continue
		}
		l := c.listingOf(set)
		if l == nil {
			continue
		}
		output, err := list(set.dir, l.argv)
		names := l.names(output)
		if err != nil && len(names) == 0 && failure == nil {
			failure = fmt.Errorf("`%s` failed: %w", shellLine(l.argv), err)
		}
		if slices.Contains(names, local) {
			t := set.implied(local, nil)
			t.Dir, t.argv = set.dir, program(append(slices.Clip(l.runner), local)...)
			t.whyUnclear = "only " + set.source + " knows what it runs"
			found = append(found, t)
		}
	}
	if len(found) == 0 {
		return nil, failure
	}
	return onlyUnlisted(name, found)
}

// makeTargets reads make's database, in which a comment marks each file that has no rule.
func makeTargets(output string) (names []string) {
	_, rules, _ := strings.Cut(output, "\n# Files\n")
	for entry := range strings.SplitSeq(rules, "\n\n") {
		for line := range strings.Lines(entry) {
			name, _, isRule := strings.Cut(line, ":")
			if isRule && !strings.ContainsAny(line[:1], "#\t.") && !strings.Contains(entry, "# Not a target:") {
				names = append(names, name)
			}
		}
	}
	return names
}

func miseNames(output string) (names []string) {
	var tasks []struct {
		Name    string
		Aliases []string
	}
	_ = json.Unmarshal([]byte(output), &tasks) // If mise fails it prints nothing, and the caller reports that.
	for _, t := range tasks {
		names = append(append(names, t.Name), t.Aliases...)
	}
	return names
}

// rakeNames reads lines such as "bin/rails db:migrate[version]  # Migrate the database".
func rakeNames(output string) (names []string) {
	for line := range strings.Lines(output) {
		if words := strings.Fields(line); len(words) > 1 && (strings.HasSuffix(words[0], "rails") || words[0] == "rake") {
			name, _, _ := strings.Cut(words[1], "[")
			names = append(names, name)
		}
	}
	return names
}

// cargoNames reads the indented lines that follow a heading.
func cargoNames(output string) (names []string) {
	for line := range strings.Lines(output) {
		if words := strings.Fields(line); len(words) > 0 && line[0] == ' ' {
			names = append(names, words[0])
		}
	}
	return names
}
