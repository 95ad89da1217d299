package deps

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"thole/internal/clone"
)

const (
	pnpmRecord = ".modules.yaml"
	// pnpmStore has a folder for each package. Everything else in node_modules is a link into it.
	pnpmStore = modules + "/.pnpm"
)

// pnpm clones the packages of pnpm. pnpm itself would install them as hard links, through which an edit would reach
// every checkout.
func (j *job) pnpm(ctx context.Context) error {
	entries, _ := os.ReadDir(filepath.Join(j.from, pnpmStore)) // Without a store, nothing is cloned.
	var stored []string
	for _, e := range entries {
		// A package from a folder is a copy of the original's sources.
		if e.IsDir() && e.Name() != modules && !strings.Contains(e.Name(), "file+") {
			stored = append(stored, filepath.Join(pnpmStore, e.Name()))
		}
	}
	cloned, err := j.cloneEach(ctx, stored, func(name string) (clone.Options, bool) {
		return j.asImported(name), !slices.ContainsFunc(j.list(filepath.Join(name, modules)), j.hasInstallScript)
	})
	if err != nil {
		return err
	}
	j.cloned = len(cloned)
	// pnpm makes the links of the app and its workspace members anew, but not those that it has hoisted.
	rest := append(j.list(filepath.Join(pnpmStore, modules)), filepath.Join(pnpmStore, "lock.yaml"), filepath.Join(modules, pnpmRecord))
	for _, dir := range j.made {
		rest = append(rest, slices.DeleteFunc(j.list(dir), func(name string) bool {
			target, _ := os.Readlink(filepath.Join(j.from, name)) // It is empty for a folder.
			return !strings.Contains(target, ".pnpm/")
		})...)
	}
	cloned, err = j.cloneEach(ctx, rest, func(string) (clone.Options, bool) { return clone.Options{Link: j.untouched().Link}, true })
	if err != nil {
		return err
	}
	if len(cloned) < len(rest) {
		return errors.New("its install is incomplete, or links to a place outside the checkout")
	}
	if err := j.cloneCommands(ctx, filepath.Join(pnpmStore, modules)); err != nil {
		return err
	}
	dir, err := filepath.Rel(j.toTop, filepath.Join(j.to, modules))
	if err != nil {
		return err
	}
	return clone.RetargetShims(j.fromTop, j.toTop, dir)
}

// asImported is [job.untouched] for a folder of pnpm's store. It also refuses a file that is newer than the folder that
// holds its package, and so finds an edit that a later install has left in place.
func (j *job) asImported(name string) clone.Options {
	opts := j.untouched()
	holder, err := os.Stat(filepath.Join(j.from, name, modules))
	check := opts.Check
	opts.Check = func(modified time.Time, isDir bool) error {
		if err != nil || !isDir && modified.Sub(holder.ModTime()) > unpackTime {
			return errUnfit
		}
		return check(modified, isDir)
	}
	return opts
}
