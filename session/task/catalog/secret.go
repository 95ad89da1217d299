package catalog

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"thole/internal/project"
)

var (
	// pathWord matches what may be a path within a line of a task file, or within an argument.
	pathWord = regexp.MustCompile("[^\\s\"'`=:,;@|&<>()\\[\\]{}]+")
	// folderVariable matches the variables with which task files begin a path.
	folderVariable = regexp.MustCompile(`(?:\{\{\s*\.|\$[({]?)(HOME|ROOT_DIR|TASKFILE_DIR|CURDIR|PWD)\b\s*[)}]*`)
)

// SecretIncludes reads the task files of dir. It returns the secret files that they include or name, even
// outside dir. It also returns the task files that it read.
func SecretIncludes(dir string, isSecret func(paths ...string) bool) (secretFiles, taskFiles []string) {
	taskFiles = []string{resolve(project.ConfigDir(dir), project.ConfigFile), resolve(dir, "package.json"), resolve(dir, "Procfile")}
	note := func(paths ...string) bool {
		if isSecret(paths...) {
			secretFiles = append(secretFiles, paths[0])
			return true
		}
		taskFiles = append(taskFiles, paths[0])
		return false
	}
	c := &Catalog{disk: newDisk(dir, note), sets: map[setKey]*taskSet{}}
	for _, source := range []string{sourceMake, sourceJust, sourceTask, sourceMise, sourcePoe} {
		c.tasksOf(source, dir, "")
	}
	for _, file := range taskFiles {
		source, _ := project.ReadLooseText(dir, c.disk.rel(file)) // The catalog reports a file that cannot be read.
		source = folderVariable.ReplaceAllStringFunc(source, func(variable string) string {
			if strings.Contains(variable, "HOME") {
				return "~"
			}
			return "."
		})
		var named []string
		for word := range strings.FieldsSeq(source) {
			// Skip local paths: secret files inside dir are found even if no task file names them.
			if strings.Contains(word, "/") {
				named = append(named, slices.DeleteFunc(pathWord.FindAllString(word, -1), func(path string) bool {
					return filepath.IsLocal(path) && !strings.HasPrefix(path, "~/")
				})...)
			}
		}
		if strings.Contains(source, "dotenv-load") { // `just` loads the nearest .env in or above the justfile's folder.
			for up := dir; up != filepath.Dir(up); up = filepath.Dir(up) {
				named = append(named, filepath.Join(up, ".env"))
			}
		}
		slices.Sort(named)
		for _, path := range slices.Compact(named) {
			path = resolve(filepath.Dir(file), expandHome(path))
			if isSecret(path) {
				secretFiles = append(secretFiles, path)
			}
		}
	}
	return secretFiles, taskFiles
}

func expandHome(path string) string {
	rest, inHome := strings.CutPrefix(path, "~/")
	if home, err := os.UserHomeDir(); inHome && err == nil {
		return filepath.Join(home, rest)
	}
	return path
}

// secretArgument returns the first of args that names a secret file, or "". It tries a relative path in the
// catalog's root and in each task's folders. If a shell reads the arguments, it also checks the files
// that a glob pattern matches.
func (c *Catalog) secretArgument(tasks []*Task, args []string, readByShell bool) string {
	if c.disk.secret == nil || len(args) == 0 {
		return ""
	}
	dirs := []string{c.disk.root}
	for _, t := range tasks {
		dirs = append(dirs, t.Dir, t.workDir)
	}
	slices.Sort(dirs)
	dirs = slices.Compact(dirs)
	for _, arg := range args {
		_, value, _ := strings.Cut(arg, "=")
		words := append(pathWord.FindAllString(arg, -1), arg, value)
		if len(arg) > 2 && arg[0] == '-' && arg[1] != '-' { // -f.env
			words = append(words, arg[2:])
		}
		for _, dir := range dirs {
			if slices.ContainsFunc(words, func(word string) bool { return c.namesSecret(dir, word) }) ||
				readByShell && slices.ContainsFunc(strings.Fields(arg), func(word string) bool { return c.matchesSecret(dir, word) }) {
				return arg
			}
		}
	}
	return ""
}

// namesSecret reports whether a word is the path of a secret file. A word such as process.env or credentials
// counts only if that file exists. A name that starts with a dot counts even if the file is missing, since the task may
// change to another folder or read the file from git.
func (c *Catalog) namesSecret(dir, word string) bool {
	path := expandHome(word)
	if !filepath.IsAbs(path) {
		path = dir + "/" + path // Cleaning would misread a .. that follows a link.
	}
	if word == "" || !c.disk.secret(path) {
		return false
	}
	info, err := os.Stat(path)
	return err == nil && !info.IsDir() || err != nil && strings.HasPrefix(filepath.Base(word), ".")
}

// matchesSecret reports whether a shell would expand a pattern to a secret file.
func (c *Catalog) matchesSecret(dir, pattern string) bool {
	if !strings.ContainsAny(pattern, "*?[{") {
		return false
	}
	// sh treats ** like *.
	paths, _ := doublestar.FilepathGlob(resolve(dir, expandHome(strings.ReplaceAll(pattern, "**", "*")))) // A malformed pattern matches nothing.
	skipsHidden := strings.ContainsAny(filepath.Base(pattern)[:1], "*?[")
	return slices.ContainsFunc(paths, func(path string) bool {
		return (!skipsHidden || filepath.Base(path)[0] != '.') && c.namesSecret(dir, path)
	})
}
