package worktree

import (
	"cmp"
	"context"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"thole/internal/files"
	"thole/internal/paths"
)

// Git LFS keeps a file's content outside git's objects, and `git lfs prune` deletes what no branch needs.
// A commit holds only a pointer: a blob of less than this many bytes that names the content by its hash.
const lfsPointerLimit = 1024

// lfsObjects returns the folder in which the repository keeps the content of LFS files.
func (r repo) lfsObjects(ctx context.Context) string {
	storage, _ := r.run(ctx, "config", "--get", "lfs.storage") // It fails if the key is not set.
	return filepath.Join(paths.Abs(r.CommonDir, cmp.Or(storage, "lfs")), "objects")
}

func lfsPath(objects, hash string) string { return filepath.Join(objects, hash[:2], hash[2:4], hash) }

// saveLFS saves the content of the LFS files in the session's own objects, in its index, and in the
// commits that it started from and has checked out.
func (r repo) saveLFS(ctx context.Context, e *Entry, own []string, head string) error {
	cache := r.lfsObjects(ctx)
	if !files.Exists(cache) {
		return nil
	}
	commits := slices.DeleteFunc([]string{head, readOrigin(r.GitDir).base}, func(id string) bool { return id == "" })
	current, err := r.listObjects(ctx, commits, "--missing=allow-any", "--no-walk")
	if err != nil {
		return err
	}
	hashes, err := r.lfsHashes(ctx, slices.Concat(own, current))
	if err != nil {
		return err
	}
	for _, hash := range hashes {
		// Content that was never downloaded is on the server.
		if file := lfsPath(cache, hash); files.Exists(file) {
			if err := linkOrCopy(file, filepath.Join(e.lfs(), hash)); err != nil {
				return err
			}
		}
	}
	flushFolders(e.lfs())
	return nil
}

// lfsHashes returns the hashes that the LFS pointers among some objects name.
func (r repo) lfsHashes(ctx context.Context, objects []string) ([]string, error) {
	sizes, err := r.feed(ctx, objects, "cat-file", "--buffer", "--batch-check")
	if err != nil {
		return nil, err
	}
	var small []string
	for line := range strings.Lines(sizes) {
		if fields := strings.Fields(line); len(fields) == 3 && fields[1] == "blob" {
			if size, _ := strconv.Atoi(fields[2]); size < lfsPointerLimit {
				small = append(small, fields[0])
			}
		}
	}
	contents, err := r.feed(ctx, small, "cat-file", "--buffer", "--batch")
	var hashes []string
	for _, match := range regexp.MustCompile(`\noid sha256:([0-9a-f]{64})\b`).FindAllStringSubmatch(contents, -1) {
		hashes = append(hashes, match[1])
	}
	return hashes, err
}

// returnLFS puts back the saved content that the repository no longer has.
func (r repo) returnLFS(ctx context.Context, e *Entry) error {
	if !files.Exists(e.lfs()) {
		return nil
	}
	cache := r.lfsObjects(ctx)
	for _, hash := range namesIn(e.lfs()) {
		if to := lfsPath(cache, hash); !files.Exists(to) {
			if err := linkOrCopy(filepath.Join(e.lfs(), hash), to); err != nil {
				return err
			}
		}
	}
	return nil
}
