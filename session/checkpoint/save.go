package checkpoint

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"thole/internal/api"
	"thole/internal/git"
)

const (
	// maxPrompt is how many characters of a prompt's first line are kept.
	maxPrompt = 200
	// reportLimit is how long a report waits for its checkpoint. `thole notify` itself ends after 900 ms.
	reportLimit = 650 * time.Millisecond
)

// List is [api.CheckpointList].
func (st *Store) List(_ context.Context, call api.Call, _ api.Target) ([]api.Checkpoint, error) {
	return st.Of(call.Session.ID)
}

// Save is [api.CheckpointSave].
func (st *Store) Save(ctx context.Context, call api.Call, p api.CheckpointSaveParams) (saved api.Checkpoint, err error) {
	c := api.Checkpoint{Kind: api.CheckpointSaved, Agent: call.Agent, Prompt: st.firstLine(call.Session, p.Note)}
	err = st.with(ctx, call.Session, func(f *folder) error {
		now, err := f.whole(ctx)
		if err == nil {
			saved, err = st.add(ctx, f, call.Session, c, now)
		}
		return err
	})
	return saved, err
}

// Report records the start or the end of an agent's turn, and ignores other events. It returns when the files are
// recorded, or when the agent can wait no longer. The checkpoint is then finished in the background, and marked late.
// An agent's own start only warms the index.
func (st *Store) Report(ctx context.Context, s api.Session, agent string, event api.NotifyEvent, prompt string) {
	kind, counts := map[api.NotifyEvent]api.CheckpointKind{
		api.NotifyStart: "", api.NotifyWorking: api.CheckpointTurnStart, api.NotifyDone: api.CheckpointTurnEnd, api.NotifyIdle: api.CheckpointTurnEnd,
	}[event]
	if !counts {
		return
	}
	var late atomic.Bool
	done := make(chan struct{})
	st.Go(func(ctx context.Context) {
		defer close(done)
		err := st.with(ctx, s, func(f *folder) error {
			c := api.Checkpoint{Kind: kind, Agent: agent, Prompt: st.firstLine(s, prompt)}
			list, err := st.Of(s.ID)
			if err != nil || kind != "" && !place(&c, list, event) {
				return err
			}
			now, err := f.whole(ctx)
			if err != nil || kind == "" {
				return err
			}
			c.Late = late.Load()
			_, err = st.add(ctx, f, s, c, now)
			return err
		})
		if err != nil && !errors.Is(err, ErrNoRepository) && ctx.Err() == nil {
			st.Log.Warn("taking a checkpoint", "session", s.Name, "error", err)
		}
	})
	if kind == "" {
		return
	}
	select {
	case <-done:
	case <-ctx.Done():
	case <-time.After(reportLimit):
	}
	late.Store(true)
}

// place gives a checkpoint its turn, and reports whether it is worth taking.
func place(c *api.Checkpoint, list []api.Checkpoint, event api.NotifyEvent) bool {
	var last api.Checkpoint
	for _, other := range list {
		c.Turn = max(c.Turn, other.Turn+1)
		if other.Turn != 0 && other.Agent == c.Agent {
			last = other
		}
	}
	c.Turn = max(c.Turn, 1)
	inTurn := last.Kind == api.CheckpointTurnStart
	if c.Kind == api.CheckpointTurnStart {
		// An interrupted turn reports no end, so a new prompt always begins a new turn.
		return !inTurn || c.Prompt != ""
	}
	if inTurn {
		c.Turn, c.Prompt = last.Turn, last.Prompt
	}
	return inTurn || event == api.NotifyDone
}

func (st *Store) firstLine(s api.Session, prompt string) string {
	if prompt == "" {
		return ""
	}
	line, _, _ := strings.Cut(strings.TrimSpace(st.Mask(s, prompt)), "\n")
	if runes := []rune(line); len(runes) > maxPrompt {
		return string(runes[:maxPrompt]) + "…"
	}
	return strings.TrimSpace(line)
}

