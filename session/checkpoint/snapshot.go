package checkpoint

import (
	"context"
	"crypto/sha1" //nolint:gosec // It is git's hash.
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"thole/internal/files"
	"thole/internal/git"
)

const (
	// MaxFileSize is the size of the largest file that is recorded.
	MaxFileSize = 20 << 20
	// recentTrees is how many of the latest trees are safe from pruning although no checkpoint has them.
	recentTrees = 16
	// maxRefused is how many files git may refuse before the snapshot fails. With more, the cause is probably git's setup.
	maxRefused = 16
)

// A snapshot is the session's files at one moment.
type snapshot struct {
	Tree string
	// Raw has the blob with the bytes on disk for each file that git converts, such as one with CRLF line ends.
	Raw     map[string]string
	Skipped []string
	// Inner has the files of each submodule that is checked out, by its path. Only [folder.whole] fills it in.
	Inner      map[string]snapshot
	submodules []string
	// step is how the tree differs from the previous snapshot's, if that is known.
	step step
}

// A step holds what differs between an earlier tree and a snapshot's, by git's own ids. It is unknown if from is "".
type step struct {
	from  string
	paths git.Diff
}

// An index describes the private index.
type index struct {
	Tree    string
	Raw     map[string]string
	Skipped []string
	// Stamp identifies the private index that the other fields describe, and UserStamp the user's index and rules.
	Stamp, UserStamp string
	// Forced are the files that are recorded only because the user tracks them: ignored ones and secret ones.
	Forced map[string]bool
	// Gone are the forced files that have been deleted. Git would not list an ignored one that comes back.
	Gone []string
	// Sparse are the tracked files that a sparse checkout leaves out.
	Sparse     map[string]bool
	Submodules []string
	Recent     []string
	// Added is how many bytes were recorded since the last pruning.
	Added int64
}

func stamp(path string) string {
	info, err := os.Stat(path)
	if err != nil {
		return "none"
	}
	return fmt.Sprint(info.ModTime().UnixNano(), info.Size())
}

// snapshot brings the private index up to date. If no file has changed, that takes two git commands, side by side.
// An edit adds three, of which the last two run side by side. In a small project, starting them is most of the cost.
func (f *folder) snapshot(ctx context.Context) (snapshot, error) {
	var x index
	if load(f.path("state"), &x) != nil || x.Stamp != stamp(f.path("index")) {
		// This is the first snapshot, or the last one was cut short.
		x = index{Recent: x.Recent}
		_ = os.Remove(f.path("index")) // It is usually absent.
	}
	_ = os.Remove(f.path("index.lock")) // Only a git that was killed leaves one.
	fresh, userStamp := x.Tree == "", stamp(filepath.Join(f.GitDir, "index"))+stamp(filepath.Join(f.CommonDir, "info", "exclude"))
	var changed []string
	var err error
	rulesChanged := f.rereadRules || userStamp != x.UserStamp
	if !rulesChanged {
		changed, err = f.changed(ctx)
		if err != nil {
			return snapshot{}, err
		}
		rulesChanged = slices.ContainsFunc(changed, func(path string) bool { return filepath.Base(path) == ".gitignore" })
	}
	if rulesChanged {
		if err := f.followUser(ctx, &x, fresh); err != nil {
			return snapshot{}, err
		}
		changed, err = f.changed(ctx)
		if err != nil {
			return snapshot{}, err
		}
	}
	x.Gone = slices.DeleteFunc(x.Gone, func(path string) bool {
		info, err := os.Lstat(filepath.Join(f.Top, path))
		back := err == nil && !info.IsDir() && !f.tooLarge(path)
		if back && x.Forced[path] {
			changed = append(changed, path)
		}
		return back
	})
	write, remove, skipped := f.classify(&x, changed)
	if !rulesChanged && len(write)+len(remove) == 0 && slices.Equal(skipped, x.Skipped) {
		return snapshot{Tree: x.Tree, Raw: x.Raw, Skipped: skipped, submodules: x.Submodules}, nil
	}
	x.Skipped = skipped
	taken, err := f.update(ctx, &x, write, remove)
	if err != nil {
		return snapshot{}, err
	}
	if !slices.Contains(x.Recent, x.Tree) {
		x.Recent = append(x.Recent[max(0, len(x.Recent)-recentTrees+1):], x.Tree)
	}
	x.Stamp, x.UserStamp = stamp(f.path("index")), userStamp
	return snapshot{Tree: x.Tree, Raw: x.Raw, Skipped: x.Skipped, submodules: x.Submodules, step: taken}, save(f.path("state"), x)
}

