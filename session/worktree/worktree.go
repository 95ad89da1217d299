// Package worktree does the git work of a session: it makes the worktree, finds the work that a close would lose,
// moves a closed worktree to the trash and back, and compares the worktree with its base commit.
//
// A worktree's admin folder is the folder that git keeps for it in the repository: .git/worktrees/NAME.
package worktree

import (
	"context"
	"database/sql"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"

	"thole/internal/git"
	"thole/internal/locks"
)

// Worktrees makes linked worktrees and keeps the closed ones.
type Worktrees struct {
	db       *sql.DB
	trashDir string

	// projectLocks holds a lock for each project. A git command fails when it meets a half-made worktree or a
	// locked config, so only one operation at a time may add or remove a project's worktrees.
	projectLocks locks.Set[string]

	// descriptionsMu serialises the reads and writes of the closed sessions' descriptions.
	descriptionsMu sync.Mutex
}

// New returns Worktrees that record additions in db and describe closed sessions in trashDir. A closed worktree is
// kept in trashDir too, if the two are on one filesystem.
func New(db *sql.DB, trashDir string) *Worktrees {
	return &Worktrees{db: db, trashDir: trashDir}
}

// An origin records the branch that Thole made for a worktree. It is zero if the branch was there before, or if
// another tool made the worktree.
type origin struct {
	// branch is the only one that a close ever removes.
	branch string
	// base is the commit that it started from.
	base string
}

func readOrigin(gitDir string) origin {
	base, branch, _ := strings.Cut(git.ReadLine(gitDir, git.OriginFile), " ")
	return origin{branch: branch, base: base}
}

func (o origin) write(gitDir string) error {
	return writeLine(filepath.Join(gitDir, git.OriginFile), o.base+" "+o.branch)
}

// A repo runs git on one checkout, with no hooks. It tells git where the checkout is. Otherwise git, in a worktree
// that has lost its .git file, would find the main checkout above it.
type repo struct {
	git.Checkout
	// config holds further settings as KEY, VALUE pairs.
	config []string
	// offline keeps a partial clone from fetching what it lacks.
	offline bool
	// distrusted keeps the repository's own commands from running, whoever asks.
	distrusted bool
	// env holds further variables of git's environment.
	env []string
}

// distrusted returns a repo that runs none of the commands that its own config names. The repository, including
// that config, may have been unpacked from an archive.
func distrusted(c git.Checkout) repo { return repo{Checkout: c, offline: true, distrusted: true} }

// repoFor returns a repo for a checkout whose trust the caller has looked up.
func repoFor(c git.Checkout, trusted bool) repo {
	if !trusted {
		return distrusted(c)
	}
	return repo{Checkout: c}
}

// shared returns a repo for what the worktrees of a repository have in common.
func shared(commonDir string) repo {
	return repo{Checkout: git.Checkout{Top: commonDir, GitDir: commonDir, CommonDir: commonDir}}
}

func (r repo) command(ctx context.Context, args ...string) *exec.Cmd {
	if r.distrusted {
		ctx = git.WithTrust(ctx, false)
	}
	cmd := r.Command(ctx, args...)
	cmd.Env = append(cmd.Env, "GIT_LITERAL_PATHSPECS=1")
	cmd.Env = append(cmd.Env, r.env...)
	if r.offline {
		cmd.Env = append(cmd.Env, "GIT_ALLOW_PROTOCOL=none")
	}
	git.Configure(cmd, append([]string{"core.hooksPath", os.DevNull}, r.config...)...)
	return cmd
}

func (r repo) run(ctx context.Context, args ...string) (string, error) {
	return git.Output(r.command(ctx, args...))
}

// feed runs git with lines on its standard input.
func (r repo) feed(ctx context.Context, lines []string, args ...string) (string, error) {
	return git.Feed(r.command(ctx, args...), strings.Join(lines, "\n")+"\n")
}

func (r repo) refs(ctx context.Context) (git.Refs, error) {
	return git.ReadRefs(ctx, r.Top, "GIT_DIR="+r.GitDir)
}

// head returns the commit that is checked out, or "" before the first one.
func (r repo) head(refs git.Refs) string {
	head := r.Head()
	if name, ok := strings.CutPrefix(head, "ref: "); ok {
		return refs[name].ID
	}
	return head
}

// writeLine replaces a one-line file in one step.
func writeLine(path, line string) error {
	if err := os.WriteFile(path+".new", []byte(line+"\n"), 0o666); err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}

// FreeName returns the first of name, name-2, name-3 and so on that is not taken.
func FreeName(name string, taken func(string) bool) string {
	free := name
	for n := 2; taken(free); n++ {
		free = name + "-" + strconv.Itoa(n)
	}
	return free
}
