package land

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"thole/internal/api"
	"thole/internal/files"
	"thole/internal/git"
	"thole/internal/text"
)

// A landing takes these steps, in this order:
//
//  1. approve shows an agent's landing to the user.
//  2. acquire waits for other landings into the same branch, and prepare makes the checks that need no change.
//  3. build commits the uncommitted work and puts the session on top of the target.
//  4. runChecks runs the project's check there.
//  5. moveTarget fast-forwards the target. A failure or a crash before that is rolled back, and one after it is finished.
//  6. finish pushes, and closes the session.

// Land is [api.SessionLand].
func (l *Landings) Land(ctx context.Context, call api.Call, p api.LandParams) (api.Landing, error) {
	landing, err := l.land(ctx, call, p)
	if err != nil {
		return api.Landing{}, fmt.Errorf("%s did not land: %w", call.Session.Name, err)
	}
	return landing, nil
}

func (l *Landings) land(ctx context.Context, call api.Call, p api.LandParams) (api.Landing, error) {
	r, t, err := l.repoAndTarget(ctx, call)
	if err != nil {
		return api.Landing{}, err
	}
	if !call.IsUser() {
		p.Fingerprint, err = l.approve(ctx, call, r, t, p)
		if err != nil {
			return api.Landing{}, err
		}
	}
	release, err := l.acquire(ctx, call, r, r.HeadRef(), t.Ref)
	if err != nil {
		return api.Landing{}, err
	}
	defer release()
	pl, err := l.prepare(ctx, call, r, t.Ref, p)
	if err != nil {
		return api.Landing{}, err
	}
	progress(call, "%s", pl.Summary)
	if err := l.begin(call, &r, pl.head, pl.onto); err != nil {
		return api.Landing{}, err
	}
	landing, err := l.attempt(ctx, call, r, pl, p)
	if err != nil || landing.Outcome.Failed() {
		landing.Into = pl.Into
		return landing, errors.Join(err, r.abandon(ctx))
	}
	return l.finish(context.WithoutCancel(ctx), call, r, landing.Commits), nil
}

// approve asks the user about an agent's landing, and returns the fingerprint of what they saw.
func (l *Landings) approve(ctx context.Context, call api.Call, r repo, t target, p api.LandParams) (string, error) {
	pl, err := l.plan(ctx, call, r, t, t.start(), p)
	if err != nil {
		return "", err
	}
	if err := pl.requireMessage(call, p); err != nil {
		return "", err
	}
	detail := strings.NewReplacer(":\n  ", ": ", "\n  ", "; ", "\n", ". ").Replace(pl.Summary)
	if !p.Keep {
		detail = strings.TrimSuffix(detail, ".") + ". The session is closed afterwards."
	}
	if err := l.opts.Confirm(ctx, call, "land this session in "+pl.Into, detail); err != nil {
		return "", err
	}
	return pl.Fingerprint, l.opts.RequireTrust(ctx, call.Session.Project) // The user may have withdrawn the trust meanwhile.
}

// prepare plans a landing that holds its locks, and refuses it if it cannot succeed.
func (l *Landings) prepare(ctx context.Context, call api.Call, r repo, ref string, p api.LandParams) (*plan, error) {
	t, err := r.findTarget(ctx)
	if err != nil {
		return nil, err
	}
	if t.Ref != ref {
		return nil, fmt.Errorf("its target %s is gone; land it again to land in %s", git.ShortRef(ref), t.name())
	}
	onto := t.start()
	if p.Push {
		t = r.withOrigin(ctx, t)
		if t.Remote == "" {
			return nil, fmt.Errorf("%s has no remote to push to", t.name())
		}
		progress(call, "Fetching %s from %s.", t.name(), t.Remote)
		t, err = r.fetch(ctx, t)
		if err != nil {
			return nil, err
		}
		var diverged bool
		_, onto, diverged = r.newest(ctx, t)
		if diverged {
			return nil, fmt.Errorf("%s and %s have diverged, so the push would fail; bring them together first", t.name(), git.ShortRef(t.Tracking))
		}
	}
	pl, err := l.plan(ctx, call, r, t, onto, p)
	if err != nil {
		return nil, err
	}
	if p.Fingerprint != "" && p.Fingerprint != pl.Fingerprint {
		return nil, errors.New("its work has changed since the user was shown it; land it again")
	}
	if err := pl.requireMessage(call, p); err != nil {
		return nil, err
	}
	if holder, held := r.worktrees.CheckoutOf(call.Session.Project, pl.Into); held {
		if err := l.checkQuiet(ctx, call, r.in(holder)); err != nil {
			return nil, err
		}
	}
	buffers := l.opts.Buffers(ctx, r.Top)
	if len(buffers.Unsaved) > 0 && !p.Keep {
		return nil, fmt.Errorf("it has an unsaved buffer (%s), which would not land; save or revert it first", text.Line(buffers.Unsaved[0].Path))
	}
	if pl.onTop {
		return pl, nil
	}
	return pl, r.checkIncoming(ctx, pl.head, onto, pl.Uncommitted, buffers)
}

