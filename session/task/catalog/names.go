package catalog

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"thole/internal/text"
)

// giveNames sets each task's Name. Where several tasks have one name, it puts the source before it, as in make:test. It
// drops a standard task if the project defines a task of that name. An npm script does not replace a standard task,
// because it seldom covers the code in the other language.
func (c *Catalog) giveNames() {
	defined, replaced := map[string]bool{}, map[string]bool{}
	for _, t := range c.Tasks {
		if !t.standard {
			defined[t.shortName()] = true
			replaced[t.shortName()] = replaced[t.shortName()] || t.Source != sourceNPM
		}
	}
	c.Tasks = slices.DeleteFunc(c.Tasks, func(t *Task) bool { return t.standard && replaced[t.shortName()] })
	shadowed := func(t *Task) bool { return t.standard && defined[t.shortName()] }
	uses := make(map[string]int, 2*len(c.Tasks))
	for _, t := range c.Tasks {
		uses[t.qualifiedName()]++
		if !shadowed(t) {
			uses[t.shortName()]++
		}
	}
	for _, t := range c.Tasks {
		t.Name = t.shortName()
		if uses[t.Name] > 1 || shadowed(t) {
			t.Name = t.qualifiedName()
		}
	}
}

// shortName returns the task's name without its source. For a task in a subfolder, that name is DIR#NAME.
func (t *Task) shortName() string { return t.set.withApp(t.local) }

func (set *taskSet) withApp(local string) string {
	switch {
	case set.app == "":
		return local
	case set.source == sourceNPM && strings.Contains(local, "#"): // It belongs to a workspace of the app.
		return set.app + "/" + local
	}
	return set.app + "#" + local
}

func (t *Task) qualifiedName() string { return t.Source + ":" + t.shortName() }

// scriptName returns the task's name without the folder of its npm workspace.
func (t *Task) scriptName() string { return t.local[strings.LastIndex(t.local, "#")+1:] }

// ErrNoTask is wrapped by the error of [Catalog.Find] for a name that no task has.
var ErrNoTask = errors.New("no task is called")

// Find returns the task that has the name, qualified or not, or has it as an alias. It never guesses.
func (c *Catalog) Find(name string) (*Task, error) {
	// The tests are in order of precedence.
	for _, hasName := range []func(*Task) bool{
		func(t *Task) bool { return t.Name == name || t.qualifiedName() == name },
		func(t *Task) bool { return t.shortName() == name },
		func(t *Task) bool {
			return slices.ContainsFunc(t.aliases, func(alias string) bool {
				return t.Source == sourceNPM && alias == name || t.set.withApp(alias) == name // An npm alias has the package's name.
			})
		},
	} {
		found := slices.DeleteFunc(slices.Clone(c.Tasks), func(t *Task) bool { return !hasName(t) })
		if len(found) > 0 {
			return only(name, found)
		}
	}
	if found := c.unlisted(name); len(found) > 0 {
		return onlyUnlisted(name, found)
	}
	advice := "list the tasks to see their names"
	if near := c.Search(name); len(near) > 0 && name != "" {
		advice = "did you mean " + names(near[:min(len(near), 3)]) + "?"
	}
	if len(c.Problems) > 0 {
		advice += " (it may be in a broken file: " + text.Line(c.Problems[0].String()) + ")"
	}
	return nil, fmt.Errorf("%w %q; %s", ErrNoTask, text.Shorten(name, 200), advice)
}

// only returns the task that was found for a name, or an error if several were.
func only(name string, found []*Task) (*Task, error) {
	if len(found) > 1 {
		return nil, fmt.Errorf("several tasks are called %q; name one of %s", name, names(found))
	}
	return found[0], nil
}

func names(tasks []*Task) string {
	var all []string
	for _, t := range tasks {
		all = append(all, text.Line(t.Name))
	}
	return strings.Join(all, ", ")
}
