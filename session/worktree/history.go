package worktree

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"thole/internal/files"
	"thole/internal/git"
	"thole/internal/paths"
	"thole/internal/remove"
)

// linkHistory makes hard links to all of the repository's objects, and reports whether that worked. It fails on a
// filesystem without hard links, and for objects that are borrowed from another filesystem. Copying a long history
// instead would be too slow, so after a failure a restore relies on the repository still having the objects.
func linkHistory(e *Entry) bool {
	// The shallow file lists a shallow clone's oldest commits. A hard link to it is safe, because git replaces the file
	// and never edits it.
	_ = linkOrCopy(filepath.Join(e.CommonDir, "shallow"), e.shallow()) // Most repositories have none.
	objects := filepath.Join(e.CommonDir, "objects")
	return linkObjects(append([]string{objects}, alternates(objects)...), e.objects())
}

// alternates returns the folders from which a folder of objects borrows, directly or not.
func alternates(objects string) []string {
	all := []string{objects}
	for i := 0; i < len(all); i++ {
		list, _ := os.ReadFile(filepath.Join(all[i], "info", "alternates")) // Most folders borrow nothing.
		for line := range strings.SplitSeq(string(list), "\n") {
			if unquoted, err := strconv.Unquote(line); err == nil {
				line = unquoted
			}
			if line == "" || line[0] == '#' {
				continue
			}
			if dir, err := files.RealPath(paths.Abs(all[i], line)); err == nil && !slices.Contains(all, dir) {
				all = append(all, dir)
			}
		}
	}
	return all[1:]
}

// linkObjects links the loose objects and packs of some folders into another, and reports whether it got them all.
func linkObjects(sources []string, to string) bool {
	complete := true
	for _, from := range sources {
		// A `git gc` that runs meanwhile moves objects to a new pack. So the packs come last, and are listed again
		// until the list stays the same.
		var err error
		for _, folder := range namesIn(from) {
			if len(folder) == 2 && err == nil {
				err = linkFiles(filepath.Join(from, folder), filepath.Join(to, folder), namesIn(from, folder))
			}
		}
		var linked []string
		for packs := packFiles(from); err == nil && !slices.Equal(packs, linked); packs = packFiles(from) {
			linked = packs
			err = linkFiles(filepath.Join(from, "pack"), filepath.Join(to, "pack"), packs)
		}
		complete = complete && err == nil
	}
	return complete
}

// linkFiles links the named files that still exist. It goes on past a file that belongs to another user.
func linkFiles(from, to string, names []string) (firstErr error) {
	for _, name := range names {
		err := link(filepath.Join(from, name), filepath.Join(to, name))
		if firstErr == nil && !errors.Is(err, fs.ErrNotExist) {
			firstErr = err
		}
	}
	return firstErr
}

// packFiles returns the names of the finished packs, their indexes, and a partial clone's .promisor files.
func packFiles(objects string) []string {
	return slices.DeleteFunc(namesIn(objects, "pack"), func(name string) bool {
		return name[0] == '.' || !slices.Contains([]string{".pack", ".idx", ".promisor"}, filepath.Ext(name))
	})
}

// namesIn returns the sorted names in a folder, and none if it cannot be read.
func namesIn(path ...string) []string {
	files, _ := os.ReadDir(filepath.Join(path...))
	var names []string
	for _, file := range files {
		names = append(names, file.Name())
	}
	return names
}

// openAdmin returns a repo for the admin folder while that is in the trash.
func (e *Entry) openAdmin() (repo, error) {
	r := repo{Checkout: git.Checkout{Top: e.admin(), GitDir: e.admin(), CommonDir: e.CommonDir}}
	return r, writeLine(filepath.Join(e.admin(), "commondir"), "../../..")
}

// openSaved returns a repo for the admin folder in the trash. The repo reads both the saved objects and the
// repository's, and writes new objects only to the trash.
func (e *Entry) openSaved(ctx context.Context) (repo, error) {
	r, err := e.openAdmin()
	if err := errors.Join(err, os.MkdirAll(filepath.Join(e.objects(), "pack"), 0o700)); err != nil {
		return r, err
	}
	r = r.unaltered()
	r.env = git.ObjectEnv(e.objects(), filepath.Join(e.CommonDir, "objects"))
	return r, r.readPack(ctx, e.pack())
}

