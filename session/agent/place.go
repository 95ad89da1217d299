package agent

import (
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"thole/internal/files"
	"thole/internal/git"
)

// A place is a session's folder. Added is the time when git added the worktree. It distinguishes this worktree from a
// later one at the same path.
type place struct {
	Dir   string
	Added time.Time
	// Inode recognises the folder after a rename.
	Inode uint64
}

func placeAt(dir string) place {
	p := place{Dir: dir}
	if checkout, ok := git.At(dir); ok {
		p.Added = checkout.Added()
	}
	var stat syscall.Stat_t
	if syscall.Stat(dir, &stat) == nil {
		p.Inode = stat.Ino
	}
	return p
}

// renamedTo reports whether the other place is this one under a new path.
func (p place) renamedTo(o place) bool {
	return p.gone() && p.Inode == o.Inode && p.Added.Equal(o.Added)
}

func (p place) is(o place) bool { return p.Dir == o.Dir && p.Added.Equal(o.Added) }

// gone reports whether the folder has been removed, or replaced by another worktree.
func (p place) gone() bool {
	return !files.Reachable(p.Dir) || !p.Added.IsZero() && !p.is(placeAt(p.Dir))
}

func sameRepository(a, b string) bool {
	first, firstOK := git.At(a)
	second, secondOK := git.At(b)
	return a != "" && b != "" && firstOK && secondOK && first.CommonDir == second.CommonDir
}

// isSubmoduleOf reports whether folder is a submodule of the checkout at dir, at any depth.
func isSubmoduleOf(dir, folder string) bool {
	outer, outerOK := git.At(dir)
	inner, innerOK := git.At(folder)
	if !outerOK || !innerOK || inner.GitDir != inner.CommonDir {
		return false
	}
	return strings.HasPrefix(inner.GitDir, outer.GitDir+"/modules/")
}

func isClaudeWorktree(dir string) bool {
	return strings.HasSuffix(filepath.Dir(dir), "/.claude/worktrees")
}

// isSubagentWorktree reports whether Claude Code made a worktree for a subagent. A subagent shares the process and
// the conversation of its parent, so its calls must not move the parent's assignment.
func isSubagentWorktree(dir string) bool {
	return isClaudeWorktree(dir) && strings.HasPrefix(filepath.Base(dir), "agent-")
}
