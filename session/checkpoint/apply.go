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
)

// drafts says where a restore fills a file before it gives the file its name. It is stored while the restore runs, so that
// the next operation can clear up after one that was killed.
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
func (f *folder) apply(p *plan, source *blobs) (changed []string, err error) {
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
		switch d := p.changes[path]; {
		case d.to.mode != modeAbsent:
		case f.holds(path, d.from):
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
		if !planned || d.to.mode == modeAbsent {
			continue
		}
		full := filepath.Join(f.Top, path)
		data, err := source.read(d.to.id)
		switch {
		case err != nil:
			return changed, fmt.Errorf("reading the recorded %s: %w", path, err)
		case f.obstacle(path) != "" || d.from.mode == modeAbsent && !vacate(full):
			p.leave(path, leftUnrecorded)
		case d.from.mode != modeAbsent && !f.holds(path, d.from):
			p.leave(path, leftMoved)
		default:
			if err := write(full, draft.Name, d, data); err != nil {
				return changed, err
			}
			changed = append(changed, path)
		}
	}
	for _, path := range removed {
		f.removeEmptyParents(path)
	}
	slices.Sort(changed)
	return changed, nil
}

// holds reports whether the file or link at path has an entry's contents.
func (f *folder) holds(path string, e entry) bool {
	full := filepath.Join(f.Top, path)
	info, err := os.Lstat(full)
	if err != nil || f.obstacle(path) != "" {
		return false
	}
	if target, err := os.Readlink(full); err == nil {
		return blobID([]byte(target), len(e.id)) == e.id
	}
	if !info.Mode().IsRegular() || info.Size() > MaxFileSize {
		return false
	}
	data, err := os.ReadFile(full)
	return err == nil && blobID(data, len(e.id)) == e.id
}

func (f *folder) removeEmptyParents(path string) {
	// A restored file or link may have taken a folder's place.
	for dir := filepath.Dir(path); dir != "." && f.obstacle(dir+"/") == ""; dir = filepath.Dir(dir) {
		if os.Remove(filepath.Join(f.Top, dir)) != nil {
			return
		}
	}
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
func write(path, draftName string, d difference, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	draft := filepath.Join(filepath.Dir(path), draftName)
	executable := map[bool]fs.FileMode{true: 0o111}[d.to.mode == modeExecutable]
	var err error
	switch old, missing := os.Lstat(path); {
	case d.to.mode == modeLink:
		err = os.Symlink(string(data), draft)
	case missing != nil || !old.Mode().IsRegular():
		err = os.WriteFile(draft, data, 0o666|executable)
	default:
		mode := old.Mode().Perm()
		if d.from.mode != d.to.mode {
			mode = mode&^0o111 | (mode>>2|0o100)&executable
		}
		err = errors.Join(os.WriteFile(draft, data, 0o600), os.Chmod(draft, mode))
	}
	if err != nil {
		return err
	}
	return os.Rename(draft, path)
}
