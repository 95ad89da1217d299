package worktree

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"thole/internal/api"
	"thole/internal/content"
	"thole/internal/git"
)

const (
	// maxChangedFiles is the most that one answer lists.
	maxChangedFiles = 5000
	// maxText is the size of the largest file whose text is sent or whose new lines are counted.
	maxText = content.MaxText
	// untracked is the status of a file that git does not know.
	untracked = "untracked"
)

// Changes lists what differs between a session's files and its base commit.
func Changes(ctx context.Context, dir string, trusted bool) (api.Changes, error) {
	changes := api.Changes{Files: []api.ChangedFile{}}
	c, ok := git.At(dir)
	if !ok || c.Bare() {
		return changes, nil
	}
	r := repoFor(c, trusted)
	var err error
	changes.Base, err = r.base(ctx)
	if err != nil {
		return changes, err
	}
	all, err := r.changedFiles(ctx, changes.Base)
	if err != nil {
		return changes, err
	}
	// If there are too many files, the untracked ones are left out first.
	for _, wantUntracked := range []bool{false, true} {
		for _, f := range all {
			if (f.Status == untracked) != wantUntracked || len(changes.Files) == maxChangedFiles {
				continue
			}
			if wantUntracked {
				lines, counted := countLines(filepath.Join(r.Top, f.Path))
				f.Added, f.Binary = lines, !counted
			}
			changes.Files = append(changes.Files, f)
		}
	}
	changes.Omitted = len(all) - len(changes.Files)
	slices.SortStableFunc(changes.Files, func(a, b api.ChangedFile) int { return strings.Compare(a.Path, b.Path) })
	for _, f := range changes.Files {
		changes.Added += f.Added
		changes.Removed += f.Removed
	}
	return changes, nil
}

// changedFiles returns the files that differ from base, those in submodules too. It counts no lines of untracked files.
func (r repo) changedFiles(ctx context.Context, base string) ([]api.ChangedFile, error) {
	changed, err := r.changedSince(ctx, base)
	if err != nil {
		return nil, err
	}
	out, err := r.run(ctx, "ls-files", "-z", "--others", "--exclude-standard")
	if err != nil {
		return nil, err
	}
	changed = r.withUntracked(ctx, base, changed, git.Records(out))
	inSubmodules, err := r.submoduleChanges(ctx, base)
	return append(changed, inSubmodules...), err
}

// withUntracked adds the untracked files to the changed ones. After `git rm --cached`, git reports a file both as
// untracked and as deleted or renamed. Such a file gets one row, which compares the base with the file on disk.
func (r repo) withUntracked(ctx context.Context, base string, changed []api.ChangedFile, names []string) []api.ChangedFile {
	// goneRows has the row of each path that git reports as deleted or renamed.
	goneRows := map[string]int{}
	for i, f := range changed {
		if f.Status == "deleted" {
			goneRows[f.Path] = i
		} else if f.OldPath != "" && slices.Contains(names, f.OldPath) {
			lines, counted := countLines(filepath.Join(r.Top, f.Path))
			changed[i] = api.ChangedFile{Path: f.Path, Status: "added", Added: lines, Binary: !counted}
			goneRows[f.OldPath] = len(changed)
			changed = append(changed, api.ChangedFile{Path: f.OldPath})
		}
	}
	for _, name := range names {
		i, inBase := goneRows[name]
		if !inBase {
			changed = append(changed, api.ChangedFile{Path: name, Status: untracked})
			continue
		}
		f := &changed[i]
		f.Status, f.Removed = "modified", 0
		old, oldErr := ContentAt(ctx, r.Top, base, name, !r.distrusted)
		now, nowErr := content.Read(r.Top, name)
		f.Binary = oldErr != nil || nowErr != nil || !old.HasLines() || !now.HasLines()
		if !f.Binary {
			f.Added, f.Removed = countDifferent(old.Data, now.Data)
		}
	}
	return changed
}

// countDifferent counts the lines that only one of two texts has. A line that has only moved does not count.
func countDifferent(before, after []byte) (added, removed int) {
	surplus := map[string]int{}
	for line := range bytes.Lines(before) {
		surplus[string(line)]--
	}
	for line := range bytes.Lines(after) {
		surplus[string(line)]++
	}
	for _, n := range surplus {
		added, removed = added+max(n, 0), removed+max(-n, 0)
	}
	return added, removed
}

