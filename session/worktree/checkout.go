package worktree

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"

	"thole/internal/api"
	"thole/internal/files"
	"thole/internal/git"
	"thole/internal/text"
)

// hasRepository reports whether a session is in a git repository. A bare repository's own folder counts.
func hasRepository(s api.Session) bool { return s.Kind != api.KindFolder || git.IsBare(s.Dir) }

// writeFiles checks a branch out into the new worktree, with its submodules. config has git's settings as KEY, VALUE pairs.
func (w *Worktrees) writeFiles(ctx context.Context, spec Spec, branch string, config []string, added *Added) error {
	cmd := git.Command(ctx, spec.Source.Dir, "worktree", "add", "--quiet", "--", added.Dir, branch)
	git.Configure(cmd, config...)
	git.Configure(cmd, cryptFilters(ctx, spec.Source.Project)...)
	failure := w.runRecorded(ctx, cmd, spec, *added)
	c, made := git.At(added.Dir)
	if failure != nil {
		// Git removes a worktree that it could not finish. It unlocks a finished one, runs the hook, and exits as the hook did.
		exit, ok := errors.AsType[*exec.ExitError](failure)
		if !ok || !exit.Exited() || !made || !files.Exists(c.GitDir, "index") || files.Exists(c.GitDir, "locked") {
			return failure
		}
		added.Notes = append(added.Notes, hookNote(exit))
	}
	added.Notes = append(added.Notes, fillWorktree(ctx, added.Dir, spec.Source)...)
	return nil
}

func hookNote(exit *exec.ExitError) string {
	note := fmt.Sprintf("Git's post-checkout hook failed with code %d, but the files are checked out.", exit.ExitCode())
	if output := strings.Join(strings.Fields(string(exit.Stderr)), " "); output != "" {
		note += " It printed: " + text.Shorten(text.Line(output), 400)
	}
	return note
}

// fillWorktree gives a new worktree the submodules of the main checkout and of the session that it is made from. It
// returns notes about those that stay empty.
func fillWorktree(ctx context.Context, dir string, source api.Session) []string {
	c, ok := git.At(dir)
	if !ok || !files.Exists(dir, ".gitmodules") {
		return nil
	}
	var donors []git.Checkout
	if main, ok := git.MainCheckout(source.Project.Dir); ok {
		donors = append(donors, main)
	}
	if own, ok := git.At(source.Dir); ok && !slices.Contains(donors, own) {
		donors = append(donors, own)
	}
	// Whether a submodule's filters run is decided by the trust of its superproject.
	return fillSubmodules(git.WithTrust(ctx, c.Trusted(ctx)), c, "", donors)
}
