package worktree

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"thole/internal/files"
	"thole/internal/git"
	"thole/internal/paths"
	"thole/internal/remove"
	"thole/internal/text"
)

// Git leaves the submodules of a new worktree empty. This file fills them from another checkout, the donor. Each gets
// a repository of its own in the worktree's admin folder, where `git submodule update` would put it. That repository
// has the donor's settings and remote branches, and hard links to its objects, so it does not depend on the donor.

const (
	// fetchDeadline is how long a remote may take to send a commit that no checkout has.
	fetchDeadline = time.Minute
	// filledFile, in a submodule's repository, has the commit that it was filled with, and the relative path of
	// the repository that had it.
	filledFile = "thole-filled"
)

// A submodule is an entry of .gitmodules, and the commit that the index has at its path.
type submodule struct{ name, path, commit string }

// submodules returns the submodules of a checkout. It starts no process if there is no .gitmodules.
func (r repo) submodules(ctx context.Context) ([]submodule, error) {
	file := filepath.Join(r.Top, ".gitmodules")
	if info, err := os.Lstat(file); err != nil || !info.Mode().IsRegular() {
		return nil, nil //nolint:nilerr // Git too takes no other kind of file for a list of submodules.
	}
	out, err := r.run(ctx, "config", "-z", "--file", file, "--list")
	if err != nil {
		return nil, err
	}
	names, args := map[string]string{}, []string{"ls-files", "-z", "--stage", "-t", "--"}
	for key, path := range git.Settings(out) {
		name, isPath := strings.CutSuffix(key, ".path")
		name, isSubmodule := strings.CutPrefix(name, "submodule.")
		if isPath && isSubmodule && filepath.IsLocal(path) {
			names[filepath.Clean(path)] = name
			args = append(args, path)
		}
	}
	if len(names) == 0 {
		return nil, nil
	}
	out, err = r.run(ctx, args...)
	var found []submodule
	for _, e := range git.ParseIndex(out) {
		if e.Mode == git.ModeSubmodule && names[e.Path] != "" {
			found = append(found, submodule{name: names[e.Path], path: e.Path, commit: e.ID})
		}
	}
	// A submodule with a conflict has several entries.
	return slices.CompactFunc(found, func(a, b submodule) bool { return a.path == b.path }), err
}

// in returns the submodule as another checkout of its superproject has it, perhaps under another path.
func (m submodule) in(ctx context.Context, super git.Checkout) (git.Checkout, bool) {
	gitDir := filepath.Join(super.GitDir, "modules", m.name)
	c, ok := git.At(filepath.Join(super.Top, m.path))
	if c.GitDir != gitDir && isRepository(gitDir) {
		if _, top := worktreeSetting(ctx, gitDir); top != "" {
			c, ok = git.At(paths.Abs(gitDir, top))
			ok = ok && c.GitDir == gitDir
		}
	}
	return c, ok
}

// fillSubmodules fills those submodules of a new checkout that one of the donors has, at any depth. It returns notes
// about the rest. prefix is the checkout's path in the session.
func fillSubmodules(ctx context.Context, c git.Checkout, prefix string, donors []git.Checkout) []string {
	all, err := repo{Checkout: c}.submodules(ctx)
	if err != nil {
		return []string{"The submodules are left empty: " + text.Line(err.Error())}
	}
	var (
		group  errgroup.Group
		absent []string
		notes  = make([][]string, len(all))
	)
	group.SetLimit(2 * runtime.GOMAXPROCS(0))
	for i, m := range all {
		top, shown := filepath.Join(c.Top, m.path), filepath.Join(prefix, m.path)
		if resolved, _ := files.RealPath(top); resolved != top {
			continue // A sparse checkout leaves it out.
		}
		if !m.hasOwnFolder(all) {
			notes[i] = []string{fmt.Sprintf("The submodule %s is left empty: its name %q cannot be a folder of its own.", text.Line(shown), m.name)}
			continue
		}
		var sources []git.Checkout
		for _, super := range donors {
			if source, ok := m.in(ctx, super); ok {
				sources = append(sources, source)
			}
		}
		if sources == nil && !files.Exists(top, ".git") {
			absent = append(absent, shown)
			continue
		}
		group.Go(func() error {
			filled, err := m.fill(ctx, c, sources)
			if err != nil {
				notes[i] = []string{fmt.Sprintf("The submodule %s is left empty: %s. To try again, run `git submodule update --init --recursive`.",
					text.Line(shown), text.Line(err.Error()))}
			} else {
				notes[i] = fillSubmodules(ctx, filled, shown, sources)
			}
			return nil
		})
	}
	_ = group.Wait() // Failures are in the notes.
	if absent != nil {
		notes = append(notes, []string{"Submodules that the main checkout lacks are left empty: " + text.Examples(absent) +
			". To fill them, run `git submodule update --init --recursive`."})
	}
	return slices.Concat(notes...)
}

