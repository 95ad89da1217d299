package worktree

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"thole/internal/api"
	"thole/internal/files"
	"thole/internal/git"
	"thole/internal/text"
)

// git-crypt looks for its keys in the git folder of the checkout that it runs in, and a new worktree's has none.
const cryptKeys = "git-crypt/keys"

// unlockedGitDir returns the git folder of a checkout in which the user has unlocked git-crypt, or "".
func unlockedGitDir(project api.Project) string {
	hasKeys := func(gitDir string) bool { return len(namesIn(gitDir, cryptKeys)) > 0 }
	common := CommonDir(project)
	if hasKeys(common) {
		return common
	}
	if git.IsBare(common) {
		for _, c := range git.Worktrees(common) {
			if hasKeys(c.GitDir) && !files.Exists(c.GitDir, git.OriginFile) {
				return c.GitDir
			}
		}
	}
	return ""
}

// cryptFilters returns settings, as KEY, VALUE pairs, under which git-crypt uses the unlocked checkout's keys.
func cryptFilters(ctx context.Context, project api.Project) (config []string) {
	gitDir := unlockedGitDir(project)
	r := shared(CommonDir(project))
	if gitDir == "" || !r.Trusted(ctx) {
		return nil
	}
	out, _ := r.run(ctx, "config", "-z", "--get-regexp", `^filter\.git-crypt.*\.(smudge|clean)$`) // It fails if there is no such filter.
	for key, command := range git.Settings(out) {
		// Git expands % in a filter's command.
		config = append(config, key, "GIT_DIR="+strings.ReplaceAll(text.ShellWord(gitDir), "%", "%%")+" "+command)
	}
	return config
}

// linkCryptKeys gives a git folder the keys of another. They are links, so that `git-crypt lock` in the unlocked
// checkout leaves no copy behind, and relative, so that they survive a move of the repository.
func linkCryptKeys(from, to string) error {
	if from == "" {
		return nil
	}
	for _, name := range namesIn(from, cryptKeys) {
		key, err := filepath.EvalSymlinks(filepath.Join(from, cryptKeys, name))
		if err != nil {
			continue // The key has been locked away since it was linked.
		}
		folder := filepath.Join(to, cryptKeys)
		target, err := filepath.Rel(folder, key)
		if err == nil {
			err = errors.Join(os.MkdirAll(folder, 0o700), os.Symlink(target, filepath.Join(folder, name)))
		}
		if err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	return nil
}
