package git

import (
	"os"
	"path/filepath"
	"strings"

	"thole/internal/files"
)

// Relink repairs the two files that tie the linked worktree at top to the repository at commonDir, after
// either has moved. Unlike `git worktree repair`, it touches no other worktree.
func Relink(top, commonDir string) error {
	dotGit := filepath.Join(top, ".git")
	oldGitDir, linked := strings.CutPrefix(ReadLine(dotGit), "gitdir: ")
	gitDir := filepath.Join(commonDir, "worktrees", filepath.Base(oldGitDir))
	if !linked || ReadLine(gitDir, "HEAD") == "" {
		return nil
	}
	if follow(top, oldGitDir) != gitDir {
		if err := files.Replace(dotGit, []byte("gitdir: "+gitDir+"\n"), 0o644); err != nil {
			return err
		}
	}
	if (Checkout{Top: top, GitDir: gitDir}).CopyOf() != "" || RecordedTop(gitDir) == top {
		return nil
	}
	return files.Replace(filepath.Join(gitDir, "gitdir"), []byte(dotGit+"\n"), 0o644)
}

// Cloned reports whether a repository looks as if it came from elsewhere, not from a recent `git init`.
func (c Checkout) Cloned() bool {
	if c.Reftable() {
		config, _ := os.ReadFile(filepath.Join(c.CommonDir, "config")) // Without one it has no remote.
		return strings.Contains(string(config), "[remote ")
	}
	return files.Exists(c.CommonDir, "packed-refs") || c.Linked() || strings.Contains(ReadLine(c.GitDir, "logs", "HEAD"), "\tclone: ")
}
