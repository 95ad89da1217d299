package checkpoint

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"thole/internal/api"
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
// When an agent starts, Report only updates the private index, so that its first checkpoint is quick.
func (st *Store) Report(ctx context.Context, s api.Session, agent string, event api.NotifyEvent, prompt string) {
	var kind api.CheckpointKind
	switch event {
	case api.NotifyStart: // It needs no checkpoint.
	case api.NotifyWorking:
		kind = api.CheckpointTurnStart
	case api.NotifyDone, api.NotifyIdle:
		kind = api.CheckpointTurnEnd
	default:
		return
	}
	var late atomic.Bool
	done := make(chan struct{})
	st.Go(func(ctx context.Context) {
		defer close(done)
		err := st.with(ctx, s, func(f *folder) error {
			c := api.Checkpoint{Kind: kind, Agent: agent, Prompt: st.firstLine(s, prompt)}
			list, err := st.Of(s.ID)
			if err != nil || kind != "" && !assignTurn(&c, list, event) {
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

// assignTurn gives a checkpoint its turn, and reports whether it is worth taking.
func assignTurn(c *api.Checkpoint, list []api.Checkpoint, event api.NotifyEvent) bool {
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