// hasOwnFolder reports whether the submodule's repository lies below modules/, and not inside another submodule's.
// The name comes from a commit, and could otherwise put files among a repository's hooks.
func (m submodule) hasOwnFolder(all []submodule) bool {
	return filepath.IsLocal(m.name) && filepath.Clean(m.name) == m.name && m.name != "." && !slices.ContainsFunc(all, func(other submodule) bool {
		return other != m && paths.Within(strings.ToLower(other.name), strings.ToLower(m.name))
	})
}

// fill makes the submodule's repository and checks it out. After a failure its folder is empty again.
func (m submodule) fill(ctx context.Context, super git.Checkout, sources []git.Checkout) (git.Checkout, error) {
	gitDir := filepath.Join(super.GitDir, "modules", m.name)
	r := repo{Checkout: git.Checkout{Top: filepath.Join(super.Top, m.path), GitDir: gitDir, CommonDir: gitDir}}
	if files.Exists(r.Top, ".git") {
		// A post-checkout hook has filled it, or the daemon did before it crashed.
		filled, ok := git.At(r.Top)
		if !ok {
			return filled, errors.New("its .git names no repository")
		}
		return filled, nil
	}
	if files.Exists(gitDir) {
		// A crash cut the filling short, before the session was given to anyone.
		if err := r.emptySubmodule(); err != nil {
			return r.Checkout, err
		}
	}
	if len(namesIn(r.Top)) > 0 {
		return r.Checkout, errors.New("something else has put files in its folder")
	}
	if err := os.MkdirAll(gitDir, 0o777); err != nil {
		return r.Checkout, err
	}
	has := func(c git.Checkout) bool { return hasCommit(ctx, c, m.commit) }
	i := slices.IndexFunc(sources, has)
	if i < 0 {
		// The commit may be the unpushed work of another session.
		for _, c := range git.Worktrees(super.CommonDir) {
			if source, ok := m.in(ctx, c); ok {
				sources = append(sources, source)
			}
		}
		i = slices.IndexFunc(sources, has)
	}
	source := sources[max(i, 0)]
	toSource, err := filepath.Rel(gitDir, source.CommonDir)
	filled := m.commit + " " + toSource
	if err == nil {
		err = r.copyRepository(ctx, source)
	}
	if err == nil && i < 0 {
		filled, err = m.commit, r.fetchCommit(ctx, m.commit)
	}
	if err == nil {
		err = errors.Join(writeLine(filepath.Join(gitDir, "HEAD"), m.commit), writeLine(filepath.Join(gitDir, filledFile), filled))
	}
	if err == nil {
		_, err = git.Output(unattended(r.command(ctx, "reset", "--hard", "--quiet", "--no-recurse-submodules")))
	}
	if err == nil {
		err = r.connectSubmodule(ctx)
	}
	if err != nil {
		err = errors.Join(err, r.emptySubmodule())
	}
	return r.Checkout, err
}

func (r repo) emptySubmodule() error {
	return errors.Join(remove.All(r.Top), os.Mkdir(r.Top, 0o777), remove.All(r.GitDir))
}

func hasCommit(ctx context.Context, c git.Checkout, commit string) bool {
	if c.Head() == commit {
		return true
	}
	_, err := distrusted(c).run(ctx, "cat-file", "-e", commit+"^{commit}")
	return err == nil
}

