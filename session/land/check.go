package land

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"thole/internal/api"
	"thole/internal/environ"
	"thole/internal/files"
	"thole/internal/git"
	"thole/internal/project"
	"thole/internal/text"
)

const (
	// defaultCheck is the task that checks a landing unless the target's thole.toml names others.
	defaultCheck = "test"
	// failureLines is how much of a failed check's output an answer has.
	failureLines = 30
)

// checksOf returns the tasks that must pass. The target decides, so that a session cannot drop its own check.
func (l *Landings) checksOf(ctx context.Context, call api.Call, r repo, t target, onto string) ([]string, error) {
	dir, err := os.MkdirTemp(environ.TempDir(), "thole-target-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	if err := r.exportTop(ctx, onto, dir); err != nil {
		return nil, err
	}
	source := dir
	// If the target has no thole.toml, the main checkout's counts, even before it is committed.
	if main, ok := git.MainCheckout(call.Session.Project.Dir); ok && main.Top != r.Top && !files.Exists(dir, project.ConfigFile) {
		source = main.Top
	}
	config, err := project.ReadLand(source)
	if err != nil {
		return nil, fmt.Errorf("the check of %s is unknown, because of a mistake in its %w", t.name(), err)
	}
	if config.Check != nil {
		return *config.Check, nil
	}
	dirs := []string{r.Top, dir}
	if holder, held := r.worktrees.CheckoutOf(call.Session.Project, t.name()); held {
		dirs = append(dirs, holder.Top)
	}
	for _, dir := range dirs {
		if l.opts.Tasks.Defines(dir, defaultCheck) {
			return []string{defaultCheck}, nil
		}
	}
	return nil, nil
}

// exportTop writes the files at the top level of a commit into dir. Those are the ones that define tasks.
func (r repo) exportTop(ctx context.Context, commit, dir string) error {
	listing, err := r.run(ctx, "ls-tree", "-z", "--long", commit)
	if err != nil {
		return err
	}
	blobs, err := git.OpenBlobs(r.command(ctx, "cat-file", "--batch"))
	if err != nil {
		return err
	}
	defer blobs.Close()
	for _, e := range git.ParseTree(listing) {
		// A link is left out, because the main checkout has what it leads to.
		if !e.IsRegular() || !filepath.IsLocal(e.Path) || e.Size > project.MaxFile && e.Path != project.ConfigFile {
			continue
		}
		data, err := blobs.Read(e.ID)
		if err != nil {
			return fmt.Errorf("git could not read %s of the commit %s: %w", text.Line(e.Path), short(commit), err)
		}
		if err := os.WriteFile(filepath.Join(dir, e.Path), data, 0o600); err != nil {
			return err
		}
	}
	return nil
}

// runChecks runs the tasks in the session's checkout, which has the result. It returns the first run that does not pass.
func (l *Landings) runChecks(ctx context.Context, call api.Call, r repo, result string, checks []string) (*api.RunReport, error) {
	tree, err := r.run(ctx, "rev-parse", result+"^{tree}")
	if err != nil {
		return nil, err
	}
	if err := r.requireUnchanged(ctx); err != nil {
		return nil, err
	}
	for _, name := range checks {
		if earlier, passed := l.opts.Tasks.PassedOn(ctx, call.Session, name, tree); passed {
			progress(call, "%s has passed on these very files, in run %d.", text.Line(name), earlier.ID)
			continue
		}
		progress(call, "Running %s.", text.Line(name))
		report, err := l.runCheck(ctx, call, r.journal, name)
		if err != nil {
			return nil, fmt.Errorf("its check %s did not finish: %w", text.Line(name), err)
		}
		if report.Status != api.RunPassed {
			return &report, nil
		}
		if err := r.requireUnchanged(ctx); err != nil {
			return nil, err
		}
	}
	return nil, nil
}

// requireUnchanged fails unless the tracked files are those of HEAD, since a check of other files proves nothing.
func (r repo) requireUnchanged(ctx context.Context) error {
	s, err := r.status(ctx, false)
	if err != nil {
		return err
	}
	if len(s.Tracked) > 0 {
		return fmt.Errorf("files changed during the landing (%s), so the check would not hold for what lands; land it again", text.Examples(s.Tracked))
	}
	hidden, err := r.worktrees.OverlookedIn(ctx, r.Checkout)
	if len(hidden) > 0 {
		return fmt.Errorf("it has %s, so the check would not hold for what lands; commit or revert that first", text.Line(hidden[0]))
	}
	return err
}

func (l *Landings) runCheck(ctx context.Context, call api.Call, j *journal, name string) (api.RunReport, error) {
	quiet := call
	quiet.Stream = nil
	report, err := l.opts.Tasks.Run(ctx, quiet, api.TaskRunParams{Name: name, WaitSeconds: new(0.0), Lines: failureLines})
	if err != nil {
		return report, err
	}
	j.Run = report.ID
	err = j.save()
	for err == nil && report.Status == api.RunRunning {
		report, err = l.opts.Tasks.Output(ctx, call, api.RunOutputParams{ID: j.Run, Lines: failureLines, WaitSeconds: 60})
	}
	if err != nil {
		l.cancelRun(context.WithoutCancel(ctx), call, j.Run)
	}
	return report, err
}

// cancelRun ends a check before its files are taken away.
func (l *Landings) cancelRun(ctx context.Context, call api.Call, id api.RunID) {
	if _, err := l.opts.Tasks.Cancel(ctx, call, api.RunParams{ID: id}); err != nil {
		l.opts.Log.Warn("ending a landing's check", "run", id, "error", err)
	}
}
