package worktree

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"thole/internal/api"
	"thole/internal/git"
)

// A State identifies the work in a worktree, so that a close can tell whether it has changed. Its lines
// are only for comparing. What git cannot read is left out, because [Check] reports that as a blocker.
type State struct {
	// Changes has a line for each uncommitted file. The line changes with every write, unless the file is a log.
	Changes []string
	// Tips has the commits of HEAD, of the session's branch and of the worktree's own references.
	Tips []string
}

// Equal reports whether no file and no commit differs.
func (s State) Equal(other State) bool {
	return slices.Equal(s.Changes, other.Changes) && slices.Equal(s.Tips, other.Tips)
}

// ReadState returns the state of a session's worktree. It asks no remote.
func ReadState(ctx context.Context, s api.Session) State {
	r, err := locate(s)
	if err != nil {
		return State{}
	}
	changed, _ := r.uncommitted(ctx)
	refs, _ := r.refs(ctx)
	tips := []string{r.head(refs), refs[git.Heads+readOrigin(r.GitDir).branch].ID}
	for name, ref := range refs {
		if !git.IsBranch(name) {
			tips = append(tips, ref.ID)
		}
	}
	slices.Sort(tips)
	return State{Changes: r.stamps(changed), Tips: slices.Compact(tips)}
}

// HiddenState is like a [State] for the hidden work: paused operations, files that git is told to
// overlook, and nested repositories.
func HiddenState(ctx context.Context, s api.Session) []string {
	r, err := locate(s)
	if err != nil {
		return nil
	}
	lines := r.hiddenState(ctx)
	for _, dir := range findNested(ctx, r.Top) {
		c, ok := git.At(dir)
		if !ok {
			continue
		}
		nested := distrusted(c)
		changed, _ := nested.uncommitted(ctx)
		tips, _ := nested.run(ctx, "rev-list", "--no-walk", "--all")
		lines = slices.Concat(lines, []string{dir, tips}, nested.stamps(changed), nested.hiddenState(ctx))
	}
	return lines
}

func (r repo) hiddenState(ctx context.Context) []string {
	paused, _ := r.paused(ctx)
	out, _ := r.run(ctx, "ls-files", "-z", "-v")
	var flagged []string
	for _, record := range git.Records(out) {
		if tag, name, _ := strings.Cut(record, " "); tag != "H" {
			flagged = append(flagged, name)
		}
	}
	return append(paused, r.stamps(flagged)...)
}

// isLog reports whether a file is named like a log. What a running program adds to its log is not new work.
func isLog(path string) bool {
	return slices.Contains([]string{".log", ".out", ".err"}, filepath.Ext(path))
}

// stamps returns each path with its file's size and modification time. A log gets only its path.
func (r repo) stamps(paths []string) []string {
	lines := slices.Clone(paths)
	for i, path := range paths {
		if info, err := os.Lstat(filepath.Join(r.Top, path)); err == nil && !info.IsDir() && !isLog(path) {
			lines[i] = fmt.Sprintf("%s %d %d", path, info.Size(), info.ModTime().UnixNano())
		}
	}
	return lines
}
