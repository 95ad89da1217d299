package worktree

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"

	"golang.org/x/sync/errgroup"

	"thole/internal/environ"
	"thole/internal/files"
	"thole/internal/git"
	"thole/internal/paths"
	"thole/internal/remove"
	"thole/internal/text"
)

// paused lists the worktree's unfinished git operations, such as a rebase. It also lists a lock from
// `git worktree lock`.
func (r repo) paused(ctx context.Context) ([]string, error) {
	inTables, err := r.ownTableRefs(ctx)
	var found []string
	for _, state := range [][2]string{
		{"rebase-merge", "a paused rebase"},
		{"rebase-apply", "a paused rebase or git am"},
		{"MERGE_HEAD", "a paused merge"},
		{"MERGE_AUTOSTASH", "changes that a merge has stashed"},
		{"CHERRY_PICK_HEAD", "a paused cherry-pick"},
		{"REVERT_HEAD", "a paused revert"},
		{"sequencer", "commits waiting to be picked or reverted"},
		{"BISECT_LOG", "a bisect under way"},
		{"locked", lockedState},
	} {
		if files.Exists(r.GitDir, state[0]) || inTables[state[0]] != "" {
			found = append(found, state[1])
		}
	}
	return found, err
}

// overlooked finds edits to files that git was told not to look at, and files in the folder of a
// submodule that is not checked out.
func (r repo) overlooked(ctx context.Context) ([]string, error) {
	out, err := r.run(ctx, "ls-files", "-z", "-v", "--stage")
	if err != nil {
		return nil, err
	}
	var found, entries []string
	for _, record := range git.Records(out) {
		// TAG MODE ID STAGE <tab> PATH
		tag, entry := record[0], record[2:]
		_, name, _ := strings.Cut(entry, "\t")
		switch {
		case strings.HasPrefix(entry, git.ModeSubmodule):
			if len(namesIn(r.Top, name)) > 0 && !files.Exists(r.Top, name, ".git") {
				found = append(found, "files in the uninitialised submodule "+name)
			}
		// A sparse checkout lacks its skipped files on purpose.
		case (tag == 'S' || tag == 's') && files.Exists(r.Top, name), tag == 'h':
			entries = append(entries, entry)
		}
	}
	edited, err := r.differing(ctx, entries)
	for _, name := range edited {
		found = append(found, "an edit to "+name+" that git is told to overlook")
	}
	return found, err
}

// differing returns the paths of the index entries whose files differ from them. Git compares them through a
// temporary index that lacks the skip flags, so that filters, links and modes are handled as usual.
func (r repo) differing(ctx context.Context, entries []string) ([]string, error) {
	if len(entries) == 0 {
		return nil, nil
	}
	scratch, err := os.MkdirTemp(environ.TempDir(), "thole-index")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	r.config = append(slices.Clone(r.config), "core.ignoreStat", "false", "core.splitIndex", "false", "core.sparseCheckout", "false")
	var out string
	for _, args := range [][]string{{"update-index", "-z", "--index-info"}, {"diff", "--name-only", "-z", "--no-renames", "--ignore-submodules=dirty"}} {
		cmd := r.command(ctx, args...)
		cmd.Env = append(cmd.Env, "GIT_INDEX_FILE="+filepath.Join(scratch, "index"))
		out, err = git.Feed(cmd, strings.Join(entries, "\x00")+"\x00")
		if err != nil {
			return nil, err
		}
	}
	return git.Records(out), nil
}

// mounts describes what is mounted inside the worktree, which a close would carry into the trash. If
// the worktree is itself a mount point it cannot be moved at all, and the obstacle says so.
func (r repo) mounts() (inside []string, obstacle string, err error) {
	points, err := remove.MountPoints(r.Top)
	for _, point := range points {
		if name, _ := filepath.Rel(r.Top, point); name == "." {
			obstacle = "its folder is a mount point, which cannot be moved"
		} else {
			inside = append(inside, "a mount at "+name+" that should be unmounted first")
		}
	}
	return inside, obstacle, err
}

// nestedWorktree returns a worktree of the same repository that lies inside this one.
func (r repo) nestedWorktree() string {
	for _, c := range git.Worktrees(r.CommonDir) {
		if paths.Below(r.Top, c.Top) && files.Exists(c.Top) {
			return c.Top
		}
	}
	return ""
}

