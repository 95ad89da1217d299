package worktree

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"unicode"

	"thole/internal/api"
	"thole/internal/files"
	"thole/internal/git"
	"thole/internal/remove"
	"thole/internal/text"
)

// A Spec describes a worktree to make.
type Spec struct {
	api.NewSessionParams
	// Source is the session that it is made from.
	Source api.Session
	// Root is the folder that holds a folder of worktrees for each project.
	Root string
	// RunHooks reports whether git's hooks may run for a checkout of the commit. That matters because the commit itself
	// can supply a hook.
	RunHooks func(commit string) bool
}

// Added is a worktree that has been made.
type Added struct {
	Dir   string
	Base  api.Base
	Notes []string

	origin
	// from is what [BaseBranch] will return.
	from string
}

// checkRepository fails if no worktree can be made from a session.
func checkRepository(source api.Session) error {
	if !hasRepository(source) {
		return fmt.Errorf("%s is not in a git repository, so it can have no worktree; run `git init` there and commit", source.Dir)
	}
	return nil
}

// Add makes a worktree, and its branch unless that exists. Then it calls adopt. If anything fails, Add removes all
// that it made.
func (w *Worktrees) Add(ctx context.Context, spec Spec, adopt func(Added) error) error {
	if err := checkRepository(spec.Source); err != nil {
		return err
	}
	unlock, err := w.projectLocks.Lock(ctx, spec.Source.Project.Dir)
	if err != nil {
		return err
	}
	defer unlock()
	// From here on the addition is finished or undone, even if the caller leaves.
	ctx = context.WithoutCancel(ctx)

	start, err := chooseStart(ctx, spec)
	if err != nil {
		return err
	}
	added := Added{Base: start.described, Notes: start.notes()}
	added.Dir, err = w.makeDir(spec)
	if err != nil {
		return err
	}
	defer w.forgetAddition(ctx, added.Dir)
	err = w.checkOut(ctx, spec, start, &added)
	if err == nil {
		err = adopt(added)
	}
	if err != nil {
		return errors.Join(err, undoAdd(ctx, CommonDir(spec.Source.Project), added))
	}
	return nil
}

// checkOut makes the branch and the worktree. It notes the branch in added only once git has made it, so that the
// cleanup after a failure or a crash never removes somebody else's branch.
func (w *Worktrees) checkOut(ctx context.Context, spec Spec, start start, added *Added) error {
	// Unless the user has set checkout.workers, git writes the files on all cores instead of one.
	config := []string{"checkout.workers", cmp.Or(start.workers, "0")}
	if !spec.RunHooks(start.commit) {
		config = append(config, "core.hooksPath", os.DevNull)
	}
	run := func(args ...string) error {
		cmd := git.Command(ctx, spec.Source.Dir, args...)
		git.Configure(cmd, config...)
		return w.runRecorded(ctx, cmd, spec, *added)
	}
	if !start.exists {
		if err := run("branch", "--quiet", "--no-track", "--", start.branch, start.commit); err != nil {
			return err
		}
		added.origin = origin{branch: start.branch, base: start.commit}
	}
	if start.upstream != "" {
		if err := run("branch", "--quiet", "--set-upstream-to="+start.upstream, "--", start.branch); err != nil {
			return err
		}
	}
	if err := w.writeFiles(ctx, spec, start.branch, config, added); err != nil {
		return err
	}
	if !start.exists && start.upstream == "" {
		added.from = start.ref
	}
	return added.record(spec.Source.Project)
}

func (a Added) record(project api.Project) error {
	r, err := locate(api.Session{Project: project, Dir: a.Dir})
	if err != nil {
		return err
	}
	if a.from != "" {
		err = writeLine(filepath.Join(r.GitDir, baseFile), a.from)
	}
	return errors.Join(err, a.write(r.GitDir), linkCryptKeys(unlockedGitDir(project), r.GitDir))
}

// A start is the branch of a new worktree and its commit.
type start struct {
	branch string
	exists bool
	base
	described api.Base
	// shadowed is the remote branch that has a new branch's name and that the new branch does not continue.
	shadowed string
	refs     git.Refs
	// upstream is the remote branch that a new branch continues.
	upstream string
	// workers is the user's checkout.workers, if that is set.
	workers string
}

func chooseStart(ctx context.Context, spec Spec) (start, error) {
	s, err := chooseBranch(ctx, spec)
	if err == nil {
		s.described = s.describe(ctx, spec, s.refs)
	}
	return s, err
}

