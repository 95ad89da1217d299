package git

import (
	"os"
	"path/filepath"
	"strings"

	"thole/internal/files"
)

// Relink mends the two files that tie the linked worktree at top to the repository at commonDir, after
// either has moved. Unlike `git worktree repair`, it touches no other worktree.
func Relink(top, commonDir string) error {
	dotGit := filepath.Join(top, ".git")
	oldAdmin, linked := strings.CutPrefix(ReadLine(dotGit), "gitdir: ")
	admin := filepath.Join(commonDir, "worktrees", filepath.Base(oldAdmin))
	if !linked || ReadLine(admin, "HEAD") == "" {
		return nil
	}
	if follow(top, oldAdmin) != admin {
		if err := files.Replace(dotGit, []byte("gitdir: "+admin+"\n"), 0o644); err != nil {
			return err
		}
	}
	if (Checkout{Top: top, GitDir: admin}).CopyOf() != "" || RecordedTop(admin) == top {
		return nil
	}
	return files.Replace(filepath.Join(admin, "gitdir"), []byte(dotGit+"\n"), 0o644)
}

// Cloned reports whether a repository looks as if it came from elsewhere, not from a recent `git init`.
func (c Checkout) Cloned() bool {
	if c.Reftable() {
		config, _ := os.ReadFile(filepath.Join(c.CommonDir, "config")) // Without one it has no remote.
		return strings.Contains(string(config), "[remote ")
	}
	_, err := os.Lstat(filepath.Join(c.CommonDir, "packed-refs"))
	return err == nil || c.Linked() || strings.Contains(ReadLine(c.GitDir, "logs", "HEAD"), "\tclone: ")
}