// nestedWork describes the work in the repositories inside the worktree, including submodules. It also returns a
// worktree inside it that belongs to an outside repository, if there is one.
func (r repo) nestedWork(ctx context.Context) (found []string, worktree string, err error) {
	var errs []error
	for _, dir := range findNested(ctx, r.Top) {
		c, ok := git.At(dir)
		if !ok {
			continue
		}
		if c.Linked() && !paths.Below(r.Top, c.CommonDir) {
			worktree = dir
			continue
		}
		work, err := ownWork(ctx, c)
		if len(work) > 0 {
			found = append(found, "the repository in "+dir[len(r.Top)+1:]+" with "+strings.Join(work, " and "))
		}
		errs = append(errs, err)
	}
	return found, worktree, errors.Join(errs...)
}

func ownWork(ctx context.Context, c git.Checkout) ([]string, error) {
	r := distrusted(c)
	changed, statusErr := r.uncommitted(ctx)
	overlooked, indexErr := r.overlooked(ctx)
	commits, commitsErr := r.ownCommits(ctx)
	work, pausedErr := r.paused(ctx)
	work = append(work, overlooked...)
	if len(changed) > 0 {
		work = append(work, text.Count(len(changed), "uncommitted change"))
	}
	if commits > 0 {
		work = append(work, text.Count(commits, "unpushed commit"))
	}
	return work, errors.Join(statusErr, indexErr, commitsErr, pausedErr)
}

// ownCommits counts the commits of a whole repository, its stash included, that no remote has.
func (r repo) ownCommits(ctx context.Context) (int, error) {
	remotes, err := r.run(ctx, "remote")
	if err != nil {
		return 0, err
	}
	revs := append([]string{"rev-list", "--count", "--all", "--not", "--remotes"}, r.inherited(ctx)...)
	if remotes != "" {
		// Package managers clone at a tag or a single commit, which no remote branch need have.
		shallow, _ := os.ReadFile(filepath.Join(r.CommonDir, "shallow")) // A full clone has none.
		revs = append(append(revs, "--tags"), strings.Fields(string(shallow))...)
	}
	out, err := r.run(ctx, append(revs, "--")...)
	if err != nil {
		return 0, err
	}
	return strconv.Atoi(out)
}

// absentSubmoduleWork finds commits in submodules that are no longer checked out. Their repositories
// live in the worktree's admin folder.
func (r repo) absentSubmoduleWork(ctx context.Context) ([]string, error) {
	var found []string
	modules := filepath.Join(r.GitDir, "modules")
	if !files.Exists(modules) {
		return nil, nil
	}
	err := filepath.WalkDir(modules, func(dir string, d fs.DirEntry, err error) error {
		if err != nil || !d.IsDir() || !isRepository(dir) {
			return err
		}
		module := shared(dir)
		if top, _ := module.run(ctx, "config", "--local", "core.worktree"); top != "" && files.Exists(dir, top, ".git") {
			return nil // nestedWork covers a submodule that is checked out. The walk goes on to its own submodules.
		}
		commits, err := module.ownCommits(ctx)
		if commits > 0 {
			found = append(found, "the removed submodule "+dir[len(modules)+1:]+" with "+text.Count(commits, "unpushed commit"))
		}
		return err
	})
	return found, err
}

// findNested returns the folders below top that have a .git, in order. It has to read every ignored
// folder, which is most of the cost of a close, so it reads on all cores and looks at no file.
func findNested(ctx context.Context, top string) []string {
	var (
		group errgroup.Group
		visit func(dir string)

		mu    sync.Mutex
		found []string
	)
	group.SetLimit(runtime.GOMAXPROCS(0))
	visit = func(dir string) {
		for _, entry := range readUnsorted(dir) {
			switch {
			case entry.Name() == ".git" && dir != top:
				mu.Lock()
				found = append(found, dir)
				mu.Unlock()
			case entry.IsDir() && ctx.Err() == nil:
				below := dir + "/" + entry.Name()
				if !group.TryGo(func() error { visit(below); return nil }) {
					visit(below)
				}
			}
		}
	}
	visit(top)
	_ = group.Wait() // No visit fails.
	slices.Sort(found)
	return found
}

// readUnsorted lists a folder. One that cannot be read, such as a container's volume, counts as
// empty: it moves to the trash with the rest.
func readUnsorted(dir string) []fs.DirEntry {
	fd, err := syscall.Open(dir, syscall.O_RDONLY|syscall.O_DIRECTORY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return nil
	}
	f := os.NewFile(uintptr(fd), dir) // Unlike os.Open, this does not try to register it with the poller.
	defer f.Close()
	entries, _ := f.ReadDir(-1)
	return entries
}
