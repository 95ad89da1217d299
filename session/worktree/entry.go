package worktree

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"thole/internal/api"
	"thole/internal/paths"
	"thole/internal/remove"
)

// A state says what is being done with an entry.
type state string

const (
	closing   state = "closing"
	kept      state = "kept"
	restoring state = "restoring"
	deleting  state = "deleting"
)

// An Entry is a closed session and where its parts are kept.
type Entry struct {
	api.ClosedSession
	// Folder holds the closed worktree, on the filesystem where the worktree was. It is empty if the directory stayed
	// in place.
	Folder string `json:"folder,omitempty"`
	// Records is a folder inside the repository, which may be on another filesystem. It holds the admin
	// folder and the saved objects. Its name is unique, so it also identifies the repository after a rename.
	Records string `json:"records,omitempty"`
	// GitDir is where the admin folder is while the session is open.
	GitDir    string `json:"git_dir,omitempty"`
	CommonDir string `json:"common_dir,omitempty"`
	// Branches are the branch that was made for the session and the branch that was checked out.
	Branches []savedBranch `json:"branches,omitempty"`
	// RemovedBranch is the branch that was removed with the worktree.
	RemovedBranch string `json:"removed_branch,omitempty"`
	// MadeBranches are the branches that the current restore has made. They are removed if it fails.
	MadeBranches []madeBranch `json:"made_branches,omitempty"`
	// Submodules maps each submodule's repository, relative to GitDir, to its files, relative to Dir.
	Submodules map[string]string `json:"submodules,omitempty"`
	// FolderMount and RecordsMount are the mount points that those folders were under. They are empty for the root.
	FolderMount  string `json:"folder_mount,omitempty"`
	RecordsMount string `json:"records_mount,omitempty"`
	// KeepCommits says that the close was not forced past unpushed commits. See [repo.removeBranch].
	KeepCommits bool `json:"keep_commits,omitempty"`
	// Conversations are those of its agents, in the form that the agents' roster reads.
	Conversations json.RawMessage `json:"conversations,omitempty"`

	state state
}

func (e *Entry) tree() string    { return filepath.Join(e.Folder, "tree") }
func (e *Entry) admin() string   { return filepath.Join(e.Records, "admin") }
func (e *Entry) pack() string    { return filepath.Join(e.Records, "objects.pack") }
func (e *Entry) objects() string { return filepath.Join(e.Records, "objects") }
func (e *Entry) shallow() string { return filepath.Join(e.Records, "shallow") }
func (e *Entry) roots() string   { return filepath.Join(e.Records, "roots") }
func (e *Entry) expiry() string  { return filepath.Join(e.Records, expiryFile) }
func (e *Entry) lfs() string     { return filepath.Join(e.Records, "lfs") }

// folders returns the folders that hold the entry's files, none of them inside another.
func (e *Entry) folders() []string {
	return slices.DeleteFunc([]string{e.Folder, e.Records}, func(dir string) bool {
		return dir == "" || e.Records != "" && paths.Below(e.Records, dir)
	})
}

// Kept returns the closed sessions, the latest first.
func (w *Worktrees) Kept() ([]*Entry, error) { return w.entries(kept) }

// Measure fills in an entry's size. That visits every file, so it is done only once, and not during the close.
func (w *Worktrees) Measure(ctx context.Context, e *Entry) error {
	if e.Folder == "" || e.Size > 0 {
		return nil
	}
	for _, dir := range e.folders() {
		mounts, _ := remove.MountPoints(dir) // A folder that cannot be reached has no size.
		err := filepath.WalkDir(dir, func(path string, d fs.DirEntry, walkErr error) error {
			if walkErr == nil && d.IsDir() && slices.Contains(mounts, path) {
				return fs.SkipDir
			}
			if walkErr == nil && d.Type().IsRegular() {
				e.Size += ownSize(d, paths.Below(e.tree(), path))
			}
			return ctx.Err()
		})
		if err != nil {
			return err
		}
	}
	_ = w.rewrite(e) // On a full disk the size is measured again next time, and the trash can still be emptied.
	return nil
}

