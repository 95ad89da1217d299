package git

import (
	"bufio"
	"cmp"
	"os"
	"path/filepath"
	"strings"
	"time"

	"thole/internal/files"
	"thole/internal/paths"
)

// A Checkout is a working tree and the folders where git keeps its records. All three paths have their symbolic links resolved.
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
	if info.IsDir() {
		gitDir = follow(dir, ".git")
	} else {
		gitDir = follow(dir, strings.TrimPrefix(ReadLine(gitDir), "gitdir: "))
	}
	if gitDir == "" || !files.Exists(gitDir, "HEAD") {
		return Checkout{}, false
	}
	common := follow(gitDir, ReadLine(gitDir, "commondir"))
	return Checkout{Top: dir, GitDir: gitDir, CommonDir: cmp.Or(common, gitDir)}, true
}

// Linked reports whether the checkout was made by `git worktree add`.
func (c Checkout) Linked() bool { return c.GitDir != c.CommonDir }

// Added returns when `git worktree add` made the checkout, or the zero time for a main checkout.
func (c Checkout) Added() time.Time {
	// Git writes this file once. A move or a repair of the worktree leaves it alone.
	info, err := os.Stat(filepath.Join(c.GitDir, "commondir"))
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}

// Cloned reports whether a repository looks as if it came from elsewhere, not from a recent `git init`.
func (c Checkout) Cloned() bool {
	if c.Reftable() {
		config, _ := os.ReadFile(filepath.Join(c.CommonDir, "config")) // Without one it has no remote.
		return strings.Contains(string(config), "[remote ")
	}
	return files.Exists(c.CommonDir, "packed-refs") || c.Linked() || strings.Contains(ReadLine(c.GitDir, "logs", "HEAD"), "\tclone: ")
}

// CopyOf detects a linked worktree that was copied. If its GitDir belongs to another worktree, CopyOf returns
// that worktree's directory.
func (c Checkout) CopyOf() string {
	owner := RecordedTop(c.GitDir)
	theirs, err := os.Lstat(filepath.Join(owner, ".git"))
	ours, _ := os.Lstat(filepath.Join(c.Top, ".git"))
	if owner == "" || err != nil || os.SameFile(ours, theirs) {
		return ""
	}
	return owner
}

// RecordedTop returns the directory of the worktree, as its GitDir records it.
func RecordedTop(gitDir string) string {
	dotGit := ReadLine(gitDir, "gitdir")
	if dotGit == "" {
		return ""
	}
	dotGit = paths.Abs(gitDir, dotGit)
	return cmp.Or(follow(gitDir, filepath.Dir(dotGit)), filepath.Dir(dotGit))
}

// ProjectDir returns the main checkout, or the repository itself if that is bare or its checkout is unknown.
// A bare repository that is called .git is known by the folder that holds it.
// Any folder can claim to be a repository's worktree, and would then share its trust. So a folder counts as
// a worktree only if the repository records it as one. Otherwise it is a project of its own.
func (c Checkout) ProjectDir() string {
	switch {
	case filepath.Base(c.GitDir) != ".git" && filepath.Dir(c.GitDir) == c.Top && c.Bare():
		return c.CommonDir // Top holds a bare repository such as .bare, and a .git file that points to it.
	case filepath.Dir(c.GitDir) != filepath.Join(c.CommonDir, "worktrees") || c.CopyOf() != "":
		return c.Top
	case filepath.Base(c.CommonDir) == ".git":
		return filepath.Dir(c.CommonDir)
	default:
		return cmp.Or(separateCheckout(c.CommonDir), c.CommonDir)
	}
}

// ReadLine returns one of git's one-line files, or "" if it is not there.
func ReadLine(path ...string) string {
	file, err := files.Open(filepath.Join(path...))
	if err != nil {
		return ""
	}
	defer file.Close()
	line, _ := bufio.NewReaderSize(file, 256).ReadString('\n') // The line need not end in a newline.
	return strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r")
}

// follow returns the real path for a path that git stored relative to base, or "" if it does not exist.
func follow(base, path string) string {
	if path == "" {
		return ""
	}
	resolved, _ := files.RealPath(paths.Abs(base, path))
	return resolved
}
