package worktree

import (
	"fmt"
	"slices"
	"strings"

	"thole/internal/api"
	"thole/internal/files"
	"thole/internal/git"
)

// Linked returns a project's linked worktrees, whoever made them. It starts no process.
func Linked(project api.Project) []git.Checkout {
	return slices.DeleteFunc(Registered(project), func(c git.Checkout) bool { return !files.Exists(c.Top, ".git") })
}

// CommonDir returns the folder that all worktrees of a project share, such as the main checkout's .git.
func CommonDir(project api.Project) string {
	if main, ok := git.At(project.Dir); ok {
		return main.CommonDir
	}
	return project.Dir
}

// Registered returns a project's linked worktrees as git records them.
func Registered(project api.Project) []git.Checkout { return git.Worktrees(CommonDir(project)) }

// locate finds the admin folder of a session's worktree, even if its .git file is lost.
func locate(s api.Session) (repo, error) {
	common := CommonDir(s.Project)
	c, ok := git.At(s.Dir)
	if ok && c.Linked() && c.CommonDir == common {
		if owner := c.CopyOf(); owner != "" {
			return repo{}, fmt.Errorf("%s is a copy of the worktree %s, and shares its git records", s.Dir, owner)
		}
		return repo{Checkout: c}, nil
	}
	for _, c := range git.Worktrees(common) {
		if c.Top == s.Dir && !ok {
			return repo{Checkout: c}, nil
		}
	}
	return repo{}, fmt.Errorf("git no longer knows %s as a worktree of %s", s.Dir, s.Project.Dir)
}

// rebaseHeads returns the files of an admin folder that name the branch while a rebase has HEAD detached.
func rebaseHeads() []string { return []string{"rebase-merge/head-name", "rebase-apply/head-name"} }

// workingBranch returns the branch that a checkout has, or will return to after a rebase or bisect.
func workingBranch(c git.Checkout) string {
	if name, ok := strings.CutPrefix(c.HeadRef(), git.Heads); ok {
		return name
	}
	for _, file := range rebaseHeads() {
		if name, ok := strings.CutPrefix(git.ReadLine(c.GitDir, file), git.Heads); ok {
			return name
		}
	}
	return git.ReadLine(c.GitDir, "BISECT_START")
}

// inUse reports whether a checkout has the branch. It ignores the checkout whose admin folder is except.
func inUse(commonDir, branch, except string) bool {
	_, held := holder(commonDir, branch, except)
	return held
}

// holder is like [inUse], and also returns the checkout that has the branch.
func holder(commonDir, branch, except string) (git.Checkout, bool) {
	checkouts := git.Worktrees(commonDir)
	// A bare repository's HEAD is no checkout, and it has no index.
	if files.Exists(commonDir, "index") {
		checkouts = append(checkouts, shared(commonDir).Checkout)
	}
	for _, c := range checkouts {
		if c.GitDir != except && workingBranch(c) == branch {
			return c, true
		}
	}
	return git.Checkout{}, false
}
