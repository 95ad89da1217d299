package review

import (
	"context"
	"fmt"
	"os/exec"
	"slices"
	"strconv"
	"strings"

	"thole/internal/api"
	"thole/internal/content"
)

// Checkpoints are the records of a session's files.
type Checkpoints interface {
	Of(api.SessionID) ([]api.Checkpoint, error)
	// Command prepares a git that can read the checkpoints' trees.
	Command(ctx context.Context, s api.Session, others []api.Session, args ...string) *exec.Cmd
}

// A turn has the two entries of each file that changed on the way to a checkpoint.
type turn map[string][2]entry

// An entry is a file in a tree, as git names it.
type entry struct{ mode, id string }

// loadTurn compares a checkpoint with the start of its turn, or else with the checkpoint before.
func (c *comparison) loadTurn() (turn, error) {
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
	out, err := c.Checkpoints.Command(c.ctx, c.session, nil, "diff-tree", "-r", "-z", "--no-renames", all[first].Tree, all[last].Tree).Output()
	if err != nil {
		return nil, fmt.Errorf("reading checkpoint %s: %w", c.scope, err)
	}
	changed := turn{}
	for rest := strings.Split(string(out), "\x00"); len(rest) > 1; rest = rest[2:] {
		fields := strings.Fields(rest[0][1:]) // MODE MODE ID ID STATUS
		changed[rest[1]] = [2]entry{{fields[0], fields[2]}, {fields[1], fields[3]}}
	}
	return changed, nil
}

// read returns an entry as a checkout would write it.
func (c *comparison) read(path string, e entry) (content.File, error) {
	args := []string{"cat-file", "--filters", "--path=" + path, e.id}
	switch e.mode {
	case "000000":
		return content.File{}, nil
	case content.ModeLink:
		args = []string{"cat-file", "blob", e.id}
	case content.ModeFile, content.ModeExecutable:
	default:
		return content.File{}, fmt.Errorf("%q: %w", path, content.ErrUnfit)
	}
	data, err := c.Checkpoints.Command(c.ctx, c.session, nil, args...).Output()
	if err != nil {
		return content.File{}, fmt.Errorf("reading %q from a checkpoint: %w", path, err)
	}
	return content.File{Mode: e.mode, Data: data}, nil
}

// withoutTurn returns a file as it would be now without the turn. Lines that have changed again since go back too
// with [toWins], and stay as they are with [ontoWins].
func (c *comparison) withoutTurn(path string, conflicts winner) (content.File, error) {
	now, err := c.now(path)
	entries, changed := c.turn[path]
	if err != nil || !changed {
		return now, err
	}
	before, err := c.read(path, entries[0])
	if err != nil {
		return now, err
	}
	after, err := c.read(path, entries[1])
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
