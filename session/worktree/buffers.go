package worktree

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"thole/internal/files"
	"thole/internal/git"
	"thole/internal/text"
)

// Each closed session has a folder for the state of its files in the editors. The folder holds:
//
//	buffers/PATH    the text of each buffer that was unsaved (buffers-2 and so on for further windows)
//	open            the paths of the files that were open, each ended by a NUL
//	replaced/PATH   after a restore, each file that was replaced by a version saved after the close
//
// The folder is deleted with the closed session. After a restore it stays until the user deletes it.
const (
	buffersFolder  = "buffers"
	openFilesFile  = "open"
	replacedFolder = "replaced"
)

func (w *Worktrees) editorFolder(e *Entry) string {
	return filepath.Join(filepath.Dir(w.trashDir), "unsaved", e.Closed.UTC().Format("20060102-150405.000000000"))
}

// BufferFolder returns the folder for the text of a session's unsaved buffers. Copies count from 1.
func (w *Worktrees) BufferFolder(e *Entry, copyNumber int) string {
	folder := filepath.Join(w.editorFolder(e), buffersFolder)
	if copyNumber > 1 {
		return fmt.Sprintf("%s-%d", folder, copyNumber)
	}
	return folder
}

// RecordOpenFiles notes which files the editors have open when a worktree goes to the trash. If the user later
// saves one of those files, the editor creates the worktree's folder again.
func (w *Worktrees) RecordOpenFiles(e *Entry, paths []string) error {
	if e.Folder == "" || len(paths) == 0 {
		return nil
	}
	return files.Replace(filepath.Join(w.editorFolder(e), openFilesFile), []byte(strings.Join(paths, "\x00")+"\x00"), 0o600)
}

// Abandon undoes [Worktrees.Prepare], for a close that does not go on.
func (w *Worktrees) Abandon(e *Entry) error {
	if e.Folder == "" {
		return nil
	}
	return w.forget(e)
}

// RestoreWithBuffers is [Worktrees.Restore], and also says where the unsaved text is. Files that an editor saved
// to the worktree's old path after the close are moved into the restored worktree.
func (w *Worktrees) RestoreWithBuffers(ctx context.Context, e *Entry) ([]string, error) {
	kept := w.editorFolder(e)
	// The name is fixed, so that a restore finds the files that an earlier, interrupted restore moved aside.
	aside := e.Dir + ".saved-" + filepath.Base(kept)
	moved := false
	if e.Folder != "" && madeBySaving(e, kept) {
		if err := os.Rename(e.Dir, aside); err != nil {
			return nil, fmt.Errorf("making room for the worktree: %w", err)
		}
		moved = true
	}
	notes, err := w.Restore(ctx, e)
	if err != nil {
		if moved && os.Rename(aside, e.Dir) != nil {
			err = fmt.Errorf("%w; the files that were saved after the close are in %s", err, aside)
		}
		return notes, err
	}
	saved := filesBelow(aside)
	for _, path := range saved {
		notes = append(notes, mergeSaved(e.Dir, aside, filepath.Join(kept, replacedFolder), path))
	}
	for n := 1; files.Exists(w.BufferFolder(e, n)); n++ {
		for _, path := range filesBelow(w.BufferFolder(e, n)) {
			copied := filepath.Join(w.BufferFolder(e, n), path)
			if !sameText(copied, filepath.Join(e.Dir, path)) || os.Remove(copied) != nil {
				notes = append(notes, fmt.Sprintf("The text of %s that was unsaved at the close is in %s.", text.Line(path), text.Line(copied)))
			}
		}
	}
	_ = os.Remove(filepath.Join(kept, openFilesFile)) // It is absent if no file was open.
	removeEmptyFolders(aside)
	removeEmptyFolders(kept)
	return notes, nil
}

// madeBySaving reports whether an editor created the worktree's folder again by saving a file. Such a folder is
// not a checkout. It has a file that was open at the close, or else only files that the worktree has too.
func madeBySaving(e *Entry, kept string) bool {
	if info, err := os.Lstat(e.Dir); err != nil || !info.IsDir() || files.Exists(e.Dir, ".git") {
		return false
	}
	open, _ := os.ReadFile(filepath.Join(kept, openFilesFile)) // It is absent if no file was open.
	if slices.ContainsFunc(git.Records(string(open)), func(path string) bool { return files.Exists(e.Dir, path) }) {
		return true
	}
	return !slices.ContainsFunc(filesBelow(e.Dir), func(path string) bool { return !files.Exists(e.tree(), path) })
}

// mergeSaved moves the file aside/path into the worktree at top. It first copies the worktree's version to
// replaced/path. It returns a note for the user. After a failure both versions still exist.
func mergeSaved(top, aside, replaced, path string) string {
	saved, target, earlier := filepath.Join(aside, path), filepath.Join(top, path), filepath.Join(replaced, path)
	note := text.Line(path) + " was saved after the close, and is in the worktree as it was saved."
	var err error
	if sameText(saved, target) {
		_ = os.Remove(saved) // If this fails, only a copy is left over.
		return note
	}
	if files.Exists(target) {
		note += " Its earlier version is in " + text.Line(earlier) + "."
		err = keepEarlier(target, earlier, saved)
	}
	if err == nil {
		err = errors.Join(os.MkdirAll(filepath.Dir(target), 0o777), os.Rename(saved, target))
	}
	if err != nil {
		return text.Line(fmt.Sprintf("%s was saved after the close, and that version is in %s (%v).", path, saved, err))
	}
	return note
}

// keepEarlier copies the file target to earlier, and gives its permissions to the file that will replace it.
func keepEarlier(target, earlier, replacement string) error {
	info, err := os.Lstat(target)
	if err != nil || !info.Mode().IsRegular() {
		return errors.New("the worktree has a folder or a link in its place")
	}
	content, err := os.ReadFile(target)
	if err != nil {
		return err
	}
	return errors.Join(files.Replace(earlier, content, 0o600), os.Chmod(replacement, info.Mode().Perm()))
}

func sameText(a, b string) bool {
	first, errA := os.ReadFile(a)
	second, errB := os.ReadFile(b)
	return errA == nil && errB == nil && slices.Equal(first, second)
}

// filesBelow returns the relative paths of everything below dir except folders.
func filesBelow(dir string) (paths []string) {
	_ = filepath.WalkDir(dir, func(path string, d fs.DirEntry, walkErr error) error {
		if walkErr == nil && !d.IsDir() {
			paths = append(paths, strings.TrimPrefix(path, dir+"/"))
		}
		return nil
	})
	return paths
}

func removeEmptyFolders(dir string) {
	entries, _ := os.ReadDir(dir) // What cannot be read stays.
	for _, entry := range entries {
		if entry.IsDir() {
			removeEmptyFolders(filepath.Join(dir, entry.Name()))
		}
	}
	_ = os.Remove(dir) // It fails for a folder that still has files.
}