// changed returns the paths that may differ from the private index.
func (f *folder) changed(ctx context.Context) ([]string, error) {
	var group sync.WaitGroup
	var others string
	var othersErr error
	group.Go(func() { others, othersErr = f.private(ctx, "", "ls-files", "-z", "--others", "--exclude-standard") })
	modified, err := f.private(ctx, "", "diff-files", "-z", "--name-only", "--ignore-submodules=dirty")
	group.Wait()
	return append(git.Records(modified), git.Records(others)...), errors.Join(err, othersErr)
}

// followUser applies what the user's index and ignore rules say about which files count. A file that is tracked but
// cannot be read from the disk, such as a submodule or a very large one, gets the user's entry.
func (f *folder) followUser(ctx context.Context, x *index, fresh bool) error {
	var group sync.WaitGroup
	var listed, ignored string
	var listErr, ignoredErr error
	group.Go(func() { listed, listErr = git.Output(f.Command(ctx, "ls-files", "-z", "--stage", "-t")) })
	group.Go(func() {
		ignored, ignoredErr = git.Output(f.Command(ctx, "ls-files", "-z", "--cached", "--ignored", "--exclude-standard"))
	})
	ours, oursErr := f.private(ctx, "", "ls-files", "-z", "--cached", "--ignored", "--exclude-standard")
	group.Wait()
	if err := errors.Join(listErr, ignoredErr, oursErr); err != nil {
		return err
	}
	before := slices.Concat(git.Records(ours), x.Submodules, slices.Collect(maps.Keys(x.Forced)), slices.Collect(maps.Keys(x.Sparse)))
	x.Forced, x.Sparse, x.Submodules = map[string]bool{}, map[string]bool{}, nil
	for _, path := range git.Records(ignored) {
		x.Forced[path] = true
	}
	var entries, blobs strings.Builder
	tracked := map[string]bool{}
	for _, e := range git.ParseIndex(listed) {
		isSubmodule := e.Mode == git.ModeSubmodule
		if isSubmodule && !tracked[e.Path] {
			x.Submodules = append(x.Submodules, e.Path)
		}
		tracked[e.Path] = true
		if f.secret(filepath.Join(f.Top, e.Path)) {
			x.Forced[e.Path] = true
		}
		tooLarge := false
		if e.Tag == "S" {
			x.Sparse[e.Path] = true
		} else if fresh && !isSubmodule {
			tooLarge = f.tooLarge(e.Path)
			if !tooLarge {
				blobs.WriteString(e.ID + "\n")
			}
		}
		if tooLarge || isSubmodule || x.Sparse[e.Path] || x.Forced[e.Path] || slices.Contains(x.Skipped, e.Path) {
			fmt.Fprintf(&entries, "%s %s\t%s\x00", e.Mode, e.ID, e.Path)
		}
	}
	if blobs.Len() > 0 && len(x.Recent) == 0 {
		// One pack of what git has compressed already is much quicker to write than an object for each file.
		if _, err := f.pack(ctx, blobs.String()); err != nil {
			return err
		}
	}
	if err := f.remove(ctx, x, slices.DeleteFunc(before, func(path string) bool { return tracked[path] })); err != nil || entries.Len() == 0 {
		return err
	}
	_, err := f.private(ctx, entries.String(), "update-index", "-z", "--index-info")
	return err
}

func (f *folder) tooLarge(path string) bool {
	info, err := os.Lstat(filepath.Join(f.Top, path))
	return err == nil && info.Size() > MaxFileSize
}

// classify sorts changed paths into those to record, those that are gone, and those that cannot be recorded.
func (f *folder) classify(x *index, changed []string) (write, remove, skipped []string) {
	for _, path := range changed {
		full := filepath.Join(f.Top, path)
		info, err := os.Lstat(full)
		switch {
		case strings.HasSuffix(path, "/"), errors.Is(err, fs.ErrPermission):
			skipped = append(skipped, strings.TrimSuffix(path, "/"))
		case err != nil && x.Sparse[path]: // A sparse checkout lacks the file on purpose.
		case err != nil || files.Obstacle(f.Top, path) != "":
			remove = append(remove, path)
		case info.IsDir():
			if nested, ok := git.At(full); ok && nested.Commit(context.Background()) != "" {
				write = append(write, path)
			} else {
				remove = append(remove, path)
			}
		case !x.Forced[path] && f.secret(full): // An untracked secret file is never recorded.
		case info.Mode()&fs.ModeSymlink != 0:
			write = append(write, path)
		case !info.Mode().IsRegular() || info.Size() > MaxFileSize || !readable(full):
			skipped = append(skipped, path)
		default:
			write = append(write, path)
			x.Added += info.Size()
		}
	}
	slices.Sort(skipped)
	return write, remove, skipped
}

func readable(path string) bool {
	file, err := os.Open(path)
	return err == nil && file.Close() == nil
}