// base returns the latest commit in HEAD's history that the default branch has or that the session started from.
// So after a merge or a rebase, other people's work does not count as the session's changes.
func (r repo) base(ctx context.Context) (string, error) {
	refs, err := r.refs(ctx)
	head := r.head(refs)
	if err != nil || head == "" {
		return "", err
	}
	own := git.Heads + workingBranch(r.Checkout)
	others := slices.DeleteFunc(refs.Default(), func(name string) bool { return name == own })
	for _, candidates := range [][]string{append(slices.Clone(others), readOrigin(r.GitDir).base), others} {
		// This fails where there is no candidate, where one is gone, and for unrelated histories.
		if base, err := r.run(ctx, append([]string{"merge-base", head}, candidates...)...); err == nil {
			return base, nil
		}
	}
	return head, ctx.Err()
}

func (r repo) changedSince(ctx context.Context, base string) ([]api.ChangedFile, error) {
	if base == "" {
		var err error
		base, err = r.run(ctx, "hash-object", "-t", "tree", os.DevNull) // The empty tree.
		if err != nil {
			return nil, err
		}
	}
	out, err := r.run(ctx, "diff-index", "-z", "--raw", "--numstat", "--find-renames", "--ignore-submodules=dirty", base, "--")
	if err != nil {
		return nil, err
	}
	// First come ":MODE MODE ID ID STATUS", PATH for each file, then "ADDED<tab>REMOVED<tab>PATH".
	// A rename has two paths, as records of their own. A file that was only touched has no counts, and is left out.
	statuses := map[string]string{}
	// uncertain has the base's id for each file that git has not hashed, and whose mode is the same.
	uncertain := map[string]string{}
	var files []api.ChangedFile
	for rest := git.Records(out); len(rest) > 0; rest = rest[1:] {
		if raw := rest[0]; raw[0] == ':' {
			status := "modified"
			switch raw[strings.LastIndexByte(raw, ' ')+1] {
			case 'A':
				status = "added"
			case 'D':
				status = "deleted"
			case 'R':
				status, rest = "renamed", rest[1:]
			}
			rest = rest[1:]
			statuses[rest[0]] = status
			if fields := strings.Fields(raw[1:]); status == "modified" && fields[0] == fields[1] && strings.Trim(fields[3], "0") == "" {
				uncertain[rest[0]] = fields[2]
			}
			continue
		}
		fields := strings.SplitN(rest[0], "\t", 3)
		f := api.ChangedFile{Path: fields[2], Binary: fields[0] == "-"}
		if f.Path == "" {
			f.OldPath, f.Path, rest = rest[1], rest[2], rest[2:]
		}
		f.Status = statuses[f.Path]
		f.Added, _ = strconv.Atoi(fields[0]) // A binary file has "-", and no lines.
		f.Removed, _ = strconv.Atoi(fields[1])
		files = append(files, f)
	}
	return r.withoutTouched(ctx, files, uncertain), nil
}

// withoutTouched leaves out the binary files whose content is that of the base. Git lists a binary file, such as one
// that git-crypt encrypts, as soon as its time has changed.
func (r repo) withoutTouched(ctx context.Context, files []api.ChangedFile, baseIDs map[string]string) []api.ChangedFile {
	var binary []string
	for _, f := range files {
		if f.Binary && baseIDs[f.Path] != "" {
			binary = append(binary, f.Path)
		}
	}
	same := map[string]bool{}
	for names := range slices.Chunk(binary, 200) {
		out, _ := r.run(ctx, append([]string{"hash-object", "--"}, names...)...) // A file that cannot be hashed stays listed.
		for i, id := range strings.Fields(out) {
			same[names[i]] = id == baseIDs[names[i]]
		}
	}
	return slices.DeleteFunc(files, func(f api.ChangedFile) bool { return same[f.Path] })
}

// countLines counts a text file's lines as git would.
func countLines(path string) (lines int, counted bool) {
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() || info.Size() > maxText {
		return 0, false
	}
	data, err := os.ReadFile(path)
	if err != nil || bytes.IndexByte(data, 0) >= 0 {
		return 0, false
	}
	for range bytes.Lines(data) {
		lines++
	}
	return lines, true
}
