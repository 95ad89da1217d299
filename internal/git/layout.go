package git

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"thole/internal/files"
)

// Most repositories are a folder called .git at the top of their main checkout. This file knows the others: a bare
// repository with worktrees, and a repository that is kept apart from its checkout.

const (
	// OriginFile lies in the GitDir of each worktree that Thole has made, so it lives exactly as long as the worktree.
	OriginFile = "thole-origin"
	// mainFile, in a repository made with --separate-git-dir, has the path of its checkout. Git keeps no such record.
	mainFile = "thole-main-checkout"
)

// Bare reports whether Top only holds a bare repository, as .git or through a .git file, and is no working tree.
func (c Checkout) Bare() bool { return !c.Linked() && IsBare(c.CommonDir) }

// IsBare reports whether dir is a bare repository.
func IsBare(dir string) bool {
	return slices.Contains([]string{"true", "yes", "on", "1"}, strings.ToLower(coreSetting(dir, "bare"))) && files.Exists(dir, "HEAD")
}

// Worktrees returns the linked worktrees as a repository records them, including those whose folders are gone.
func Worktrees(commonDir string) []Checkout {
	var all []Checkout
	admins, _ := os.ReadDir(filepath.Join(commonDir, "worktrees")) // The folder comes with the first worktree.
	for _, admin := range admins {
		gitDir := filepath.Join(commonDir, "worktrees", admin.Name())
		if top := RecordedTop(gitDir); top != "" {
			all = append(all, Checkout{Top: top, GitDir: gitDir, CommonDir: commonDir})
		}
	}
	return all
}

// MainCheckout returns the main checkout of the project at projectDir. For a bare repository that is the worktree
// which the user keeps for the default branch. A plain folder has none, and a bare repository may have none.
func MainCheckout(projectDir string) (Checkout, bool) {
	c, ok := At(projectDir)
	switch {
	case !ok && IsBare(projectDir):
		return mainWorktree(projectDir)
	case ok && c.Bare():
		return mainWorktree(c.CommonDir)
	}
	return c, ok
}

// mainWorktree prefers the folder that is named after the default branch, so that the choice stays the same while
// that folder has another branch checked out.
func mainWorktree(bareDir string) (Checkout, bool) {
	worktrees := slices.DeleteFunc(Worktrees(bareDir), func(c Checkout) bool {
		if files.Exists(c.GitDir, OriginFile) {
			return true
		}
		found, _ := At(c.Top)
		return found != c
	})
	head := Checkout{Top: bareDir, GitDir: bareDir, CommonDir: bareDir}.Branch()
	for _, name := range append([]string{head}, usualDefaults()...) {
		i := slices.IndexFunc(worktrees, func(c Checkout) bool { return filepath.Base(c.Top) == name })
		if i < 0 {
			i = slices.IndexFunc(worktrees, func(c Checkout) bool { return c.Branch() == name })
		}
		if i >= 0 {
			return worktrees[i], true
		}
	}
	return Checkout{}, false
}

// separateCheckout returns the top of the checkout whose repository is kept apart from it at commonDir, or "".
// The two must name each other.
func separateCheckout(commonDir string) string {
	for _, recorded := range []string{coreSetting(commonDir, "worktree"), ReadLine(commonDir, mainFile)} {
		if top := follow(commonDir, recorded); top != "" {
			if c, _ := At(top); c.GitDir == commonDir {
				return top
			}
		}
	}
	return ""
}

// RecordAsMain lets the worktrees of a repository made with --separate-git-dir find this checkout. It does nothing
// in any other layout, or if the repository knows its checkout already.
func (c Checkout) RecordAsMain() error {
	if c.Linked() || filepath.Base(c.CommonDir) == ".git" || c.Bare() || separateCheckout(c.CommonDir) != "" {
		return nil
	}
	return files.Replace(filepath.Join(c.CommonDir, mainFile), []byte(c.Top+"\n"), 0o644)
}

// coreSetting returns one of the settings under [core] that say how a repository is laid out. Git too reads these
// from the repository's own files only, and follows no includes for them.
func coreSetting(gitDir, key string) string {
	values := append(valuesIn(filepath.Join(gitDir, "config"), "core", key), valuesIn(filepath.Join(gitDir, "config.worktree"), "core", key)...)
	if len(values) == 0 {
		return ""
	}
	return values[len(values)-1]
}

// valuesIn returns a key's values in a section of a config file and in its subsections. It reads the form that
// git writes, with one setting on each line.
func valuesIn(file, section, key string) []string {
	f, err := files.Open(file)
	if err != nil {
		return nil
	}
	defer f.Close()
	data, _ := io.ReadAll(io.LimitReader(f, 1<<20)) // A file that cannot be read has no settings.
	var values []string
	inSection := false
	for line := range strings.Lines(strings.TrimPrefix(string(data), "\uFEFF")) {
		line = strings.TrimSpace(line)
		if header, ok := strings.CutPrefix(line, "["); ok {
			name, _, _ := strings.Cut(strings.ReplaceAll(header, "]", " "), " ")
			inSection = strings.EqualFold(name, section)
		} else if name, value, _ := strings.Cut(line, "="); inSection && strings.EqualFold(strings.TrimSpace(name), key) {
			values = append(values, plainValue(value))
		}
	}
	return values
}

// plainValue removes the quotes, the escapes and the comment from a config value.
func plainValue(value string) string {
	var plain strings.Builder
	quoted := false
	for i := 0; i < len(value); i++ {
		switch c := value[i]; {
		case c == '"':
			quoted = !quoted
		case c == '\\' && i+1 < len(value):
			i++
			plain.WriteByte(value[i])
		case (c == '#' || c == ';') && !quoted:
			return strings.TrimSpace(plain.String())
		default:
			plain.WriteByte(c)
		}
	}
	return strings.TrimSpace(plain.String())
}