// add appends a checkpoint of a snapshot to the list.
func (st *Store) add(ctx context.Context, f *folder, s api.Session, c api.Checkpoint, now snapshot) (api.Checkpoint, error) {
	all, err := st.records(s.ID)
	if err != nil {
		return c, err
	}
	last := record{Checkpoint: api.Checkpoint{Tree: now.Tree}, Raw: now.Raw, Inner: now.Inner}
	if len(all) > 0 {
		last = all[len(all)-1]
	}
	changes, err := f.allDifferences(ctx, last.snapshot(), now)
	if err != nil {
		return c, err
	}
	c.ID, c.Time, c.Tree, c.Head, c.Skipped = last.ID+1, time.Now(), now.Tree, f.Commit(ctx), now.Skipped
	c.Files = append([]string{}, slices.Sorted(maps.Keys(changes))...)
	innerBefore := map[string]string{}
	for path, inner := range last.Inner {
		innerBefore[path] = inner.Tree
	}
	all = append(all, record{Checkpoint: c, Before: last.Tree, Raw: now.Raw, Inner: now.Inner, InnerBefore: innerBefore})
	all = all[max(0, len(all)-maxCheckpoints):]
	if err := save(f.path("checkpoints"), all); err != nil {
		return c, err
	}
	st.Publish(api.Event{Type: api.EventCheckpoint, Session: s.ID})
	st.pruneIfDue(f, s, c.ID)
	return c, nil
}

func (r record) snapshot() snapshot {
	return snapshot{Tree: r.Tree, Raw: r.Raw, Skipped: r.Skipped, Inner: r.Inner}
}

// A difference is one path in two snapshots.
type difference struct{ from, to entry }

// compare runs one of git's diff commands, and returns the entries on both sides of each path that it lists.
func (f *folder) compare(ctx context.Context, command string, args ...string) (map[string]difference, error) {
	out, err := f.private(ctx, "", slices.Concat([]string{command, "-z", "--no-renames", "--ignore-submodules=none"}, args, []string{"--"})...)
	if err != nil {
		return nil, err
	}
	found := map[string]difference{}
	for pair := range slices.Chunk(git.Records(out), 2) {
		fields := strings.Fields(pair[0][1:])
		found[pair[1]] = difference{entry{fields[0], fields[2]}, entry{fields[1], fields[3]}}
	}
	return found, nil
}

// differences returns the paths whose mode or bytes differ. Its entries name the bytes as they are on disk.
func (f *folder) differences(ctx context.Context, from, to snapshot) (map[string]difference, error) {
	found := map[string]difference{}
	if from.Tree != to.Tree {
		paths := to.step.paths
		if paths == nil || to.step.from != from.Tree {
			var err error
			if paths, err = f.compare(ctx, "diff-tree", "-r", from.Tree, to.Tree); err != nil {
				return nil, err
			}
		}
		for path, d := range paths {
			d.from.id, d.to.id = cmp.Or(from.Raw[path], d.from.id), cmp.Or(to.Raw[path], d.to.id)
			found[path] = d
		}
	}
	// Git sees no change in a file of which only the line ends, or what a filter strips, have changed.
	hidden := map[string]bool{}
	for _, raw := range []map[string]string{from.Raw, to.Raw} {
		for path := range raw {
			if _, known := found[path]; !known && from.Raw[path] != to.Raw[path] {
				hidden[path] = true
			}
		}
	}
	if len(hidden) == 0 {
		return found, nil
	}
	out, err := f.private(ctx, "", "ls-tree", "-r", "-z", to.Tree)
	for _, line := range git.Records(out) {
		if head, path, _ := strings.Cut(line, "\t"); hidden[path] {
			fields := strings.Fields(head)
			found[path] = difference{entry{fields[0], cmp.Or(from.Raw[path], fields[2])}, entry{fields[0], cmp.Or(to.Raw[path], fields[2])}}
		}
	}
	return found, err
}
