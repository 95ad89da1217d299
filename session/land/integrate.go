package land

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"thole/internal/api"
	"thole/internal/git"
	"thole/internal/text"
)

// A history is what a session's HEAD has that another commit lacks.
type history struct {
	// commits are oldest first.
	commits []api.LandCommit
	merges  bool
	// onTop says that HEAD includes the other commit.
	onTop bool
}

func (r repo) history(ctx context.Context, onto, head string) (history, error) {
	out, err := r.run(ctx, "rev-list", "--reverse", "--topo-order", "--no-commit-header", "--format=%H%x00%P%x00%s", head, "^"+onto, "--")
	h := history{commits: []api.LandCommit{}, onTop: head == onto}
	for line := range strings.Lines(out) {
		fields := strings.SplitN(strings.TrimSuffix(line, "\n"), "\x00", 3)
		parents := strings.Fields(fields[1])
		h.commits = append(h.commits, api.LandCommit{ID: fields[0], Subject: fields[2]})
		h.merges = h.merges || len(parents) > 1
		h.onTop = h.onTop || slices.Contains(parents, onto)
	}
	return h, err
}

// mustMerge reports whether a rebase would rewrite published commits, or drop what was resolved in a merge.
func (r repo) mustMerge(ctx context.Context, h history, onto, head string) (bool, error) {
	if h.merges {
		return true, nil
	}
	unpublished, err := r.run(ctx, "rev-list", head, "--not", onto, "--remotes", "--")
	return len(strings.Fields(unpublished)) < len(h.commits), err
}

// integration returns the git command that puts HEAD on top of a commit. Its flags override the settings that would
// move other branches or drop commits.
func integration(merge bool, name, onto, stash string) []string {
	if merge {
		return []string{"merge", "--quiet", "--ff", "--commit", "--no-squash", "--no-edit", "--no-rerere-autoupdate", stash, "-m", "Merge " + name, onto}
	}
	return []string{"rebase", "--quiet", "--merge", "--no-fork-point", "--no-autosquash", "--no-update-refs", "--no-rerere-autoupdate", stash, onto}
}

// integrate puts HEAD on top of the journal's Onto. The checkout must have no uncommitted changes. After a conflict,
// git stays paused.
func (r repo) integrate(ctx context.Context, merge bool, name string) (conflicts []string, err error) {
	failure := r.change(ctx, integration(merge, name, r.journal.Onto, "--no-autostash")...)
	if failure == nil {
		return nil, nil
	}
	if s, err := r.status(ctx, false); err == nil && len(s.Unmerged) > 0 {
		return s.Unmerged, nil
	}
	return nil, failure
}

// checkIncoming fails if putting head on top of onto would overwrite an unsaved buffer, or a file that git does not
// track. Git itself would silently overwrite an ignored file. staged has the files that will be committed first.
func (r repo) checkIncoming(ctx context.Context, head, onto string, staged []string, buffers api.Buffers) error {
	var incoming git.Diff
	var removed string
	var g errgroup.Group
	g.Go(func() (err error) {
		incoming, err = r.diff(ctx, head, onto)
		return err
	})
	g.Go(func() (err error) {
		// A rebase writes a file that one commit adds, even if a later one stops tracking it.
		removed, err = r.run(ctx, "log", "--no-show-signature", "--format=", "--name-only", "-z", "--no-renames", "--diff-filter=D", head, "^"+onto, "--")
		return err
	})
	if err := g.Wait(); err != nil {
		return err
	}
	suspects := append(git.Records(removed), incoming.Where(git.Difference.Added)...)
	var untracked []string
	for _, path := range suspects {
		info, err := os.Lstat(filepath.Join(r.Top, path))
		if err == nil && !info.IsDir() && !slices.Contains(staged, path) && r.command(ctx, "cat-file", "-e", head+":"+path).Run() != nil {
			untracked = append(untracked, path)
		}
	}
	if untracked != nil {
		return fmt.Errorf("that would overwrite files in %s that git does not track there (%s); move or commit them first", text.Line(r.Top), text.Examples(untracked))
	}
	return checkBuffers(r.Top, buffers, incoming)
}

// checkBuffers fails if an editor has unsaved text for one of the files that are about to change in dir.
func checkBuffers(dir string, buffers api.Buffers, changing git.Diff) error {
	var unsaved []string
	for _, b := range buffers.Unsaved {
		if _, changes := changing[b.Path]; changes {
			unsaved = append(unsaved, b.Path)
		}
	}
	if unsaved != nil {
		return fmt.Errorf("that would overwrite an unsaved buffer in %s (%s); save or revert it first", text.Line(dir), text.Examples(slices.Compact(unsaved)))
	}
	if len(buffers.Unchecked) > 0 && len(changing) > 0 {
		return fmt.Errorf("an editor may have unsaved buffers in %s (%s); get it to respond first", text.Line(dir), text.Examples(buffers.Unchecked))
	}
	return nil
}

// checkQuiet fails while a checkout has a paused operation, or an agent other than the caller at work.
func (l *Landings) checkQuiet(ctx context.Context, call api.Call, r repo) error {
	paused, err := r.worktrees.PausedIn(ctx, r.Checkout)
	if err != nil {
		return err
	}
	if len(paused) > 0 {
		return fmt.Errorf("%s has %s; finish or abort that first", text.Line(r.Top), paused[0])
	}
	return l.checkAgents(call, r)
}

func (l *Landings) checkAgents(call api.Call, r repo) error {
	if s, open := l.opts.SessionAt(r.Top); open {
		if agents := l.opts.AtWork(call.Caller, s.ID); len(agents) > 0 {
			return fmt.Errorf("an agent is at work in %s (%s); let it finish first", s.Name, text.Examples(agents))
		}
	}
	return nil
}

// checkMovable fails if a checkout has work that can be neither committed nor carried along.
func checkMovable(s git.Status) error {
	if len(s.Unmerged) > 0 {
		return fmt.Errorf("it has unresolved conflicts (%s); resolve them first", text.Examples(s.Unmerged))
	}
	if len(s.Submodules) > 0 {
		return fmt.Errorf("it has uncommitted changes inside a submodule (%s); commit them there first", text.Examples(s.Submodules))
	}
	return nil
}
