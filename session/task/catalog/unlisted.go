package catalog

import (
	"cmp"
	"slices"
	"strings"

	"thole/internal/project"
	"thole/internal/text"
)

// runnable reports whether a runner would take name for the name of a task, and not for an option or a variable.
func runnable(name string) bool { return project.UsableName(name) && !strings.Contains(name, "=") }

// localName strips the set's source and folder from a task's name. It reports false if the name belongs to another
// folder, or if no runner would accept it.
func (set *taskSet) localName(name string) (local string, ok bool) {
	local = strings.TrimPrefix(name, set.source+":")
	if set.app != "" {
		local, ok = strings.CutPrefix(local, set.app+"#")
		return local, ok && runnable(local)
	}
	return local, runnable(local) && !strings.Contains(local, "#")
}

// unlisted returns the tasks of that name which are not in the listing, but which a runner would run: a private recipe,
// a hidden task, a target of a pattern rule, or a standard task that the project's own has replaced.
func (c *Catalog) unlisted(name string) (found []*Task) {
	for _, set := range c.listed {
		local, ok := set.localName(name)
		if !ok {
			continue
		}
		t := set.byName[local]
		switch {
		case t == nil && set.lookUp != nil && (set.source == sourceMake || set.source == sourceTask):
			// A rule that matches every name would turn each typo into a task. Such a rule counts only if the name
			// starts with its source or folder.
			if local != name || set.byPattern("thole-no-such-task") == nil {
				t = set.byPattern(local)
			}
		case t != nil && (set.source == sourceTask && t.hidden || set.source == sourcePoe && t.hidden || set.source == sourceVSCode):
			t = nil // These runners refuse to start an internal task.
		}
		if t != nil {
			found = append(found, t)
		}
	}
	return found
}

// byPattern returns a task for a name that matches a pattern rule of make or a wildcard task of Task, or nil.
func (set *taskSet) byPattern(name string) *Task {
	matched, _ := set.lookUp(name) // If the rules cannot be followed, the name is unknown.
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
		t.whyUnclear = "its name fills in the pattern " + text.Shorten(matched.local, 100)
	} else if text.ShellWord(name) != name {
		t.whyUnclear = "its name would be pasted into the task's shell code"
	} else {
		t.commands = append(slices.Clip(t.commands), name)
	}
	return &t
}

// onlyUnlisted is [only] for tasks that are not in the listing, and so have no unique Name yet.
func onlyUnlisted(name string, found []*Task) (*Task, error) {
	for _, t := range found {
		t.Name = name
		if len(found) > 1 {
			t.Name = t.qualifiedName()
		}
	}
	return only(name, found)
}
