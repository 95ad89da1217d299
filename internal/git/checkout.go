package git

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"thole/internal/paths"
)

// A Checkout is a working tree and where git keeps its records. All three are real paths.
type Checkout struct {
	Top string
	// GitDir holds this checkout's HEAD and index.
	GitDir string
	// CommonDir holds what all worktrees of the repository share.
	CommonDir string
}

// Find returns the nearest checkout at or above dir, which is a real path. It starts no process.
func Find(dir string) (Checkout, bool) {
	for {
		if c, ok := At(dir); ok {
			return c, true
		}
		parent := filepath.Dir(dir)
		if parent == dir {
			return Checkout{}, false
		}
		dir = parent
	}
}

// At returns the checkout whose top level is dir.
func At(dir string) (Checkout, bool) {
	gitDir := filepath.Join(dir, ".git")
	info, err := os.Stat(gitDir)
	if err != nil {
		return Checkout{}, false
	}
	if !info.IsDir() {
		gitDir = follow(dir, strings.TrimPrefix(ReadLine(gitDir), "gitdir: "))
	} else if gitDir, err = filepath.EvalSymlinks(gitDir); err != nil {
		return Checkout{}, false
	}
	if _, err := os.Lstat(filepath.Join(gitDir, "HEAD")); gitDir == "" || err != nil {
		return Checkout{}, false
	}
	c := Checkout{Top: dir, GitDir: gitDir, CommonDir: gitDir}
	if common := follow(gitDir, ReadLine(gitDir, "commondir")); common != "" {
		c.CommonDir = common
	}
	return c, true
}

// Linked reports whether the checkout was made by `git worktree add`.
func (c Checkout) Linked() bool { return c.GitDir != c.CommonDir }

// CopyOf returns the other worktree to which a linked one's admin folder belongs, if there is one.
func (c Checkout) CopyOf() string {
	owner := RecordedTop(c.GitDir)
	theirs, err := os.Lstat(filepath.Join(owner, ".git"))
	if ours, _ := os.Lstat(filepath.Join(c.Top, ".git")); owner == "" || err != nil || os.SameFile(ours, theirs) {
		return ""
	}
	return owner
}

// RecordedTop returns the directory that a worktree's admin folder says it belongs to.
func RecordedTop(gitDir string) string {
	dotGit := ReadLine(gitDir, "gitdir")
	if dotGit == "" {
		return ""
	}
	dotGit = paths.Abs(gitDir, dotGit)
	return cmp.Or(follow(gitDir, filepath.Dir(dotGit)), filepath.Dir(dotGit))
}

// ProjectDir returns the main checkout, or the repository itself if that is bare or kept apart. Any
// folder can claim a repository, and would get its trust, so the repository must record the worktree too.
func (c Checkout) ProjectDir() string {
	switch {
	case filepath.Dir(c.GitDir) != filepath.Join(c.CommonDir, "worktrees") || c.CopyOf() != "":
		return c.Top
	case filepath.Base(c.CommonDir) == ".git":
		return filepath.Dir(c.CommonDir)
	default:
		return c.CommonDir
	}
}

// ReadLine returns one of git's one-line files, or "" if it is not there.
func ReadLine(path ...string) string {
	data, _ := os.ReadFile(filepath.Join(path...))
	line, _, _ := strings.Cut(string(data), "\n")
	return strings.TrimSuffix(line, "\r")
}

// follow resolves a path that git stored in base. It returns "" if that leads nowhere.
func follow(base, path string) string {
	if path == "" {
		return ""
	}
	path = paths.Abs(base, path)
	resolved, _ := filepath.EvalSymlinks(path)
	return resolved
}
