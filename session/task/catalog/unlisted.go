package catalog

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"thole/internal/api"
	"thole/internal/files"
	"thole/internal/project"
	"thole/internal/text"
)

// runnable reports whether a runner would take name for the name of a task, and not for an option or a variable.
func runnable(name string) bool {
	return name != "" && name[0] != '-' && !strings.Contains(name, "=") && text.Line(name) == name
}

// localName returns what a task's name, qualified or not, is within the set. It fails if the name is for another folder.
func (set *taskSet) localName(name string) (local string, ok bool) {
	local = strings.TrimPrefix(name, set.source+":")
	if set.app != "" {
		local, ok = strings.CutPrefix(local, set.app+"#")
		return local, ok && runnable(local)
	}
	return local, runnable(local) && !strings.Contains(local, "#")
}

// unlisted returns the tasks that a runner would run by the name although it lists none: a private recipe, a hidden
// task, a target of a pattern rule, or a standard task that gave way to the project's own.
func (c *Catalog) unlisted(name string) (found []*Task) {
	for _, set := range c.listed {
		local, ok := set.localName(name)
		if !ok {
			continue
		}
		t := set.byName[local]
		switch {
		case t == nil && set.other != nil && (set.source == sourceMake || set.source == sourceTask):
			// A rule that matches every name would turn each typo into a task, so it needs the source or folder named.
			if local != name || set.byPattern("thole-no-such-task") == nil {
				t = set.byPattern(local)
			}
		case t != nil && (set.source == sourceTask && t.hidden || set.source == sourcePoe && t.hidden || set.source == sourceVSCode):
			t = nil // These runners refuse to start an internal task.
		}
		if t != nil {
			t.Name = name
			found = append(found, t)
		}
	}
	return found
}

// byPattern returns the task that a pattern of make or Task makes of the name, or nil.
func (set *taskSet) byPattern(name string) *Task {
	matched, _ := set.other(name) // If the rules cannot be followed, the name is unknown.
	if matched == nil || len(matched.commands)+len(matched.Needs) == 0 || matched.hidden {
		return nil
	}
	t := *matched
	t.local, t.Dir, t.Unrunnable = name, set.dir, ""
	t.Script = cmp.Or(t.Script, strings.Join(t.commands, "\n"))
	t.argv = program("make", name)
	if set.source == sourceTask {
		t.argv = func(args []string) []string { return taskArgv(name, args) }
		// Task pastes the part that the pattern matches into the commands.
		t.opaque = "its name fills in the pattern " + text.Shorten(matched.local, 100)
	} else if text.ShellWord(name) != name {
		t.opaque = "its name would be pasted into the task's shell code"
	} else {
		t.commands = append(slices.Clip(t.commands), name)
	}
	return &t
}

// only returns the one task of found, nil if there is none, or an error if there are several.
func only(name string, found []*Task) (*Task, error) {
	if len(found) > 1 {
		for _, t := range found {
			t.Name = t.qualified()
		}
		return nil, ambiguous(name, found)
	}
	return cmp.Or(found...), nil
}

// A Lister runs a program in a folder, and returns its standard output even if the program fails.
type Lister func(dir string, argv []string) (string, error)

// A listing is how to ask a runner for the names of its tasks, and how to run one.
type listing struct {
	argv, runner []string
	names        func(output string) []string
}

// listingOf returns the listing of a set's runner, or nil if the set's folder does not use that runner.
func (c *Catalog) listingOf(set *taskSet) *listing {
	used := len(set.tasks)+len(set.problems) > 0
	switch {
	// make is not asked for an agent, which reads without secret files. Even for a listing, it runs the recipes that
	// make its included files, and the risk check has not seen those.
	case set.source == sourceMake && c.disk.secret == nil && c.disk.first(set.dir, "GNUmakefile", "makefile", "Makefile") != "":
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

// Ask looks for a name that [Catalog.Find] does not know in the runners' own listings. These run the project's code,
// so the project must be trusted. It returns nil if no runner has the task, and then also any runner's failure.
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
			found = append(found, &Task{
				Task: api.Task{Name: name, Source: set.source}, Dir: set.dir, local: local, set: set, workDir: set.dir,
				argv:   program(append(slices.Clip(l.runner), local)...),
				opaque: "only " + set.source + " knows what it runs",
			})
		}
	}
	if len(found) == 0 {
		return nil, failure
	}
	return only(name, found)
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