// returnObjects copies a closed session's objects back to the repository, except those that a branch or tag
// already reaches. If a needed object is missing, it fails and leaves the repository as it is.
func returnObjects(ctx context.Context, e *Entry) error {
	saved, err := e.openSaved(ctx)
	if err != nil {
		return err
	}
	var boundary []string
	own, promised, err := saved.neededObjects(ctx, e)
	if err != nil && files.Exists(e.shallow()) {
		// When git prunes a shallow clone's commits, it also drops their entries from the shallow file.
		// So try again with the saved entries added to the current ones.
		both := filepath.Join(e.Records, "shallow-both")
		boundary = fieldsOf(e.shallow())
		if err := writeLine(both, strings.Join(append(fieldsOf(e.CommonDir, "shallow"), boundary...), "\n")); err != nil {
			return err
		}
		saved.env = append(saved.env, "GIT_SHALLOW_FILE="+both)
		own, promised, err = saved.neededObjects(ctx, e)
		boundary = slices.DeleteFunc(boundary, func(id string) bool { return !slices.Contains(own, id) && !slices.Contains(promised, id) })
	}
	if err != nil {
		return fmt.Errorf("a part of its history is neither in the trash nor in the repository; fetch it from a clone that has it, and try again (%w)", err)
	}
	if err := addShallow(e.CommonDir, boundary); err != nil {
		return err
	}
	if err := saved.transfer(ctx, e, promised, "--promisor"); err != nil {
		return err
	}
	if err := saved.transfer(ctx, e, own); err != nil {
		return err
	}
	return shared(e.CommonDir).returnLFS(ctx, e)
}

// neededObjects returns the objects that the session reaches and the repository's references do not. In a partial
// clone, promised has those that came from the remote, and own has the rest. Git lets only promised objects
// refer to objects that are missing.
func (r repo) neededObjects(ctx context.Context, e *Entry) (own, promised []string, err error) {
	refs, err := shared(e.CommonDir).refs(ctx)
	if err != nil {
		return nil, nil, err
	}
	required := []string{r.head(nil)}
	for _, b := range e.Branches {
		required = append(required, b.Tip)
	}
	for _, id := range slices.DeleteFunc(required, func(id string) bool { return id == "" }) {
		if _, err := r.run(ctx, "cat-file", "-e", id); err != nil {
			return nil, nil, fmt.Errorf("the commit %s is missing", id)
		}
	}
	revs, err := r.namedObjects(ctx, nil, e.Branches)
	if err != nil {
		return nil, nil, err
	}
	revs = append(revs, fieldsOf(e.roots())...)
	if id := r.defaultTip(refs); id != "" {
		revs = append(revs, "^"+id+"^{tree}")
	}
	list := func(option string) ([]string, error) {
		return r.listObjects(ctx, revs, option, "--not", "--branches", "--tags", "--remotes")
	}
	isMark := func(name string) bool { return filepath.Ext(name) == ".promisor" }
	if !slices.ContainsFunc(append(namesIn(e.objects(), "pack"), namesIn(e.CommonDir, "objects", "pack")...), isMark) {
		own, err = list("--missing=error")
		return own, nil, err
	}
	all, err := list("--missing=allow-promisor")
	if err != nil {
		return nil, nil, err
	}
	own, err = list("--exclude-promisor-objects")
	slices.Sort(own)
	return own, slices.DeleteFunc(all, func(id string) bool {
		_, found := slices.BinarySearch(own, id)
		return found
	}), err
}

// transfer copies objects to the repository as one pack.
func (r repo) transfer(ctx context.Context, e *Entry, objects []string, options ...string) error {
	if len(objects) == 0 {
		return nil
	}
	file := filepath.Join(e.Records, "returning.pack")
	err := r.writePack(ctx, file, objects)
	if err == nil {
		err = shared(e.CommonDir).unaltered().readPack(ctx, file, options...)
	}
	return errors.Join(err, remove.All(file))
}

// addShallow adds commits to those at which a shallow clone's history ends. It takes the lock that git takes.
func addShallow(commonDir string, commits []string) error {
	if len(commits) == 0 {
		return nil
	}
	file := filepath.Join(commonDir, "shallow")
	lock, err := os.OpenFile(file+".lock", os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	all := append(fieldsOf(file), commits...)
	slices.Sort(all)
	_, err = lock.WriteString(strings.Join(slices.Compact(all), "\n") + "\n")
	if err := errors.Join(err, lock.Sync(), lock.Close()); err != nil {
		return errors.Join(err, os.Remove(lock.Name()))
	}
	return os.Rename(lock.Name(), file)
}

// fieldsOf returns the words of a file, and none if it cannot be read.
func fieldsOf(path ...string) []string {
	data, _ := os.ReadFile(filepath.Join(path...))
	return strings.Fields(string(data))
}
