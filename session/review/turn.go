package review

import (
	"context"
	"fmt"
	"os/exec"
	"slices"
	"strconv"

	"thole/internal/api"
	"thole/internal/content"
	"thole/internal/git"
)

// Checkpoints are the records of a session's files.
type Checkpoints interface {
	Of(api.SessionID) ([]api.Checkpoint, error)
	// Command prepares a git that can read the checkpoints' trees.
	Command(ctx context.Context, s api.Session, args ...string) *exec.Cmd
}

// loadTurn compares a checkpoint with the start of its turn, or else with the checkpoint before.
func (c *comparison) loadTurn() (git.Diff, error) {
	all, err := c.Checkpoints.Of(c.session.ID)
	if err != nil {
		return nil, err
	}
	last := slices.IndexFunc(all, func(p api.Checkpoint) bool { return strconv.Itoa(p.ID) == string(c.scope) })
	if last < 0 {
		return nil, api.Errorf(api.CodeUsage, "there is no checkpoint %q. Choose something else to review", c.scope)
	}
	first := slices.IndexFunc(all[:last], func(p api.Checkpoint) bool { return p.Turn != 0 && p.Turn == all[last].Turn })
	if first < 0 {
		first = max(last-1, 0)
	}
	out, err := c.checkpointGit("diff-tree", "-r", "-z", "--no-renames", all[first].Tree, all[last].Tree).Output()
	if err != nil {
		return nil, fmt.Errorf("reading checkpoint %s: %w", c.scope, err)
	}
	return git.ParseDiff(string(out)), nil
}

// checkpointGit prepares a git that can read the session's checkpoints.
func (c *comparison) checkpointGit(args ...string) *exec.Cmd {
	return c.Checkpoints.Command(c.ctx, c.session, args...)
}

// withoutTurn returns a file as it would be now without the turn. Some of the turn's lines may have changed again
// since. [toWins] reverts those too, and [ontoWins] leaves them as they are.
func (c *comparison) withoutTurn(path string, conflicts winner) (content.File, error) {
	now, err := c.now(path)
	d, changed := c.turn[path]
	if err != nil || !changed {
		return now, err
	}
	before, err := content.FromGit(path, d.From, c.checkpointGit)
	if err != nil {
		return now, err
	}
	after, err := content.FromGit(path, d.To, c.checkpointGit)
	old, _ := carryContent(after, before, now, conflicts)
	return old, err
}

// refuseLater fails if undoing a choice in a turn would also undo something that was done after the turn.
func (c *comparison) refuseLater(one choice) error {
	own, err := c.withoutTurn(one.file.Path, ontoWins)
	if err != nil || own.Equal(one.old) {
		return err
	}
	refusal := fmt.Errorf("nothing was undone, because this change in %q was changed again after the turn. "+
		"Undo the later change first, or undo both in the review of the whole session", one.file.Path)
	if one.hunks == nil || one.old.Mode == "" || one.now.Mode == "" {
		return refusal
	}
	shown, ownLines := linesOf(one.old.Data), linesOf(own.Data)
	ownHunks := compare(ownLines, linesOf(one.now.Data))
	for _, h := range one.hunks {
		if !slices.ContainsFunc(ownHunks, func(o hunk) bool {
			return o.new == h.new && slices.Equal(ownLines[o.old.start:o.old.end], shown[h.old.start:h.old.end])
		}) {
			return refusal
		}
	}
	return nil
}
