package deps

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"thole/internal/clone"
	"thole/internal/files"
	"thole/internal/paths"
	"thole/internal/project"
	"thole/internal/remove"
	"thole/internal/text"
)

const modules = "node_modules"

// errUnfit marks a package that is left to the package manager.
var errUnfit = errors.New("the package cannot be cloned")

// A layout is how one package manager arranges what it installs.
type layout struct {
	lockfiles []string
	// record is the file in node_modules that the manager writes at the end of an install.
	record string
	clone  func(*job, context.Context) error
}

// A job clones the packages of one app. The app in the checkout that they come from is called the original.
type job struct {
	// fromTop and toTop are the two checkouts. from and to are the app's folder in each.
	fromTop, toTop, from, to string
	lockfile                 []byte
	// installed is when the original's last install ended.
	installed time.Time
	// made has the node_modules folders that the job has created, relative to the app.
	made   []string
	cloned int
}

// Clone clones an app's installed packages from one checkout to another. dir is the app's folder in both. Clone
// writes a line about the result to out. It reports whether it made a clone, which the package manager must complete.
//
// It leaves out each package that may differ from a fresh install in the new checkout: one that was changed after it was
// installed, one that links to a place outside the checkout, and one with an install script, whose results may depend on
// the runtime or the path.
func Clone(ctx context.Context, out io.Writer, manager project.PackageManager, from, to, dir string) bool {
	start := time.Now()
	j := &job{fromTop: from, toTop: to, from: filepath.Join(from, dir), to: filepath.Join(to, dir)}
	err := j.run(ctx, map[project.PackageManager]layout{
		project.NPM:  {[]string{"npm-shrinkwrap.json", "package-lock.json"}, npmRecord, (*job).npm},
		project.PNPM: {[]string{"pnpm-lock.yaml"}, pnpmRecord, (*job).pnpm},
		project.Yarn: {[]string{"yarn.lock"}, ".yarn-integrity", (*job).yarn},
	}[manager])
	if err != nil {
		for _, made := range j.made {
			err = errors.Join(err, remove.All(filepath.Join(j.to, made)))
		}
		_, _ = fmt.Fprintf(out, "Installing instead of cloning from %s: %s.\n", text.Line(j.from), text.Line(err.Error()))
		return false
	}
	_, _ = fmt.Fprintf(out, "Cloned %d packages from %s in %.1f s.\n", j.cloned, text.Line(j.from), time.Since(start).Seconds())
	return true
}

func (j *job) run(ctx context.Context, l layout) (err error) {
	i := slices.IndexFunc(l.lockfiles, func(name string) bool { return files.Reachable(j.to, name) })
	if i < 0 {
		return errors.New("the session has no lockfile")
	}
	j.lockfile, err = os.ReadFile(filepath.Join(j.to, l.lockfiles[i]))
	if err != nil {
		return err
	}
	if original, err := os.ReadFile(filepath.Join(j.from, l.lockfiles[i])); err != nil || !bytes.Equal(original, j.lockfile) {
		return errors.New("its lockfile differs")
	}
	record := filepath.Join(j.from, modules, l.record)
	before, err := os.Stat(record)
	if err != nil {
		return errors.New("it has no finished install")
	}
	j.installed = before.ModTime()
	if err := j.makeModuleFolders(); err != nil {
		return err
	}
	if err := l.clone(j, ctx); err != nil {
		return err
	}
	if after, err := os.Stat(record); err != nil || !after.ModTime().Equal(j.installed) {
		return errors.New("an install is under way there")
	}
	if j.cloned == 0 {
		return errors.New("none of its packages can be used as it is")
	}
	return nil
}