// attempt takes the steps that can be rolled back, and then moves the target.
func (l *Landings) attempt(ctx context.Context, call api.Call, r repo, pl *plan, p api.LandParams) (api.Landing, error) {
	conflicts, err := r.build(ctx, pl, p)
	if err != nil {
		return api.Landing{}, err
	}
	if conflicts != nil {
		return api.Landing{Outcome: api.OutcomeConflict, Conflicts: conflicts, Message: conflictMessage(call, pl.Into, conflicts)}, nil
	}
	j, result := r.journal, r.Commit(ctx)
	changing, err := r.diff(ctx, pl.target.start(), result)
	if err != nil {
		return api.Landing{}, err
	}
	if len(pl.Checks) > 0 {
		// The target is looked at before the check too, so that nobody waits for a check in vain.
		if _, err := l.checkTarget(ctx, call, r, pl.target, changing, true); err != nil {
			return api.Landing{}, err
		}
		failed, err := l.runChecks(ctx, call, r, result, pl.Checks)
		if err != nil {
			return api.Landing{}, err
		}
		if failed != nil {
			return api.Landing{Outcome: api.OutcomeCheckFailed, FailedRun: failed, Message: fmt.Sprintf(
				"%s did not land: %s did not pass on top of %s (run %d). Nothing was changed.", call.Session.Name, text.Line(failed.Task), pl.Into, failed.ID)}, nil
		}
	}
	if r.Commit(ctx) != result {
		return api.Landing{}, errors.New("a commit was made during the landing; land it again")
	}
	holder, err := l.checkTarget(ctx, call, r, pl.target, changing, false)
	if err != nil {
		return api.Landing{}, err
	}
	gained, err := r.history(ctx, pl.target.start(), result)
	if err != nil {
		return api.Landing{}, err
	}
	j.Result, j.Target, j.Keep, j.Push = result, &pl.target, p.Keep, p.Push
	j.Submodules = holder != nil && len(changing.Where(git.Difference.ToSubmodule)) > 0
	if err := cmp.Or(ctx.Err(), j.save()); err != nil {
		return api.Landing{}, err
	}
	return api.Landing{Outcome: api.OutcomeLanded, Commits: gained.commits}, r.moveTarget(ctx, holder)
}

// build makes the session's HEAD the commit that is to land.
func (r repo) build(ctx context.Context, pl *plan, p api.LandParams) (conflicts []string, err error) {
	dirty := len(pl.Uncommitted) > 0
	squash := p.Squash && (dirty || len(pl.Commits) > 1 || p.Message != "")
	if dirty || squash {
		if err := r.stageWork(ctx, pl.status, pl.newFiles); err != nil {
			return nil, err
		}
		if err := r.commitWork(ctx, pl, p.Message, squash); err != nil {
			return nil, err
		}
	}
	if pl.onTop {
		return nil, nil
	}
	merge := false
	if !p.Squash {
		merge, err = r.mustMerge(ctx, pl.history, pl.onto, pl.head)
		if err != nil {
			return nil, err
		}
	}
	if conflicts, err := r.integrate(ctx, merge, pl.Into); conflicts != nil || err != nil {
		return conflicts, err
	}
	return nil, r.updateSubmodules(ctx)
}

// commitWork commits what is staged. With squash, that commit replaces all of the session's.
func (r repo) commitWork(ctx context.Context, pl *plan, message string, squash bool) (err error) {
	if message == "" {
		message, err = r.run(ctx, "rev-list", "--reverse", "--no-merges", "--no-commit-header", "--format=%B", pl.head, "^"+pl.onto, "--")
		if err != nil {
			return err
		}
	}
	if squash {
		fork, err := r.run(ctx, "merge-base", pl.head, pl.onto)
		if err != nil {
			return err
		}
		if err := r.change(ctx, "reset", "--quiet", "--soft", fork); err != nil {
			return err
		}
	}
	return r.feed(ctx, message, "commit", "--quiet", "--file=-")
}