func (f *folder) remove(ctx context.Context, x *index, paths []string) error {
	if len(paths) == 0 {
		return nil
	}
	for _, path := range paths {
		delete(x.Raw, path)
		if x.Forced[path] && !slices.Contains(x.Gone, path) {
			x.Gone = append(x.Gone, path)
		}
	}
	_, err := f.private(ctx, strings.Join(paths, "\x00")+"\x00", "update-index", "--force-remove", "-z", "--stdin")
	return err
}

// update records files in the private index, and gives x the new tree.
func (f *folder) update(ctx context.Context, x *index, write, remove []string) (taken step, err error) {
	if err := f.remove(ctx, x, remove); err != nil {
		return step{}, err
	}
	var group sync.WaitGroup
	var rawErr error
	if len(write) > 0 {
		refused, err := f.stage(ctx, write, nil)
		if err != nil {
			return step{}, err
		}
		write = slices.DeleteFunc(write, func(path string) bool { return slices.Contains(refused, path) })
		x.Skipped = slices.Sorted(slices.Values(append(refused, x.Skipped...)))
		group.Go(func() {
			taken = f.stepFrom(ctx, x.Tree)
			rawErr = f.recordRaw(ctx, x, write, taken)
		})
	}
	tree, err := f.private(ctx, "", "write-tree", "--missing-ok")
	group.Wait()
	x.Tree = tree
	return taken, errors.Join(err, rawErr)
}

// stage puts files in the private index, and adds those that git refuses to the list. One file that does not suit its
// filter or encoding fails the whole command, so the halves are then tried in turn.
func (f *folder) stage(ctx context.Context, paths, refused []string) ([]string, error) {
	_, err := f.private(ctx, strings.Join(paths, "\x00")+"\x00", "update-index", "--add", "--remove", "--replace", "-z", "--stdin")
	if err == nil || ctx.Err() != nil || len(refused) >= maxRefused {
		return refused, err
	}
	if len(paths) == 1 {
		return append(refused, paths[0]), nil
	}
	refused, err = f.stage(ctx, paths[:len(paths)/2], refused)
	if err != nil {
		return nil, err
	}
	return f.stage(ctx, paths[len(paths)/2:], refused)
}

// stepFrom compares a tree with the private index. That can run while git is still writing the new tree.
func (f *folder) stepFrom(ctx context.Context, tree string) step {
	if tree == "" {
		return step{}
	}
	paths, err := f.compare(ctx, "diff-index", "--cached", tree)
	if err != nil {
		return step{} // Whoever needs the answer asks git again, and gets the error.
	}
	return step{tree, paths}
}

// entries returns what the private index has for each of the paths. It asks git only about those that the step lacks.
func (f *folder) entries(ctx context.Context, paths []string, taken step) (map[string]git.Entry, error) {
	found, unknown := map[string]git.Entry{}, map[string]bool{}
	for _, path := range paths {
		if d, known := taken.paths[path]; known {
			found[path] = d.To
		} else {
			unknown[path] = true
		}
	}
	if len(unknown) == 0 {
		return found, nil
	}
	args := []string{"ls-files", "-z", "--stage", "-t", "--"}
	if len(unknown) <= 50 {
		args = slices.AppendSeq(args, maps.Keys(unknown))
	}
	listed, err := f.private(ctx, "", args...)
	for _, e := range git.ParseIndex(listed) {
		if unknown[e.Path] {
			found[e.Path] = e.Entry
		}
	}
	return found, err
}

// recordRaw stores the bytes of those files that git converted on their way into the index.
func (f *folder) recordRaw(ctx context.Context, x *index, paths []string, taken step) error {
	for _, path := range paths {
		delete(x.Raw, path)
	}
	entries, err := f.entries(ctx, paths, taken)
	if err != nil {
		return err
	}
	var converted []string
	var input strings.Builder
	quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)
	for path, e := range entries {
		if !e.IsRegular() {
			continue
		}
		if data, err := os.ReadFile(filepath.Join(f.Top, path)); err == nil && blobID(data, len(e.ID)) != e.ID {
			converted = append(converted, path)
			input.WriteString(`"` + quote.Replace(path) + "\"\n")
		}
	}
	if converted == nil {
		return nil
	}
	ids, err := f.private(ctx, input.String(), "hash-object", "-w", "--no-filters", "--stdin-paths")
	if x.Raw == nil {
		x.Raw = map[string]string{}
	}
	for i, id := range strings.Fields(ids) {
		x.Raw[converted[i]] = id
	}
	return err
}

// blobID returns git's id for the data, in a repository whose ids have this many digits.
func blobID(data []byte, digits int) string {
	hash := sha256.New()
	if digits == 2*sha1.Size {
		hash = sha1.New() //nolint:gosec // It is git's hash.
	}
	hash.Write(fmt.Appendf(nil, "blob %d\x00", len(data)))
	hash.Write(data)
	return hex.EncodeToString(hash.Sum(nil))
}