// makeModuleFolders creates the node_modules folders that the original has for the app and its workspace members.
func (j *job) makeModuleFolders() error {
	for _, member := range project.ReadPackages(j.to).All {
		name := filepath.Join(member.Dir, modules)
		if !files.IsDir(filepath.Join(j.from, name)) {
			continue
		}
		dir, err := files.RealPath(filepath.Join(j.to, member.Dir))
		if err != nil || !paths.Within(j.toTop, dir) {
			return errors.New("a workspace lies outside the checkout")
		}
		err = os.Mkdir(filepath.Join(j.to, name), 0o777)
		if errors.Is(err, fs.ErrExist) {
			return errors.New("the session already has " + name)
		}
		if err != nil {
			return err
		}
		j.made = append(j.made, name)
	}
	return nil
}

// listAll returns the original's packages for every folder that makeModuleFolders has made.
func (j *job) listAll() (names []string) {
	for _, dir := range j.made {
		names = append(names, j.list(dir)...)
	}
	return names
}

// list returns the packages in a node_modules folder of the original, by their paths in the app.
func (j *job) list(dir string) (names []string) {
	entries, _ := os.ReadDir(filepath.Join(j.from, dir)) // The manager installs what cannot be listed.
	for _, e := range entries {
		name := filepath.Join(dir, e.Name())
		switch first := e.Name()[0]; {
		case first == '.': // Caches such as .vite and .prisma come from the original's sources.
		case first == '@' && e.IsDir():
			names = append(names, j.list(name)...)
		default:
			names = append(names, name)
		}
	}
	return names
}

// cloneEach clones the named packages in parallel, and returns those that it has cloned. It calls options once for each
// package, to learn whether and how to clone it.
func (j *job) cloneEach(ctx context.Context, names []string, options func(name string) (opts clone.Options, fits bool)) (map[string]bool, error) {
	var mu sync.Mutex
	cloned := map[string]bool{}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(clone.Workers())
	for _, name := range names {
		group.Go(func() error {
			opts, fits := options(name)
			if !fits {
				return nil
			}
			to := filepath.Join(j.to, name)
			if err := os.MkdirAll(filepath.Dir(to), 0o777); err != nil {
				return err
			}
			err := clone.Tree(ctx, filepath.Join(j.from, name), to, opts)
			if errors.Is(err, errUnfit) || errors.Is(err, fs.ErrNotExist) {
				return remove.All(to)
			}
			mu.Lock()
			defer mu.Unlock()
			cloned[name] = true
			return err
		})
	}
	err := group.Wait()
	return cloned, err
}

// untouched returns options that refuse a package if it has changed since the install, or has a link out of the
// checkout.
func (j *job) untouched() clone.Options {
	return clone.Options{
		Link: func(path, target string) (string, error) {
			if filepath.IsAbs(target) || !j.staysInside(path, target) {
				return "", errUnfit
			}
			return target, nil
		},
		Check: func(modified time.Time, _ bool) error {
			if modified.After(j.installed) {
				return errUnfit
			}
			return nil
		},
	}
}

// staysInside reports whether a relative link in the original never climbs out of its checkout. A link that climbs out
// and back in by the checkout's name would, once cloned, still point to the original.
func (j *job) staysInside(link, target string) bool {
	dir, ok := paths.Relative(j.fromTop, filepath.Dir(link))
	return ok && filepath.IsLocal(filepath.Join(dir, target))
}

// cloneCommands clones the .bin folder in dir. It leaves out the links to packages that were not cloned.
func (j *job) cloneCommands(ctx context.Context, dir string) error {
	bin := filepath.Join(dir, ".bin")
	entries, _ := os.ReadDir(filepath.Join(j.from, bin)) // Packages need not have commands.
	var names []string
	for _, e := range entries {
		names = append(names, filepath.Join(bin, e.Name()))
	}
	_, err := j.cloneEach(ctx, names, func(name string) (clone.Options, bool) {
		target, err := os.Readlink(filepath.Join(j.from, name))
		return clone.Options{Link: j.untouched().Link}, err != nil || files.Exists(j.to, bin, target)
	})
	return err
}
