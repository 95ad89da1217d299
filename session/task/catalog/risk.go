package catalog

import (
	"fmt"
	"slices"
	"strings"

	"thole/internal/project"
	"thole/internal/text"
)

// A Matcher returns the project's confirm pattern that matches any of the texts, or "".
type Matcher func(texts ...string) (pattern string, err error)

// Risk says why the user must approve an agent's run of t with args. It returns "" if no approval is needed. A task
// counts as risky whenever Thole cannot work out all that it runs.
func (c *Catalog) Risk(t *Task, args []string, match Matcher) (string, error) {
	reason, err := c.risk(t, args, match)
	if reason != "" || err != nil || !c.disk.withheld {
		return reason, err
	}
	// The runner will read the secret files, so they are checked too. The reason from that check is withheld, as it
	// could quote a secret file.
	whole := c.Whole()
	if same, err := whole.Find(t.qualifiedName()); err == nil {
		reason, err := whole.risk(same, args, match)
		if reason == "" {
			return "", err
		}
	}
	return "a secret file that its task file includes makes it risky", nil
}

func (c *Catalog) risk(t *Task, args []string, match Matcher) (string, error) {
	if c.config.Unknown {
		return project.ConfigFile + " has a mistake, so it is not known which tasks it marks", nil
	}
	if reason := c.runnerArgument(t, args); reason != "" {
		return reason, nil
	}
	if t.whyUnclear != "" {
		return t.whyUnclear, nil
	}
	w := walk{Catalog: c, seen: map[visit]bool{}}
	w.follow(t.set, t.local)
	w.followArguments(t, args)
	if w.reason != "" {
		return w.reason, nil
	}
	if arg := c.secretArgument(append(w.reached, t), args, argumentReader(t) != ""); arg != "" {
		return fmt.Sprintf("the argument %q names a secret file", text.Shorten(arg, 100)), nil
	}
	return c.patternRisk(w.reached, args, match)
}

// patternRisk says which argument, name or command matches a confirm pattern. tasks has the task that is to run,
// followed by the tasks that it runs.
func (c *Catalog) patternRisk(tasks []*Task, args []string, match Matcher) (string, error) {
	// The checkout's path is taken out of each text, so that a folder called "release" makes no task risky.
	withoutRoot := strings.NewReplacer(c.disk.root, ".")
	type part struct {
		what  string
		texts []string
	}
	parts, all := []part{{"an argument", args}}, slices.Clone(args)
	for i, reached := range tasks {
		name, command := "its name", "its command"
		if i > 0 {
			name = "it runs " + text.Shorten(reached.shortName(), 100) + ", whose name"
			command = strings.TrimSuffix(name, "name") + "command"
		}
		var commands []string
		for _, command := range reached.commands {
			commands = append(commands, withoutRoot.Replace(command))
		}
		names := []string{withoutRoot.Replace(reached.shortName()), withoutRoot.Replace(reached.qualifiedName()), withoutRoot.Replace(reached.Source + ":" + reached.local)}
		if reached.Source != sourceNPM { // For npm, an alias only adds the package's name.
			names = append(names, reached.aliases...)
		}
		parts = append(parts, part{name, names}, part{command, commands})
		all = append(append(all, names...), commands...)
	}
	// Most tasks match no pattern, so all the texts are first checked in one call.
	if pattern, err := match(all...); pattern == "" {
		return "", err
	}
	for _, p := range parts {
		if pattern, err := match(p.texts...); pattern != "" || err != nil {
			return fmt.Sprintf("%s matches the confirm pattern %q", p.what, pattern), err
		}
	}
	return "it matches a confirm pattern", nil
}

// These are results of [argumentReader] that name no source.
const (
	// nestedRunner means that the task's script ends in a call of another runner, which gets the arguments.
	nestedRunner = "nested"
	// pastingRunner means that the runner takes no argument for itself, but may paste one into shell code.
	pastingRunner = "pasting"
)

// argumentReader returns the runner that reads a task's arguments before the task gets them, or "".
func argumentReader(t *Task) string {
	if t.Source == sourceMake || t.Source == sourceJust || t.Source == sourceTask {
		return t.Source
	}
	// Arguments land at the end of the script, where another runner may take them.
	calls, err := findCalls(t.Script)
	if err != nil || slices.ContainsFunc(calls, func(c runnerCall) bool { return c.last && !slices.Contains(c.words, "--") }) {
		return nestedRunner
	}
	if slices.Contains([]string{sourceMise, sourcePoe, sourcePDM, sourceHatch, sourceTaskipy}, t.Source) {
		return pastingRunner
	}
	return ""
}

// runnerArgument says why one of args would change what the runner does, or "" if all only reach the task.
func (c *Catalog) runnerArgument(t *Task, args []string) string {
	runner := argumentReader(t)
	takesOptions := runner != sourceTask && runner != sourceJust && runner != pastingRunner
	for i, arg := range args {
		quoted := fmt.Sprintf("the argument %q", text.Shorten(arg, 100))
		switch {
		case slices.ContainsFunc(t.riskyPrefixes, func(prefix string) bool { return strings.HasPrefix(arg, prefix) }):
			return quoted + " can make the runner start something else"
		case runner == "":
		case runner == sourceTask && i == 0 && setsVariable.MatchString(arg), takesOptions && strings.Contains(arg, "="):
			return quoted + " sets a variable of the runner"
		case takesOptions && strings.HasPrefix(arg, "-"):
			return quoted + " is an option of the runner"
		case runner == sourceTask && strings.ContainsAny(arg, "$`'\"") || (runner == sourceTask || runner == pastingRunner) && strings.Contains(arg, "{{"),
			runner != sourceTask && strings.ContainsAny(arg, "$`'\"\\;&|<>()\n"):
			return quoted + " would be pasted into the task's shell code"
		}
	}
	return ""
}