// copyRepository makes an empty folder a repository like source, without source's local branches and stash.
func (r repo) copyRepository(ctx context.Context, source git.Checkout) error {
	errs := []error{
		writeLine(filepath.Join(r.GitDir, "HEAD"), "ref: "+git.Heads+"main"),
		os.MkdirAll(filepath.Join(r.GitDir, "objects", "pack"), 0o777),
		os.MkdirAll(filepath.Join(r.GitDir, "refs", "heads"), 0o777),
		linkCryptKeys(source.GitDir, r.GitDir),
	}
	for _, name := range []string{"config", "config.worktree", "shallow", "info/exclude", "info/attributes", "info/sparse-checkout"} {
		if data, err := os.ReadFile(filepath.Join(source.CommonDir, name)); err == nil {
			to := filepath.Join(r.GitDir, name)
			errs = append(errs, os.MkdirAll(filepath.Dir(to), 0o777), os.WriteFile(to, data, 0o600))
		}
	}
	if err := errors.Join(errs...); err != nil {
		return err
	}
	if source.Reftable() {
		if _, err := git.Run(ctx, "/", "config", "--file", filepath.Join(r.GitDir, "config"), "--unset", "extensions.refStorage"); err != nil {
			return err
		}
	}
	// The references are read before the objects are linked, so that a fetch in between leaves none without its commit.
	if err := r.copyRefs(ctx, source); err != nil {
		return err
	}
	objects := filepath.Join(source.CommonDir, "objects")
	folders := append([]string{objects}, alternates(objects)...)
	if !linkObjects(folders, filepath.Join(r.GitDir, "objects")) {
		for _, folder := range folders {
			errs = append(errs, linkOrCopyAll(folder, filepath.Join(r.GitDir, "objects")))
		}
	}
	return errors.Join(append(errs, linkOrCopyAll(filepath.Join(source.CommonDir, "lfs", "objects"), filepath.Join(r.GitDir, "lfs", "objects")))...)
}

// copyRefs gives a new repository the remote branches and the tags of source.
func (r repo) copyRefs(ctx context.Context, source git.Checkout) error {
	out, err := distrusted(source).run(ctx, "for-each-ref", "--format=%(objectname) %(refname) %(symref)", "refs/remotes", "refs/tags")
	errs := []error{err}
	// One file is much quicker to write than thousands of tags.
	var packed strings.Builder
	for line := range strings.Lines(out) {
		if fields := strings.Fields(line); len(fields) == 2 {
			packed.WriteString(fields[0] + " " + fields[1] + "\n")
		} else {
			file := filepath.Join(r.GitDir, fields[1])
			errs = append(errs, os.MkdirAll(filepath.Dir(file), 0o777), writeLine(file, "ref: "+fields[2]))
		}
	}
	return errors.Join(append(errs, os.WriteFile(filepath.Join(r.GitDir, "packed-refs"), []byte(packed.String()), 0o666))...)
}

// linkOrCopyAll is [linkOrCopy] for a folder of objects, which need not exist. It leaves out info, which describes the
// old place.
func linkOrCopyAll(from, to string) error {
	return filepath.WalkDir(from, func(path string, d fs.DirEntry, err error) error {
		switch {
		case errors.Is(err, fs.ErrNotExist):
			return nil
		case err != nil:
			return err
		case d.Name() == "info":
			return fs.SkipDir
		case !d.Type().IsRegular():
			return nil
		}
		return linkOrCopy(path, to+strings.TrimPrefix(path, from))
	})
}

// fetchCommit gets a commit from the remote that the user has set up for the submodule. The address in the commit's
// .gitmodules is never used.
func (r repo) fetchCommit(ctx context.Context, commit string) error {
	ctx, cancel := context.WithTimeout(ctx, fetchDeadline)
	defer cancel()
	remotes, err := r.run(ctx, "remote")
	remote, _, _ := strings.Cut(remotes, "\n")
	if slices.Contains(strings.Fields(remotes), "origin") {
		remote = "origin"
	}
	fetch := func(what ...string) error {
		args := append([]string{"fetch", "--quiet", "--no-recurse-submodules", "--no-auto-gc", "--", remote}, what...)
		_, err := git.Output(unattended(r.command(ctx, args...)))
		return err
	}
	if err == nil {
		err = fetch(commit)
	}
	// Some servers refuse to send a commit by its id, so the second try fetches their branches.
	if err != nil && (fetch() != nil || !hasCommit(ctx, r.Checkout, commit)) {
		return fmt.Errorf("no checkout has its commit %.7s, and it could not be fetched: %w", commit, err)
	}
	return nil
}

// inherited returns the commit that a submodule was filled with, unless the repository that gave it has lost it. Such a
// commit is not the session's work, even if no remote branch has it.
func (r repo) inherited(ctx context.Context) []string {
	commit, source, local := strings.Cut(git.ReadLine(r.CommonDir, filledFile), " ")
	if commit == "" || local && !hasCommit(ctx, shared(paths.Abs(r.CommonDir, source)).Checkout, commit) {
		return nil
	}
	return []string{commit}
}
