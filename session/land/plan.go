package land

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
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

// maxShownCommits is how many commits a summary lists.
const maxShownCommits = 30

// A plan is what a landing would do now.
type plan struct {
	api.LandPreview
	history
	target target
	// head is the session's commit, and onto the one that the work is put on.
	head, onto string
	status     git.Status
	// newFiles are the untracked files that are to be committed.
	newFiles []string
}

// Preview is [api.SessionLandPreview].
func (l *Landings) Preview(ctx context.Context, call api.Call, p api.LandParams) (api.LandPreview, error) {
	r, t, err := l.repoAndTarget(ctx, call)
	if err != nil {
		return api.LandPreview{}, err
	}
	pl, err := l.plan(ctx, call, r, t, t.start(), p)
	if err != nil {
		return api.LandPreview{}, fmt.Errorf("%s cannot land: %w", call.Session.Name, err)
	}
	return pl.LandPreview, nil
}

func (l *Landings) plan(ctx context.Context, call api.Call, r repo, t target, onto string, p api.LandParams) (*plan, error) {
	pl := &plan{LandPreview: api.LandPreview{Into: t.name()}, target: t, head: r.Commit(ctx), onto: onto}
	switch {
	case p.NoCheck && !call.IsUser():
		return nil, errors.New("only the user may skip the check")
	case pl.head == "":
		return nil, errors.New("it has no commit yet")
	case r.HeadRef() == t.Ref:
		return nil, fmt.Errorf("it is on %s itself, so there is no other branch to land in", t.name())
	}
	if _, found := r.stopped(ctx); found {
		return nil, fmt.Errorf("its sync is paused in a conflict; resolve and save the files, %s, and then land it", syncAgain(call))
	}
	if err := l.checkQuiet(ctx, call, r); err != nil {
		return nil, err
	}
	var g errgroup.Group
	g.Go(func() (err error) {
		pl.status, err = r.status(ctx, true)
		return cmp.Or(err, checkMovable(pl.status))
	})
	g.Go(func() (err error) {
		pl.history, err = r.history(ctx, onto, pl.head)
		if err != nil {
			return err
		}
		pl.Commits = pl.commits
		return r.markInherited(ctx, pl.Commits, onto)
	})
	if !p.NoCheck {
		g.Go(func() (err error) {
			pl.Checks, err = l.checksOf(ctx, call, r, t, onto)
			return err
		})
	}
	if err := cmp.Or(g.Wait(), l.sortFiles(r, pl)); err != nil {
		return nil, err
	}
	if len(pl.Commits)+len(pl.Uncommitted) == 0 {
		return nil, fmt.Errorf("it has nothing that %s lacks", t.name())
	}
	pl.Summary, pl.Fingerprint = pl.summary(p), pl.fingerprint(r.Top)
	return pl, nil
}

// markInherited marks the commits that the session started with.
func (r repo) markInherited(ctx context.Context, commits []api.LandCommit, onto string) error {
	start := r.worktrees.StartCommit(r.Checkout)
	if !slices.ContainsFunc(commits, func(c api.LandCommit) bool { return c.ID == start }) {
		return nil
	}
	inherited, err := r.run(ctx, "rev-list", start, "^"+onto, "--")
	for i, c := range commits {
		commits[i].Inherited = strings.Contains(inherited, c.ID)
	}
	return err
}

// sortFiles decides which uncommitted files a landing commits.
func (l *Landings) sortFiles(r repo, pl *plan) error {
	for _, path := range pl.status.Tracked {
		if l.opts.Secret(filepath.Join(r.Top, path)) {
			return secretChanged(path)
		}
	}
	for _, path := range pl.status.Untracked {
		if l.opts.Secret(filepath.Join(r.Top, path)) {
			pl.Secrets = append(pl.Secrets, path)
		} else {
			pl.newFiles = append(pl.newFiles, path)
		}
	}
	pl.Uncommitted = slices.Concat(pl.status.Tracked, pl.newFiles)
	return pl.status.CheckNested()
}

func secretChanged(path string) error {
	return fmt.Errorf("the secret file %s has uncommitted changes, and Thole never commits one; commit, unstage or revert it yourself", text.Line(path))
}

func (pl *plan) summary(p api.LandParams) string {
	heading := "Landing in " + pl.Into
	if p.Squash {
		heading += " as one commit"
	}
	lines := []string{heading + ":"}
	for _, c := range pl.Commits[:min(len(pl.Commits), maxShownCommits)] {
		line := "  " + short(c.ID) + " " + text.Shorten(c.Subject, 100)
		if c.Inherited {
			line += " (inherited)"
		}
		lines = append(lines, line)
	}
	if more := len(pl.Commits) - maxShownCommits; more > 0 {
		lines = append(lines, "  and "+text.Count(more, "more commit"))
	}
	if len(pl.Uncommitted) > 0 {
		lines = append(lines, "  "+text.Count(len(pl.Uncommitted), "uncommitted file")+" ("+text.Examples(pl.Uncommitted)+")")
	}
	if subject, _, _ := strings.Cut(p.Message, "\n"); subject != "" && (p.Squash || len(pl.Uncommitted) > 0) {
		lines = append(lines, "Message: "+text.Shorten(subject, 100))
	}
	if len(pl.Secrets) > 0 {
		lines = append(lines, "Left out as secret: "+text.Examples(pl.Secrets))
	}
	lines = append(lines, "Check: "+cmp.Or(strings.Join(pl.Checks, ", "), "none"))
	if p.Push {
		lines = append(lines, "Then "+pl.Into+" is pushed.")
	}
	for i, line := range lines {
		lines[i] = text.Line(line)
	}
	return strings.Join(lines, "\n")
}

// fingerprint identifies the session's work. It leaves out the target's tip, which other landings may move meanwhile.
func (pl *plan) fingerprint(dir string) string {
	hash := sha256.New()
	fmt.Fprintln(hash, pl.target.Ref, pl.head)
	for _, path := range pl.Uncommitted {
		fmt.Fprintf(hash, "%q\n", path)
		if info, err := os.Lstat(filepath.Join(dir, path)); err == nil {
			fmt.Fprintln(hash, info.Size(), info.ModTime().UnixNano())
		}
	}
	return fmt.Sprintf("%x", hash.Sum(nil)[:12])
}

// requireMessage fails if there is uncommitted work and no message to commit it with.
func (pl *plan) requireMessage(call api.Call, p api.LandParams) error {
	if len(pl.Uncommitted) == 0 || p.Message != "" {
		return nil
	}
	way := "-m MESSAGE"
	if call.Via != api.ViaCLI && call.Via != api.ViaLink {
		way = "a message"
	}
	return fmt.Errorf("it has %s (%s); commit the work, or give %s", text.Count(len(pl.Uncommitted), "uncommitted change"), text.Examples(pl.Uncommitted), way)
}
