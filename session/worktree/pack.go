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

	"thole/internal/files"
	"thole/internal/git"
)

// saveObjects saves all the git objects that a closed session needs. Keeping git references to them would not do: a
// reference cannot hold a conflicted index, and `git push --mirror` would publish the references.
//
// The session's own objects go into a pack. The history behind them is kept by hard links to the
// repository's files, which are quick to make and survive `git gc`.
func (r repo) saveObjects(ctx context.Context, e *Entry, refs git.Refs, also ...string) error {
	r = r.unaltered()
	linked := linkHistory(e)
	revs, err := r.namedObjects(ctx, refs, e.Branches)
	if err != nil {
		return err
	}
	revs = append(revs, also...)
	// In the reftable format, git cannot read HEAD's log again once the branch is gone.
	if r.Reftable() {
		if err := files.ReplaceFlushed(e.roots(), strings.NewReader(strings.Join(revs, "\n")), 0o600); err != nil {
			return err
		}
	}
	if id := r.defaultTip(refs); id != "" && (linked || refs.Default() != nil) {
		revs = append(revs, "^"+id, "^"+id+"^{tree}")
	}
	objects, err := r.listObjects(ctx, revs, "--missing=allow-any")
	if err != nil {
		return err
	}
	if err := r.saveLFS(ctx, e, objects, r.head(refs)); err != nil {
		return err
	}
	// The pack of a session that an earlier release closed is already there.
	if len(objects) == 0 || files.Exists(e.pack()) {
		return nil
	}
	return r.writePack(ctx, e.pack(), objects)
}

// unaltered returns a repo that sees objects as they are stored: it fetches none, and replaces none.
func (r repo) unaltered() repo {
	r.offline = true
	r.config = append(slices.Clip(r.config), "core.useReplaceRefs", "false")
	return r
}

// defaultTip returns the tip of the default branch, or else the main checkout's commit, or else "".
func (r repo) defaultTip(refs git.Refs) string {
	if defaults := refs.Default(); defaults != nil {
		return refs[defaults[0]].ID
	}
	return shared(r.CommonDir).head(refs)
}

// listObjects returns the ids of the objects that the index and revs lead to. Revs that name nothing are passed over.
func (r repo) listObjects(ctx context.Context, revs []string, options ...string) ([]string, error) {
	list := func(first ...string) ([]string, error) {
		out, err := r.feed(ctx, revs, slices.Concat(
			[]string{"rev-list", "--single-worktree", "--objects", "--no-object-names", "--ignore-missing"}, first, []string{"--stdin"}, options)...)
		return strings.Fields(out), err
	}
	objects, err := list("--indexed-objects")
	if err == nil {
		return objects, nil
	}
	// An index that git cannot read must not make a forced close, or its restore, impossible.
	if _, unreadable := r.run(ctx, "ls-files", "--unmerged"); unreadable != nil || slices.Contains(options, "--missing=allow-any") {
		return list()
	}
	return nil, err
}

func (r repo) writePack(ctx context.Context, file string, objects []string) error {
	pack, err := os.OpenFile(file, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	var complaint strings.Builder
	cmd := r.command(ctx, "pack-objects", "--quiet", "--stdout", "--delta-base-offset", "--window=0")
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(strings.Join(objects, "\n")+"\n"), pack, &complaint
	if cmd.Run() != nil {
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
	ids = slices.AppendSeq(ids, maps.Values(inTables))
	if inTables["HEAD"] != "" {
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

// readPack adds the objects of a pack to the repository. A file that is not there holds none.
func (r repo) readPack(ctx context.Context, file string, options ...string) error {
	pack, err := os.Open(file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer pack.Close()
	cmd := r.command(ctx, append([]string{"index-pack", "--stdin"}, options...)...)
	cmd.Stdin = pack
	_, err = git.Output(cmd)
	return err
}
