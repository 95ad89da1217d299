package checkpoint

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"thole/internal/content"
	"thole/internal/files"
	"thole/internal/git"
)

// A restore writes each file under a temporary name first. drafts holds that name and the folders that may have such
// a file. It is stored while the restore runs, so that the next operation can clean up after one that was killed.
type drafts struct {
	Name string
	Dirs map[string]bool
}

func (f *folder) removeDrafts() error {
	var left drafts
	if err := load(f.path("drafts"), &left); err == nil && left.Name == "" {
		return nil
	}
	for dir := range left.Dirs {
		_ = os.Remove(filepath.Join(f.Top, dir, left.Name)) // At most one exists.
	}
	return os.Remove(f.path("drafts"))
}

// apply removes and writes the files of a plan, and returns those that it changed. It looks at each file once more, and
// leaves any that is no longer what the plan's snapshot has, since no checkpoint could bring that one back.
func (f *folder) apply(p *plan, source *git.Blobs) (changed []string, err error) {
	changed = []string{}
	all := slices.Sorted(maps.Keys(p.changes))
	draft := drafts{Name: ".thole-" + rand.Text(), Dirs: map[string]bool{}}
	for _, path := range all {
		draft.Dirs[filepath.Dir(path)] = true
	}
	if err := save(f.path("drafts"), draft); err != nil {
		return changed, err
	}
	defer func() { err = errors.Join(err, f.removeDrafts()) }()

	// The removals come first, since they may make room for a folder or a file.
	var removed []string
	for _, path := range all {
		d := p.changes[path]
		switch {
		case !d.Deleted():
		case f.holds(path, d.From):
			if err := os.Remove(filepath.Join(f.Top, path)); err != nil {
				return changed, err
			}
			changed, removed = append(changed, path), append(removed, path)
		default:
			p.leave(path, leftMoved)
		}
	}
	for _, path := range all {
		d, planned := p.changes[path]
		if !planned || d.Deleted() {
			continue
		}
		full := filepath.Join(f.Top, path)
		data, err := source.Read(d.To.ID)
		switch {
		case err != nil:
			return changed, fmt.Errorf("reading the recorded %s: %w", path, err)
		case files.Obstacle(f.Top, path) != "" || d.Added() && !vacate(full):
			p.leave(path, leftUnrecorded)
		case !d.Added() && !f.holds(path, d.From):
			p.leave(path, leftMoved)
		default:
			if err := write(full, draft.Name, d, data); err != nil {
				return changed, err
			}
			changed = append(changed, path)
		}
	}
	for _, path := range removed {
		files.RemoveEmptyParents(f.Top, path)
	}
	slices.Sort(changed)
	return changed, nil
}

// holds reports whether the file or link at path has an entry's contents.
func (f *folder) holds(path string, e git.Entry) bool {
	full := filepath.Join(f.Top, path)
	info, err := os.Lstat(full)
	if err != nil || files.Obstacle(f.Top, path) != "" {
		return false
	}
	if target, err := os.Readlink(full); err == nil {
		return blobID([]byte(target), len(e.ID)) == e.ID
	}
	if !info.Mode().IsRegular() || info.Size() > MaxFileSize {
		return false
	}
	data, err := os.ReadFile(full)
	return err == nil && blobID(data, len(e.ID)) == e.ID
}

// vacate removes the empty folders at path, and reports whether nothing is there now.
func vacate(path string) bool {
	info, err := os.Lstat(path)
	if err != nil || !info.IsDir() {
		return errors.Is(err, fs.ErrNotExist)
	}
	entries, _ := os.ReadDir(path) // A folder that cannot be read stays.
	for _, e := range entries {
		vacate(filepath.Join(path, e.Name()))
	}
	return os.Remove(path) == nil
}

// write replaces a file or link in one step. A file keeps its permissions, unless the checkpoints differ in whether it is
// executable.
func write(path, draftName string, d git.Difference, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	draft := filepath.Join(filepath.Dir(path), draftName)
	var executable fs.FileMode
	if d.To.Mode == content.ModeExecutable {
		executable = 0o111
	}
	old, err := os.Lstat(path)
	switch {
	case d.To.Mode == content.ModeLink:
		err = os.Symlink(string(data), draft)
	case err != nil || !old.Mode().IsRegular():
		err = os.WriteFile(draft, data, 0o666|executable)
	default:
		mode := old.Mode().Perm()
		if d.From.Mode != d.To.Mode {
			mode = mode&^0o111 | (mode>>2|0o100)&executable
		}
		err = errors.Join(os.WriteFile(draft, data, 0o600), os.Chmod(draft, mode))
	}
	if err != nil {
		return err
	}
	return os.Rename(draft, path)
}
