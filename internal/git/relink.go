package git

import (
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