// ownSize returns a file's size. A saved object that the repository still shares takes no room.
func ownSize(d fs.DirEntry, inWorktree bool) int64 {
	info, err := d.Info()
	if err != nil {
		return 0
	}
	if stat, ok := info.Sys().(*syscall.Stat_t); ok && stat.Nlink > 1 && !inWorktree {
		return 0
	}
	return info.Size()
}

// WithID returns the entry that has an id. The result is a list of one, to match [Named].
func WithID(entries []*Entry, id api.SessionID) ([]*Entry, error) {
	i := slices.IndexFunc(entries, func(e *Entry) bool { return e.ID == id })
	if i < 0 {
		return nil, fmt.Errorf("no closed session has the id %d; `thole session list --closed` shows them", id)
	}
	return entries[i : i+1], nil
}

// Named returns the entries that a name, PROJECT/NAME or directory stands for. A name that is in several projects
// means the entry in the caller's own project, and is otherwise an error.
func Named(entries []*Entry, name string, own api.Project) ([]*Entry, error) {
	matching := func(match func(*Entry) bool) []*Entry {
		return slices.DeleteFunc(slices.Clone(entries), func(e *Entry) bool { return !match(e) })
	}
	is := func(e *Entry) bool { return e.IsCalled(name) || name == e.Dir }
	if found := matching(func(e *Entry) bool { return is(e) && e.Project.Dir == own.Dir }); len(found) > 0 {
		return found, nil
	}
	found := matching(is)
	if len(found) == 0 {
		return nil, fmt.Errorf("no closed session is called %q; `thole session list --closed` shows them, and --id takes an id", name)
	}
	if slices.ContainsFunc(found, func(e *Entry) bool { return e.Project.Dir != found[0].Project.Dir }) {
		var choices []string
		for _, e := range found {
			choices = append(choices, fmt.Sprintf("%s/%s (--id %d)", e.Project.Name, e.Name, e.ID))
		}
		return nil, fmt.Errorf("%q was closed in several projects; name one of %s", name, strings.Join(choices, ", "))
	}
	return found, nil
}

// Delete removes a closed session for good. A directory that stayed in place is not touched.
// Nothing is deleted while one of the entry's folders is on an unmounted disk or has something mounted in it.
func (w *Worktrees) Delete(e *Entry) error {
	if err := e.checkMounted(); err != nil {
		return fmt.Errorf("%s was not deleted: %w. If the disk is gone for good, delete %s", e.Name, err, w.descriptionFile(e.ID, e.state))
	}
	for _, dir := range e.folders() {
		// A table of mounts that cannot be read is no danger, because the removal itself stops at each mount.
		if mounts, _ := remove.MountPoints(dir); mounts != nil {
			return fmt.Errorf("%s was not deleted: %w", e.Name, &remove.MountError{Paths: mounts})
		}
	}
	if err := w.advance(e, deleting); err != nil {
		return err
	}
	if err := remove.All(w.editorFolder(e)); err != nil {
		return fmt.Errorf("deleting the unsaved buffers of %s: %w", e.Name, err)
	}
	if err := w.forget(e); err != nil {
		return fmt.Errorf("deleting %s: %w; what is left is in %s", e.Name, err, strings.Join(e.folders(), " and "))
	}
	return nil
}

// Expire deletes the closed sessions whose time is up, and finishes interrupted deletions. It returns the sessions
// that it deleted. The projects are places to look for a repository that has moved.
func (w *Worktrees) Expire(ctx context.Context, now time.Time, projects ...api.Project) (deleted []*Entry, err error) {
	entries, err := w.entries(kept, deleting)
	errs := []error{err}
	for _, e := range entries {
		if ctx.Err() == nil && (e.state == deleting || !now.Before(e.Expires)) {
			w.FollowMove(e, projects)
			err := w.Delete(e)
			if err == nil {
				deleted = append(deleted, e)
			}
			errs = append(errs, err)
		}
	}
	for _, p := range projects {
		errs = append(errs, w.removeStrays(p, now))
	}
	return deleted, errors.Join(errs...)
}

// forget removes an entry's folders, with whatever is in them, and then its description.
func (w *Worktrees) forget(e *Entry) error {
	for _, dir := range e.folders() {
		if err := remove.All(dir); err != nil {
			return err
		}
	}
	w.descriptionsMu.Lock()
	defer w.descriptionsMu.Unlock()
	return remove.All(w.descriptionFile(e.ID, e.state))
}