// checkTarget fails if the target cannot take the changes now. It returns the target's checkout, if it has one. Git
// refuses to overwrite most uncommitted changes by itself, so they are looked for only if thorough is set.
func (l *Landings) checkTarget(ctx context.Context, call api.Call, r repo, t target, changing git.Diff, thorough bool) (*repo, error) {
	c, held := r.worktrees.CheckoutOf(call.Session.Project, t.name())
	if !held {
		return nil, nil
	}
	holder := r.in(c)
	if err := cmp.Or(l.checkQuiet(ctx, call, holder), checkBuffers(c.Top, l.opts.Buffers(ctx, c.Top), changing)); err != nil {
		return nil, err
	}
	if holder.Commit(ctx) != t.Tip {
		return nil, fmt.Errorf("%s moved during the landing; land it again", t.name())
	}
	// Git does not refuse to bring back a file that the user has deleted.
	existing := changing.Where(func(d git.Difference) bool { return !d.Added() })
	if !thorough && !slices.ContainsFunc(existing, func(path string) bool { return !files.Exists(c.Top, path) }) {
		return &holder, nil
	}
	s, err := holder.status(ctx, true)
	if err != nil {
		return nil, err
	}
	var overwritten []string
	for _, path := range slices.Concat(s.Tracked, s.Untracked) {
		if d, changes := changing[path]; changes && !d.ToSubmodule() {
			overwritten = append(overwritten, path)
		}
	}
	if overwritten != nil {
		slices.Sort(overwritten)
		return nil, fmt.Errorf("that would overwrite uncommitted changes in %s (%s); commit or stash them first", text.Line(c.Top), text.Examples(slices.Compact(overwritten)))
	}
	return &holder, nil
}

func (r repo) moveTarget(ctx context.Context, holder *repo) error {
	j := r.journal
	var err error
	if holder == nil {
		err = r.change(ctx, "update-ref", "-m", j.Mark+": land", j.Target.Ref, j.Result, j.Target.Tip)
	} else {
		err = holder.change(ctx, "merge", "--quiet", "--ff-only", "--no-squash", "--no-autostash", "--no-overwrite-ignore", j.Result)
	}
	// A hook may fail after the branch has moved.
	if err != nil && !r.isAncestor(context.WithoutCancel(ctx), j.Result, j.Target.Ref) {
		return fmt.Errorf("%s could not be fast-forwarded: %w", j.Target.name(), err)
	}
	return nil
}

// finish takes the steps after the target has moved. One that fails only adds to the answer.
func (l *Landings) finish(ctx context.Context, call api.Call, r repo, commits []api.LandCommit) api.Landing {
	j, s := r.journal, call.Session
	defer j.end()
	t := *j.Target
	landing := api.Landing{Outcome: api.OutcomeLanded, Into: t.name(), Commits: commits, Before: t.start(), After: j.Result}
	lines := []string{fmt.Sprintf("Landed %s in %s (%s..%s).", s.Name, t.name(), short(landing.Before), short(j.Result))}
	landing.Undo = fmt.Sprintf("git -C %s update-ref %s %s %s", text.ShellWord(r.CommonDir), text.ShellWord(t.Ref), short(landing.Before), short(j.Result))
	if c, held := r.worktrees.CheckoutOf(s.Project, t.name()); held {
		landing.Undo = fmt.Sprintf("git -C %s reset --keep %s", text.ShellWord(c.Top), short(landing.Before))
		if j.Submodules {
			lines = append(lines, "A submodule has changed, so run `git submodule update` in "+c.Top+".")
		}
	}
	if err := r.worktrees.RecordLanding(r.Checkout, t.Ref); err != nil {
		l.opts.Log.Warn("recording a landing", "session", s.Name, "error", err)
	}
	if j.Push {
		progress(call, "Pushing %s to %s.", t.name(), t.Remote)
		if err := r.push(ctx, t, j.Result); err != nil {
			lines = append(lines, "It was not pushed: "+text.Shorten(err.Error(), maxGitOutput))
		} else {
			landing.Pushed = true
			landing.Undo = fmt.Sprintf("git revert --no-merges %s..%s", short(j.Onto), short(j.Result))
			lines = append(lines, "Pushed "+t.name()+" to "+t.Remote+".")
		}
	}
	undo := "To undo it, run: " + landing.Undo
	if landing.Pushed {
		undo = "To undo it, run on " + t.name() + ": " + landing.Undo
	}
	if !j.Keep && s.Kind == api.KindWorktree {
		closing, err := l.opts.Close(ctx, call, api.CloseParams{})
		landing.Closed = err == nil
		if err != nil {
			closing.Message = err.Error()
		}
		lines = append(lines, closing.Message)
	}
	landing.Message = text.Lines(strings.Join(append(lines, undo), "\n"))
	l.opts.Bus.Publish(api.Event{Type: api.EventSessionLanded, Session: s.ID, Data: landing})
	return landing
}