func chooseBranch(ctx context.Context, spec Spec) (start, error) {
	dir := spec.Source.Dir
	s := start{branch: cmp.Or(spec.Branch, slug(spec.Name, "/"))}
	var (
		wg      sync.WaitGroup
		allowed string
	)
	// The errors are ignored, because each of these commands prints nothing when it fails.
	wg.Go(func() { s.workers, _ = git.Run(ctx, dir, "config", "checkout.workers") })
	wg.Go(func() { allowed, _ = git.Run(ctx, dir, "check-ref-format", "--branch", s.branch) })
	refs, err := git.ReadRefs(ctx, dir)
	wg.Wait()
	if err != nil {
		return s, err
	}
	s.refs = refs
	// Git expands names such as @{-1}, so a name is valid only if it comes back unchanged.
	if allowed != s.branch {
		return s, api.Errorf(api.CodeUsage, "git does not allow a branch named %q; choose another with --branch", s.branch)
	}
	if _, ok := refs[git.Heads+s.branch]; ok {
		if spec.From != "" {
			return s, fmt.Errorf("branch %s exists, so it cannot start from %s; leave out --from to take it as it is, or choose another with --branch",
				s.branch, text.Line(spec.From))
		}
		c, held := holder(CommonDir(spec.Source.Project), s.branch, "")
		if held && c.Linked() && !files.Exists(c.Top) {
			return s, fmt.Errorf("branch %s is held by a worktree whose folder is gone; free it with `git worktree remove %s`, or choose another with --branch",
				s.branch, text.ShownWord(c.Top))
		}
		if held {
			return s, fmt.Errorf("branch %s is checked out in another worktree; open that one (`git worktree list` shows it), or choose another with --branch", s.branch)
		}
		s.base, s.exists = tipOf(refs, git.Heads+s.branch), true
		return s, nil
	}
	if other := shared(CommonDir(spec.Source.Project)).confusedWith(ctx, refs, s.branch); other != "" {
		return s, fmt.Errorf("this disk ignores case, so git would confuse a branch %s with the branch %s; choose another with --branch", s.branch, other)
	}
	// A remote branch is continued only when it is asked for: one that just shares the session's name
	// may be left over from an earlier session.
	remote := remoteBranch(refs, s.branch)
	if remote != "" && spec.Branch != "" && spec.From == "" {
		s.base, s.upstream = tipOf(refs, remote), remote
		return s, nil
	}
	s.base, err = findBase(ctx, spec, refs)
	if remote != "" && s.ref == remote {
		s.upstream = remote
	} else {
		s.shadowed = remote
	}
	return s, err
}

// remoteBranch returns the full name of the remote branch with this name. It prefers origin to other remotes.
func remoteBranch(refs git.Refs, branch string) string {
	found := remoteCopies(refs, branch)
	if origin := "refs/remotes/origin/" + branch; slices.Contains(found, origin) {
		return origin
	}
	if len(found) == 0 {
		return ""
	}
	return slices.Min(found)
}

// remoteCopies returns the remote branches that have a branch's name.
func remoteCopies(refs git.Refs, branch string) []string {
	var found []string
	for name := range refs {
		if remote, b := git.SplitBranch(name); remote != "" && b == branch {
			found = append(found, name)
		}
	}
	return found
}

// notes says where a start differs from what the user may expect.
func (s start) notes() []string {
	var notes []string
	if s.exists {
		notes = append(notes, fmt.Sprintf("Branch %s already existed. Closing the session will keep it.", s.branch))
	}
	if s.described.Behind > 0 {
		notes = append(notes, fmt.Sprintf("%s is %s, so the session lacks that work.", text.Line(s.described.Name), s.described.Lag()))
	}
	if s.shadowed != "" {
		notes = append(notes, fmt.Sprintf("The remote branch %s has the same name, but this session does not continue it. "+
			"To continue it, close the session and make it again with --branch %s.", text.Line(git.ShortRef(s.shadowed)), text.ShownWord(s.branch)))
	}
	return notes
}

// makeDir makes the worktree's empty directory. It avoids the paths of closed sessions: those can only be restored
// to the same path, and agents find their old conversations by path.
func (w *Worktrees) makeDir(spec Spec) (string, error) {
	parent := filepath.Join(spec.Root, slug(spec.Source.Project.Name, ""))
	if err := os.MkdirAll(parent, 0o700); err != nil {
		return "", fmt.Errorf("making the folder for worktrees: %w", err)
	}
	parent, err := files.RealPath(parent)
	if err != nil {
		return "", err
	}
	closed, err := w.entries()
	if err != nil {
		return "", err
	}
	known := Registered(spec.Source.Project)
	dir := FreeName(filepath.Join(parent, slug(spec.Name, "")), func(dir string) bool {
		if slices.ContainsFunc(closed, func(e *Entry) bool { return sameFileName(e.Dir, dir) }) ||
			slices.ContainsFunc(known, func(c git.Checkout) bool { return sameFileName(c.Top, dir) }) {
			return true
		}
		// Trying to make the folder is the only safe test, since another project of the same name may want it too.
		err = os.Mkdir(dir, 0o777)
		return errors.Is(err, os.ErrExist)
	})
	return dir, err
}

// slug turns a label into a name for a folder or a branch, keeping the extra characters given in the second argument.
func slug(label, also string) string {
	words := strings.FieldsFunc(label, func(r rune) bool {
		return !unicode.In(r, unicode.Letter, unicode.Number, unicode.Mark) && !strings.ContainsRune("._-"+also, r)
	})
	return cmp.Or(strings.Trim(text.Head(strings.Join(words, "-"), 100), ".-/"), "session")
}

// undoAdd removes the folder, the admin folder and the branch that a call of [Worktrees.Add] made.
func undoAdd(ctx context.Context, commonDir string, added Added) error {
	if !files.Exists(filepath.Dir(added.Dir)) {
		// The worktree may be whole and in use, on a disk that is not mounted.
		return fmt.Errorf("%s cannot be reached, so its branch and git's record of it stay", added.Dir)
	}
	var errs []error
	for _, c := range git.Worktrees(commonDir) {
		if c.Top == added.Dir {
			errs = append(errs, remove.All(c.GitDir))
		}
	}
	errs = append(errs, remove.All(added.Dir))
	if added.branch != "" {
		_, err := shared(commonDir).removeBranch(ctx, added.branch, added.base, false)
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}
