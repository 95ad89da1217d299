package land

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"thole/internal/api"
	"thole/internal/git"
	"thole/internal/text"
)

// Sync is [api.SessionSync].
func (l *Landings) Sync(ctx context.Context, call api.Call, p api.SyncParams) (api.Synced, error) {
	synced, err := l.sync(ctx, call, p)
	if err != nil {
		return api.Synced{}, fmt.Errorf("%s was not synced: %w", call.Session.Name, err)
	}
	return synced, nil
}

func (l *Landings) sync(ctx context.Context, call api.Call, p api.SyncParams) (api.Synced, error) {
	r, t, err := l.repoAndTarget(ctx, call)
	if err != nil {
		return api.Synced{}, err
	}
	// The target's lock keeps a sync from building on a commit that a landing may yet take back.
	release, err := l.acquire(ctx, call, r, r.HeadRef(), t.Ref)
	if err != nil {
		return api.Synced{}, err
	}
	defer release()
	t, err = r.findTarget(ctx)
	if err != nil {
		return api.Synced{}, err
	}
	var resumed api.Synced
	if s, found := r.stopped(ctx); found {
		resumed, err = l.resume(ctx, call, r, s, t.name())
		if err != nil || resumed.Outcome.Failed() {
			resumed.With, resumed.Message = t.name(), text.Lines(resumed.Message)
			return resumed, err
		}
	}
	var notes []string
	t = r.withOrigin(ctx, t)
	if t.Remote != "" {
		progress(call, "Fetching %s from %s.", t.name(), t.Remote)
		t, err = r.fetch(ctx, t)
		if err != nil {
			notes = append(notes, "The fetch failed, so newer commits may be missing: "+text.Shorten(err.Error(), 500))
		}
	}
	name, onto, diverged := r.newest(ctx, t)
	if diverged && r.HeadRef() == t.Ref {
		name, onto = git.ShortRef(t.Tracking), t.TrackingTip
	} else if diverged {
		notes = append(notes, fmt.Sprintf("%s and %s have diverged, so the session lacks the remote's new commits.", name, git.ShortRef(t.Tracking)))
	}
	synced, err := l.syncWith(ctx, call, r, name, onto, p.Stop)
	if resumed.Outcome != "" && synced.Outcome == api.OutcomeUpToDate {
		synced = resumed
	} else if resumed.Outcome != "" {
		synced.Message = "The earlier conflict is resolved, but " + name + " has moved on since.\n" + synced.Message
	}
	synced.With = name
	synced.Message = text.Lines(strings.Join(append([]string{synced.Message}, notes...), "\n"))
	return synced, err
}

func (l *Landings) syncWith(ctx context.Context, call api.Call, r repo, name, onto string, stop bool) (api.Synced, error) {
	session, head := call.Session.Name, r.Commit(ctx)
	if err := l.checkQuiet(ctx, call, r); err != nil {
		return api.Synced{}, err
	}
	if head == "" {
		return api.Synced{}, errors.New("it has no commit yet")
	}
	if r.isAncestor(ctx, onto, head) {
		return api.Synced{Outcome: api.OutcomeUpToDate, Message: fmt.Sprintf("%s is up to date with %s.", session, name)}, nil
	}
	h, err := r.history(ctx, onto, head)
	if err != nil {
		return api.Synced{}, err
	}
	merge, err := r.mustMerge(ctx, h, onto, head)
	if err != nil {
		return api.Synced{}, err
	}
	s, err := r.status(ctx, false)
	if err := cmp.Or(err, checkMovable(s), r.checkIncoming(ctx, head, onto, s.Tracked, l.opts.Buffers(ctx, r.Top))); err != nil {
		return api.Synced{}, err
	}
	if err := l.begin(call, &r, head, onto); err != nil {
		return api.Synced{}, err
	}
	conflicts, err := r.carry(ctx, s, merge, name)
	if err == nil && conflicts == nil {
		r.journal.end()
		if merge {
			return api.Synced{Outcome: api.OutcomeMerged, Message: fmt.Sprintf("Merged %s into %s.", name, session)}, nil
		}
		return api.Synced{Outcome: api.OutcomeRebased, Message: fmt.Sprintf("Rebased %s onto %s.", session, name)}, nil
	}
	if err := errors.Join(err, r.abandon(ctx)); err != nil {
		return api.Synced{}, err
	}
	if stop {
		return r.stopInConflict(ctx, call, merge, name, onto)
	}
	return api.Synced{Outcome: api.OutcomeConflict, Conflicts: conflicts, Message: conflictMessage(call, name, conflicts)}, nil
}

// carry takes the uncommitted work out of the checkout, integrates, and puts the work back, staged as it was.
func (r repo) carry(ctx context.Context, s git.Status, merge bool, name string) (conflicts []string, err error) {
	j := r.journal
	if len(s.Tracked) > 0 {
		if err := r.stageWork(ctx, s, nil); err != nil {
			return nil, err
		}
		if err := r.change(ctx, "reset", "--quiet", "--soft", j.Work); err != nil {
			return nil, err
		}
		if err := r.change(ctx, "reset", "--quiet", "--keep", j.Head); err != nil {
			return nil, err
		}
	}
	if conflicts, err := r.integrate(ctx, merge, name); conflicts != nil || err != nil {
		return conflicts, err
	}
	if j.Work == "" {
		return nil, r.updateSubmodules(ctx)
	}
	result := r.Commit(ctx)
	work, conflicts, err := r.replay(ctx, j.Work+"^{tree}", result)
	if conflicts != nil || err != nil {
		return conflicts, err
	}
	staged, conflicts, err := r.replay(ctx, j.Staged, result)
	if err != nil {
		return nil, err
	}
	if conflicts != nil {
		staged = work // Only a version that was staged and then edited again conflicts.
	}
	commit, err := r.snapshot(ctx, work, result)
	if err != nil {
		return nil, err
	}
	if err := r.moveFiles(ctx, commit); err != nil {
		return nil, err
	}
	j.Result, j.Restaged = result, staged
	if err := j.save(); err != nil {
		return nil, err
	}
	return nil, r.uncommit(ctx, result, staged)
}

// replay takes the difference between the session's old HEAD and a tree, and applies it to a commit. It touches no file.
func (r repo) replay(ctx context.Context, tree, commit string) (merged string, conflicts []string, err error) {
	// Git before 2.40 cannot be told the merge base, so both sides are made children of it.
	ours, err := r.snapshot(ctx, commit+"^{tree}", r.journal.Head)
	if err != nil {
		return "", nil, err
	}
	theirs, err := r.snapshot(ctx, tree, r.journal.Head)
	if err != nil {
		return "", nil, err
	}
	out, err := r.run(ctx, "merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", ours, theirs)
	if fields := git.Records(out); len(fields) > 1 {
		return "", fields[1:], nil
	}
	return strings.TrimSuffix(out, "\x00"), nil, err
}

func conflictMessage(call api.Call, with string, conflicts []string) string {
	next := "run `thole session sync " + text.ShownWord(call.Session.Name) + " --stop`"
	if call.Via == api.ViaMCP {
		next = "call session_sync with stop"
	}
	return fmt.Sprintf("%s conflicts with %s in %s. Nothing was changed.\nTo resolve the conflict, %s.", call.Session.Name, with, text.Examples(conflicts), next)
}
