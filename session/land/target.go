package land

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"thole/internal/api"
	"thole/internal/git"
	"thole/internal/text"
)

// remoteLimit bounds a fetch or a push. A push includes the user's pre-push hook.
const remoteLimit = 10 * time.Minute

// A target is the branch that a session lands in.
type target struct {
	// Ref is the local branch's full name. Tip is empty while only the remote has the branch.
	Ref, Tip string
	// Remote and RemoteRef say where the branch is fetched from, if anywhere. Tracking is the local copy of that.
	Remote, RemoteRef     string
	Tracking, TrackingTip string
}

func (t target) name() string { return git.ShortRef(t.Ref) }

// repoAndTarget returns the checkout of a call's session, and its target.
func (l *Landings) repoAndTarget(ctx context.Context, call api.Call) (repo, target, error) {
	r, err := l.repoOf(call)
	if err != nil {
		return r, target{}, err
	}
	t, err := r.findTarget(ctx)
	return r, t, err
}

// findTarget returns the branch that the session started from, or else the default branch.
func (r repo) findTarget(ctx context.Context) (target, error) {
	out, err := r.run(ctx, "for-each-ref", "--format=%(refname) %(objectname) %(symref) %(upstream) %(upstream:remoteref) %(upstream:remotename)",
		"refs/heads", "refs/remotes")
	if err != nil {
		return target{}, err
	}
	refs, upstreams := git.Refs{}, map[string]target{}
	for line := range strings.Lines(out) {
		f := strings.SplitN(strings.TrimSuffix(line, "\n"), " ", 6)
		refs[f[0]] = git.Ref{ID: f[1], Target: f[2]}
		if f[5] != "." {
			upstreams[f[0]] = target{Tracking: f[3], RemoteRef: f[4], Remote: f[5]}
		}
	}
	base := r.worktrees.BaseBranch(r.Top)
	if refs[base].ID == "" {
		names := refs.Default()
		if names == nil {
			return target{}, fmt.Errorf("the session has no target: the branch that it started from is unknown or gone, and %s has no default branch such as main",
				text.Line(r.ProjectDir()))
		}
		base = names[len(names)-1]
	}
	t := upstreams[base]
	t.Ref = base
	if remote, branch := git.SplitBranch(base); remote != "" {
		t = target{Ref: git.Heads + branch, Remote: remote, RemoteRef: git.Heads + branch, Tracking: base}
	}
	if tracking := "refs/remotes/origin/" + t.name(); t.Remote == "" && refs[tracking].ID != "" {
		t.Remote, t.RemoteRef, t.Tracking = "origin", t.Ref, tracking
	}
	// A branch made from origin/main may track that, but it must not be pushed there.
	if t.RemoteRef != t.Ref {
		t.Remote, t.RemoteRef, t.Tracking = "", "", ""
	}
	t.Tip, t.TrackingTip = refs[t.Ref].ID, refs[t.Tracking].ID
	return t, nil
}

// withOrigin gives a target that tracks nothing the remote origin, if there is one. A bare clone tracks no branch.
func (r repo) withOrigin(ctx context.Context, t target) target {
	if t.Remote == "" && r.command(ctx, "config", "remote.origin.url").Run() == nil {
		t.Remote, t.RemoteRef, t.Tracking = "origin", t.Ref, "refs/remotes/origin/"+t.name()
	}
	return t
}

// fetch updates the local copy of the target's remote branch. The remote need not have that branch.
func (r repo) fetch(ctx context.Context, t target) (target, error) {
	ctx, cancel := context.WithTimeout(ctx, remoteLimit)
	defer cancel()
	// The refspec is a pattern, because git fails for a plain name that the remote lacks.
	_, err := r.run(ctx, "fetch", "--quiet", "--no-write-fetch-head", "--no-prune", "--refmap=", "--", t.Remote, "+"+t.RemoteRef+"*:"+t.Tracking+"*")
	if err != nil {
		return t, fmt.Errorf("fetching %s from %s: %w", t.name(), t.Remote, err)
	}
	t.TrackingTip, _ = r.run(ctx, "rev-parse", "--quiet", "--verify", t.Tracking) // It is empty if the remote lacks the branch.
	return t, nil
}

// newest returns whichever of the local and the remote branch includes the other. If neither does, it returns the local one.
func (r repo) newest(ctx context.Context, t target) (name, tip string, diverged bool) {
	switch {
	case t.TrackingTip == "" || t.Tip != "" && r.isAncestor(ctx, t.TrackingTip, t.Tip):
		return t.name(), t.Tip, false
	case t.Tip == "" || r.isAncestor(ctx, t.Tip, t.TrackingTip):
		return git.ShortRef(t.Tracking), t.TrackingTip, false
	}
	return t.name(), t.Tip, true
}

// start returns the commit that the target has, or that it will be made at.
func (t target) start() string { return cmp.Or(t.Tip, t.TrackingTip) }

func (r repo) push(ctx context.Context, t target, commit string) error {
	ctx, cancel := context.WithTimeout(ctx, remoteLimit)
	defer cancel()
	// The source is the commit, because the branch may have moved on to one that was not checked.
	_, err := r.run(ctx, "push", "--quiet", "--", t.Remote, commit+":"+t.RemoteRef)
	return err
}
