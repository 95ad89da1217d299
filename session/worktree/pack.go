package worktree

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"thole/internal/git"
)

// writePack saves every object that the worktree's index, its admin files and the branches name,
// less the default branch's history. References would not do: they cannot hold a conflicted index,
// and `git push --mirror` would publish them. No file is written if there is nothing to save.
func (r repo) writePack(ctx context.Context, file string, refs git.Refs, branches []savedBranch) error {
	revs, err := r.namedObjects(ctx, refs, branches)
	if err != nil {
		return err
	}
	// The remote's copy comes first, and is the less likely to be rewritten.
	if defaults := refs.Default(); defaults != nil {
		id := refs[defaults[0]].ID
		revs = append(revs, "^"+id, "^"+id+"^{tree}")
	}
	list := []string{"rev-list", "--single-worktree", "--objects", "--ignore-missing", "--missing=allow-any", "--stdin"}
	objects, err := r.feed(ctx, revs, append(list, "--indexed-objects")...)
	if err != nil {
		// An index that git cannot read must not make a forced close impossible.
		objects, err = r.feed(ctx, revs, list...)
	}
	if err != nil || objects == "" {
		return err
	}
	pack, err := os.OpenFile(file, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	var complaint strings.Builder
	cmd := r.command(ctx, "pack-objects", "--quiet", "--stdout", "--delta-base-offset", "--window=0")
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(objects+"\n"), pack, &complaint
	if err = cmd.Run(); err != nil {
		err = errors.New("git pack-objects: " + strings.TrimSpace(complaint.String()))
	}
	return errors.Join(err, pack.Sync(), pack.Close())
}

// namedObjects returns all that looks like an object's id in the branches and the admin folder: HEAD,
// its reflog, the worktree's own references, and the state of a paused rebase or merge.
func (r repo) namedObjects(ctx context.Context, refs git.Refs, branches []savedBranch) ([]string, error) {
	fullID := regexp.MustCompile(`\b([0-9a-f]{40}|[0-9a-f]{64})\b`)
	shortID := regexp.MustCompile(`\b[0-9a-f]{7,64}\b`)
	ids := []string{r.head(refs)}
	for _, b := range branches {
		ids = append(append(ids, b.Tip), fullID.FindAllString(string(b.Reflog), -1)...)
	}
	inTables, err := r.ownTableRefs(ctx)
	if err != nil {
		return nil, err
	}
	if ids = slices.AppendSeq(ids, maps.Values(inTables)); inTables["HEAD"] != "" {
		log, err := r.tableLog(ctx, "HEAD")
		if err != nil {
			return nil, err
		}
		ids = append(ids, fullID.FindAllString(string(log), -1)...)
	}
	err = filepath.WalkDir(r.GitDir, func(path string, d fs.DirEntry, err error) error {
		switch name := strings.TrimPrefix(path, r.GitDir+"/"); {
		case err != nil:
			return err
		case name == "modules": // Whole repositories, with their own objects.
			return fs.SkipDir
		case !d.Type().IsRegular(), name == "index", name == "FETCH_HEAD", strings.HasPrefix(name, "sharedindex."):
			return nil
		}
		data, err := os.ReadFile(path)
		pattern := fullID
		if strings.HasSuffix(path, "todo") {
			pattern = shortID
		}
		ids = append(ids, pattern.FindAllString(string(data), -1)...)
		return err
	})
	slices.Sort(ids)
	return slices.DeleteFunc(slices.Compact(ids), func(id string) bool { return strings.Trim(id, "0") == "" }), err
}

// readPack gives the repository the objects that writePack saved.
func (r repo) readPack(ctx context.Context, file string) error {
	pack, err := os.Open(file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer pack.Close()
	cmd := r.command(ctx, "index-pack", "--stdin")
	cmd.Stdin = pack
	_, err = git.Output(cmd)
	return err
}
