package worktree

import (
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"thole/internal/api"
	"thole/internal/files"
	"thole/internal/git"
	"thole/internal/paths"
	"thole/internal/remove"
)

// This file knows where a closed session's folders are, and finds them again when disks and repositories move.

const (
	// recordsFolder, in a repository's git folder, is the parent of every [Entry.Records] folder.
	recordsFolder = "thole-trash"
	// expiryFile, in such a folder, holds the time when the folder expires.
	expiryFile = "expires"
	// besidePrefix starts the name of a folder that keeps a closed worktree next to its old path.
	besidePrefix = ".thole-closed-"
)

// insideRepository is where a closed worktree is kept if it would otherwise lie among a checkout's files.
func (e *Entry) insideRepository() string { return filepath.Join(e.Records, "files") }

// inCheckout reports whether the folder lies among a checkout's files, where `git clean` reaches it.
func (e *Entry) inCheckout() bool {
	_, found := git.Find(filepath.Dir(e.Folder))
	return found && !paths.Below(e.CommonDir, e.Folder)
}

// leaveCheckout handles an [Entry.Folder] that could not be moved to the trash and lies inside a checkout. It moves the
// folder into the repository's git folder, if that is on the same filesystem.
func (e *Entry) leaveCheckout() {
	if strings.HasPrefix(filepath.Base(e.Folder), besidePrefix) && e.inCheckout() {
		_ = os.Rename(e.Folder, e.insideRepository()) // If it has to stay, disconnect protects it.
	}
	if files.Exists(e.insideRepository()) {
		e.Folder = e.insideRepository()
	}
}

// markRepository makes [Entry.Records] for a session whose directory stays in place, so that the closed session
// can follow a rename of its repository. A plain folder or a read-only repository gets none.
func (e *Entry) markRepository() {
	c, ok := git.At(e.Dir)
	if !ok {
		return
	}
	e.Records = filepath.Join(c.CommonDir, recordsFolder, fmt.Sprintf("in-place-%s-%d", rand.Text(), e.ID))
	e.GitDir, e.CommonDir = c.GitDir, c.CommonDir
	if e.makeRecords() != nil {
		e.Records, e.GitDir, e.CommonDir = "", "", ""
	}
}

func (e *Entry) makeRecords() error {
	if err := os.MkdirAll(e.Records, 0o700); err != nil {
		return err
	}
	return writeLine(e.expiry(), e.Expires.Format(time.RFC3339Nano))
}

// removeStrays deletes expired [Entry.Records] folders that belong to no entry. One is left behind if a closed session is
// deleted after its repository has moved to an unknown place.
func (w *Worktrees) removeStrays(project api.Project, now time.Time) error {
	folder := filepath.Join(CommonDir(project), recordsFolder)
	for _, name := range namesIn(folder) {
		expires, err := time.Parse(time.RFC3339Nano, git.ReadLine(folder, name, expiryFile))
		if err != nil || now.Before(expires) {
			continue
		}
		entries, err := w.entries()
		if err == nil && !slices.ContainsFunc(entries, func(e *Entry) bool { return filepath.Base(e.Records) == name }) {
			err = remove.All(filepath.Join(folder, name))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// mountsAbove returns the mount points above path, except the root. The nearest comes last. path must have no symlinks.
func mountsAbove(path string) []string {
	top, _, _ := strings.Cut(strings.TrimPrefix(path, "/"), "/")
	points, _ := remove.MountPoints("/" + top) // A folder that is not there has none.
	return slices.DeleteFunc(points, func(point string) bool { return !paths.Below(point, path) })
}

func (e *Entry) noteMounts() {
	nearest := func(dir string) string {
		resolved, err := files.RealPath(dir)
		if points := mountsAbove(resolved); err == nil && len(points) > 0 {
			return points[len(points)-1]
		}
		return ""
	}
	if e.Folder != "" {
		e.FolderMount, e.RecordsMount = nearest(e.Folder), nearest(e.Records)
	}
}

// checkMounted returns an error if one of the entry's folders is missing because its disk is not mounted.
func (e *Entry) checkMounted() error {
	for _, part := range []struct{ dir, mount string }{{e.Folder, e.FolderMount}, {e.Records, e.RecordsMount}} {
		if part.mount == "" || files.Exists(part.dir) {
			continue
		}
		if points, _ := remove.MountPoints(part.mount); !slices.Contains(points, part.mount) {
			return fmt.Errorf("%s is on a disk that is not mounted at %s; mount it and try again", part.dir, part.mount)
		}
	}
	return nil
}

// FollowMove updates an entry whose repository has been renamed or moved. It looks in the projects, in
// their order, and then beside the repository's old place.
func (w *Worktrees) FollowMove(e *Entry, projects []api.Project) {
	if e.Records == "" || files.Exists(e.Records) {
		return
	}
	holds := func(p api.Project) bool {
		return p.Dir != "" && files.Exists(CommonDir(p), recordsFolder, filepath.Base(e.Records))
	}
	if i := slices.IndexFunc(projects, holds); i >= 0 {
		w.moveTo(e, projects[i].Dir)
		return
	}
	var found []string
	parent := filepath.Dir(e.Project.Dir)
	for _, name := range namesIn(parent) {
		if dir, err := files.RealPath(filepath.Join(parent, name)); err == nil && holds(api.Project{Dir: dir}) && !slices.Contains(found, dir) {
			found = append(found, dir)
		}
	}
	// If there are several copies, the user picks one by running the command inside it.
	if len(found) == 1 {
		w.moveTo(e, found[0])
	}
}

func (w *Worktrees) moveTo(e *Entry, projectDir string) {
	moves := [][2]string{{e.CommonDir, CommonDir(api.Project{Dir: projectDir})}, {e.Project.Dir, projectDir}}
	for _, path := range []*string{&e.Dir, &e.Folder, &e.Records, &e.GitDir, &e.CommonDir, &e.Project.Dir} {
		for _, move := range moves {
			if paths.Within(move[0], *path) {
				*path = move[1] + strings.TrimPrefix(*path, move[0])
				break
			}
		}
	}
	folderMount := e.FolderMount
	e.noteMounts()
	if !files.Exists(e.Folder) {
		e.FolderMount = folderMount
	}
	_ = w.rewrite(e) // If this fails, the next call searches for the repository again.
}
